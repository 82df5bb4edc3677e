"""Trust in a step, and the distribution that a round's trust gives."""

import math
from collections.abc import Sequence

# A provider lists only its likeliest tokens, so a missing "yes" is improbable, not impossible.
_LEAST_PROBABILITY = 1e-6


def trust(log_p: float, p_correct: float, weight: float) -> float:
    """C = λ·log P + (1 − λ)·log E, with λ as `weight`."""
    generation = weight * log_p if weight else 0.0
    return generation + (1 - weight) * math.log(max(p_correct, _LEAST_PROBABILITY))


def softmax(scores: Sequence[float]) -> list[float]:
    best = max(scores)
    # Subtracting an infinite best from itself would give NaN.
    weights = [1.0 if score == best else math.exp(score - best) for score in scores]
    total = math.fsum(weights)
    return [weight / total for weight in weights]
