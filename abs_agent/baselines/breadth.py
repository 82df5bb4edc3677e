"""Breadth-first search at a fixed width, with no repairs. A finished path must hold its place in the beam."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any

import anyio

from abs_agent.events import RoundEnded
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.search import Search


async def breadth_first(
    search: Search,
    *,
    draw: Callable[[Node | None], Draw],
    temperature: float,
    rate: Callable[[Node], Coroutine[Any, Any, None]],
    select: Callable[[Sequence[Node]], Sequence[Node]],
) -> list[Node]:
    """The finished paths of the last beam. `rate` sets a node's trust, by which `select` may choose."""
    finished: list[Node] = []
    draws = [draw(None)]
    while draws and search.may_go_on:
        sampled = await search.expand(draws, Sampling(temperature, run_once=True))
        candidates = _distinct_and_sound(sampled)
        async with anyio.create_task_group() as calls:
            for node in candidates:
                calls.start_soon(rate, node)
        for node in candidates:
            node.vote_trust = node.trust
        rivals = [*finished, *candidates]
        beam = select(rivals)
        for node in rivals:
            node.fate = "kept" if node in beam else "pruned"
        if beam:
            search.emit(RoundEnded(search.round, uncertainty=None, width=len(beam)))
        finished = [node for node in beam if node.is_proposal]
        draws = [draw(node) for node in beam if not node.is_proposal]
    return finished or search.proposals


def accumulated_trust(node: Node) -> float:
    return sum(step.trust for step in node.lineage)


def calls_at_width(steps: int, width: int, samples: int) -> tuple[int, int]:
    """From one distinct step a round to a full beam of them."""
    nodes = sum(min(width, samples**depth) for depth in range(steps + 1))
    return 2 * steps, nodes * (1 + samples)


def _distinct_and_sound(sampled: Sequence[Node]) -> list[Node]:
    """A repeated step would crowd the beam, and a failed one has no state to go on from."""
    first: dict[tuple[Node | None, str], Node] = {}
    for node in sampled:
        if node.step.observation.error is not None:
            node.fate = "pruned"
        elif first.setdefault((node.parent, node.step.text), node) is not node:
            node.fate = "dropped"
    return list(first.values())
