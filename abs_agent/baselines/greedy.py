"""One chain at temperature 0, with no verifier and no repair (Wei et al. 2022)."""

from collections.abc import Sequence

from abs_agent.events import RoundEnded
from abs_agent.search.node import Node
from abs_agent.search.search import Draw, Sampling, Search
from abs_agent.settings import Settings


class GreedySettings(Settings):
    """There are none."""


class Greedy:
    name = "greedy"

    def __init__(self, **settings: object) -> None:
        self.settings = GreedySettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        node = None
        while search.may_go_on:
            sampled = await search.expand([Draw(node, 1)], Sampling(temperature=0))
            if not sampled:
                break
            node = sampled[0]
            node.fate = "kept"
            search.emit(RoundEnded(search.round, uncertainty=0.0, width=1))
            if node.is_proposal or node.fault:
                break
        return search.proposals
