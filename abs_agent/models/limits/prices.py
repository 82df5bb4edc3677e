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
    cache_write: float
    output: float
    above: int = -1
    """These rates hold for prompts of more tokens than this."""


@dataclass(frozen=True, slots=True)
class Price:
    tiers: tuple[Rates, ...] = ()
    """From short prompts to long ones. Empty when the price is unknown."""
    estimated: bool = False
    """Whether it is worked out from what earlier calls cost, and so serves only to reserve."""

    def reading(self, prompt: int, cached: int = 0, cache_writes: int = 0) -> Usage:
        """One call's prompt."""
        rates = self._rates(prompt)
        fresh = prompt - cached - cache_writes
        cost = (
            fresh * rates.fresh + cached * rates.cached + cache_writes * rates.cache_write if rates else None
        )
        return Usage(calls=1, input_tokens=prompt, cached_tokens=cached, cost=cost)

    def writing(self, prompt: int, output: int) -> Usage:
        rates = self._rates(prompt)
        return Usage(output_tokens=output, cost=output * rates.output if rates else None)

    def _rates(self, prompt: int) -> Rates | None:
        return next((rates for rates in reversed(self.tiers) if prompt > rates.above), None)


UNKNOWN = Price()
FREE = Price((Rates(0.0, 0.0, 0.0, 0.0),))
NOT_YET_STATED = Price(FREE.tiers, estimated=True)
"""The model is not listed, but its provider states what each call cost."""
# Providers do not say how a cost divides. An output token costs between one and this many prompt tokens.
_DEAREST_OUTPUT = 8


def stated_price(cost: float, prompt: int, output: int) -> Price:
    """A price at which one call comes to the cost that the provider stated."""
    rate = cost / max(1, prompt + output)
    return Price((Rates(rate, rate, rate, rate),))


def bounding_rates(earlier: Rates | None, cost: float, fresh: int, output: int) -> Rates:
    """The highest rates that this call's cost, or an earlier one's, leaves possible."""
    reading = cost / max(1, fresh + output)
    writing = _DEAREST_OUTPUT * cost / max(1, fresh + _DEAREST_OUTPUT * output)
    if earlier:
        reading, writing = max(reading, earlier.fresh), max(writing, earlier.output)
    return Rates(reading, reading, reading, writing)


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
        write = max(fresh, entry.get(f"cache_creation_input_token_cost{suffix}") or 0.0)
        tiers.append(Rates(fresh, fresh if cached is None else min(cached, fresh), write, output, above))
    return Price(tuple(tiers))
