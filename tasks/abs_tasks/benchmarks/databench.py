"""DataBench (Osés Grijalba et al., LREC-COLING 2024): questions about real tables."""

import datetime as dt
import json
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, JsonValue

from abs_agent import Result
from abs_tasks.benchmarks.file_questions import FileBenchmark, FileQuestion
from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import Row, RuleScorer, Score, Scorer, split_by_position
from abs_tasks.benchmarks.result_rows import rows_of
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.text.python_syntax import literal_value

_Type = Literal["boolean", "number", "category", "list[number]", "list[category]"]
_TRUTHS = dict.fromkeys(("true", "yes", "y"), True) | dict.fromkeys(("false", "no", "n"), False)


class _Line(BaseModel):
    id: str
    files: list[str] = Field(min_length=1)
    question: str
    type: _Type
    expected: JsonValue
    doubt: str | None = None


@dataclass(frozen=True, slots=True)
class Label:
    type: _Type
    value: JsonValue


class DataBench(FileBenchmark[Label]):
    name = "databench"
    filename = "questions.jsonl"
    notes = (
        "Numbers are cut to two decimals, as the authors do, but exactly. Their floats cut 0.29 to 0.28.",
    )

    def load(self, path: Path) -> list[Row[FileQuestion, Label]]:
        return [
            Row(
                index,
                line.id,
                split_by_position(index),
                {"type": line.type, "label": "doubted" if line.doubt else "sound"},
                FileQuestion(line.question, tuple(path.parent / name for name in line.files)),
                Label(line.type, line.expected),
            )
            for index, line in enumerate(read_json_lines(path, _Line, "a DataBench question"))
        ]

    def output(self, question: FileQuestion, result: Result) -> str:
        return "" if result.status == "unanswered" else json.dumps(result.answer_json, ensure_ascii=False)

    def expected(self, row: Row[FileQuestion, Label]) -> str:
        return json.dumps(row.reference.value, ensure_ascii=False)

    def scorer(self, sandbox: SandboxOptions) -> Scorer[FileQuestion, Label]:
        return RuleScorer(score_output)


def score_output(row: Row[FileQuestion, Label], output: str) -> Score:
    label, text = row.reference, re.split(r"(?m)^Final Answer:", output)[-1].strip()
    if not text:
        return Score(0.0, detail="no answer")
    kind = label.type.removeprefix("list[").removesuffix("]")
    given, wanted = (
        [_key(cell, kind) for row in rows_of(value) for cell in row]
        for value in (_parsed(text, is_list=kind != label.type), label.value)
    )
    return Score(float(len(given) == len(wanted) and set(given) == set(wanted)))


def _parsed(text: str, *, is_list: bool) -> Any:
    """Outputs are JSON, what Python prints, or bare words."""
    for parse in (json.loads, literal_value):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if not isinstance(value := parse(text), tuple):
                return value
    return text.strip("[]()").split(",") if is_list else text


def _key(cell: object, kind: str) -> Hashable:
    text = "" if cell is None else str(cell).strip("[]'\" ")
    if kind == "boolean":
        return _TRUTHS.get(text.lower(), text)
    if kind == "number":
        with suppress(ArithmeticError, ValueError):
            # Fourteen digits undo the noise of a float, which would cut a sum of 0.3 to 0.29.
            return int(100 * Decimal(f"{float(re.sub('[,$% ]', '', text)):.14g}"))
    elif re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return dt.datetime.fromisoformat(text).date()
    return "" if text in ("nan", "None") else text
