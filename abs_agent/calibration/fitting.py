"""Fits the logistic model, and chooses its threshold, from answers that the fit has not seen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from abs_agent.calibration.model import Logistic, Term

FOLDS = 10
_SHRINKAGE = 10.0
"""A prior that one standard deviation of a signal moves the log-odds by about a third."""


@dataclass(frozen=True, slots=True)
class Scored:
    signals: Mapping[str, float]
    is_right: bool
    group: str
    """Answers about the same data are held out together."""


def fit(answers: Sequence[Scored]) -> Logistic:
    """Ridge logistic regression on the signals that all answers have and that vary among them."""
    shared = [name for name in answers[0].signals if all(name in each.signals for each in answers)]
    names = [name for name in shared if np.ptp([each.signals[name] for each in answers]) > 1e-9]
    values = np.array([[each.signals[name] for name in names] for each in answers])
    right = np.array([each.is_right for each in answers], dtype=float)
    centre, spread = values.mean(axis=0), values.std(axis=0)
    design = np.column_stack([np.ones(len(answers)), (values - centre) / spread])
    # A weak prior on the intercept keeps it finite when a fold holds only right answers.
    prior = np.array([0.1, *[_SHRINKAGE] * len(names)])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ weights
        value = np.sum(np.logaddexp(0, odds) - right * odds) + prior @ weights**2 / 2
        return value, design.T @ (expit(odds) - right) + prior * weights

    first, *rest = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B").x
    weights = np.array(rest) / spread
    terms = {
        name: Term(weight=weight, low=column.min(), high=column.max())
        for name, weight, column in zip(names, weights, values.T, strict=True)
    }
    return Logistic(intercept=first - weights @ centre, terms=terms)


def held_out(answers: Sequence[Scored]) -> list[float]:
    """Each answer's chance, by a fit that saw none of its group. There must be two groups or more."""
    sizes, fold_of = [0] * FOLDS, {}
    for group, size in sorted(Counter(each.group for each in answers).items(), key=lambda item: -item[1]):
        fold_of[group] = sizes.index(min(sizes))
        sizes[fold_of[group]] += size
    fits = {
        fold: fit([each for each in answers if fold_of[each.group] != fold]) for fold in set(fold_of.values())
    }
    return [fits[fold_of[each.group]].p_right(each.signals) for each in answers]


def threshold(chances: Sequence[float], right: Sequence[bool], error_rate: float) -> float | None:
    """The lowest chance from which up the answers keep to `error_rate`, as counted and as forecast."""
    # Many sure answers must not make room for one that is likelier wrong than right.
    ranked = sorted((pair for pair in zip(chances, right, strict=True) if pair[0] >= 0.5), reverse=True)
    wrong, forecast, lowest = 0, 0.0, None
    for taken, (chance, is_right) in enumerate(ranked, 1):
        wrong, forecast = wrong + (not is_right), forecast + 1 - chance
        is_tied = taken < len(ranked) and ranked[taken][0] == chance
        # The lowest of many thresholds is likely a lucky one, so it must bear one more mistake.
        if not is_tied and max(wrong + 1, forecast) <= error_rate * taken:
            lowest = chance
    return lowest
