"""A sampled step and what the search has learnt about it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

from abs_agent.errors import InputError
from abs_agent.models.protocol import Message
from abs_agent.task import Feedback, Step

Fate = Literal["open", "kept", "pruned", "merged", "dropped", "cross-check"]

EVEN_ODDS = 0.5
FAULTY = 0.1
"""The most E that a step can have when it failed, or when a check objects to it."""


@dataclass(frozen=True, slots=True)
class Verdict:
    p_correct: float
    """The verifier's probability that the step is right."""
    feedback: str | None = None
    """What to change, if the verifier can say."""

    def __post_init__(self) -> None:
        if not 0 <= self.p_correct <= 1:
            raise InputError(f"A verifier must give a probability from 0 to 1, not {self.p_correct}.")


@dataclass(eq=False, slots=True)
class Node:
    id: int
    """Numbered in the order asked for, whichever call finished first."""
    round: int
    step: Step
    parent: Node | None = field(default=None, repr=False)
    """The node from whose state the step was taken; None for the root."""
    repairs: Node | None = field(default=None, repr=False)
    """The rejected node that this one was drawn to replace."""
    origin: int = 0
    """The id of the root sample that this path grew from."""
    prompt: tuple[Message, ...] = field(default=(), repr=False)
    reply: str = field(default="", repr=False)
    reused: bool = False
    """Whether the reply came from the response cache."""
    log_p: float | None = None
    """None when the provider gave no log-probabilities."""
    verdict: Verdict | None = None
    """None while the step has not been judged."""
    pass_mark: float = field(default=EVEN_ODDS, repr=False)
    """The least verdict that accepts it."""
    verifier_prompt: tuple[Message, ...] = field(default=(), repr=False)
    verifier_replies: list[str] = field(default_factory=list, repr=False)
    trust: float = 0.0
    vote_trust: float = 0.0
    """Trust without a P that stands for the share of samples, which a vote counts by itself."""
    fate: Fate = "open"
    twins: list[Node] = field(default_factory=list, repr=False)
    """The nodes of the same meaning that merged into this one."""
    approach: str | None = field(default=None, repr=False)
    """Which of the task's approaches its path follows."""
    token_log_ps: tuple[float, ...] = field(default=(), repr=False)
    """Of each token of the reply; empty when the provider gave none."""
    is_confirmed: bool | None = None
    """Whether the cross-check gave its answer or another; None if it says nothing either way."""

    @property
    def members(self) -> list[Node]:
        """This node and its twins."""
        return [self, *self.twins]

    @property
    def lineage(self) -> list[Node]:
        """The nodes from the root's child down to this one."""
        return [*self.parent.lineage, self] if self.parent else [self]

    @property
    def path(self) -> list[Step]:
        """The steps from the root down to this one."""
        return [node.step for node in self.lineage]

    @property
    def is_proposal(self) -> bool:
        seen = self.step.observation
        return seen.error is None and (seen.answer is not None or seen.refusal is not None)

    @property
    def fault(self) -> str | None:
        """What an error or a check says is wrong with the step."""
        seen = self.step.observation
        complaints = [objection.feedback for objection in seen.objections if objection.feedback]
        return seen.error if seen.error is not None else "\n".join(complaints) or None

    @property
    def p_correct(self) -> float:
        """E, which is 1 for a step that needed no verdict."""
        judged = self.verdict.p_correct if self.verdict else 1.0
        return min(judged, FAULTY) if self.fault else judged

    @property
    def trust_of_samples(self) -> list[float]:
        members = self.members
        # Without log-probabilities P already is the share of the samples, and must not be counted again.
        return [twin.trust - (math.log(len(members)) if twin.log_p is None else 0) for twin in members]

    @property
    def is_accepted(self) -> bool:
        return self.fault is None and (self.verdict is None or self.verdict.p_correct >= self.pass_mark)

    @property
    def is_finished(self) -> bool:
        return self.is_proposal and self.is_accepted

    @property
    def feedback(self) -> Feedback | None:
        """What a repair of this step is told; None when the step is accepted."""
        if self.is_accepted:
            return None
        if self.fault:
            return Feedback(self.step, self.fault)
        said = self.verdict.feedback if self.verdict else None
        seen = self.step.observation
        lines = [said or "A review judged this step incorrect.", *seen.hints, *seen.facts]
        return Feedback(self.step, "\n".join(lines))
