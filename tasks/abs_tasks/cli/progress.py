"""A search's progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from abs_agent.events import Event, Listener, RoundEnded, RoundStarted, StepJudged, StepTaken


class _Status:
    """The current round, in words."""

    def __init__(self) -> None:
        self.round = self.samples = self.taken = self.failed = self.judged = 0

    def update(self, event: Event) -> None:
        match event:
            case RoundStarted():
                self.round, self.samples = event.round, event.samples
                self.taken = self.failed = self.judged = 0
            case StepTaken():
                self.taken += 1
                self.failed += event.node.fault is not None
            case StepJudged():
                self.judged += 1

    def __str__(self) -> str:
        counts = [f"{self.taken} of {self.samples} steps run"]
        counts += [
            f"{count} {what}" for count, what in ((self.failed, "faulty"), (self.judged, "judged")) if count
        ]
        return f"Round {self.round}: {', '.join(counts)}"


@contextmanager
def showing_progress() -> Iterator[Listener]:
    """A line for each finished round, under a live one if stderr is a terminal."""
    console = Console(file=sys.stderr, highlight=False, markup=False)
    status = _Status()
    columns = (SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn())
    live = Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False)
    line = live.add_task("Starting")

    def listen(event: Event) -> None:
        status.update(event)
        live.update(line, description=str(status))
        if isinstance(event, RoundEnded):
            console.print(f"{status}; uncertainty {event.uncertainty:.2f}, kept {event.width}", style="dim")

    if console.is_terminal:
        live.start()
    try:
        yield listen
    finally:
        if console.is_terminal:
            live.stop()
