"""What a method asks of a round: which steps to sample, and how."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from abs_agent.models.protocol import Completion, Message
from abs_agent.search.node import EVEN_ODDS, Node
from abs_agent.task import Feedback


@dataclass(frozen=True, slots=True)
class Draw:
    """A request for samples of the step that continues a node, or that repairs it if it was rejected."""

    node: Node | None
    """None for the root."""
    samples: int
    may_repair: bool = True
    """False continues the node whatever its verdict."""
    prompt: tuple[Message, ...] | None = None
    """A method's own prompt, in place of the task's."""
    split: Callable[[str], Sequence[str]] | None = None
    """Takes the samples from one reply that lists them, in place of a reply for each."""
    feedback: Feedback | None = None
    """Has the node repaired although it was accepted."""
    approach: str | None = None
    """Which of the task's approaches the samples are asked to follow."""

    @property
    def repairs(self) -> Node | None:
        is_rejected = self.may_repair and self.node and not self.node.is_accepted
        return self.node if is_rejected or self.feedback else None

    @property
    def parent(self) -> Node | None:
        """The node from whose state the new steps are taken."""
        return self.repairs.parent if self.repairs else self.node

    def origin(self, node_id: int) -> int:
        """The root sample that a new node counts as grown from."""
        if self.node is None:
            return node_id
        # A merged node stands for all its twins, so its children are dealt out among them.
        members = [node for node in self.node.members if node.approach == self.approach]
        return members[node_id % len(members)].origin

    def samples_in(self, replies: Sequence[Completion]) -> Sequence[Completion]:
        if self.split and replies:
            texts, first = self.split(replies[0].text), replies[0]
            replies = [
                Completion(text, reused=first.reused) for text in texts[: -1 if first.cut_off else None]
            ]
        return replies[: self.samples]


@dataclass(frozen=True, slots=True)
class Sampling:
    temperature: float
    log_p: Literal["mean", "sum"] = "mean"
    run_once: bool = False
    """Whether identical steps from one state share a single run."""
    chains: int = 0
    """How many whole solutions a reply may hold, for a task in prose. With 0 it is cut after one step."""
    pass_mark: float = EVEN_ODDS
    """The least verdict that accepts a step."""

    def log_p_of(self, reply: Completion, repairs: Node | None) -> float | None:
        if not reply.tokens:
            return None
        total = math.fsum(token.logprob for token in reply.tokens)
        log_p = total / len(reply.tokens) if self.log_p == "mean" else total
        # Copying from the feedback inflates a repair's probability.
        return log_p if repairs is None or repairs.log_p is None else min(log_p, repairs.log_p)
