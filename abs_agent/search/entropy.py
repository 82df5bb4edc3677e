"""Measures of how flat a distribution is, each divided by its value for n equal shares."""

import math
from collections.abc import Sequence
from typing import Literal

Measure = Literal["shannon", "gini", "tsallis"]


def normalised(measure: Measure, shares: Sequence[float], n: int, q: float = 1) -> float:
    """From 0 to 1, even where there are more than n shares. `q` is the order of Tsallis' entropy."""
    if len(shares) == 1:
        return 0.0
    match measure:
        case "shannon":
            value = shannon(shares, n)
        case "gini":
            value = gini(shares, n)
        case "tsallis":
            value = tsallis(shares, n, q)
    return min(1.0, max(0.0, value))


def shannon(shares: Sequence[float], n: int) -> float:
    return -math.fsum(p * math.log(p) for p in shares if p > 0) / math.log(n)


def tsallis(shares: Sequence[float], n: int, q: float) -> float:
    if q == 1:
        return shannon(shares, n)
    return (1 - math.fsum(p**q for p in shares)) / (1 - math.pow(n, 1 - q))


def gini(shares: Sequence[float], n: int) -> float:
    return tsallis(shares, n, q=2)
