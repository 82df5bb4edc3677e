"""Running the benchmark's own test on an answer: one kernel in all, and one fork of it for each answer."""

import re
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from typing import Self

import anyio

from abs_sandbox import Branch
from abs_tasks.benchmarks.ds1000.answers import extract_solution
from abs_tasks.benchmarks.ds1000.environment import DATASETS, datasets_beside, find_python, surroundings
from abs_tasks.benchmarks.ds1000.pins import PINS
from abs_tasks.benchmarks.protocol import NotRun, Row, Score, Scorer
from abs_tasks.execution.sandbox_options import SandboxOptions

# Slow to import. A test starts from a fork that has imported those of them that it imports anyway.
_PRELOADED = (
    "numpy",
    "pandas",
    "matplotlib.pyplot",
    "seaborn",
    "sklearn",
    "scipy.stats",
    "torch",
    "tensorflow",
)
_IMPORT = re.compile(r"^[ \t]*(?:import|from) ([\w.]+)", re.MULTILINE)
_DATASET = re.compile(r"""(?:load_dataset\(["']|fetch_)(\w+)""")
_NO_MODULE = re.compile(r"No module named '(\w+)'")
_PACKAGES = {pin.module: pin.package for pin in PINS}
_ABSENT = f"import importlib.util\n[name for name in {list(_PACKAGES)} if not importlib.util.find_spec(name)]"
# Or the sandbox would draw them once more, and a fault in that would fail a test that passed.
_CLOSE_FIGURES = "__import__('sys').modules['matplotlib.pyplot'].close('all')"


@dataclass(frozen=True, slots=True)
class HiddenTest:
    source: str
    """The row's `code_context`."""

    @property
    def imports(self) -> set[str]:
        """The modules that it imports, with their packages."""
        modules = _IMPORT.findall(self.source)
        return {*modules, *(module.partition(".")[0] for module in modules)}

    def program(self, solution: str) -> str:
        tests = ["test_execution", *(["test_string"] if "test_string(" in self.source else [])]
        calls = [f"scope[{test!r}]({solution!r})" for test in tests]
        return "\n".join(["scope = {}", f"exec({self.source!r}, scope)", *calls])


class DS1000Scorer(Scorer[str, HiddenTest]):
    time_limit = 120.0

    def __init__(self, options: SandboxOptions) -> None:
        self._options = options
        self._python = find_python(options.python)

    async def __aenter__(self) -> Self:
        options = replace(self._options, python=self._python)
        sandbox = options.sandbox(setup=_ABSENT, **surroundings(self._python))
        self._exit = AsyncExitStack()
        root = await self._exit.enter_async_context(sandbox)
        self._absent: set[str] = set(root.outcome.value)
        self._loaded: dict[tuple[str, ...], Branch] = {(): root}
        self._loading = anyio.Lock()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exit.aclose()

    async def obstacle(self, row: Row[str, HiddenTest]) -> NotRun | None:
        if absent := sorted(row.reference.imports & self._absent):
            return _not_installed(absent[0])
        folder = datasets_beside(self._python)
        for name in _DATASET.findall(row.reference.source):
            if name in DATASETS and not (folder / DATASETS[name]).is_file():
                return NotRun(f"the data set {name} is missing")
        start = await self._having_imported(row.reference)
        return None if start.outcome.ok else NotRun(f"a library does not load ({start.outcome.error_type})")

    async def score(self, row: Row[str, HiddenTest], output: str) -> Score | NotRun:
        if obstacle := await self.obstacle(row):
            return obstacle
        start = await self._having_imported(row.reference)
        program = row.reference.program(extract_solution(output))
        branch = await start.run(program, self.time_limit, capture={"closed": _CLOSE_FIGURES})
        await branch.close()
        outcome = branch.outcome
        if outcome.ok:
            return Score(1.0)
        # The full environment has this library, so there the answer might have passed.
        if (wanted := _NO_MODULE.search(outcome.error or "")) and wanted[1] in self._absent:
            return _not_installed(wanted[1])
        return Score(0.0, detail=outcome.fault or outcome.error_type or "")

    async def _having_imported(self, test: HiddenTest) -> Branch:
        modules = tuple(module for module in _PRELOADED if module in test.imports)
        if modules in self._loaded:
            return self._loaded[modules]
        async with self._loading:
            for count in range(1, len(modules) + 1):
                parent = self._loaded[modules[: count - 1]]
                if modules[:count] not in self._loaded:
                    step = f"import {modules[count - 1]}"
                    seconds = self._options.limits.setup_seconds
                    self._loaded[modules[:count]] = (
                        await parent.run(step, seconds) if parent.outcome.ok else parent
                    )
        return self._loaded[modules]


def _not_installed(module: str) -> NotRun:
    return NotRun(f"{_PACKAGES[module]} is not installed")
