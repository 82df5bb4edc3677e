"""Date Understanding, as BIG-bench (369 questions) or BIG-Bench Hard (250) publishes it."""

import hashlib
import string
from pathlib import Path
from typing import Self

from pydantic import BaseModel, model_validator

from abs_tasks.benchmarks.json_lines import read_json
from abs_tasks.benchmarks.protocol import Download, Row
from abs_tasks.benchmarks.reasoning import ChoiceBenchmark, TextQuestion, rows_of
from abs_tasks.reasoning.forms import options_in


class _Example(BaseModel):
    input: str
    target: str | None = None
    target_scores: dict[str, float] | None = None

    @model_validator(mode="after")
    def _has_options(self) -> Self:
        if not 2 <= len(self.target_scores or (self.target and options_in(self.input)) or ()) <= 26:
            raise ValueError("an example needs `target_scores`, or lettered options and a `target`")
        return self

    def as_row(self) -> tuple[None, TextQuestion, str]:
        if not self.target_scores:
            question = TextQuestion(self.input.partition("\nOptions:")[0], tuple(options_in(self.input)))
            return None, question, str(self.target).strip("()")
        # BIG-bench lists the right date first. A hash shuffles alike in every run and version of Python.
        dates = sorted(
            self.target_scores, key=lambda date: hashlib.sha256(f"{self.input}{date}".encode()).digest()
        )
        right = max(self.target_scores, key=self.target_scores.__getitem__)
        return None, TextQuestion(self.input, tuple(dates)), string.ascii_uppercase[dates.index(right)]


class _File(BaseModel):
    examples: list[_Example]


class Dates(ChoiceBenchmark):
    name = "date"
    subject = "dates"
    trust_lambda = 0.2
    download = Download(
        "https://raw.githubusercontent.com/suzgunmirac/BIG-Bench-Hard/"
        "9ee07bd481feebf959a6b59d61ea57bdcf30964d/bbh/date_understanding.json",
        "date_understanding.json",
        "0148d4ac5fca05b2f82373e5fef7208e15363b9c6079493034d77b3dab496bf5",
    )

    def load(self, path: Path) -> list[Row[TextQuestion, str]]:
        file = read_json(path, _File, "the Date Understanding file of BIG-bench or BIG-Bench Hard")
        return rows_of(example.as_row() for example in file.examples)
