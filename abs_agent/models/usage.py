"""What calls to a model used."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    """Replies from the response cache count as if they had been sent, so that methods compare fairly."""

    calls: int = 0
    input_tokens: int = 0
    """All prompt tokens, the cached ones included."""
    cached_tokens: int = 0
    """Prompt tokens that the provider had already read."""
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars; None when the model's price is unknown."""
    reused_calls: int = 0
    """How many of `calls` the response cache answered."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
            reused_calls=self.reused_calls + other.reused_calls,
        )
