"""The task's states: which are alive, and which steps have already been taken."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import anyio

from abs_agent.search.node import Node
from abs_agent.task import Observation, Task


@dataclass(slots=True)
class _Taken:
    done: anyio.Event = field(default_factory=anyio.Event)
    state: object = None
    observation: Observation = field(default_factory=Observation)


class States:
    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self._root = _Taken()
        self._taken: dict[Hashable, _Taken] = {}
        self._alive: dict[int, Hashable] = {}
        """For each node that steps can still be taken from, its key in `_taken`."""

    async def start(self) -> None:
        self._root.state = await self._task.first_state()
        self._root.done.set()

    async def apply(self, node_id: int, parent: Node | None, step: str, *, once: bool) -> Observation:
        """Take `step` from the parent's state. With `once`, a step already taken there is not run again."""
        key = (parent, step) if once else node_id
        taken = self._taken.get(key)
        if taken is None:
            taken = self._taken[key] = _Taken()
            await self._root.done.wait()
            start = self._taken[self._alive[parent.id]] if parent else self._root
            taken.state, taken.observation = await self._task.apply(start.state, step)
            taken.done.set()
            if _ends_path(taken.observation) and taken.state is not start.state:
                await self._task.release(taken.state)
        await taken.done.wait()
        if not _ends_path(taken.observation):
            self._alive[node_id] = key
        return taken.observation

    async def keep_only(self, nodes: Iterable[Node | None]) -> None:
        """Release every state but the root's and those of `nodes`."""
        before = dict.fromkeys(self._alive.values())
        self._alive = {node.id: self._alive[node.id] for node in nodes if node}
        needed = set(self._alive.values())
        in_use = [self._root.state, *(self._taken[key].state for key in needed)]
        for key in before:
            if key not in needed:
                state = self._taken.pop(key).state
                if not any(state is other for other in in_use):
                    await self._task.release(state)


def _ends_path(seen: Observation) -> bool:
    return seen.error is not None or seen.answer is not None or seen.refusal is not None
