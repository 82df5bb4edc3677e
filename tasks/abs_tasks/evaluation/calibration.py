"""Fits calibrations to scored runs, and says how they do on answers that they did not see."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from abs_agent.calibration import fitting
from abs_agent.calibration.fitting import Scored
from abs_agent.calibration.model import Calibration
from abs_agent.calibration.signals import MEANINGS, Setup
from abs_agent.errors import InputError
from abs_tasks.evaluation.report.statistics import Estimate, auroc, calibration_error, share
from abs_tasks.evaluation.store import Run
from abs_tasks.evaluation.summary import is_right

LEAST_ANSWERS = 20
LEAST_OF_EACH = 3
LEAST_SOURCES = 3


@dataclass(frozen=True, slots=True)
class Assessment:
    """Every figure is cross-validated."""

    calibration: Calibration
    right: int
    sources: int
    """How many different tables or databases the answers are about."""
    auroc: float | None
    auroc_of_share: float | None
    calibration_error: float | None
    agreed: int
    agreed_right: Estimate | None


def answers_by_setup(runs: Iterable[Run]) -> dict[Setup, list[Scored]]:
    """A question counts once for a setup, however many runs or seeds asked it."""
    found: defaultdict[Setup, dict[tuple[str, int], Scored]] = defaultdict(dict)
    for run in runs:
        for record in run.records.values():
            if record.signals and record.score and not record.score.similarity:
                source = record.source or f"{run.plan.data_sha256} {record.index}"
                # A fit that needs a signal which is no longer measured could never be used.
                signals = {name: value for name, value in record.signals.values.items() if name in MEANINGS}
                answer = Scored(signals, is_right(record.score), source)
                found[record.signals.setup].setdefault((run.plan.data_sha256, record.index), answer)
    return {setup: list(answers.values()) for setup, answers in found.items()}


def assess(setup: Setup, answers: Sequence[Scored], error_rate: float) -> Assessment:
    right = [each.is_right for each in answers]
    _check_enough(right)
    sources = len({each.group for each in answers})
    if sources < LEAST_SOURCES:
        answers = [Scored(each.signals, each.is_right, str(place)) for place, each in enumerate(answers)]
    chances = fitting.held_out(answers)
    # An answer that a check objects to is never agreed, so it must not count towards the error rate.
    free = [place for place, each in enumerate(answers) if not each.signals["objected"]]
    threshold = fitting.threshold([chances[at] for at in free], [right[at] for at in free], error_rate)
    agreed = [right[at] for at in free if threshold is not None and chances[at] >= threshold]
    return Assessment(
        Calibration(
            setup=setup,
            fit=fitting.fit(answers),
            answers=len(answers),
            error_rate=error_rate,
            threshold=threshold,
        ),
        right=sum(right),
        sources=sources,
        auroc=_auroc(chances, right),
        auroc_of_share=_auroc([each.signals["share"] for each in answers], right),
        calibration_error=calibration_error(chances, right),
        agreed=len(agreed),
        agreed_right=share(sum(agreed), len(agreed)),
    )


def _check_enough(right: Sequence[bool]) -> None:
    good, bad = sum(right), len(right) - sum(right)
    if len(right) < LEAST_ANSWERS or min(good, bad) < LEAST_OF_EACH:
        raise InputError(
            f"it has {good} right and {bad} wrong answers. A fit needs {LEAST_ANSWERS} answers, with "
            f"{LEAST_OF_EACH} of each kind. Run more questions{', and harder ones' * (bad < LEAST_OF_EACH)}."
        )


def _auroc(scores: Sequence[float], right: Sequence[bool]) -> float | None:
    marked = list(zip(scores, right, strict=True))
    return auroc([score for score, mark in marked if mark], [score for score, mark in marked if not mark])
