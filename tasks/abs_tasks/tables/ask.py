"""One call from tables and a question to a result."""

from functools import partial
from pathlib import Path
from typing import Any

from anyio import to_thread

from abs_agent.agent import Agent
from abs_agent.events import Listener
from abs_agent.result import Result
from abs_tasks.blocking import run_blocking
from abs_tasks.sandbox_options import SandboxOptions
from abs_tasks.tables.question import TableQuestion


async def ask_async(
    tables: Any,
    question: str,
    *,
    private: bool = False,
    sandbox: SandboxOptions | None = None,
    on_event: Listener | None = None,
    trace: str | Path | None = None,
    **agent_options: Any,
) -> Result:
    """Answer a question about a path, a DataFrame, a list or dict of them, or what `read_tables` gave.

    `agent_options` are those of `Agent`: `model`, `method`, `budget` and so on.
    """
    agent = Agent(**agent_options)
    read = partial(TableQuestion, tables, question, private=private, sandbox=sandbox)
    task = await to_thread.run_sync(read, abandon_on_cancel=True)
    return await agent.solve(task, on_event=on_event, trace=trace)


def ask(tables: Any, question: str, **options: Any) -> Result:
    """`ask_async` for code that is not async. It works inside Jupyter too."""
    return run_blocking(partial(ask_async, tables, question, **options))
