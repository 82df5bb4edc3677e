"""A question about tables, answered in pandas steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import pandas as pd
from anyio import to_thread

from abs_agent.errors import InputError
from abs_agent.models.protocol import Message
from abs_agent.task import Feedback, Observation, Step
from abs_sandbox import Branch
from abs_tasks.execution.kernel_task import KernelTask
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.sources.description import describe, tokens
from abs_tasks.sources.files import read_tables
from abs_tasks.tables.intent import CHART_FORM, asked_decimals, asks_for_chart
from abs_tasks.tables.pandas.mending import Mender
from abs_tasks.tables.pandas.steps import PandasSteps
from abs_tasks.tables.pandas.steps import kernel_contents as kernel_contents
from abs_tasks.tables.prompting import EXAMPLES, WITH_SEQUELS, Prompts
from abs_tasks.text.user_notes import Notes, read_notes, with_notes
from abs_tasks.values import has_labels, same_value, to_json

_LEAST_DESCRIPTION = 150
_MOST_MENDS = 4


class TableQuestion(KernelTask):
    """`tables` is whatever `read_tables` takes or gives.

    `notes` are the user's own definitions, as text or a file. `form` is a sentence on the form that the
    answer must take. With `prose`, the model also writes a few sentences from the executed answer. With
    `private`, no cell's value is sent to the model.
    """

    max_steps = 4
    max_step_tokens = 400

    def __init__(
        self,
        tables: Any,
        question: str,
        *,
        notes: Notes = None,
        form: str | None = None,
        prose: bool = False,
        private: bool = False,
        description_tokens: int = 2000,
        sandbox: SandboxOptions | None = None,
    ) -> None:
        super().__init__(sandbox)
        if not isinstance(question, str) or not question.strip():
            raise InputError("The question is empty. Give the tables first, then the question as text.")
        if prose and private:
            raise InputError("Prose is written from the answer's values, which a private question withholds.")
        if description_tokens < _LEAST_DESCRIPTION:
            raise InputError(f"description_tokens must be at least {_LEAST_DESCRIPTION}.")
        self.tables = read_tables(tables)
        self.statement = question.strip()
        self._notes = read_notes(notes)
        self._form = form or (CHART_FORM if asks_for_chart(question) else None)
        self._prose = prose
        self._budget = description_tokens
        self._decimals = asked_decimals(question)
        self._pandas = PandasSteps(self.tables, question, context=self._notes, private=private, prose=prose)
        self._steps: dict[Branch, tuple[str, ...]] = {}
        """The code that led to each live branch."""

    def sandbox_contents(self) -> Mapping[str, Any]:
        return kernel_contents(self.tables)

    async def __aenter__(self) -> Self:
        self._steps.clear()
        self._prompts = await to_thread.run_sync(self._write_prompts, self._budget)
        return await super().__aenter__()

    async def apply(self, state: Branch, step: str) -> tuple[Branch, Observation]:
        earlier = self._steps.get(state, ())
        mender = Mender(self.tables, self._pandas.wording, self._decimals)
        code, branch = step, await self._pandas.run(state, step, earlier)
        for _ in range(_MOST_MENDS):
            if (mended := mender.mended(code, branch.outcome)) is None:
                break
            await branch.close()
            code, branch = mended, await self._pandas.run(state, mended, earlier)
        steps = self._steps[branch] = (*earlier, code)
        seen = await self._observe(steps, branch)
        return branch, seen if code == step else replace(seen, mended=code)

    async def release(self, state: Branch) -> None:
        self._steps.pop(state, None)
        await super().release(state)

    def prompt(self, path: Sequence[Step], feedback: Feedback | None) -> Sequence[Message]:
        return self._prompts.step(path, feedback)

    def preamble(self) -> Sequence[Message]:
        return self._prompts.preamble

    def verifier_prompt(self, path: Sequence[Step], step: Step) -> Sequence[Message]:
        return self._prompts.verdict(path, step)

    def explanation_prompt(self, path: Sequence[Step]) -> Sequence[Message] | None:
        return self._prompts.explanation(path, self._form) if self._prose else None

    def shorten(self) -> bool:
        now = self._prompts
        budget = max(tokens(now.described) // 2, _LEAST_DESCRIPTION)
        shorter = replace(now, described=self._described(budget))
        if len(shorter.described) >= len(now.described):
            shorter = replace(now, earlier=now.earlier[1:]) if now.earlier else replace(now, examples=())
        self._prompts = shorter
        return shorter != now

    def same_answer(self, first: object, second: object) -> bool:
        return same_value(first, second, self._decimals)

    def code(self, path: Sequence[Step]) -> str:
        return "\n".join(step.text for step in path)

    def notes(self) -> Sequence[str]:
        return [*self.tables.notes, *super().notes()]

    def details(self, answer: object) -> Mapping[str, object]:
        # JSON gives a series as a bare list, which would lose what its values are of.
        labelled = isinstance(answer, pd.Series) and has_labels(answer)
        return {**super().details(answer), **({"labels": to_json(answer.index)} if labelled else {})}  # type: ignore[attr-defined]

    async def _observe(self, steps: Sequence[str], branch: Branch) -> Observation:
        return await self._pandas.observe(branch, steps)

    def _write_prompts(self, budget: int) -> Prompts:
        examples = WITH_SEQUELS if asks_for_chart(self.statement) else EXAMPLES
        return Prompts(self._described(budget), self._asked(), examples)

    def _described(self, budget: int) -> str:
        description = describe(self.tables, self._pandas.wording, budget=budget, private=self._pandas.private)
        return f"{description}\n{with_notes('', self._notes)}"

    def _asked(self) -> str:
        # Asked for sentences, a step would type them in. They are written afterwards, from its result.
        form = "Compute the figures or rows that bear on this." if self._prose else self._form or ""
        return f"Question: {self.statement} {form}".rstrip()
