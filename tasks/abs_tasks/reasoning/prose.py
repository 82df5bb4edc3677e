"""The prompts and steps that every problem solved in prose shares."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Self

from abs_agent.models.protocol import Message
from abs_agent.stepwise import Demonstration, StepwiseTask
from abs_agent.task import Feedback, ModelFacts, State, Step
from abs_tasks.reasoning.examples import Subject, examples_of
from abs_tasks.reasoning.steps import STOP, first_step
from abs_tasks.text.shortening import shorten
from abs_tasks.text.templates import render


class ProseTask(StepwiseTask[State]):
    max_steps = 12
    max_step_tokens = 200
    stop = STOP
    rules: ClassVar[str] = ""

    def __init__(self, statement: str, subject: Subject, wanted: str) -> None:
        self._examples = examples = examples_of(subject)
        self.statement = statement
        self.demonstrations = examples.solved
        self._shown = examples.solved[:2]
        self._instructions = partial(render, __package__, "prose.jinja", rules=self.rules, wanted=wanted)
        self._system = self._instructions(strong=False)

    def for_search(self, model: ModelFacts) -> Self:
        return copy.copy(self)

    def conversation(
        self, path: Sequence[Step], request: str, demonstrations: Sequence[Demonstration] | None = None
    ) -> Sequence[Message]:
        examples = self._shown if demonstrations is None else demonstrations
        messages = [Message("system", self._system)]
        for shown in examples:
            # Without an example of going on, a small model starts again from the first step.
            given = shown.solution.splitlines()[:1] if path and shown is examples[-1] else []
            rest = shown.solution.splitlines()[len(given) :]
            messages += [Message("user", _asked(shown.problem, given)), Message("assistant", "\n".join(rest))]
        asked = _asked(self.statement, [step.text for step in path], request)
        return [*messages, Message("user", asked)]

    def prompt(self, path: Sequence[Step], feedback: Feedback | None) -> Sequence[Message]:
        request = path[-1].observation.text if path else ""
        if feedback:
            # Shown whole, a rejected step is copied.
            said = shorten(feedback.step.text.splitlines()[-1], 200) if feedback.step.text else ""
            request = f'(Someone else wrote "{said}". {feedback.message} Do better.) {request}'
        return self.conversation(path, request.strip())

    def preamble(self) -> Sequence[Message]:
        return self.conversation((), "")[:-1]

    def verifier_prompt(self, path: Sequence[Step], step: Step) -> Sequence[Message]:
        return self._examples.review(
            self.statement, self.code(path), f"{step.text}\n{step.observation.text}".strip()
        )

    def find_step(self, reply: str) -> str | None:
        return first_step(reply)

    def shorten(self) -> bool:
        had_examples, self._shown = bool(self._shown), self._shown[:-1]
        return had_examples


def _asked(problem: str, steps: Sequence[str], request: str = "") -> str:
    so_far = "\n".join(["So far:", *steps]) if steps else ""
    going_on = f'Continue from "Step {len(steps) + 1}:", or give the answer.' if steps else ""
    return "\n\n".join(filter(None, [problem, so_far, f"{request} {going_on}".strip()]))
