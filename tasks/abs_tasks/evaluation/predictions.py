"""Scoring outputs that were made elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, StrictInt, model_validator

from abs_agent.concurrency import for_each
from abs_agent.errors import InputError
from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import NotRun, Score, Scorer
from abs_tasks.evaluation.records import Record
from abs_tasks.evaluation.sampling import AnyRow


class _Line(BaseModel):
    index: StrictInt
    output: str | None
    not_run: str | None = None

    @model_validator(mode="after")
    def _has_an_output(self) -> Self:
        if self.output is None and self.not_run is None:
            raise ValueError('`output` must be text; write "" for no answer')
        return self


def read_predictions(path: Path, rows: int) -> dict[int, str]:
    """Outputs by row index. A run's results.jsonl will do, less the rows that it did not search."""
    outputs: dict[int, str] = {}
    unscored: dict[int, str] = {}
    for line in read_json_lines(path, _Line, "a prediction with `index` and `output`"):
        if not 0 <= line.index < rows:
            raise InputError(f"{path} has index {line.index}, but the rows are numbered 0 to {rows - 1}.")
        if line.output is None:
            continue
        if line.not_run:
            # Resuming the run may have asked this row again.
            unscored[line.index] = line.output
        elif outputs.setdefault(line.index, line.output) != line.output:
            raise InputError(f"{path} has different outputs for index {line.index}. Keep one of them.")
    return unscored | outputs


def record_of(row: AnyRow, output: str | None, verdict: Score | NotRun) -> Record:
    return Record(
        index=row.index,
        id=row.id,
        groups=dict(row.groups),
        output=output,
        score=verdict if isinstance(verdict, Score) else None,
        not_run=verdict.reason if isinstance(verdict, NotRun) else None,
    )


async def score_outputs(
    scorer: Scorer[Any, Any],
    rows: Sequence[AnyRow],
    outputs: Mapping[int, str],
    concurrency: int,
    on_record: Callable[[Record], object] = lambda record: None,
) -> list[Record]:
    records: dict[int, Record] = {}

    async def score(index: int) -> None:
        row, output = rows[index], outputs[index]
        records[index] = record_of(row, output, await scorer.obstacle(row) or await scorer.score(row, output))
        on_record(records[index])

    async with scorer:
        await for_each(score, iter(outputs), concurrency)
    return [records[index] for index in sorted(records)]
