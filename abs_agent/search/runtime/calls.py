"""A search's calls to its models, and what it does when one fails."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from abs_agent.errors import BudgetSpent, CallFailed, ContextOverflow
from abs_agent.models.protocol import Completion, Message, Model, Request
from abs_agent.task import Task

Prompt = Callable[[], Sequence[Message]]


class Calls:
    """A lost or refused call gives no completions, so that the rest of its round goes on."""

    def __init__(self, task: Task[Any], note: Callable[[str], None]) -> None:
        self._task = task
        self._note = note
        self.lost: list[CallFailed] = []
        self.stopped: str | None = None
        """The limit that was reached, once one has been."""

    async def complete(
        self, model: Model, prompt: Prompt, request: Request
    ) -> tuple[tuple[Message, ...], Sequence[Completion]]:
        """Send `request` with the messages of `prompt`, which is built again whenever it is too long."""
        while True:
            messages = tuple(prompt())
            preamble = tuple(self._task.preamble())
            shared = len(preamble) if messages[: len(preamble)] == preamble else 0
            try:
                reply = await model.complete(replace(request, messages=messages, preamble=shared))
            except BudgetSpent as limit:
                self.stopped = self.stopped or str(limit)
            except CallFailed as failure:
                # A concurrent call may have had the task shorten its prompts already.
                if isinstance(failure, ContextOverflow) and (
                    tuple(prompt()) != messages or self._task.shorten()
                ):
                    self._note("The prompt was too long for the model, so it was shortened.")
                    continue
                self.lost.append(failure)
            else:
                for note in reply.notes:
                    self._note(note)
                return messages, reply.completions
            return messages, ()
