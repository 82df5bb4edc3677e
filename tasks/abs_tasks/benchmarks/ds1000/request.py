"""A DS-1000 prompt as a request for code."""

import ast
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from abs_agent.task import Objection
from abs_tasks.benchmarks.ds1000.environment import find_python, surroundings
from abs_tasks.benchmarks.ds1000.shapes import FunctionStub, Problem, parse_prompt
from abs_tasks.coding import syntax
from abs_tasks.coding.candidate import Candidate, separate, undefined_names
from abs_tasks.coding.request import CodeRequest
from abs_tasks.coding.result import CodeResult, Failure
from abs_tasks.execution.sandbox_options import SandboxOptions

_PLACEHOLDER = "load_data"
# Some prompts use these without importing them.
_FORGOTTEN = {"np": "import numpy as np\n", "sparse": "from scipy import sparse\n"}
_NOT_RUN = "This code has not been run."


class PromptRequest(CodeRequest):
    """Made from the public prompt alone. Unlike a user's, its setup code need not run."""

    def __init__(self, prompt: str, sandbox: SandboxOptions) -> None:
        self._python = find_python(sandbox.python)
        problem = parse_prompt(prompt)
        self._function = problem.function
        self._head, self._tail, missing = _around_missing_inputs(problem)
        super().__init__(
            problem.request, outputs=problem.outputs, sandbox=replace(sandbox, python=self._python)
        )
        self._setup, self._missing, self._has_inputs = problem.setup, missing, True
        self._broken = False
        self._prompts = replace(self._prompts, setup=problem.setup)

    def sandbox_contents(self) -> Mapping[str, Any]:
        return surroundings(self._python)

    def _candidate(self, step: str) -> Candidate:
        return _candidate(step, self._missing, self._function)

    def _runnable_setup(self) -> str:
        return self._head if self._missing else f"{self._head}\n{self._tail}"

    def _setup_failed(self, error: str) -> None:
        self._broken = True

    def _program(self, candidate: Candidate) -> str:
        parts = [self._head, candidate.examples, self._tail] if self._replays_setup else []
        if function := self._function:
            call = f"{', '.join(self._outputs)} = {function.call}"
            parts += [function.opening, textwrap.indent(candidate.solution, "    "), call]
        else:
            parts.append(candidate.solution)
        return "\n".join(parts)

    async def _try(self, candidate: Candidate) -> CodeResult | Failure:
        read = syntax.names_in(candidate.solution)
        defaults = syntax.names_in(_arguments(self._function))
        if borrowed := sorted(name for name in read & defaults if name.startswith("example_")):
            return Failure(
                f"It used `{borrowed[0]}`, which is only an example. Use the function's arguments."
            )
        can_run = not self._broken and set(self._missing) <= set(candidate.inputs)
        if not can_run and syntax.statements(candidate.solution):
            # Code that could not be tried still beats no answer, so it stays in the vote, objected to.
            text = "\n".join(map(ast.dump, syntax.statements(candidate.solution)))
            return CodeResult(Candidate(candidate.solution), None, text, _NOT_RUN)
        return await super()._try(candidate)

    def _objections(self, result: CodeResult) -> Sequence[Objection]:
        if result.text is not _NOT_RUN:
            return super()._objections(result)
        lacking = f"It gave no example values for {', '.join(self._missing)}, so it could not be run."
        return [Objection("not run", _NOT_RUN, None if self._broken else lacking)]

    def _goal(self) -> str:
        if self._function:
            return f"Write the whole of this function, which returns the result:\n{self._function.opening}"
        return super()._goal() if self._outputs else "Write the code that comes next."


def submission(prompt: str, step: str) -> str:
    """A step as the text that the benchmark's test inserts, without any example inputs."""
    problem = parse_prompt(prompt)
    code = _candidate(step, _around_missing_inputs(problem)[2], problem.function).solution
    return f"\n{textwrap.indent(code, '    ')}\n" if problem.function else f"{code}\n"


def _candidate(step: str, missing: Sequence[str], function: FunctionStub | None) -> Candidate:
    candidate = separate(step, missing) if missing else Candidate(step)
    return replace(candidate, solution=_body(candidate.solution, function)) if function else candidate


def _around_missing_inputs(problem: Problem) -> tuple[str, str, tuple[str, ...]]:
    """The setup code before and after the place for example inputs, and the names of those inputs."""
    code = problem.setup + _arguments(problem.function)
    code = "".join(_FORGOTTEN.get(name, "") for name in undefined_names(code)) + code
    call = problem.function.call.partition("(")[2][:-1] if problem.function else ""
    undefined = undefined_names(f"{code}\nprint({call})")
    loads = [s for s in syntax.statements(code) if _PLACEHOLDER in syntax.names_read(s)]
    loaded = [name for statement in loads for name in syntax.names_set(ast.unparse(statement))]
    missing = tuple(dict.fromkeys(name for name in (*loaded, *undefined) if name != _PLACEHOLDER))
    users = [s for s in syntax.statements(code) if syntax.names_read(s) & {*undefined, _PLACEHOLDER}]
    if not users:
        return code, "", missing
    lines = code.split("\n")
    head, tail = "\n".join(lines[: users[0].lineno - 1]), "\n".join(lines[users[0].lineno - 1 :])
    placeholders = [s for s in syntax.statements(tail) if _PLACEHOLDER in syntax.names_read(s)]
    return head, syntax.without(tail, placeholders), missing


def _arguments(function: FunctionStub | None) -> str:
    """Assignments of the defaults, which are the example inputs, to the names that the call uses."""
    match syntax.statements(f"{function.opening}\n    pass" if function else ""):
        case [ast.FunctionDef(args=ast.arguments(args=parameters, defaults=defaults))]:
            pairs = zip(reversed(parameters), reversed(defaults), strict=False)
            return "".join(f"\n{parameter.arg} = {ast.unparse(default)}" for parameter, default in pairs)
    return ""


def _body(code: str, function: FunctionStub) -> str:
    """The function's body, with the imports and functions around it moved inside. A bare body stays."""
    name = function.call.partition("(")[0]
    statements = syntax.statements(code)
    written = [s for s in statements if isinstance(s, ast.FunctionDef) and s.name == name]
    if not written:
        return code
    kept = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    around = [s for s in statements if isinstance(s, kept) and s not in written]
    return "\n".join(map(ast.unparse, [*around, *written[-1].body]))
