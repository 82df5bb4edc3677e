"""One call from tables and a question to a result."""

from functools import partial
from pathlib import Path
from typing import Any

from anyio import to_thread

from abs_agent.agent import Agent
from abs_agent.events import Listener
from abs_agent.result import Result
from abs_tasks.conversation.outputs import Outputs, PathLike, Paths
from abs_tasks.conversation.watching import cell_progress, run_watched
from abs_tasks.execution.sandbox_options import SandboxOptions
from abs_tasks.tables.question import TableQuestion
from abs_tasks.text.user_notes import Notes


async def ask_async(
    tables: Any,
    question: str,
    *,
    notes: Notes = None,
    private: bool = False,
    save: Paths = (),
    script: PathLike | None = None,
    notebook: PathLike | None = None,
    sandbox: SandboxOptions | None = None,
    on_event: Listener | None = None,
    trace: str | Path | None = None,
    **agent_options: Any,
) -> Result:
    """Answer a question about a path, a DataFrame, a list or dict of them, or what `read_tables` gave.

    `save`, `script` and `notebook` name files for the answer and for the code that gives it again.
    `agent_options` are those of `Agent`: `model`, `method`, `budget` and so on.
    """
    agent = Agent(**agent_options)
    read = partial(TableQuestion, tables, question, notes=notes, private=private, sandbox=sandbox)
    task = await to_thread.run_sync(read, abandon_on_cancel=True)
    outputs = Outputs.checked(task.tables, save, script, notebook, trace)
    with cell_progress(on_event) as listener:
        result = await agent.solve(task, on_event=listener, trace=trace)
    return await outputs.write_async(result, task.tables)


def ask(tables: Any, question: str, **options: Any) -> Result:
    """`ask_async` for code that is not async. It works inside Jupyter too."""
    return run_watched(partial(ask_async, tables, question), options)
