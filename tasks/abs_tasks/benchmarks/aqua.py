"""AQuA (Ling et al. 2017): 254 algebra problems with five options each."""

import re
from pathlib import Path

from pydantic import BaseModel, Field

from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import Download, Row
from abs_tasks.benchmarks.reasoning import ChoiceBenchmark, TextQuestion, rows_of


class _Line(BaseModel):
    """`rationale` gives the answer away, and is never read."""

    question: str
    options: list[str] = Field(min_length=2, max_length=26)
    correct: str = Field(pattern="^[A-Z]$")

    def as_question(self) -> TextQuestion:
        # A few options repeat their letter, as in "A)A)12".
        return TextQuestion(
            self.question, tuple(re.sub(r"^(?:[A-Z]\)\s*)+", "", text) for text in self.options)
        )


class AQuA(ChoiceBenchmark):
    name = "aqua"
    subject = "algebra"
    switches = ("code_steps",)
    trust_lambda = 0.2
    typical_steps = 4
    download = Download(
        "https://raw.githubusercontent.com/google-deepmind/AQuA/26b64ed1f22208c6742f47df547dfd65088ec30d/test.json",
        "test.json",
        "de41581881ef95c5588c44ddc701c77fd480839241dd422a0d181262af24520c",
    )

    def load(self, path: Path) -> list[Row[TextQuestion, str]]:
        return rows_of(
            (None, line.as_question(), line.correct) for line in read_json_lines(path, _Line, "an AQuA row")
        )
