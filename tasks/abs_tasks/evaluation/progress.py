"""Progress on stderr: a line for each question and, on a terminal, a bar."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from abs_tasks.evaluation.budget import RunBudget
from abs_tasks.evaluation.display import spent_text
from abs_tasks.evaluation.queue import Pending, QuestionOutcome
from abs_tasks.evaluation.sampling import AnyRow
from abs_tasks.evaluation.store import Run
from abs_tasks.text.escaping import inert


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    bar = Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    )
    # Even a disabled bar ends with a blank line.
    with nullcontext() if bar.disable else bar:
        yield bar


class ProgressLines:
    def __init__(self, bar: Progress, run: Run, budget: RunBudget) -> None:
        self._bar, self._run, self._budget = bar, run, budget
        self._job = bar.add_task(
            spent_text(budget.spent), total=len(run.plan.indices), completed=len(run.records)
        )
        if run.records:
            bar.console.print(f"Resuming: {len(run.records)} of {len(run.plan.indices)} questions are done.")

    def asked(self, row: AnyRow, outcome: QuestionOutcome) -> None:
        done, spent = len(self._run.records), spent_text(self._budget.spent)
        self._bar.update(self._job, completed=done, description=spent)
        line = (
            f"[{done}/{len(self._run.plan.indices)}] index {row.index}: {_outcome(outcome)}; so far {spent}"
        )
        self._bar.console.print(inert(" ".join(line.split())))


def _outcome(outcome: QuestionOutcome) -> str:
    if isinstance(outcome, Pending):
        return f"pending ({outcome.reason.rstrip('.')})"
    record = outcome.record
    if record.score is None:
        return f"not run ({(record.not_run or '').rstrip('.')})"
    mark = record.score.official if record.score.corrected is None else record.score.corrected
    verdict = {0.0: "wrong", 1.0: "right"}.get(mark) if not record.score.similarity else None
    return f"{verdict or f'{mark:.2f}'}, {record.status}, {record.seconds or 0:.1f} s"
