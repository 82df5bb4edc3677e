"""StrategyQA (Geva et al. 2021): the 229 yes-or-no questions of its dev set."""

from pathlib import Path

from pydantic import BaseModel, StrictBool

from abs_tasks.benchmarks.json_lines import read_json
from abs_tasks.benchmarks.protocol import Download, Row, Score
from abs_tasks.benchmarks.reasoning import NO_ANSWER, ReasoningBenchmark, TextQuestion, answer_in, rows_of
from abs_tasks.reasoning.forms import YesNo


class _Item(BaseModel):
    """The facts, decomposition and evidence give the answer away, and are never read."""

    qid: str
    question: str
    answer: StrictBool


class StrategyQA(ReasoningBenchmark[bool]):
    name = "strategyqa"
    kind = "yes-no"
    subject = "facts"
    trust_lambda = 0.9
    download = Download(
        "https://raw.githubusercontent.com/eladsegal/strategyqa/"
        "1ba1e97452e189569357876f2854b01357ffbe37/data/strategyqa/dev.json",
        "dev.json",
        "0d94842ffb022db8fd5ecd2168b785d5cf67f6faf64f665476bad544a3eb9dde",
    )

    def load(self, path: Path) -> list[Row[TextQuestion, bool]]:
        items = read_json(path, list[_Item], "StrategyQA's JSON array of questions with answers")
        return rows_of((item.qid, TextQuestion(item.question), item.answer) for item in items)

    def score_output(self, row: Row[TextQuestion, bool], output: str) -> Score:
        answer = YesNo().read(answer_in(output))
        return NO_ANSWER if answer is None else Score(float(answer == row.reference))
