"""What the six reasoning benchmarks share: a text to ask, and a rule that marks a text right or wrong."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from abs_agent.errors import InputError
from abs_tasks.benchmarks.protocol import Benchmark, Reference, Row, Score, Scorer, split_by_position
from abs_tasks.reasoning.forms import Choice, Kind
from abs_tasks.reasoning.steps import plain, stated_answer

if TYPE_CHECKING:
    from abs_agent import Result, Task
    from abs_tasks import SandboxOptions
    from abs_tasks.reasoning.examples import Subject

Shape = TypeVar("Shape")
NO_ANSWER = Score(0.0, detail="no answer")


@dataclass(frozen=True, slots=True)
class Worded:
    text: str
    choices: tuple[str, ...] = ()


class ReasoningBenchmark(Benchmark[Worded, Reference]):
    kind: Kind = "choice"
    subject: Subject
    trust_lambda: float | None = None
    """The paper's λ, where it gives one."""
    typical_steps = 3

    @abstractmethod
    def mark(self, row: Row[Worded, Reference], output: str) -> Score: ...

    def task(self, question: Worded, sandbox: SandboxOptions) -> Task[Any]:
        from abs_tasks import Calculation, Problem

        task: Task[Any]
        if self.code_steps:
            task = Calculation(question.text, kind=self.kind, choices=question.choices, sandbox=sandbox)
        else:
            task = Problem(question.text, kind=self.kind, choices=question.choices, subject=self.subject)
        if self.trust_lambda is not None:
            task.trust_lambda = self.trust_lambda
        return task

    def output(self, question: Worded, result: Result) -> str:
        if result.answer is None:
            return ""
        shown = (
            {True: "yes", False: "no"}[result.answer] if isinstance(result.answer, bool) else result.answer
        )
        return f"So the answer is ({shown})." if question.choices else f"So the answer is {shown}."

    def scorer(self, sandbox: SandboxOptions) -> Scorer[Worded, Reference]:
        return ByRule(self.mark)


@dataclass(frozen=True)
class ByRule(Scorer[Any, Reference], Generic[Reference]):
    mark: Callable[[Row[Any, Reference], str], Score]

    async def score(self, row: Row[Any, Reference], output: str) -> Score:
        return self.mark(row, output)


def rows_of(items: Iterable[tuple[str | None, Worded, Reference]]) -> list[Row[Worded, Reference]]:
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
    def mark(self, row: Row[Worded, str], output: str) -> Score:
        letter = Choice(row.question.choices).read(answer_in(output))
        return NO_ANSWER if letter is None else Score(float(letter == row.reference))


def read_json(path: Path, shape: type[Shape], what: str) -> Shape:
    try:
        return TypeAdapter(shape).validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. It must be {what}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path} is not {what}: {first['msg']} at {list(first['loc'])}.") from None
