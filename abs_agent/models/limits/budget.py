"""The limits of one search."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from abs_agent.errors import InputError
from abs_agent.models.usage import Usage


@dataclass(frozen=True, slots=True)
class Budget:
    max_tokens: int | None = None
    """Input and output tokens together."""
    max_cost: float | None = None
    """US dollars."""
    max_calls: int | None = None
    """Calls that the provider answers. Refused and failed attempts do not count."""
    timeout: float | None = None
    """Seconds."""

    def __post_init__(self) -> None:
        for name in ("max_tokens", "max_calls"):
            if (value := getattr(self, name)) is not None and not (_is(value, Integral) and value > 0):
                raise InputError(f"{name} must be a whole number above 0, not {value!r}.")
        # A cost of 0 is a real wish: use this model only if it is free.
        if self.max_cost is not None and not (_is(self.max_cost, Real) and 0 <= self.max_cost < math.inf):
            raise InputError(f"max_cost must be a number of US dollars, 0 or more, not {self.max_cost!r}.")
        if self.timeout is not None and not (_is(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout!r}.")

    @property
    def limits_calls(self) -> bool:
        """Whether tokens, cost or calls are limited, so that a call may be made smaller or refused."""
        return not (self.max_tokens is None and self.max_cost is None and self.max_calls is None)


def limit_passed(budget: Budget, usage: Usage) -> str | None:
    """The limit that `usage` goes over, in words; None when it fits."""
    if budget.max_calls is not None and usage.calls > budget.max_calls:
        return f"the call budget of {budget.max_calls} was reached"
    if budget.max_tokens is not None and usage.input_tokens + usage.output_tokens > budget.max_tokens:
        return f"the token budget of {budget.max_tokens} was reached"
    if budget.max_cost is not None and (usage.cost is None or usage.cost > budget.max_cost):
        return f"the cost budget of ${budget.max_cost:g} was reached"
    return None


def _is(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)
