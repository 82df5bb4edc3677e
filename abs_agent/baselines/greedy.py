"""One chain at temperature 0, with no verifier and no repair (Wei et al. 2022)."""

from collections.abc import Sequence
from typing import Any

from abs_agent.baselines.chains import follow_chains
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings


class GreedySettings(Settings):
    """There are none."""


class Greedy:
    name = "greedy"

    def __init__(self, **settings: Any) -> None:
        self.settings = GreedySettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        await follow_chains(search, Draw(None, 1), temperature=0)
        return search.proposals

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return 1, 2
