"""The task for a problem in words."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from abs_agent.errors import InputError
from abs_agent.task import Task
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.reasoning.forms import Kind
from abs_tasks.reasoning.game24 import Game24
from abs_tasks.reasoning.problem import Problem
from abs_tasks.text.user_notes import Notes


def problem_task(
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
        # It imports pandas, which steps in prose should not wait for.
        from abs_tasks.reasoning.calculation import Calculation

        return Calculation(problem, kind=kind, choices=choices, notes=notes, sandbox=sandbox)
    return Problem(problem, kind=kind, choices=choices, notes=notes)
