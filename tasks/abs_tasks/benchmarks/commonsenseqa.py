"""CommonsenseQA (Talmor et al. 2019): the 1,221 questions of its dev set, whose answers are public."""

from pathlib import Path

from pydantic import BaseModel, Field

from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import Download, Row
from abs_tasks.benchmarks.reasoning import ChoiceBenchmark, TextQuestion, rows_of


class _Choice(BaseModel):
    label: str
    text: str


class _Question(BaseModel):
    stem: str
    choices: list[_Choice] = Field(min_length=2, max_length=26)

    def as_question(self) -> TextQuestion:
        return TextQuestion(
            self.stem, tuple(each.text for each in sorted(self.choices, key=lambda c: c.label))
        )


class _Line(BaseModel):
    id: str
    question: _Question
    answer: str = Field(alias="answerKey", pattern="^[A-Z]$")


class CommonsenseQA(ChoiceBenchmark):
    name = "commonsenseqa"
    subject = "commonsense"
    typical_steps = 2
    download = Download(
        "https://raw.githubusercontent.com/kojima-takeshi188/zero_shot_cot/"
        "5ef330fcdeec0cd26aee27943504f91f8ec1c33c/dataset/CommonsenseQA/dev_rand_split.jsonl",
        "dev_rand_split.jsonl",
        "3210497fdaae614ac085d9eb873dd7f4d49b6f965a93adadc803e1229fd8a02a",
    )

    def load(self, path: Path) -> list[Row[TextQuestion, str]]:
        lines = read_json_lines(path, _Line, "a CommonsenseQA row with its answer")
        return rows_of((line.id, line.question.as_question(), line.answer) for line in lines)
