"""A request in words, answered by whole programs. A deeper step is a repair."""

import keyword
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, cast

from anyio import to_thread

from abs_agent.errors import InputError
from abs_agent.models.protocol import Message
from abs_agent.task import Answer, Feedback, ModelFacts, Objection, Observation, Step
from abs_sandbox import Branch
from abs_tasks.coding import checks, syntax
from abs_tasks.coding.candidate import Candidate, separate
from abs_tasks.coding.given import read_data
from abs_tasks.coding.prompting import APPROACHES, Prompts
from abs_tasks.coding.result import CodeResult, Failure, read_report
from abs_tasks.coding.runner import GIVEN_VARIABLES, PREPARATION, CandidateRunner, failure_text
from abs_tasks.execution.kernel_task import KernelTask
from abs_tasks.execution.libraries import installed_libraries
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.text.user_notes import Notes, notes_file, read_notes
from abs_tasks.values import to_json

_TABLE_NAMES = "import numpy as np\nimport pandas as pd\ndf = next(iter(tables.values()))\n"
_MADE_UP = "There was nothing to run the code on, so any inputs in it are examples that the model made up."
_STRONG_STEP_TOKENS = 4096


class CodeRequest(KernelTask):
    """`data` is files, DataFrames or a list or dict of them. Tables are read into `df` and `tables`.

    `setup` is code that runs before each candidate, and `check` is asserts that run after it. `expected` is
    the value or printed text that it must give, and `outputs` names the variables that it must fill. `notes`
    are the user's own definitions, as text or a file.
    """

    max_steps = 3
    max_step_tokens = 600

    def __init__(
        self,
        request: str,
        data: Any = None,
        *,
        setup: str = "",
        check: str = "",
        expected: object = None,
        outputs: str | Sequence[str] = (),
        notes: Notes = None,
        sandbox: SandboxOptions | None = None,
    ) -> None:
        super().__init__(sandbox)
        if not isinstance(request, str) or not request.strip():
            raise InputError(
                "The request is empty. Say in words what the code should do, then give any data."
            )
        self._outputs = (outputs,) if isinstance(outputs, str) else tuple(outputs)
        for name in self._outputs:
            if not name.isidentifier() or keyword.iskeyword(name):
                raise InputError(f"{name!r} cannot be the name of a variable. Name each output by itself.")
        self.statement = request.strip()
        notes_text, self._notes_file = read_notes(notes), notes_file(notes)
        self._setup, self._check = _valid("setup", setup), checks.with_test_calls(_valid("check", check))
        self._expected = expected
        self._data = read_data(data)
        self._files = [file.name for file in self._data.files]
        self._has_inputs = bool(self._data.tables or self._files or syntax.gives_values(self._setup))
        self._missing: tuple[str, ...] = ()
        """Inputs that the setup code uses and each candidate has to make up."""
        self._replays_setup = False
        self._prompts = Prompts(
            self.statement, notes_text, self._data, self._setup, self._check, expected, self._goal()
        )

    def for_search(self, model: ModelFacts) -> Self:
        task = super().for_search(model)
        if model.profile == "strong":
            task.approaches = self.approaches or APPROACHES
            if self.max_step_tokens == CodeRequest.max_step_tokens:
                task.max_step_tokens = _STRONG_STEP_TOKENS
        return task

    async def __aenter__(self) -> Self:
        if self.profile == "strong":
            libraries = await to_thread.run_sync(installed_libraries, self._options)
            self._prompts = self._prompts.for_strong_model(libraries)
        # Describing a large table would hold up the event loop.
        await to_thread.run_sync(lambda: self._prompts.description)
        return await super().__aenter__()

    def input_files(self) -> Sequence[Path]:
        return [*self._data.files, *self._data.tables.origin.files, *filter(None, [self._notes_file])]

    def sandbox_contents(self) -> Mapping[str, Any]:
        tables = dict(self._data.tables)
        return {"variables": {"tables": tables} if tables else {}, "files": self._data.files}

    async def first_state(self) -> Branch:
        return await self.start_from(await super().first_state())

    async def start_from(self, root: Branch) -> Branch:
        """The first state, made in a sandbox that already holds the data. Requests may share one."""
        bare = await root.run(PREPARATION + (_TABLE_NAMES if self._data.tables else ""))
        if not bare.outcome.ok:
            raise InputError(
                f"This Python cannot hold the data: {' '.join(failure_text(bare.outcome).split())}"
            )
        start = await bare.run(self._runnable_setup(), capture=GIVEN_VARIABLES)
        outcome = start.outcome
        if not outcome.ok:
            self._setup_failed(" ".join(str(outcome.error).split()))
        # A figure does not outlive the step that drew it, so candidates must draw it again to add to it.
        self._replays_setup = bool(self._missing or outcome.figures or not outcome.ok)
        if self._replays_setup:
            await start.close()
            start = await bare.run("\n".join(syntax.imports(self._setup)))
        await bare.close()
        given = read_report(outcome.captured.get("report", "{}"))
        self._runner = CandidateRunner(start, given, self._outputs, self._check, outcome.figures)
        self._results: list[CodeResult] = []
        self._crossed: dict[tuple[Candidate, Candidate], Hashable | None] = {}
        """What one candidate did with the example inputs of another; None if it failed on them."""
        return start

    async def apply(self, state: Branch, step: str) -> tuple[Branch, Observation]:
        result = await self._try(self._candidate(step))
        if isinstance(result, Failure):
            return state, Observation(text=result.feedback, error=result.feedback)
        if result.candidate.examples:
            await self._exchange_examples(result)
        return state, Observation(
            text=result.text,
            answer=Answer(result),
            objections=tuple(self._objections(result)),
            verified=bool(self._check) or self._expected is not None,
            figures=result.figures,
        )

    async def _try(self, candidate: Candidate) -> CodeResult | Failure:
        if feedback := checks.overwritten_data(candidate.solution, self._runner.given, self._files):
            return Failure(feedback)
        result = await self._runner.run(candidate, self._program(candidate))
        if isinstance(result, Failure) or self._expected is None:
            return result
        if not checks.meets_expectation(result, self._expected):
            return Failure(f"It did not give the expected output. It gave:\n{result.text}")
        return result

    async def _exchange_examples(self, result: CodeResult) -> None:
        """Results on different inputs cannot be compared, so each candidate also runs on the other's."""
        earlier = [p.candidate for p in self._results if p.candidate.examples != result.candidate.examples]
        self._results.append(result)
        for other in dict.fromkeys(earlier):
            for one, host in ((result.candidate, other), (other, result.candidate)):
                moved = one.on_examples_of(host)
                made = await self._runner.run(moved, self._program(moved))
                self._crossed[one, host] = made.behaviour if isinstance(made, CodeResult) else None

    def same_answer(self, first: object, second: object) -> bool:
        one, other = cast(CodeResult, first), cast(CodeResult, second)
        there = self._crossed.get((one.candidate, other.candidate))
        back = self._crossed.get((other.candidate, one.candidate))
        if there is None and back is None:
            return one.behaviour == other.behaviour
        return there == other.behaviour and back == one.behaviour

    def prompt(self, path: Sequence[Step], feedback: Feedback | None) -> Sequence[Message]:
        return self._prompts.messages(
            "write.jinja",
            rejection=feedback and _rejection(feedback),
            missing=_listed(self._missing),
            invents=self._invents,
            has_inputs=self._has_inputs and not self._missing,
        )

    def preamble(self) -> Sequence[Message]:
        return self._prompts.preamble

    def verifier_prompt(self, path: Sequence[Step], step: Step) -> Sequence[Message]:
        return self._prompts.messages("judge.jinja", code=step.text, produced=step.observation.text)

    def find_step(self, reply: str) -> str | None:
        code = super().find_step(reply)
        return code and (syntax.without_echo(code, self._setup) or code)

    def answer_object(self, value: object) -> object:
        return cast(CodeResult, value).value

    def answer_json(self, value: object) -> object:
        return to_json(self.answer_object(value))

    def notes(self) -> Sequence[str]:
        made_up = [_MADE_UP] if self._invents or self._missing else []
        return [*self._data.tables.notes, *made_up, *super().notes()]

    def shorten(self) -> bool:
        shorter = self._prompts.shorter()
        self._prompts = shorter or self._prompts
        return shorter is not None

    @property
    def _invents(self) -> bool:
        return not (self._has_inputs or self._check or self._missing)

    def _candidate(self, step: str) -> Candidate:
        return separate(step, self._missing) if self._invents or self._missing else Candidate(step)

    def _runnable_setup(self) -> str:
        return self._setup

    def _setup_failed(self, error: str) -> None:
        raise InputError(f"The setup code failed: {error}")

    def _program(self, candidate: Candidate) -> str:
        setup = self._setup if self._replays_setup else ""
        return "\n".join(filter(None, [setup, candidate.examples, candidate.solution]))

    def _objections(self, result: CodeResult) -> Sequence[Objection]:
        # An empty or unchanged result is no fault when it is the very one that the user expects.
        excused = () if self._expected is None else ("blank", "unchanged")
        found = [*checks.objections(result, self._runner.given, self._files)] or checks.hard_coded_input(
            result, self._runnable_setup()
        )
        return [objection for objection in found if objection.check not in excused]

    def _goal(self) -> str:
        if self._outputs:
            return f"Put the result in {_listed(self._outputs)}."
        return "" if self._check else "Put any result in `result`."


def _valid(what: str, code: str) -> str:
    if not isinstance(code, str):
        raise InputError(f"The {what} must be Python code as text. For a file, pass what it holds.")
    if error := syntax.error_in(code):
        raise InputError(f"The {what} code is not valid Python: {error}.")
    return code.strip("\n")


def _rejection(feedback: Feedback) -> str:
    seen = feedback.step.observation
    return feedback.message if seen.error is not None else f"{feedback.message} It gave:\n{seen.text}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
