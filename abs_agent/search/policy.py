"""The rule that turns a round's trust into the width of the next."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from abs_agent.errors import InputError
from abs_agent.search import entropy
from abs_agent.search.trust import softmax
from abs_agent.settings import Settings

# Keeps rounding error from moving a value across a threshold that it really meets.
_SLACK = 1e-9


@dataclass(frozen=True, slots=True)
class Cut:
    uncertainty: float
    kept: tuple[int, ...]
    """Positions of the kept candidates, best first."""


class EntropyBeam(Settings):
    """Keeps more candidates the more evenly trust is spread over them."""

    measure: Literal["shannon", "gini", "tsallis"] = "shannon"
    saturation: Literal["falling", "rising", "off"] = "falling"
    """How the width follows the mean trust in a round whose uncertainty is above `theta`."""
    theta: float = Field(default=0.9, ge=0, le=1)
    b_min: int = Field(default=2, ge=1)
    b_max: int = Field(default=10, ge=1)
    q: float = Field(default=1.5, gt=0, le=100)
    """The order of the Tsallis entropy."""

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.b_min > self.b_max:
            raise ValueError(f"b_min ({self.b_min}) is above b_max ({self.b_max})")
        return self

    def uncertainty(self, trust: Sequence[float]) -> float:
        """The normalised entropy of softmax(trust), from 0 to 1."""
        return self.cut([[value] for value in trust]).uncertainty

    def width(self, trust: Sequence[float]) -> int:
        """How many of these candidates to keep."""
        return len(self.cut([[value] for value in trust]).kept)

    def cut(self, candidates: Sequence[Sequence[float]]) -> Cut:
        """Choose among candidates, each given as the trust of every sample that merged into it."""
        trust = [value for samples in candidates for value in samples]
        if not trust or any(map(math.isnan, trust)):
            raise InputError("Trust must be one or more numbers, none of them NaN.")
        each = iter(softmax(trust))
        shares = [math.fsum(itertools.islice(each, len(samples))) for samples in candidates]
        order = sorted(range(len(shares)), key=lambda position: -shares[position])
        ranked = [shares[position] for position in order]

        uncertainty = self._uncertainty(ranked, sampled=len(trust))
        if self.saturation != "off" and uncertainty > self.theta:
            width = self._saturated_width(trust)
        else:
            width = 1 + sum(total < uncertainty - _SLACK for total in itertools.accumulate(ranked))
        # Merging lowers the entropy: two against two gives 0.5, which alone would keep one side.
        if len(trust) > len(ranked) > 1 and ranked[1] >= ranked[0] / 2 - _SLACK:
            width = max(width, 2)
        return Cut(uncertainty, tuple(order[: min(max(width, self.b_min), self.b_max)]))

    def _uncertainty(self, shares: Sequence[float], sampled: int) -> float:
        if len(shares) == 1:
            return 0.0
        match self.measure:
            case "shannon":
                value = entropy.shannon(shares, sampled)
            case "gini":
                value = entropy.gini(shares, sampled)
            case "tsallis":
                value = entropy.tsallis(shares, sampled, self.q)
        return min(1.0, max(0.0, value))

    def _saturated_width(self, trust: Sequence[float]) -> int:
        mean = math.fsum(math.exp(min(value, 0)) for value in trust) / len(trust)
        level = 1 - mean if self.saturation == "falling" else mean
        return math.floor(self.b_min + level * (self.b_max - self.b_min) + _SLACK)
