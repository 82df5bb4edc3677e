"""A problem solved in steps of prose."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from abs_agent.task import Answer, ModelFacts, Observation
from abs_tasks.reasoning.examples import NO_EXAMPLES, Subject
from abs_tasks.reasoning.forms import Kind, chosen, same_answer
from abs_tasks.reasoning.prose import ProseTask
from abs_tasks.reasoning.statement import APPROACHES, STRONG_STEP_TOKENS, state_problem
from abs_tasks.reasoning.steps import meaning, stated_answer
from abs_tasks.text.user_notes import Notes

_SUBJECTS: dict[Kind, Subject] = {
    "free": "general",
    "number": "arithmetic",
    "choice": "commonsense",
    "yes-no": "facts",
}

StepMeanings = tuple[str, ...]
"""The meanings of a path's steps."""


class Problem(ProseTask[StepMeanings]):
    """The answer is text, a number, a choice's letter, or True or False, as `kind` says.

    `subject` picks other examples for the prompt than the kind's own.
    """

    def __init__(
        self,
        problem: str,
        *,
        kind: Kind | None = None,
        choices: Sequence[str] = (),
        notes: Notes = None,
        subject: Subject | None = None,
    ) -> None:
        stated = state_problem(problem, kind, choices, notes)
        super().__init__(stated.text, subject or _SUBJECTS[stated.kind], stated.form.wanted)
        self._form, self._files = stated.form, stated.files

    def for_search(self, model: ModelFacts) -> Self:
        task = super().for_search(model)
        if model.profile == "strong":
            task._examples, task._shown, task._system = NO_EXAMPLES, (), self._instructions(strong=True)
            task.approaches = self.approaches or APPROACHES
            if self.max_step_tokens == Problem.max_step_tokens:
                task.max_step_tokens = STRONG_STEP_TOKENS
            if self.max_chain_tokens == Problem.max_chain_tokens:
                task.max_chain_tokens = 2 * STRONG_STEP_TOKENS
        return task

    def input_files(self) -> Sequence[Path]:
        return self._files

    async def first_state(self) -> StepMeanings:
        return ()

    async def apply(self, state: StepMeanings, step: str) -> tuple[StepMeanings, Observation]:
        stated, said = stated_answer(step), meaning(step)
        if stated and (value := self._form.read(stated.text)) is not None:
            return state, Observation(answer=Answer(value))
        if stated and stated.labelled:
            error = f'"Answer:" must be followed by {self._form.wanted}.'
        elif said in state:
            error = "That repeats an earlier step. Take the next one, or give the answer."
        else:
            return (*state, said), Observation(key=said)
        return state, Observation(text=error, error=error)

    def same_answer(self, first: object, second: object) -> bool:
        return same_answer(first, second)

    def details(self, answer: object) -> Mapping[str, object]:
        return chosen(self._form, answer)
