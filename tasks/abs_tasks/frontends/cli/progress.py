"""A search's progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from abs_agent.events import Event, Listener, RoundEnded
from abs_tasks.conversation.watching import RoundStatus


@contextmanager
def showing_progress() -> Iterator[Listener]:
    """A line for each finished round, under a live one if stderr is a terminal."""
    console = Console(file=sys.stderr, highlight=False, markup=False)
    status = RoundStatus()
    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    live = Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False)
    line = live.add_task("Starting")

    def listen(event: Event) -> None:
        status.update(event)
        live.update(line, description=str(status))
        if isinstance(event, RoundEnded):
            console.print(str(status), style="dim")

    if console.is_terminal:
        live.start()
    try:
        yield listen
    finally:
        if console.is_terminal:
            live.stop()
