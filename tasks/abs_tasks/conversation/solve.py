"""One call from a problem to a result."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from abs_agent.agent import Agent
from abs_agent.errors import InputError
from abs_agent.events import Listener
from abs_agent.result import Result
from abs_agent.task import Task
from abs_tasks.conversation.watching import cell_progress, run_watched
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.reasoning.calculation import Calculation
from abs_tasks.reasoning.forms import Kind
from abs_tasks.reasoning.game24 import Game24
from abs_tasks.reasoning.problem import Problem
from abs_tasks.text.user_notes import Notes


def task_for(
    problem: str,
    *,
    kind: Kind | Literal["game24"] | None,
    choices: Sequence[str],
    notes: Notes,
    code_steps: bool,
    move_checks: bool,
    sandbox: SandboxOptions | None,
) -> Task[Any]:
    if kind == "game24":
        if choices or notes or code_steps:
            raise InputError("The Game of 24 takes no choices, notes or code steps. Leave them out.")
        is_numbers = re.fullmatch(r"[\s,]*(?:[0-9]{1,9}(?:[\s,]+|$)){4}", str(problem))
        return Game24(
            [*map(int, re.findall("[0-9]+", problem))] if is_numbers else [], move_checks=move_checks
        )
    if not move_checks:
        raise InputError("Only the Game of 24 has move checks to turn off. Give the kind game24.")
    if code_steps:
        return Calculation(problem, kind=kind, choices=choices, notes=notes, sandbox=sandbox)
    return Problem(problem, kind=kind, choices=choices, notes=notes)


async def solve_async(
    problem: str,
    *,
    kind: Kind | Literal["game24"] | None = None,
    choices: Sequence[str] = (),
    notes: Notes = None,
    code_steps: bool = False,
    move_checks: bool = True,
    sandbox: SandboxOptions | None = None,
    on_event: Listener | None = None,
    trace: str | Path | None = None,
    **agent_options: Any,
) -> Result:
    """Solve a problem in words. The result's `code` holds the steps. `agent_options` are those of `Agent`."""
    task = task_for(
        problem,
        kind=kind,
        choices=choices,
        notes=notes,
        code_steps=code_steps,
        move_checks=move_checks,
        sandbox=sandbox,
    )
    with cell_progress(on_event) as listener:
        return await Agent(**agent_options).solve(task, on_event=listener, trace=trace)


def solve(problem: str, **options: Any) -> Result:
    """`solve_async` for code that is not async. It works inside Jupyter too."""
    return run_watched(partial(solve_async, problem), options)
