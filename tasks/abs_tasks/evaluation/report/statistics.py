"""Intervals and tests for questions that are either right or wrong. Shares run from 0 to 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import stats

_Z = 1.959964


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    """With `low`, the 95% interval."""


@dataclass(frozen=True, slots=True)
class Difference:
    estimate: Estimate
    gained: int
    """Questions that only the second run got right."""
    lost: int
    p_value: float
    """McNemar's exact test."""


def share(right: int, total: int) -> Estimate | None:
    """With Wilson's interval, which stays sound for few questions and near 0 or 1."""
    if not total:
        return None
    interval = stats.binomtest(right, total).proportion_ci(method="wilson")
    return Estimate(right / total, float(interval.low), float(interval.high))


def paired_difference(first: Sequence[bool], second: Sequence[bool]) -> Difference:
    """The second's accuracy less the first's, with Bonett and Price's interval, which never has no width."""
    gained = sum(new and not old for old, new in zip(first, second, strict=True))
    lost = sum(old and not new for old, new in zip(first, second, strict=True))
    n = len(first) + 2
    up, down = (gained + 1) / n, (lost + 1) / n
    margin = _Z * math.sqrt((up + down - (up - down) ** 2) / n)
    estimate = Estimate((gained - lost) / len(first), max(-1, up - down - margin), min(1, up - down + margin))
    p_value = float(stats.binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0
    return Difference(estimate, gained, lost, p_value)


def auroc(right: Sequence[float], wrong: Sequence[float]) -> float | None:
    """The chance that a right path outscores a wrong one, with ties as half."""
    if not right or not wrong:
        return None
    return float(stats.mannwhitneyu(right, wrong, method="asymptotic").statistic) / (len(right) * len(wrong))
