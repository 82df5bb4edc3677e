"""One answer from many paths."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from abs_agent.search.merging import SameAnswer, group, same_proposal
from abs_agent.search.node import Node
from abs_agent.search.trust import softmax
from abs_agent.task import Objection

CLEAR_MAJORITY = 2 / 3
_CROSS_CHECK_VOTES = 3


@dataclass(frozen=True, slots=True)
class Tally:
    """The paths that reached one answer."""

    paths: tuple[Node, ...]
    """Their last nodes, best first: accepted, with no hint against it, and weightiest."""
    share: float
    """Of the vote's weight; 0 for a rejected answer when another was accepted."""

    @property
    def is_confirmed(self) -> bool:
        return any(node.is_confirmed and node.is_accepted for node in self.paths)

    @property
    def is_contradicted(self) -> bool:
        return self.paths[0].is_confirmed is False and not self.is_confirmed

    @property
    def is_settled(self) -> bool:
        """Whether it holds a clear majority, from accepted paths that began as different samples."""
        origins = {node.origin for node in self.paths if node.is_accepted}
        return self.share >= CLEAR_MAJORITY - 1e-9 and len(origins) + self.is_confirmed >= 2

    @property
    def objections(self) -> list[Objection]:
        """What checks object to in the best path, or in any other that counts with it."""
        counted = [self.paths[0], *(node for node in self.paths if node.is_accepted)]
        return [objection for node in counted for objection in node.step.observation.objections]


def vote(proposals: Iterable[Node], same_answer: SameAnswer) -> list[Tally]:
    """Every proposed answer, the leader first. Rejected proposals count only when none was accepted."""
    nodes = sorted(proposals, key=lambda node: node.id)
    if not nodes:
        return []
    counted = [node for node in nodes if node.is_accepted] or nodes
    trust = {node: statistics.fmean(step.vote_trust for step in node.lineage) for node in counted}
    # The cross-check votes through the first path whose answer it gave.
    confirmed = next((node for node in counted if node.is_confirmed), None)
    scores = [trust[node] + math.log(1 + _CROSS_CHECK_VOTES * (node is confirmed)) for node in counted]
    weight = dict.fromkeys(nodes, 0.0) | dict(zip(counted, softmax(scores), strict=True))

    def rank(node: Node) -> tuple[bool, bool, float]:
        return not node.is_accepted, bool(node.step.observation.hints), -trust.get(node, 0.0)

    tallies = [
        Tally(
            paths=tuple(sorted(members, key=rank)),
            share=min(1.0, math.fsum(weight[node] for node in members)),
        )
        for members in group(nodes, lambda first, second: same_proposal(first, second, same_answer))
    ]
    return sorted(tallies, key=lambda tally: (-tally.share, -len(tally.paths)))
