"""What a search believes of its answers, as shares whose entropy says how much is left to learn."""

import math
from collections.abc import Sequence

from abs_agent.search.node import Node
from abs_agent.search.vote import Tally

OUTCOMES = 4
"""Entropy is 1 when belief is spread evenly over this many answers."""
_CONFIRMED = 20
"""The factor by which a program in the other language raises the odds of the answer that it gives."""
_LEAST_UNSEEN = 0.01


def belief(tallies: Sequence[Tally], nodes: Sequence[Node]) -> list[float]:
    """A share for each accepted answer, and two for the answers that no sample has given."""
    counts = [sum(node.is_accepted for node in tally.paths) for tally in tallies]
    weights = [
        count * (_CONFIRMED if tally.is_confirmed else 1)
        for tally, count in zip(tallies, counts, strict=True)
        if count
    ]
    parents = {node.parent for node in nodes}
    without_answer = sum(
        not node.is_finished and not parents & {*node.members} for node in nodes if _leads(node)
    )
    unseen = _unsampled(nodes)
    if unseen is None:
        # Good and Turing's estimate: what was seen once says how much has not been seen at all.
        unseen = counts.count(1) / max(sum(counts), 1)
    unknown = max(unseen, _LEAST_UNSEEN) + without_answer
    total = sum(weights) + unknown
    return [weight / total for weight in (*weights, unknown / 2, unknown / 2)]


def _unsampled(nodes: Sequence[Node]) -> float | None:
    """The model's probability of a first step that it has not written. None without log-probabilities."""
    firsts = [node for node in nodes if node.parent is None and node.repairs is None]
    chances = {node.reply: math.exp(math.fsum(node.token_log_ps)) for node in firsts if node.token_log_ps}
    return max(0.0, 1 - math.fsum(chances.values())) if chances else None


def _leads(node: Node) -> bool:
    """A look that merged into another goes on with it."""
    return node.fate != "merged" or node.fault is not None
