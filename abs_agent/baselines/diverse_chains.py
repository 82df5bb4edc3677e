"""Several different chains in one reply, then one answer: DCoT (Puerto et al. 2025).

The original fine-tunes its model to write these. This one is prompted.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from abs_agent.baselines.chains import follow_chains
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings
from abs_agent.stepwise import require_stepwise

_REQUEST = (
    'Solve it {count} times, each time in a different way, under the headings "Way 1:" to "Way {count}:". '
    'Only after the last of them, write one line "Answer: …".'
)


class DiverseChainsSettings(Settings):
    chains: int = Field(default=3, ge=2, le=8)
    """How many different solutions one reply is asked for."""


class DiverseChains:
    name = "dcot"

    def __init__(self, **settings: Any) -> None:
        self.settings = DiverseChainsSettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        count = self.settings.chains
        # The task's demonstrations hold one chain each, which a model would copy.
        prompt = require_stepwise(search.task, self.name).conversation([], _REQUEST.format(count=count), ())
        await follow_chains(search, Draw(None, 1, prompt=tuple(prompt)), temperature=0, per_reply=count)
        return search.proposals

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return 1, 2
