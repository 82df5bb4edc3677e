"""What a model's tokens cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from abs_agent.models.usage import Usage


@dataclass(frozen=True, slots=True)
class Rates:
    """US dollars per token."""

    fresh: float
    cached: float
    output: float
    above: int = -1
    """These rates hold for prompts of more tokens than this."""


@dataclass(frozen=True, slots=True)
class Price:
    tiers: tuple[Rates, ...] = ()
    """From short prompts to long ones. Empty when the price is unknown."""

    def reading(self, prompt: int, cached: int = 0) -> Usage:
        """One call's prompt."""
        rates = self._rates(prompt)
        cost = (prompt - cached) * rates.fresh + cached * rates.cached if rates else None
        return Usage(calls=1, input_tokens=prompt, cached_tokens=cached, cost=cost)

    def writing(self, prompt: int, output: int) -> Usage:
        rates = self._rates(prompt)
        return Usage(output_tokens=output, cost=output * rates.output if rates else None)

    def _rates(self, prompt: int) -> Rates | None:
        return next((rates for rates in reversed(self.tiers) if prompt > rates.above), None)


UNKNOWN = Price()
FREE = Price((Rates(0.0, 0.0, 0.0),))


def listed_price(entry: Mapping[str, Any]) -> Price:
    """Read an entry of LiteLLM's price list."""
    steps = (re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", key) for key in entry)
    tiers = []
    for above, suffix in [(-1, ""), *sorted((int(step[2]) * 1000, step[1]) for step in steps if step)]:
        fresh = entry.get(f"input_cost_per_token{suffix}")
        output = entry.get(f"output_cost_per_token{suffix}", entry.get("output_cost_per_token"))
        if fresh is None or output is None:
            return UNKNOWN
        cached = entry.get(f"cache_read_input_token_cost{suffix}")
        tiers.append(Rates(fresh, fresh if cached is None else min(cached, fresh), output, above))
    return Price(tuple(tiers))
