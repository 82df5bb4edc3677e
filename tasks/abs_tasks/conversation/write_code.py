"""One call from a request to code that has been run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from anyio import to_thread

from abs_agent.agent import Agent
from abs_agent.events import Listener
from abs_agent.result import Result
from abs_tasks.coding.request import CodeRequest
from abs_tasks.conversation.watching import cell_progress, run_watched
from abs_tasks.execution.sandbox_options import SandboxOptions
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
    on_event: Listener | None = None,
    trace: str | Path | None = None,
    **agent_options: Any,
) -> Result:
    """Write code for `request`. The result's `code` is the code, and its `answer` is what that produced.

    The arguments up to `sandbox` are those of `CodeRequest`. `agent_options` are those of `Agent`.
    """
    agent = Agent(**agent_options)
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
    task = await to_thread.run_sync(read, abandon_on_cancel=True)
    with cell_progress(on_event) as listener:
        return await agent.solve(task, on_event=listener, trace=trace)


def write_code(request: str, data: Any = None, **options: Any) -> Result:
    """`write_code_async` for code that is not async. It works inside Jupyter too."""
    return run_watched(partial(write_code_async, request, data), options)
