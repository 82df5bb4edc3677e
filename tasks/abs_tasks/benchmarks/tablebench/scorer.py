"""Finding the answer in a TableBench output, which may take running its program."""

import json
import math
import re
from collections.abc import Sequence
from importlib.resources import files

import anyio

from abs_tasks.benchmarks.protocol import Score, Scorer
from abs_tasks.benchmarks.tablebench.metrics import final_answer, score_text
from abs_tasks.benchmarks.tablebench.rows import Chart, Problem, Table, TableRow
from abs_tasks.execution.sandbox_options import SandboxOptions

OVER_OUR_TABLE = "# Runs over the table as abs-agent reads it: df, tables, pd, np and plt are given."
"""A program that begins with this line gets those names. Any other gets only table.csv."""

TIME_LIMIT = 15.0
# The authors add charts to their overall figure on a scale of 0 to 1, and the rest on 0 to 100.
CHART_SCALE = 0.01

_PROGRAM = re.compile(r"```python[ \t\r]*\n(.*?)```", re.DOTALL)
_OUR_NAMES = '{"df": next(iter(tables.values())), "tables": tables, "pd": pd, "np": np, "plt": plt}'


class _Failed(Exception):
    pass


class TableBenchScorer(Scorer[Problem, str | Chart]):
    def __init__(self, sandbox: SandboxOptions) -> None:
        self._sandbox = sandbox

    async def score(self, row: TableRow, output: str) -> Score:
        programs = _PROGRAM.findall(output)
        if isinstance(row.reference, Chart):
            return await self._score_chart(row.question.table, row.reference, programs)
        answer = final_answer(_PROGRAM.sub("", output))
        if programs and not answer:
            try:
                printed = str(await self._run(programs[-1], row.question.table, None))
            except _Failed:
                printed = ""
            answer = final_answer(printed) or printed.strip()
        return score_text(row.question.subtype, row.reference, answer)

    async def _score_chart(self, table: Table, chart: Chart, programs: Sequence[str]) -> Score:
        if not programs:
            return Score(0.0, 0.0, CHART_SCALE, "no program")
        try:
            drawn = await self._run(programs[-1], table, chart.type)
        except _Failed as failure:
            return Score(0.0, 0.0, CHART_SCALE, str(failure))
        if not (isinstance(drawn, list) and same_numbers(chart, drawn)):
            return Score(0.0, 0.0, CHART_SCALE, "other numbers were drawn")
        return Score(float(not chart.written_as_text), 1.0, CHART_SCALE)

    async def _run(self, program: str, table: Table, chart_type: str | None) -> object:
        ours = program.startswith(OVER_OUR_TABLE)
        variables = {"tables": dict(await anyio.to_thread.run_sync(table.read))} if ours else {}
        setup = (files(__package__) / "in_kernel.py").read_text(encoding="utf-8")
        call = f"run_program({program!r}, {table.as_csv()!r}, {_OUR_NAMES if ours else {}}, {chart_type!r})"
        async with self._sandbox.sandbox(
            variables=variables, setup=f"{setup}\nimport numpy as np, pandas as pd"
        ) as root:
            outcome = (await root.run(call, timeout=TIME_LIMIT)).outcome
        if not (outcome.ok and isinstance(outcome.value, str)):
            raise _Failed(outcome.fault or outcome.error_type or "the program failed")
        return json.loads(outcome.value)


def same_numbers(chart: Chart, drawn: Sequence[float]) -> bool:
    whole = (sum(chart.numbers) or 1) if chart.type == "pie" else 1
    return _comparable([number / whole for number in chart.numbers]) == _comparable(drawn)


def _comparable(numbers: Sequence[float]) -> tuple[int, list[float]]:
    return len(numbers), sorted(round(number, 2) for number in numbers if not math.isnan(number))
