"""GSM8K (Cobbe et al. 2021): 1,319 arithmetic word problems."""

from pathlib import Path

from pydantic import BaseModel, Field

from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import Download, Row, Score
from abs_tasks.benchmarks.reasoning import NO_ANSWER, ReasoningBenchmark, TextQuestion, answer_in, rows_of
from abs_tasks.reasoning.forms import read_number, same_answer
from abs_tasks.reasoning.steps import stated_answer


class _Line(BaseModel):
    question: str
    answer: str = Field(pattern=r"#### -?[\d,.]+\s*$")


class GSM8K(ReasoningBenchmark[str]):
    name = "gsm8k"
    kind = "number"
    subject = "arithmetic"
    switches = ("code_steps",)
    typical_steps = 4
    download = Download(
        "https://raw.githubusercontent.com/openai/grade-school-math/"
        "3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl",
        "test.jsonl",
        "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    )
    notes = ("Answers are compared as numbers. The authors compare text, so that 18.00 is not 18.",)

    def load(self, path: Path) -> list[Row[TextQuestion, str]]:
        lines = read_json_lines(path, _Line, "a GSM8K row")
        return rows_of(
            (None, TextQuestion(line.question), line.answer.rpartition("#### ")[2]) for line in lines
        )

    def score_output(self, row: Row[TextQuestion, str], output: str) -> Score:
        # Without a cue, the last number of a solution that was cut short is no answer.
        has_answer = stated_answer(output) or "he answer is" in output or len(output.split()) == 1
        number = read_number(answer_in(output)) if has_answer else None
        return NO_ANSWER if number is None else Score(float(same_answer(number, read_number(row.reference))))
