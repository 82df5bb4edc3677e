"""Algorithm 1 of the paper: beam search whose width follows the entropy of each round's trust."""

import math
from collections.abc import Sequence

from abs_agent.events import RoundEnded
from abs_agent.search.merging import group
from abs_agent.search.node import Node
from abs_agent.search.policy import EntropyBeam
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.search import Search
from abs_agent.search.trust import trust


class Beam:
    def __init__(
        self, search: Search, policy: EntropyBeam, samples: int, sampling: Sampling, weight: float
    ) -> None:
        """`samples` is the paper's K, and `weight` its λ."""
        self.search, self.policy = search, policy
        self.samples, self.sampling, self.weight = samples, sampling, weight
        self.finished: list[Node] = []

    async def run(self) -> list[Node]:
        draws = [Draw(None, self.samples)]
        while draws and self.search.may_go_on:
            candidates = await self.expand(draws)
            self.score([node for candidate in candidates for node in candidate.members])
            kept = self.keep(candidates)
            self.finished += [node for each in kept if each.is_finished for node in each.members]
            draws = await self.decide(kept)
        return self.ballots()

    async def expand(self, draws: Sequence[Draw]) -> list[Node]:
        """Sample the next steps, run each from its parent's state, and judge it with the result in view."""
        return await self.search.expand(draws, self.sampling, then=self.judge)

    async def judge(self, node: Node) -> None:
        """E is the verifier's probability of "yes". At λ = 1 the model's own verdict has no weight."""
        if self.weight < 1 or not self.search.self_judged:
            await self.search.judge(node, relative=False)

    def score(self, nodes: Sequence[Node]) -> None:
        """C = λ·log P + (1 − λ)·log E. Without log-probabilities, P is a step's share of the samples."""
        for alike in group(nodes, self.search.same_meaning):
            share = math.log(len(alike) / len(nodes))
            for node in alike:
                node.trust = trust(share if node.log_p is None else node.log_p, node.p_correct, self.weight)
                node.vote_trust = trust(node.log_p or 0.0, node.p_correct, self.weight)

    def keep(self, candidates: Sequence[Node]) -> list[Node]:
        """The entropy of softmax(C) sets the width, and that many of the best stay."""
        if not candidates:
            return []
        cut = self.policy.cut([node.trust_of_samples for node in candidates])
        for position, node in enumerate(candidates):
            node.fate = "kept" if position in cut.kept else "pruned"
        self.search.emit(RoundEnded(self.search.round, cut.uncertainty, len(cut.kept)))
        return [candidates[position] for position in cut.kept]

    async def decide(self, kept: Sequence[Node]) -> list[Draw]:
        return [] if self.is_done() else self.next_draws(kept)

    def is_done(self) -> bool:
        return len(self.finished) >= 2

    def next_draws(self, kept: Sequence[Node]) -> list[Draw]:
        """An accepted step is continued. A rejected one is drawn again, with corrective feedback."""
        return [Draw(node, self.samples) for node in kept if not node.is_finished]

    def ballots(self) -> list[Node]:
        """The finished paths vote. Rejected answers are listed, and count only if nothing finished."""
        rejected = [node for node in self.search.proposals if not node.is_accepted]
        return self.finished + rejected if self.finished else self.search.proposals
