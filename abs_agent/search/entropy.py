"""Measures of how flat a distribution is, each divided by its value for n equal shares."""

import math
from collections.abc import Sequence


def shannon(shares: Sequence[float], n: int) -> float:
    return -math.fsum(p * math.log(p) for p in shares if p > 0) / math.log(n)


def tsallis(shares: Sequence[float], n: int, q: float) -> float:
    if q == 1:
        return shannon(shares, n)
    return (1 - math.fsum(p**q for p in shares)) / (1 - math.pow(n, 1 - q))


def gini(shares: Sequence[float], n: int) -> float:
    return tsallis(shares, n, q=2)
