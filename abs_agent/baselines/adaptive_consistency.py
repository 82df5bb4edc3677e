"""Self-consistency that stops once a Beta test trusts the leader (Aggarwal et al. 2023)."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from abs_agent.baselines.chains import follow_chains
from abs_agent.baselines.self_consistency import SelfConsistencySettings
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.search.vote import vote


class AdaptiveConsistencySettings(SelfConsistencySettings):
    """`samples` is the most that are drawn."""

    threshold: float = Field(default=0.95, gt=0.5, lt=1)
    """How sure the Beta test must be of the leader before sampling stops."""


def chance_of_leading(leader: int, runner_up: int) -> float:
    """P(p > ½) under Beta(leader + 1, runner_up + 1), which for whole counts is a binomial sum."""
    n = leader + runner_up + 1
    return math.ldexp(sum(math.comb(n, k) for k in range(leader + 1)), -n)


class AdaptiveConsistency:
    name = "adaptive-consistency"

    def __init__(self, **settings: Any) -> None:
        self.settings = AdaptiveConsistencySettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        left = self.settings.samples
        while not search.calls.stopped and (samples := self._instalment(search, left)):
            await follow_chains(search, Draw(None, samples), self.settings.temperature)
            left -= samples
        return search.proposals

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return 1, 1 + self.settings.samples

    def _instalment(self, search: Search, left: int) -> int:
        """The fewest samples that could end the search. Drawing them together loses nothing."""
        tallies = vote(search.proposals, search.task.same_answer)
        counts = [round(tally.share * _voters(search.proposals)) for tally in tallies]
        leader, runner_up, *_ = [*counts, 0, 0]
        enough = (
            n for n in range(left) if chance_of_leading(leader + n, runner_up) >= self.settings.threshold
        )
        return next(enough, left)


def _voters(proposals: Sequence[Node]) -> int:
    return sum(node.is_accepted for node in proposals) or len(proposals)
