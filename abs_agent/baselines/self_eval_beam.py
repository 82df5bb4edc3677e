"""Stochastic beam search guided by self-evaluation: the paper's TD-CoT (Xie et al. 2023)."""

import math
import random
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from abs_agent.baselines.breadth import accumulated_trust, breadth_first, calls_at_width
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.search.trust import trust
from abs_agent.settings import Settings


class SelfEvalBeamSettings(Settings):
    width: int = Field(default=2, ge=1, le=128)
    """How many candidates each round keeps."""
    samples: int = Field(default=4, ge=1, le=128)
    """How many next steps are drawn for each kept node."""
    temperature: float = Field(default=0.7, ge=0, le=2)
    """The temperature at which steps are sampled."""
    trust_lambda: float = Field(default=0.5, ge=0, le=1, alias="lambda")
    """λ, the weight of log P in trust."""
    beam_temperature: float = Field(default=0.5, ge=0)
    """How much chance has to do with the first round's beam; 0 keeps the best."""
    decay: float = Field(default=0.5, ge=0, le=1)
    """What multiplies `beam_temperature` after each round."""


def sample_beam(scores: Sequence[float], width: int, temperature: float, lots: random.Random) -> list[int]:
    """Positions drawn without replacement from softmax(scores / temperature), by adding Gumbel noise."""
    noisy = [score - temperature * math.log(lots.expovariate(1) or 1e-300) for score in scores]
    return sorted(range(len(scores)), key=lambda position: -noisy[position])[:width]


class SelfEvalBeam:
    name = "self-eval-beam"

    def __init__(self, **settings: Any) -> None:
        self.settings = SelfEvalBeamSettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        settings = self.settings
        lots = random.Random(f"{search.seed} {search.task.statement!a}")

        async def rate(node: Node) -> None:
            await search.judge(node, relative=False)
            p_correct = node.verdict.p_correct if node.verdict else 1.0
            node.trust = trust(node.log_p or 0.0, p_correct, settings.trust_lambda)

        def select(nodes: Sequence[Node]) -> list[Node]:
            temperature = settings.beam_temperature * settings.decay ** (search.round - 1)
            scores = [accumulated_trust(node) for node in nodes]
            return [nodes[position] for position in sample_beam(scores, settings.width, temperature, lots)]

        return await breadth_first(
            search,
            draw=lambda node: Draw(node, settings.samples, may_repair=False),
            temperature=settings.temperature,
            rate=rate,
            select=select,
        )

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return calls_at_width(steps, self.settings.width, self.settings.samples)
