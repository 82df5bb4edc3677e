"""`abs-agent calibrate`: learn from scored runs how far a model's answers can be trusted."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from abs_agent.calibration.signals import MEANINGS, Setup
from abs_agent.errors import InputError
from abs_tasks.text.escaping import inert

if TYPE_CHECKING:
    from abs_tasks.evaluation.calibration import Assessment


def calibrate(*runs: Annotated[Path, Parameter(name="RUN_DIR...")], error_rate: float = 0.1) -> int:
    """Learn from scored runs how far a model's answers can be trusted.

    Parameters
    ----------
    runs
        Folders that `eval` or `experiment` wrote.
    error_rate
        The share of agreed answers that may be wrong. Default: 0.1.
    """
    if not runs:
        raise InputError("Name the folders of one or more runs: abs-agent calibrate runs/mine")
    if not 0 < error_rate < 1:
        raise InputError(f"--error-rate is a share between 0 and 1, such as 0.1, not {error_rate:g}.")
    from abs_tasks.evaluation.calibration import answers_by_setup, assess
    from abs_tasks.evaluation.store import read_run, runs_under

    folders = [folder for given in runs for folder in runs_under(given) or [given]]
    setups = answers_by_setup(map(read_run, folders))
    if not setups:
        raise InputError(
            "These runs hold no scored answer with its signals. A run that an earlier release made has none: "
            "run it again with another --out."
        )
    passed_over = []
    for setup, answers in setups.items():
        try:
            found = assess(setup, answers, error_rate)
        except InputError as error:
            passed_over.append(f"{_named(setup)} was not calibrated: {error}")
            continue
        lines = [*_told(found), f"Saved {found.calibration.save()}. Delete it to undo this.", ""]
        print("\n".join(map(inert, lines)))
    if len(passed_over) == len(setups):
        raise InputError(" ".join(passed_over))
    for line in passed_over:
        print(inert(line), file=sys.stderr)
    return 0


def _named(setup: Setup) -> str:
    second = f", asked after {setup.escalated_from}" if setup.escalated_from else ""
    return f"{setup.model} ({setup.family}, {setup.method}{second})"


def _told(found: Assessment) -> Iterator[str]:
    from abs_tasks.evaluation.calibration import LEAST_SOURCES

    fitted = found.calibration
    yield f"{_named(fitted.setup)}: {found.right} of {fitted.answers} answers were right."
    yield "From its lowest to its highest value, each signal multiplies the odds of a right answer by:"
    spans = {name: term.weight * (term.high - term.low) for name, term in fitted.fit.terms.items()}
    for name in sorted(spans, key=lambda name: -abs(spans[name])):
        yield f"  {math.exp(spans[name]):6.2f}  {MEANINGS[name]}"
    by_source = found.sources >= LEAST_SOURCES
    yield f"Cross-validated{', with the questions about one table held out together' * by_source}:"
    yield f"  AUROC {found.auroc:.2f}, against {found.auroc_of_share:.2f} for the vote's share alone"
    yield f"  Expected calibration error {found.calibration_error:.2f}"
    wanted = 1 - fitted.error_rate
    if (right := found.agreed_right) is None:
        yield f"No threshold keeps to {fitted.error_rate:.0%} wrong answers, so none will be agreed."
        yield "Run more questions, or allow more mistakes with --error-rate."
    else:
        yield (
            f"  agreed, from p_right {fitted.threshold:.2f} up, covers {found.agreed} of {fitted.answers} "
            f"answers and is right {right.value:.0%} of the time "
            f"(95% interval: {right.low:.0%} to {right.high:.0%})"
        )
        if right.low < wanted:
            yield f"So few questions cannot show {wanted:.0%} right: it may be as low as {right.low:.0%}."
        yield "The threshold was chosen on these answers, so check it on new questions."
    if not by_source:
        yield "These questions are about too few tables to show how it does on other data."
