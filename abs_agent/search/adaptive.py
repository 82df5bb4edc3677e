"""Our additions to the paper's search. Each has a setting, and with all of them off this is `Beam`."""

from collections.abc import Sequence

import anyio

from abs_agent.events import StepJudged
from abs_agent.search.beam import Beam
from abs_agent.search.beam_settings import BeamSettings
from abs_agent.search.merging import group, same_proposal
from abs_agent.search.node import EVEN_ODDS, FAULTY, Node, Verdict
from abs_agent.search.planner import DrawPlanner
from abs_agent.search.policy import EntropyBeam
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.search import Search
from abs_agent.search.vote import Tally, vote

_FAILED = Verdict(0.01)
_VERIFIED = Verdict(1.0)


class AdaptiveBeam(Beam):
    def __init__(self, search: Search, policy: EntropyBeam, settings: BeamSettings) -> None:
        sampling = Sampling(
            settings.temperature,
            settings.log_p,
            run_once=settings.merge,
            chains=int(settings.whole_chains),
            pass_mark=settings.pass_mark if search.self_judged else EVEN_ODDS,
        )
        super().__init__(search, policy, settings.samples, sampling, settings.weight(search.task))
        self.settings = settings
        self.planner = DrawPlanner(search, settings)
        self.reviews = settings.review and search.profile == "strong"
        self.sampled = 0
        self.reviewed: Node | None = None
        """The answer that this round's samples shared, if it was reviewed."""

    async def expand(self, draws: Sequence[Draw]) -> list[Node]:
        nodes = await self.search.expand(self.planner.by_approach(draws), self.sampling)
        candidates = self.merge(nodes) if self.settings.merge else nodes
        # A small model that agrees with itself adds little by judging itself. Another verifier may.
        agree = self.settings.early_agreement and self.search.self_judged and self.is_unanimous()
        unjudged = [node for node in candidates if node.verdict is None]
        answers = [node for node in unjudged if node.is_finished] if agree and self.reviews else []
        self.sampled = len(nodes)
        self.reviewed = min(answers, key=lambda node: len(node.step.observation.hints), default=None)
        async with anyio.create_task_group() as calls:
            for node in unjudged:
                if self.needs_verdict(node, agree):
                    calls.start_soon(self.judge, node)
        # The same answer in another unit or order stands or falls with the one that was reviewed.
        for node in (each for answer in answers for each in answer.members):
            node.verdict = node.verdict or (self.reviewed.verdict if self.reviewed else None)
        for node in candidates:
            self.heed_hint(node)
        return candidates

    def needs_verdict(self, node: Node, samples_agree: bool) -> bool:
        if self.free_verdict(node) or node.step.observation.hints or node is self.reviewed:
            return True
        # A look at the data cannot be wrong, and the review sees the whole path in the end.
        return not samples_agree and (node.is_proposal or not self.planner.is_varied)

    def merge(self, nodes: Sequence[Node]) -> list[Node]:
        """One candidate for each meaning, with the verdict that an earlier round gave to that meaning."""
        for node in nodes:
            if node.repairs and node.step.text == node.repairs.step.text:
                node.fate = "dropped"
        judged = [node for node in self.search.nodes if node.verdict]
        groups = group((node for node in nodes if node.fate != "dropped"), self.search.same_meaning)
        for first, *twins in groups:
            first.twins = twins
            verdict = next((old.verdict for old in judged if self.search.same_meaning(old, first)), None)
            for node in first.members:
                node.verdict = verdict
            for twin in twins:
                twin.fate = "merged"
        return [members[0] for members in groups]

    async def judge(self, node: Node) -> None:
        if verdict := self.free_verdict(node):
            node.verdict = verdict
            self.search.emit(StepJudged(node))
        elif self.weight < 1 or not self.search.self_judged:
            await self.search.judge(node, relative=self.settings.relative_verdicts)
        for twin in node.twins:
            twin.verdict = node.verdict

    def free_verdict(self, node: Node) -> Verdict | None:
        if not self.settings.free_verdicts:
            return None
        if node.fault:
            return _FAILED if node.step.observation.error is not None else Verdict(FAULTY)
        return _VERIFIED if node.step.observation.verified else None

    def heed_hint(self, repair: Node) -> None:
        """An answer gives way when the model, told the hint, reaches another that is accepted without it."""
        hinted, seen = repair.repairs, repair.step.observation
        if not (hinted and hinted.is_finished and repair.is_finished and seen.answer and not seen.hints):
            return
        if not same_proposal(hinted, repair, self.search.task.same_answer):
            for node in self.search.proposals:
                if self.search.same_meaning(hinted, node):
                    node.verdict = Verdict(FAULTY)

    def keep(self, candidates: Sequence[Node]) -> list[Node]:
        kept = super().keep(candidates)
        if self.planner.is_varied:
            # Agreement takes two approaches, so none is pruned while it is only looking at the data.
            for node in sorted(candidates, key=lambda node: -node.trust):
                alive = {member.approach for each in kept for member in each.members}
                if node.is_accepted and not node.is_proposal and node.approach not in alive:
                    node.fate = "kept"
                    kept.append(node)
        return kept

    def is_done(self) -> bool:
        return self.has_answer() and self.hinted_leader() is None

    def has_answer(self) -> bool:
        if not self.settings.early_agreement:
            return super().is_done()
        return any(leader.is_settled for leader in self.tallies()[:1])

    def hinted_leader(self) -> Node | None:
        best = [leader.paths[0] for leader in self.tallies()[:1]]
        return next(filter(self.planner.may_follow_hints, best), None)

    def tallies(self) -> list[Tally]:
        return vote(self.search.proposals, self.search.task.same_answer)

    def is_unanimous(self) -> bool:
        """Whether the proposals not yet rejected give one settled answer."""
        tallies = self.tallies()
        if not tallies or not tallies[0].is_settled or any(rival.share for rival in tallies[1:]):
            return False
        # Among many failed attempts, two that merely run can meet by chance, as on a count of zero.
        attempts = sum(node.is_proposal or node.fault is not None for node in self.search.nodes)
        return 2 * len(tallies[0].paths) >= attempts

    def next_draws(self, kept: Sequence[Node]) -> list[Draw]:
        if not self.sampled:
            return []
        if self.reviewed and not self.reviewed.is_accepted:
            return self.planner.last_repair(self.reviewed)
        hinted = self.hinted_leader()
        draws = [self.planner.follow_hints(hinted)] if hinted else []
        return draws if self.has_answer() else draws + self.planner.after(kept)

    def ballots(self) -> list[Node]:
        return self.search.proposals if self.settings.early_agreement else super().ballots()
