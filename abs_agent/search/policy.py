"""The rule that turns a round's trust into the width of the next."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from abs_agent.errors import InputError
from abs_agent.search.entropy import Measure, normalised
from abs_agent.search.trust import softmax
from abs_agent.settings import Settings

# Keeps rounding error from moving a value across a threshold that it really meets.
_SLACK = 1e-9


@dataclass(frozen=True, slots=True)
class Cut:
    uncertainty: float
    kept: tuple[int, ...]
    """Positions of the kept candidates, best first."""


class _Candidates(list[float]):
    """One trust for each candidate, which remembers the samples that merged into it."""

    def __init__(self, merged: Sequence[Sequence[float]]) -> None:
        self.samples = [value for samples in merged for value in samples]
        if not self.samples or any(map(math.isnan, self.samples)):
            raise InputError("Trust must be one or more numbers, none of them NaN.")
        super().__init__(max(samples) - math.log(max(softmax(samples))) for samples in merged)
        each = iter(softmax(self.samples))
        shares = [math.fsum(itertools.islice(each, len(samples))) for samples in merged]
        self.order = sorted(range(len(shares)), key=lambda position: -shares[position])
        self.ranked = [shares[position] for position in self.order]

    @staticmethod
    def of(trust: Sequence[float]) -> "_Candidates":
        return trust if isinstance(trust, _Candidates) else _Candidates([[value] for value in trust])


class EntropyBeam(Settings):
    """Keeps more candidates the more evenly trust is spread over them."""

    measure: Measure = "shannon"
    """The entropy that measures uncertainty."""
    saturation: Literal["falling", "rising", "off"] = "falling"
    """How the width follows the mean trust in a round whose uncertainty is above `theta`."""
    theta: float = Field(default=0.9, ge=0, le=1)
    """θ: a round whose uncertainty is above it is saturated."""
    b_min: int = Field(default=2, ge=1)
    """The fewest candidates that a round keeps."""
    b_max: int = Field(default=10, ge=1)
    """The most candidates that a round keeps."""
    q: float = Field(default=1.5, gt=0, le=100)
    """The order of the Tsallis entropy."""

    @model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        if self.b_min > self.b_max:
            raise ValueError(f"b_min ({self.b_min}) is above b_max ({self.b_max})")
        return self

    def uncertainty(self, trust: Sequence[float]) -> float:
        """The normalised entropy of softmax(trust), from 0 to 1."""
        candidates = _Candidates.of(trust)
        return normalised(self.measure, candidates.ranked, len(candidates.samples), self.q)

    def width(self, trust: Sequence[float]) -> int:
        """How many of these candidates to keep. A subclass may override it, or `uncertainty`, or `cut`."""
        candidates, uncertainty = _Candidates.of(trust), self.uncertainty(trust)
        ranked = candidates.ranked
        if self.saturation != "off" and uncertainty > self.theta:
            width = self._saturated_width(candidates.samples)
        else:
            width = 1 + sum(total < uncertainty - _SLACK for total in itertools.accumulate(ranked))
        # Merging lowers the entropy: two against two gives 0.5, which alone would keep one side.
        if len(candidates.samples) > len(ranked) > 1 and ranked[1] >= ranked[0] / 2 - _SLACK:
            width = max(width, 2)
        return min(max(width, self.b_min), self.b_max, len(ranked))

    def cut(self, candidates: Sequence[Sequence[float]]) -> Cut:
        """Choose among candidates, each given as the trust of every sample that merged into it."""
        trust = _Candidates(candidates)
        return Cut(self.uncertainty(trust), tuple(trust.order[: max(1, self.width(trust))]))

    def _saturated_width(self, trust: Sequence[float]) -> int:
        mean = math.fsum(math.exp(min(value, 0)) for value in trust) / len(trust)
        level = 1 - mean if self.saturation == "falling" else mean
        return math.floor(self.b_min + level * (self.b_max - self.b_min) + _SLACK)
