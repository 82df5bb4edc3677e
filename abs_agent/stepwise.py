"""What methods may ask of a task that is solved in steps of prose."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from abs_agent.errors import InputError
from abs_agent.models.protocol import Message
from abs_agent.task import State, Step, Task


@dataclass(frozen=True, slots=True)
class Demonstration:
    problem: str
    solution: str


class StepwiseTask(Task[State]):
    """Its prompt asks for a whole solution. A search cuts the reply after one step; a chain does not."""

    max_chain_tokens: int = 768
    demonstrations: Sequence[Demonstration] = ()
    """All that the task has, of which its own prompts may show only some."""

    @abstractmethod
    def conversation(
        self, path: Sequence[Step], request: str, demonstrations: Sequence[Demonstration] | None = None
    ) -> Sequence[Message]:
        """The task's prompt for `path`, ending in a method's own `request`."""

    def find_chain(self, reply: str) -> str | None:
        """All the steps in a reply, as one; None when it holds none."""
        return reply.strip() or None


def require_stepwise(task: Task[Any], method: str) -> StepwiseTask[Any]:
    if not isinstance(task, StepwiseTask):
        raise InputError(
            f"The method {method} works only on problems solved in steps of prose, as by `abs-agent solve`. "
            "For tables and code, choose another, such as adaptive or self-consistency."
        )
    return task
