"""A question about tables, answered in pandas steps, or in SQL where the tables are in a database."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import pandas as pd
from anyio import to_thread

from abs_agent.errors import InputError
from abs_agent.models.protocol import Message
from abs_agent.task import Feedback, ModelFacts, Objection, Observation, Step
from abs_agent.two_languages import TwoLanguageTask
from abs_sandbox import SandboxError
from abs_tasks.execution.held_sandbox import HeldSandbox
from abs_tasks.execution.kernel_task import SandboxTask
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.sources.databases import Database
from abs_tasks.sources.description import tokens
from abs_tasks.sources.files import Tables
from abs_tasks.sources.opening import open_sources
from abs_tasks.tables.agreement import Agreement
from abs_tasks.tables.assumptions import with_assumptions
from abs_tasks.tables.history import Turn, exchanges_shown
from abs_tasks.tables.intent import CHART_FORM, asks_for_chart, asks_for_order
from abs_tasks.tables.language import Language, Request, State
from abs_tasks.tables.other_language import for_pandas, for_sql
from abs_tasks.tables.pandas.language import Pandas
from abs_tasks.tables.pandas.steps import kernel_contents
from abs_tasks.tables.prompting import STRONG_ROUNDS, Prompts
from abs_tasks.tables.prose import only_computed, with_prose_checked
from abs_tasks.tables.wordings import Wordings
from abs_tasks.text.user_notes import Notes, notes_file, read_notes, with_notes
from abs_tasks.values import has_labels, to_json
from abs_tasks.values.facts import is_a_column, same_facts
from abs_tasks.values.meaning import same_meaning

_LEAST_DESCRIPTION = 150
_DESCRIPTION_TOKENS = {"small": 2000, "strong": 6000}
_STRONG_STEP_TOKENS = 2000
_UNCHECKED = "The answer was not checked in a second language."
_END_OF_BLOCK = ("\n```\n",)


class TableQuestion(SandboxTask[State], TwoLanguageTask[State]):
    """`tables` is whatever `read_tables` takes or gives, or a database: its file, or its URL.

    `notes` are the user's own definitions, as text or a file. `form` is a sentence on the form that the
    answer must take. With `prose`, the model also writes a few sentences from the executed answer. With
    `private`, no cell's value is sent to the model. `description_tokens` limits the description of the
    tables; by default to 2,000, or 6,000 under the strong profile.
    """

    family = "tables"
    max_steps = 4
    max_step_tokens = 400
    most_fixes = 4
    """How often a failed step may be fixed without the model."""
    _turns: tuple[Turn, ...] = ()
    _in_conversation = False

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
        self.tables = open_sources(tables, private=private)
        self.statement = question.strip()
        self._notes, self._notes_file = read_notes(notes), notes_file(notes)
        self._form = form or (CHART_FORM if asks_for_chart(question) else None)
        self._prose, self._private = prose, private
        self._budget = description_tokens
        self._untested: Sequence[str]
        self._unchecked: Sequence[str]
        self._start_afresh()

    def for_search(self, model: ModelFacts) -> Self:
        return super().for_search(model)._fitted()

    def sandbox_contents(self) -> Mapping[str, Any]:
        return _kernel_contents(self.tables)

    async def __aenter__(self) -> Self:
        self._start_afresh()
        self._prompts = await to_thread.run_sync(self._write_prompts)
        return await super().__aenter__()

    async def first_state(self) -> State:
        state: State = await self._language.first_state()
        return state

    async def apply(self, state: State, step: str) -> tuple[State, Observation]:
        earlier = self._steps.get(state, ())
        after, seen = await self._language.apply(state, step, earlier)
        code = seen.mended or step
        self._steps[after] = (*earlier, code)
        self._agreement.learn_from(code)
        if seen.answer:
            program, wording = self._language.program(self._steps[after]), self._wording
            await to_thread.run_sync(self._wordings.learn_from, seen.answer.value, program, seen.language)
            seen = with_assumptions(with_prose_checked(seen, program, wording), program, wording)
        return after, seen

    async def recheck(self, path: Sequence[Step]) -> Sequence[Objection]:
        answer = path[-1].observation.answer
        assert answer is not None
        steps, same_value = [step.text for step in path], self._agreement.same_value
        objections, self._untested = await self._language.reread(steps, answer.value, same_value)
        return objections

    async def release(self, state: State) -> None:
        self._steps.pop(state, None)
        await state.close()

    def find_step(self, reply: str) -> str | None:
        return self._language.find_step(reply)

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

    def checked_explanation(self, prose: str, path: Sequence[Step]) -> str:
        return only_computed(prose, "\n".join([self._wording, *(step.observation.text for step in path)]))

    def shorten(self) -> bool:
        now = self._prompts
        budget = max(tokens(now.described) // 2, _LEAST_DESCRIPTION)
        shorter = self._described(now, budget)
        if len(shorter.described) >= len(now.described):
            shorter = (
                replace(now, earlier=now.earlier[1:])
                if now.earlier
                else replace(now, preamble=self._language.shortest_preamble())
            )
        self._prompts = shorter
        return shorter != now

    def same_answer(self, first: object, second: object) -> bool:
        return self._agreement.same_answer(first, second) or self._wordings.same(first, second)

    def same_form(self, first: object, second: object) -> bool:
        return same_meaning(first, second, ordered=True)

    @asynccontextmanager
    async def in_other_language(
        self, paths: Sequence[Sequence[Step]]
    ) -> AsyncIterator["TableQuestion | None"]:
        with ExitStack() as opened:
            try:
                other = await to_thread.run_sync(self._restated, paths, opened)
            except InputError as error:
                other, self._unchecked = None, [f"{_UNCHECKED} {error}"]
            try:
                yield other
            except SandboxError as error:
                self._unchecked = [f"{_UNCHECKED} {error}"]

    def same_across_languages(self, answer: object, other: object) -> bool | None:
        ordered = asks_for_order(self.statement)
        if self.same_answer(answer, other) or same_facts(answer, other, ordered=ordered):
            return True
        # A name beside the figure that ranks it does not say which of the two was asked for.
        return None if is_a_column(answer, other, ordered=ordered) else False

    def code(self, path: Sequence[Step]) -> str:
        return self._language.program([step.text for step in path])

    def notes(self) -> Sequence[str]:
        return [*self._language.notes(), *self._untested, *self._unchecked, *super().notes()]

    def input_files(self) -> Sequence[Path]:
        return [*self._language.input_files(), *filter(None, [self._notes_file])]

    def details(self, answer: object) -> Mapping[str, object]:
        # JSON gives a series as a bare list, which would lose what its values are of.
        labelled = isinstance(answer, pd.Series) and has_labels(answer)
        return {**super().details(answer), **({"labels": to_json(answer.index)} if labelled else {})}  # type: ignore[attr-defined]

    def _new_sandbox(self) -> HeldSandbox:
        return held_sandbox(self.tables, self._options)

    def _start_afresh(self) -> None:
        self._language = self._new_language()
        self._wordings = Wordings(self.tables)
        self._steps: dict[State, tuple[str, ...]] = {}
        """The code that led to each live state."""
        self._agreement = Agreement(self.statement, has_row_order=self._language.has_row_order)
        self._untested = [doubt.text for doubt in self.tables.doubts]
        self._unchecked = ()

    def _restated(self, paths: Sequence[Sequence[Step]], opened: ExitStack) -> "TableQuestion | None":
        if self._form == CHART_FORM:
            return None
        tables: Tables | Database | None
        if isinstance(self.tables, Tables):
            tables = opened.enter_context(for_sql(self.tables))
        elif (tables := for_pandas(self.tables, [step.text for path in paths for step in path])) is None:
            return None
        elif len(tables) > 1 and self.profile == "small":
            # A small model seldom joins tables rightly in pandas, so its other answer would say nothing.
            return None
        # Whoever asks a database does not expect Python to run, so it must not run unconfined.
        confinement = "required" if self._options.confinement == "auto" else self._options.confinement
        other = TableQuestion(
            tables,
            self.statement,
            form=self._form,
            prose=self._prose,
            private=self._private,
            description_tokens=self._budget,
            sandbox=replace(self._options, confinement=confinement),
        )
        other._notes = self._context.strip()
        return other

    @property
    def _context(self) -> str:
        return "\n".join([self._notes, *(exchange.asked for exchange in exchanges_shown(self._turns))])

    @property
    def _wording(self) -> str:
        return f"{self.statement}\n{self._context}"

    def _new_language(self) -> Language[Any]:
        request = Request(
            question=self.statement,
            context=self._context,
            private=self._private,
            prose=self._prose,
            profile=self.profile,
            turns=self._turns,
            most_fixes=self.most_fixes,
            options=self._options,
            kernel=self._root,
        )
        if isinstance(self.tables, Tables):
            return Pandas(self.tables, request)
        # A question about a file should not wait for sqlglot.
        from abs_tasks.tables.sql.language import Sql

        return Sql(self.tables, request)

    def _fitted(self) -> Self:
        self.no_step_feedback = self._language.no_step_feedback
        if self.stop in ((), _END_OF_BLOCK):
            self.stop = _END_OF_BLOCK if self.profile == "small" and self._language.takes_one_block else ()
        if self.profile == "strong":
            self.approaches = self._language.approaches
            # Limits that the user has set stay as they are.
            if self.max_steps == TableQuestion.max_steps:
                self.max_steps = STRONG_ROUNDS
            if self.max_step_tokens == TableQuestion.max_step_tokens:
                self.max_step_tokens = _STRONG_STEP_TOKENS
        return self

    def _write_prompts(self) -> Prompts:
        preamble = self._language.preamble(in_conversation=self._in_conversation)
        earlier = exchanges_shown(self._turns)
        prompts = Prompts("", self._asked(), preamble, self.profile, self._language.phrases, earlier)
        return self._described(prompts, self._budget or _DESCRIPTION_TOKENS[self.profile])

    def _described(self, prompts: Prompts, budget: int) -> Prompts:
        description, hints = self._language.describe(budget)
        return replace(prompts, described=f"{description}\n{with_notes('', self._notes)}", hints=hints)

    def _asked(self) -> str:
        # Asked for sentences, a step would type them in. They are written afterwards, from its result.
        form = "Compute the figures or rows that bear on this." if self._prose else self._form or ""
        return f"Question: {self.statement} {form}".rstrip()


def held_sandbox(tables: Tables | Database, options: SandboxOptions) -> HeldSandbox:
    """The sandbox for questions about `tables`, not yet started. Only Python steps need it."""
    return HeldSandbox(options, partial(_kernel_contents, tables), lazy=not isinstance(tables, Tables))


def _kernel_contents(tables: Tables | Database) -> Mapping[str, Any]:
    return kernel_contents(tables) if isinstance(tables, Tables) else {"setup": "import pandas"}
