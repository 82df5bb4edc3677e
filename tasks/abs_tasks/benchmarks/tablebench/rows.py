"""The rows of TableBench.jsonl."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Json, model_validator

from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import Row, split_by_position
from abs_tasks.benchmarks.tablebench.metrics import read_number
from abs_tasks.sources.files import Tables, table_from_cells
from abs_tasks.text.python_syntax import literal_value

ChartType = Literal["line", "bar", "waterfall", "hbar", "pie", "area", "radar", "scatter"]


class Table(BaseModel, frozen=True):
    columns: list[str | int | float]
    data: list[list[str | int | float | None]]

    def read(self) -> Tables:
        """The table as `ask` would read it from a file."""
        return table_from_cells("table", [str(name) for name in self.columns], self.data)

    def as_csv(self) -> str:
        """The authors' table.csv, where the last of several columns with one name replaces the others."""
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(self.columns)), lineterminator="\n")
        writer.writeheader()
        writer.writerows(dict(zip(self.columns, cells, strict=False)) for cells in self.data)
        return text.getvalue()


@dataclass(frozen=True, slots=True)
class Problem:
    table: Table
    question: str
    subtype: str
    """The authors' own prompts depend on it."""


@dataclass(frozen=True, slots=True)
class Chart:
    type: ChartType
    numbers: tuple[float, ...]
    written_as_text: bool
    """Whether the reference holds text such as '$9,589', which no chart passes under the authors' check."""


TableRow = Row[Problem, str | Chart]


class _Line(BaseModel):
    id: str
    qtype: str
    qsubtype: str
    table: Table | Json[Table]
    question: str
    answer: str
    chart_type: ChartType | None = None

    def reference(self) -> str | Chart:
        if self.qtype != "Visualization":
            return self.answer
        if self.chart_type is None:
            raise ValueError("a chart row needs a `chart_type`")
        try:
            nested = literal_value(self.answer.partition("=")[2].strip().replace("np.nan", "None"))
        except (SyntaxError, ValueError):
            raise ValueError("a chart's `answer` must be `y_references = ` and a list of numbers") from None
        items = list(_flattened(nested))
        return Chart(self.chart_type, tuple(map(_number, items)), any(isinstance(x, str) for x in items))

    @model_validator(mode="after")
    def _has_a_reference(self) -> Self:
        self.reference()
        return self


def load_rows(path: Path) -> list[TableRow]:
    return [
        Row(
            index=index,
            id=line.id,
            split=split_by_position(index),
            groups={"type": line.qtype, "subtype": line.qsubtype},
            question=Problem(line.table, line.question, line.qsubtype),
            reference=line.reference(),
        )
        for index, line in enumerate(read_json_lines(path, _Line, "a TableBench row"))
    ]


def _flattened(nested: object) -> Iterator[object]:
    if isinstance(nested, list | tuple):
        for item in nested:
            yield from _flattened(item)
    else:
        yield nested


def _number(item: object) -> float:
    if isinstance(item, int | float):
        return float(item)
    written = read_number(str(item))
    return float(written[0]) if written else math.nan
