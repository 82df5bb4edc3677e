"""The paper's loop at a fixed width: its "Ours (Beam)", and with λ = 1 its "Base"."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from abs_agent.search.beam_search import BeamSearch
from abs_agent.search.beam_settings import PAPER
from abs_agent.search.node import Node
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings


class FixedBeamSettings(Settings):
    width: int = Field(default=2, ge=1, le=128)
    """How many candidates each round keeps."""
    samples: int = Field(default=4, ge=1, le=128)
    """How many next steps are drawn for each kept node."""
    temperature: float = Field(default=0.7, ge=0, le=2)
    """The temperature at which steps are sampled."""
    trust_lambda: float | None = Field(default=None, ge=0, le=1, alias="lambda")
    """λ, the weight of log P in trust."""
    log_p: Literal["mean", "sum"] = "mean"
    """Whether a step's log P is the mean or the sum over its tokens."""


class FixedBeam:
    name = "beam"

    def __init__(self, **settings: Any) -> None:
        self.settings = FixedBeamSettings(**settings)
        limits = {"b_min": self.settings.width, "b_max": self.settings.width}
        self._beam = BeamSearch(
            None, name=self.name, **PAPER | self.settings.model_dump(exclude={"width"}) | limits
        )

    async def run(self, search: Search) -> Sequence[Node]:
        return await self._beam.run(search)

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return self._beam.expected_calls(steps)
