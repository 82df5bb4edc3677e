"""Several sampled chains and a majority vote (Wang et al. 2023)."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from abs_agent.baselines.chains import follow_chains
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings


class SelfConsistencySettings(Settings):
    samples: int = Field(default=8, ge=1, le=128)
    """How many chains are drawn."""
    temperature: float = Field(default=0.7, ge=0, le=2)
    """The temperature at which steps are sampled."""


class SelfConsistency:
    name = "self-consistency"

    def __init__(self, **settings: Any) -> None:
        self.settings = SelfConsistencySettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        await follow_chains(search, Draw(None, self.settings.samples), self.settings.temperature)
        return search.proposals

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return 1, 1 + self.settings.samples
