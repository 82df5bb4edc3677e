"""After each round, the entropy of belief decides whether to stop, cross-check, sample wider or verify."""

from collections.abc import Sequence

import anyio

from abs_agent.events import RoundEnded
from abs_agent.search.adaptive import AdaptiveBeam
from abs_agent.search.belief import OUTCOMES, belief
from abs_agent.search.node import Node
from abs_agent.search.runtime.cross_check import cross_check, mark_confirmed
from abs_agent.search.runtime.draws import Draw

_CHECK_ENTROPY = {"small": 0.45, "strong": 1.0}
_NEAR_TIE = 0.75


class SpendingBeam(AdaptiveBeam):
    """For a task in two languages."""

    has_checked = False

    @property
    def judges_last(self) -> bool:
        """A small model's verdict on itself tells less than another program does, so it only breaks ties."""
        return self.search.profile == "small" and self.search.self_judged

    async def run(self) -> list[Node]:
        await super().run()
        if self.judges_last and not self.search.calls.stopped:
            await self.break_tie()
        return self.ballots()

    async def decide(self, kept: Sequence[Node]) -> list[Draw]:
        mark_confirmed(self.search)
        # A strong model's answer may yet fall to its review or to a rival, so it is checked at the end.
        is_due = not self.hinted_leader() if self.judges_last else self.is_done()
        answers = [
            node for node in self.search.proposals if node.is_accepted and node.step.observation.answer
        ]
        if is_due and answers and self.is_worth_checking():
            self.has_checked = True
            await cross_check(self.search, answers)
            mark_confirmed(self.search)
            if self.search.cross_check:
                self.search.emit(RoundEnded(self.search.round, self.entropy(), 0))
        return await super().decide(kept)

    def is_worth_checking(self) -> bool:
        limit = self.settings.check_entropy
        limit = _CHECK_ENTROPY[self.search.profile] if limit is None else limit
        return not (self.has_checked or self.search.calls.stopped) and self.entropy() > limit

    def entropy(self) -> float:
        return self.policy.entropy(belief(self.tallies(), self.search.nodes), OUTCOMES)

    def has_answer(self) -> bool:
        if not self.judges_last:
            return super().has_answer()
        is_answered = any(node.is_finished for node in self.search.proposals)
        return is_answered and self.entropy() <= self.settings.sample_entropy

    def needs_verdict(self, node: Node, samples_agree: bool) -> bool:
        return super().needs_verdict(node, samples_agree or self.judges_last)

    async def break_tie(self) -> None:
        tallies = self.tallies()
        tied = [tally.paths for tally in tallies if tally.share >= _NEAR_TIE * tallies[0].share]
        # Among more, the right answer is seldom there, and each verdict costs a call.
        if len(tied) != 2:
            return
        async with anyio.create_task_group() as calls:
            for best, *_ in tied:
                if best.verdict is None:
                    calls.start_soon(self.judge, best)
        for best, *others in tied:
            for node in others:
                node.verdict = node.verdict or best.verdict
        self.score([node for paths in tied for node in paths])
