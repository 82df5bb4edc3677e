"""What the six reasoning benchmarks share: a text to ask, and a rule that marks a text right or wrong."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from abs_agent import Result, Task
from abs_tasks.benchmarks.protocol import (
    Benchmark,
    Reference,
    Row,
    RuleScorer,
    Score,
    Scorer,
    split_by_position,
)
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.reasoning.examples import Subject
from abs_tasks.reasoning.forms import Choice, Kind
from abs_tasks.reasoning.problem import Problem
from abs_tasks.reasoning.steps import plain, stated_answer

NO_ANSWER = Score(0.0, detail="no answer")


@dataclass(frozen=True, slots=True)
class TextQuestion:
    text: str
    choices: tuple[str, ...] = ()


class ReasoningBenchmark(Benchmark[TextQuestion, Reference]):
    kind: Kind = "choice"
    subject: Subject
    trust_lambda: float | None = None
    """The paper's λ, where it gives one."""
    typical_steps = 3

    @abstractmethod
    def score_output(self, row: Row[TextQuestion, Reference], output: str) -> Score: ...

    def task(self, question: TextQuestion, sandbox: SandboxOptions) -> Task[Any]:
        task: Task[Any]
        if self.code_steps:
            from abs_tasks.reasoning.calculation import Calculation

            task = Calculation(question.text, kind=self.kind, choices=question.choices, sandbox=sandbox)
        else:
            task = Problem(question.text, kind=self.kind, choices=question.choices, subject=self.subject)
        if self.trust_lambda is not None:
            task.trust_lambda = self.trust_lambda
        return task

    def output(self, question: TextQuestion, result: Result) -> str:
        if result.answer is None:
            return ""
        shown = (
            {True: "yes", False: "no"}[result.answer] if isinstance(result.answer, bool) else result.answer
        )
        return f"So the answer is ({shown})." if question.choices else f"So the answer is {shown}."

    def scorer(self, sandbox: SandboxOptions) -> Scorer[TextQuestion, Reference]:
        return RuleScorer(self.score_output)


def rows_of(
    items: Iterable[tuple[str | None, TextQuestion, Reference]],
) -> list[Row[TextQuestion, Reference]]:
    """From each problem's id, if it has one, its question and its reference."""
    return [
        Row(index, name or str(index), split_by_position(index), {}, question, reference)
        for index, (name, question, reference) in enumerate(items)
    ]


def answer_in(output: str) -> str:
    """What follows the last cue for an answer, or else the whole output."""
    stated = stated_answer(output)
    if stated and stated.labelled:
        return stated.text
    _, cue, rest = output.replace("The answer is", "the answer is").rpartition("the answer is")
    return plain(rest.strip(" :\n").partition("\n")[0] if cue else stated.text if stated else output)


class ChoiceBenchmark(ReasoningBenchmark[str]):
    def score_output(self, row: Row[TextQuestion, str], output: str) -> Score:
        letter = Choice(row.question.choices).read(answer_in(output))
        return NO_ANSWER if letter is None else Score(float(letter == row.reference))
