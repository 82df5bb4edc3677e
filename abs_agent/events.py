"""What a search reports as it goes."""

from collections.abc import Callable
from dataclasses import dataclass

from abs_agent.search.node import Node


@dataclass(frozen=True, slots=True)
class RoundStarted:
    round: int
    samples: int
    """How many steps the round asks the model for."""


@dataclass(frozen=True, slots=True)
class StepTaken:
    node: Node


@dataclass(frozen=True, slots=True)
class StepJudged:
    node: Node


@dataclass(frozen=True, slots=True)
class RoundEnded:
    round: int
    uncertainty: float | None
    """None for a method that does not measure it."""
    width: int
    """0, with an uncertainty, after a cross-check."""


@dataclass(frozen=True, slots=True)
class Noted:
    text: str


Event = RoundStarted | StepTaken | StepJudged | RoundEnded | Noted
Listener = Callable[[Event], object]
