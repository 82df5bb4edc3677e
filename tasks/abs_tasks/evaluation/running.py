"""A whole evaluation: draw the rows, resume the folder, ask what is left and sum up."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from abs_agent.concurrency import for_each
from abs_agent.errors import InputError
from abs_agent.models.usage import Usage
from abs_tasks.benchmarks.protocol import Benchmark
from abs_tasks.evaluation.agenda import Agenda, Attempt, Pending
from abs_tasks.evaluation.examiner import Exam, Examiner
from abs_tasks.evaluation.ledger import Ledger, RunLimits
from abs_tasks.evaluation.records import Plan
from abs_tasks.evaluation.sampling import AnyRow, Sample
from abs_tasks.evaluation.store import Run, open_run
from abs_tasks.evaluation.summary import Summary, summarise, total_usage


@dataclass(frozen=True, slots=True)
class Execution:
    """How and how far a run is carried out. It may change between sittings, since no result depends on it."""

    concurrency: int = 8
    """Questions at a time, in this process or on each worker."""
    limits: RunLimits = field(default_factory=RunLimits)
    cluster: str | None = None
    """A Dask scheduler's address, or "local"."""
    workers: int = 2
    """How many workers a local cluster has."""
    spent_elsewhere: Usage = field(default_factory=Usage)
    """What other runs have used of the same totals."""
    row: int | None = None
    """Ask this row alone."""

    def __post_init__(self) -> None:
        for name, most in (("concurrency", 1024), ("workers", 256)):
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"--{name} must be from 1 to {most}, not {getattr(self, name)}.")
        if self.cluster and not find_spec("distributed"):
            raise InputError("--cluster needs Dask. From the project's folder, run: pip install '.[cluster]'")


class Watcher:
    """Told how a run is going. This one does nothing with it."""

    def began(self, run: Run, spent: Callable[[], Usage]) -> None:
        """`run.records` and `spent()` stay up to date."""

    def attempted(self, row: AnyRow, attempt: Attempt) -> None:
        pass


async def evaluate(
    exam: Exam,
    data: Path,
    sample: Sample,
    settings: Mapping[str, JsonValue],
    folder: Path,
    execution: Execution,
    watcher: Watcher | None = None,
) -> tuple[Summary, Pending | None]:
    """The summary of the whole folder and, if questions are still pending, why."""
    watcher = watcher or Watcher()
    rows = exam.benchmark.load(data)
    drawn = sample.draw(rows)
    plan = Plan(
        benchmark=exam.benchmark.name,
        data_sha256=_digest(exam.benchmark, data, rows),
        sample=sample,
        settings=dict(settings),
        indices=tuple(row.index for row in drawn),
        notes=exam.benchmark.notes,
    )
    with open_run(folder, plan) as writer:
        run = writer.run
        ledger = Ledger(execution.limits, total_usage(run.records.values()) + execution.spent_elsewhere)
        left = [row for row in _left(drawn, run) if execution.row in (None, row.index)]
        agenda = Agenda(left, writer, watcher.attempted)
        watcher.began(run, lambda: ledger.spent)
        if not agenda.done and (refusal := ledger.refusal()):
            agenda.stopped_by = Pending("budget", refusal)
        if not agenda.done:
            await _carry_out(exam, agenda, execution, ledger)
    summary = summary_of(run)
    return summary, agenda.stopped_by or agenda.last_failure


def summary_of(run: Run) -> Summary:
    pending = len(set(run.plan.indices) - run.records.keys())
    return summarise(run.plan.benchmark, run.records.values(), pending, run.plan.notes)


async def _carry_out(exam: Exam, agenda: Agenda, execution: Execution, ledger: Ledger) -> None:
    if execution.cluster:
        from abs_tasks.evaluation.cluster.client import run_on_cluster

        await run_on_cluster(
            execution.cluster,
            local_workers=execution.workers,
            exam=exam,
            agenda=agenda,
            concurrency=execution.concurrency,
            limits=execution.limits,
            spent=ledger.spent,
            on_spent=lambda spent: setattr(ledger, "spent", spent),
        )
        return
    async with Examiner(exam, ledger) as examiner:

        async def ask(row: AnyRow) -> None:
            await agenda.close(row, await examiner.attempt(row))

        await for_each(ask, agenda, execution.concurrency)


def _left(drawn: Sequence[AnyRow], run: Run) -> list[AnyRow]:
    """Rows that were passed over before go last, so that a few which always fail cannot block the rest."""
    scored = {index for index, record in run.records.items() if record.score}
    reached = max((place for place, row in enumerate(drawn) if row.index in scored), default=0)
    return [row for row in (*drawn[reached:], *drawn[:reached]) if row.index not in scored]


def _digest(benchmark: Benchmark[Any, Any], data: Path, rows: Sequence[AnyRow]) -> str:
    tables = dict.fromkeys(path for row in rows for path in benchmark.files(row.question))
    try:
        digests = [_sha256(path) for path in (data, *tables)]
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. "
            "Put the tables beside the questions, or name their folder with --data."
        ) from None
    return hashlib.sha256("".join(digests).encode()).hexdigest() if tables else digests[0]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
