"""Progress on stderr: a line for each question and, on a terminal, a bar."""

from collections.abc import Callable
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.display import spent_text
from abs_tasks.evaluation.evaluate import RunListener
from abs_tasks.evaluation.queue import Pending, QuestionOutcome
from abs_tasks.evaluation.sampling import AnyRow
from abs_tasks.evaluation.store import Run


def progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    return Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    )


class ProgressLines(RunListener):
    def __init__(self, inert: Callable[[str], str]) -> None:
        self._inert = inert
        self._bar = progress_bar()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def began(self, run: Run, spent: Callable[[], Usage]) -> None:
        self._run, self._spent = run, spent
        done, total = len(run.records), len(run.plan.indices)
        self._job = self._bar.add_task(spent_text(spent()), total=total, completed=done)
        if done:
            self._bar.console.print(f"Resuming: {done} of {total} questions are done.")

    def asked(self, row: AnyRow, outcome: QuestionOutcome) -> None:
        done, spent = len(self._run.records), spent_text(self._spent())
        self._bar.update(self._job, completed=done, description=spent)
        line = (
            f"[{done}/{len(self._run.plan.indices)}] index {row.index}: {_outcome(outcome)}; so far {spent}"
        )
        self._bar.console.print(self._inert(" ".join(line.split())))


def _outcome(outcome: QuestionOutcome) -> str:
    if isinstance(outcome, Pending):
        return f"pending ({outcome.reason.rstrip('.')})"
    record = outcome.record
    if record.score is None:
        return f"not run ({(record.not_run or '').rstrip('.')})"
    mark = record.score.official if record.score.corrected is None else record.score.corrected
    verdict = {0.0: "wrong", 1.0: "right"}.get(mark) if not record.score.similarity else None
    return f"{verdict or f'{mark:.2f}'}, {record.status}, {record.seconds or 0:.1f} s"
