"""After each round, the entropy of belief decides whether to stop, cross-check, sample wider or verify."""

from collections.abc import Sequence

import anyio

from abs_agent.events import RoundEnded
from abs_agent.search.adaptive import AdaptiveBeam
from abs_agent.search.belief import OUTCOMES, belief
from abs_agent.search.entropy import normalised
from abs_agent.search.node import Node
from abs_agent.search.runtime.cross_check import cross_check, mark_confirmed
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.vote import Tally

_CHECK_ENTROPY = {"small": 0.45, "strong": 1.0}
_NEAR_TIE = 0.75


class SpendingBeam(AdaptiveBeam):
    """For a task in two languages."""

    has_checked = False

    @property
    def judges_last(self) -> bool:
        """A small model's verdict on itself tells less than another program does, so it comes last."""
        return self.search.profile == "small" and self.search.self_judged

    async def run(self) -> list[Node]:
        await super().run()
        if self.judges_last and not self.search.calls.stopped:
            await self.verify()
        return self.ballots()

    async def decide(self, kept: Sequence[Node]) -> list[Draw]:
        mark_confirmed(
            self.search, (node for node in self.search.proposals if node.round == self.search.round)
        )
        # A strong model's answer may yet fall to its review or to a rival, so it is checked at the end.
        is_due = not self.hinted_leader() if self.judges_last else self.is_done()
        answers = [
            node for node in self.search.proposals if node.is_accepted and node.step.observation.answer
        ]
        if is_due and answers and self.is_worth_checking():
            self.has_checked = True
            await cross_check(self.search, answers)
            mark_confirmed(self.search, self.search.proposals)
            if self.search.cross_check:
                self.search.emit(RoundEnded(self.search.round, self.entropy(), 0))
        return await super().decide(kept)

    def is_worth_checking(self) -> bool:
        limit = self.settings.check_entropy
        limit = _CHECK_ENTROPY[self.search.profile] if limit is None else limit
        return not (self.has_checked or self.search.calls.stopped) and self.entropy() > limit

    def entropy(self) -> float:
        shares = belief(self.tallies(), self.search.nodes)
        return normalised(self.policy.measure, shares, OUTCOMES, self.policy.q)

    def has_answer(self) -> bool:
        is_spread = self.judges_last and self.entropy() > self.settings.sample_entropy
        return super().has_answer() and not is_spread

    def needs_verdict(self, node: Node, samples_agree: bool) -> bool:
        return super().needs_verdict(node, samples_agree or (self.judges_last and node.is_proposal))

    async def verify(self) -> None:
        """Where answers still compete, judge the leader, and after a rejection the next."""
        rivals = [tally for tally in self.tallies() if tally.share]
        if len(rivals) < 2 or rivals[0].is_confirmed:
            return
        tied = [tally for tally in rivals if tally.share >= _NEAR_TIE * rivals[0].share]
        if len(tied) == 2:
            await self.judge_answers(tied)
            self.score([node for tally in tied for node in tally.paths])
        while not self.search.calls.stopped and (leader := self.tallies()[0]).paths[0].verdict is None:
            await self.judge_answers([leader])
            if leader.paths[0].is_accepted:
                break

    async def judge_answers(self, tallies: Sequence[Tally]) -> None:
        """One verdict serves all the paths to an answer."""
        async with anyio.create_task_group() as calls:
            for tally in tallies:
                if tally.paths[0].verdict is None:
                    calls.start_soon(self.judge, tally.paths[0])
        for tally in tallies:
            for node in tally.paths:
                node.verdict = node.verdict or tally.paths[0].verdict
