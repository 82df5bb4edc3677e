"""A search's progress in words, and its display in a notebook's cell."""

import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from abs_agent.events import Event, Listener, RoundEnded, RoundStarted, StepJudged, StepTaken
from abs_agent.result import Result
from abs_tasks.conversation.blocking import run_blocking


class RoundStatus:
    """The current round, in words."""

    def __init__(self) -> None:
        self.round = self.samples = self.taken = self.failed = self.judged = 0
        self.ending = ""

    def update(self, event: Event) -> None:
        match event:
            case RoundStarted():
                self.round, self.samples, self.ending = event.round, event.samples, ""
                self.taken = self.failed = self.judged = 0
            case StepTaken():
                self.taken += 1
                self.failed += event.node.fault is not None
            case StepJudged():
                self.judged += 1
            case RoundEnded():
                measured = "" if event.uncertainty is None else f"uncertainty {event.uncertainty:.2f}, "
                self.ending = f"; {measured}kept {event.width}"

    def __str__(self) -> str:
        counts = [f"{self.taken} of {self.samples} steps run"]
        counts += [
            f"{count} {what}" for count, what in ((self.failed, "faulty"), (self.judged, "judged")) if count
        ]
        return f"Round {self.round}: {', '.join(counts)}{self.ending}"


@contextmanager
def cell_progress(given: Listener | None) -> Iterator[Listener | None]:
    """The caller's own listener or, in a notebook, one that shows a line in the cell while it lasts."""
    ipython = sys.modules.get("IPython")
    if given or ipython is None or not hasattr(ipython.get_ipython(), "kernel"):
        yield given
        return
    status = RoundStatus()
    # Made here, in the cell's own thread. Updates find it by its id from any thread.
    line = ipython.display.display({"text/plain": "Starting"}, raw=True, display_id=True)

    def listen(event: Event) -> None:
        status.update(event)
        line.update({"text/plain": str(status)}, raw=True)

    try:
        yield listen
    finally:
        line.update({"text/plain": ""}, raw=True)


def run_watched(call: Callable[..., Awaitable[Result]], options: Mapping[str, Any]) -> Result:
    """Run an async call for a caller who is not async, with progress in the cell if there is one."""
    with cell_progress(options.get("on_event")) as listener:
        return run_blocking(partial(call, **{**options, "on_event": listener}))
