"""An arithmetic problem solved in steps of code."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from abs_agent.models.protocol import Message
from abs_agent.task import Answer, Feedback, ModelFacts, Observation, Step
from abs_sandbox import Branch
from abs_tasks.execution.kernel_task import KernelTask
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.reasoning.examples import NO_EXAMPLES, examples_of
from abs_tasks.reasoning.forms import Choice, Kind, chosen, same_answer
from abs_tasks.reasoning.statement import APPROACHES, STRONG_STEP_TOKENS, state_problem
from abs_tasks.text.code_blocks import fenced
from abs_tasks.text.shortening import shorten
from abs_tasks.text.user_notes import Notes

_INSTRUCTIONS = (
    "Solve the problem with one short Python block that computes `answer`, and reply with nothing else. "
    "Let the code do all the arithmetic."
)
_STRONG_INSTRUCTIONS = (
    "Solve the problem with one Python block, as long as it needs to be, that computes `answer`. "
    "Let the code do all the arithmetic. `math` and `Fraction` are imported. "
    "A block that sets no `answer` is run too, and you are shown what it printed."
)
# Fifteen digits drop the noise of binary arithmetic, as in 0.1 + 0.2.
_AS_TEXT = "format(answer, '.15g') if isinstance(answer, float) else str(answer)[:2000]"


class Calculation(KernelTask):
    """Takes what `Problem` takes. A number that the code gives picks the choice that holds it."""

    max_steps = 4
    max_step_tokens = 400

    def __init__(
        self,
        problem: str,
        *,
        kind: Kind | None = None,
        choices: Sequence[str] = (),
        notes: Notes = None,
        sandbox: SandboxOptions | None = None,
    ) -> None:
        super().__init__(sandbox)
        stated = state_problem(problem, kind, choices, notes)
        self.statement, self._form, self._files = stated.text, stated.form, stated.files
        self._examples = examples_of("code")
        self._beginning = [Message("system", _INSTRUCTIONS)]
        for shown in self._examples.solved:
            self._beginning += [Message("user", shown.problem), Message("assistant", shown.solution)]

    def for_search(self, model: ModelFacts) -> Self:
        task = super().for_search(model)
        if model.profile == "strong":
            task._examples, task._beginning = NO_EXAMPLES, [Message("system", _STRONG_INSTRUCTIONS)]
            task.approaches = self.approaches or APPROACHES
            if self.max_step_tokens == Calculation.max_step_tokens:
                task.max_step_tokens = STRONG_STEP_TOKENS
        return task

    def input_files(self) -> Sequence[Path]:
        return self._files

    def sandbox_contents(self) -> Mapping[str, Any]:
        return {"setup": "import math\nfrom fractions import Fraction"}

    async def apply(self, state: Branch, step: str) -> tuple[Branch, Observation]:
        branch = await state.run(step, before="globals().pop('answer', None)", capture={"answer": _AS_TEXT})
        outcome = branch.outcome
        text = outcome.captured.get("answer")
        if not outcome.ok:
            error = shorten(str(outcome.error), 600)
        elif text is None:
            shown = shorten(f"{outcome.stdout}{outcome.value_text}".strip(), 1000)
            return branch, Observation(shown or "(no output)")
        elif text == "None" or (value := self._form.read(str(text))) is None:
            wanted = (
                "the value or letter of one option" if isinstance(self._form, Choice) else self._form.wanted
            )
            error = f"`answer` came out as {shorten(str(text), 100)}, and must be {wanted}."
        else:
            return branch, Observation(f"answer = {text}", answer=Answer(value))
        return branch, Observation(error, error=error)

    def prompt(self, path: Sequence[Step], feedback: Feedback | None) -> Sequence[Message]:
        if feedback is None:
            return self._conversation(path, "Continue, and set `answer`." if path else "")
        gave = "" if feedback.step.observation.error else f" It gave {feedback.step.observation.text}."
        return self._conversation(path, f"An earlier attempt was wrong.{gave}\n{feedback.message}")

    def preamble(self) -> Sequence[Message]:
        return self._beginning

    def verifier_prompt(self, path: Sequence[Step], step: Step) -> Sequence[Message]:
        *earlier, last = (f"{fenced(each.text)}\n{each.observation.text}" for each in (*path, step))
        return self._examples.review(self.statement, "\n".join(earlier), last)

    def same_answer(self, first: object, second: object) -> bool:
        return same_answer(first, second)

    def details(self, answer: object) -> Mapping[str, object]:
        return {**super().details(answer), **chosen(self._form, answer)}

    def _conversation(self, path: Sequence[Step], request: str) -> list[Message]:
        messages = [*self._beginning, Message("user", self.statement)]
        for step in path:
            messages += [Message("assistant", fenced(step.text)), Message("user", step.observation.text)]
        return [*messages[:-1], Message("user", f"{messages[-1].content}\n\n{request}".rstrip())]
