"""A question about tables, answered in pandas steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
from anyio import to_thread

from abs_agent.errors import InputError
from abs_agent.models.protocol import Message
from abs_agent.task import Answer, Feedback, ModelFacts, Objection, Observation, Step
from abs_sandbox import Branch
from abs_tasks.execution.kernel_task import KernelTask
from abs_tasks.execution.libraries import installed_libraries
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.sources.description import describe, tokens
from abs_tasks.sources.files import Tables, read_tables
from abs_tasks.tables.agreement import Agreement
from abs_tasks.tables.intent import CHART_FORM, asks_for_chart
from abs_tasks.tables.pandas.autofix import autofix
from abs_tasks.tables.pandas.steps import PandasSteps, kernel_contents
from abs_tasks.tables.prompting import APPROACHES, STRONG_ROUNDS, Prompts, small_preamble, strong_preamble
from abs_tasks.tables.rereading import Rereading
from abs_tasks.text.user_notes import Notes, notes_file, read_notes, with_notes
from abs_tasks.values import has_labels, to_json
from abs_tasks.values.meaning import same_meaning

_LEAST_DESCRIPTION = 150
_DESCRIPTION_TOKENS = {"small": 2000, "strong": 6000}
_STRONG_STEP_TOKENS = 2000
_MOST_FIXES = 4


class TableQuestion(KernelTask):
    """`tables` is whatever `read_tables` takes or gives.

    `notes` are the user's own definitions, as text or a file. `form` is a sentence on the form that the
    answer must take. With `prose`, the model also writes a few sentences from the executed answer. With
    `private`, no cell's value is sent to the model. `description_tokens` limits the description of the
    tables; by default to 2,000, or 6,000 under the strong profile.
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
        description_tokens: int | None = None,
        sandbox: SandboxOptions | None = None,
    ) -> None:
        super().__init__(sandbox)
        if not isinstance(question, str) or not question.strip():
            raise InputError("The question is empty. Give the tables first, then the question as text.")
        if prose and private:
            raise InputError("Prose is written from the answer's values, which a private question withholds.")
        if description_tokens is not None and description_tokens < _LEAST_DESCRIPTION:
            raise InputError(f"description_tokens must be at least {_LEAST_DESCRIPTION}.")
        self.tables = read_tables(tables).for_private() if private else read_tables(tables)
        self.statement = question.strip()
        self._notes, self._notes_file = read_notes(notes), notes_file(notes)
        self._form = form or (CHART_FORM if asks_for_chart(question) else None)
        self._prose = prose
        self._budget = description_tokens
        self._pandas = PandasSteps(self.tables, question, context=self._notes, private=private, prose=prose)
        self._start_afresh()

    def for_search(self, model: ModelFacts) -> Self:
        return super().for_search(model)._fitted()

    def sandbox_contents(self) -> Mapping[str, Any]:
        return kernel_contents(self.tables)

    async def __aenter__(self) -> Self:
        self._start_afresh()
        self._prompts = await to_thread.run_sync(self._write_prompts)
        return await super().__aenter__()

    async def apply(self, state: Branch, step: str) -> tuple[Branch, Observation]:
        earlier = self._steps.get(state, ())
        fixes: list[str] = []
        code, branch = step, await self._pandas.run(state, step, earlier)
        for _ in range(_MOST_FIXES):
            if (fix := autofix(code, branch.outcome, self.tables)) is None:
                break
            await branch.close()
            code, branch = fix.code, await self._pandas.run(state, fix.code, earlier)
            fixes.append(fix.note)
        steps = self._steps[branch] = (*earlier, code)
        seen = await self._observe(steps, branch)
        self._agreement.learn_from(code)
        return branch, replace(seen, mended=code, notes=(*fixes, *seen.notes)) if fixes else seen

    async def recheck(self, path: Sequence[Step]) -> Sequence[Objection]:
        answer = path[-1].observation.answer
        assert answer is not None
        rereading = Rereading(
            self.tables, self.code(path), answer.value, self._rerun, self._agreement.same_value
        )
        await rereading.test(self.tables.doubts)
        self._untested = rereading.notes
        return rereading.objections

    async def release(self, state: Branch) -> None:
        self._steps.pop(state, None)
        await super().release(state)

    def prompt(self, path: Sequence[Step], feedback: Feedback | None) -> Sequence[Message]:
        return self._prompts.step(path, feedback)

    def approach_prompt(
        self, approach: str, path: Sequence[Step], feedback: Feedback | None
    ) -> Sequence[Message]:
        return replace(self._prompts, asked=f"{approach}\n{self._prompts.asked}").step(path, feedback)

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
            shorter = (
                replace(now, earlier=now.earlier[1:])
                if now.earlier
                else replace(now, preamble=small_preamble(with_follow_ups=False)[:1])
            )
        self._prompts = shorter
        return shorter != now

    def same_answer(self, first: object, second: object) -> bool:
        return self._agreement.same_answer(first, second)

    def same_form(self, first: object, second: object) -> bool:
        return same_meaning(first, second, ordered=True)

    def code(self, path: Sequence[Step]) -> str:
        return "\n".join(step.text for step in path)

    def notes(self) -> Sequence[str]:
        return [*self.tables.plain_notes, *self._untested, *super().notes()]

    def input_files(self) -> Sequence[Path]:
        return [*self.tables.origin.files, *filter(None, [self._notes_file])]

    def details(self, answer: object) -> Mapping[str, object]:
        # JSON gives a series as a bare list, which would lose what its values are of.
        labelled = isinstance(answer, pd.Series) and has_labels(answer)
        return {**super().details(answer), **({"labels": to_json(answer.index)} if labelled else {})}  # type: ignore[attr-defined]

    def _start_afresh(self) -> None:
        self._steps: dict[Branch, tuple[str, ...]] = {}
        """The code that led to each live branch."""
        self._agreement = Agreement(self.statement)
        self._untested = [doubt.text for doubt in self.tables.doubts]

    def _fitted(self) -> Self:
        self._pandas = replace(self._pandas, profile=self.profile)
        if self.profile == "strong":
            self.approaches = APPROACHES
            # Limits that the user has set stay as they are.
            if self.max_steps == TableQuestion.max_steps:
                self.max_steps = STRONG_ROUNDS
            if self.max_step_tokens == TableQuestion.max_step_tokens:
                self.max_step_tokens = _STRONG_STEP_TOKENS
        return self

    async def _rerun(self, program: str, tables: Tables) -> Answer | str:
        root = await KernelTask.first_state(self)
        branch = await root.run("", variables={"_abs_other": dict(tables)})
        try:
            return branch.outcome.error or await self._pandas.answer_of(branch, program, tables="_abs_other")
        finally:
            await branch.close()

    async def _observe(self, steps: Sequence[str], branch: Branch) -> Observation:
        return await self._pandas.observe(branch, steps)

    def _write_prompts(self, *, in_conversation: bool = False) -> Prompts:
        if self.profile == "strong":
            preamble = strong_preamble(installed_libraries(self._options))
        else:
            preamble = small_preamble(with_follow_ups=in_conversation or asks_for_chart(self.statement))
        described = self._described(self._budget or _DESCRIPTION_TOKENS[self.profile])
        return Prompts(described, self._asked(), preamble, self.profile)

    def _described(self, budget: int) -> str:
        description = describe(self.tables, self._pandas.wording, budget=budget, private=self._pandas.private)
        return f"{description}\n{with_notes('', self._notes)}"

    def _asked(self) -> str:
        # Asked for sentences, a step would type them in. They are written afterwards, from its result.
        form = "Compute the figures or rows that bear on this." if self._prose else self._form or ""
        return f"Question: {self.statement} {form}".rstrip()
