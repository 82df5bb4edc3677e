"""Code to write and problems to solve, from Python."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from abs_agent.agent import Agent
from abs_agent.events import Listener
from abs_agent.result import Result
from abs_tasks.conversation.events import Watcher
from abs_tasks.conversation.outputs import Outputs
from abs_tasks.conversation.problems import problem_task
from abs_tasks.conversation.turn import answer_task
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.frontends.notebook.progress import cell_progress, run_in_cell
from abs_tasks.reasoning.forms import Kind
from abs_tasks.text.user_notes import Notes


async def write_code_async(
    request: str,
    data: Any = None,
    *,
    setup: str = "",
    check: str = "",
    expected: object = None,
    outputs: str | Sequence[str] = (),
    notes: Notes = None,
    sandbox: SandboxOptions | None = None,
    on_update: Watcher | None = None,
    on_event: Listener | None = None,
    trace: str | Path | None = None,
    **agent_options: Any,
) -> Result:
    """Write code for `request`. The result's `code` is the code, and its `answer` is what that produced.

    The arguments up to `sandbox` are those of `CodeRequest`. `agent_options` are those of `Agent`.
    """
    # It imports pandas, which a problem in words should not wait for.
    from abs_tasks.coding.request import CodeRequest

    read = partial(
        CodeRequest,
        request,
        data,
        setup=setup,
        check=check,
        expected=expected,
        outputs=outputs,
        notes=notes,
        sandbox=sandbox,
    )
    agent, files = Agent(**agent_options), Outputs.named(trace=trace)
    with cell_progress(on_update, on_event) as show:
        return await answer_task(agent, read, files, on_update=show, on_event=on_event)


def write_code(request: str, data: Any = None, **options: Any) -> Result:
    """`write_code_async` for code that is not async. It works inside Jupyter too."""
    return run_in_cell(partial(write_code_async, request, data), options)


async def solve_async(
    problem: str,
    *,
    kind: Kind | Literal["game24"] | None = None,
    choices: Sequence[str] = (),
    notes: Notes = None,
    code_steps: bool = False,
    move_checks: bool = True,
    sandbox: SandboxOptions | None = None,
    on_update: Watcher | None = None,
    on_event: Listener | None = None,
    trace: str | Path | None = None,
    **agent_options: Any,
) -> Result:
    """Solve a problem in words. The result's `code` holds the steps. `agent_options` are those of `Agent`."""
    read = partial(
        problem_task,
        problem,
        kind=kind,
        choices=choices,
        notes=notes,
        code_steps=code_steps,
        move_checks=move_checks,
        sandbox=sandbox,
    )
    agent, files = Agent(**agent_options), Outputs.named(trace=trace)
    with cell_progress(on_update, on_event) as show:
        return await answer_task(agent, read, files, on_update=show, on_event=on_event)


def solve(problem: str, **options: Any) -> Result:
    """`solve_async` for code that is not async. It works inside Jupyter too."""
    return run_in_cell(partial(solve_async, problem), options)
