"""Adaptive beam search: Algorithm 1 of the paper, and the additions that `adaptive` switches on."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import anyio

from abs_agent.events import RoundEnded, StepJudged
from abs_agent.search.beam_settings import BeamSettings
from abs_agent.search.merging import group, same_meaning
from abs_agent.search.node import Node, Verdict
from abs_agent.search.policy import EntropyBeam
from abs_agent.search.runtime.search import Draw, Sampling, Search
from abs_agent.search.trust import trust
from abs_agent.search.vote import vote

_FAILED = Verdict(0.01)
_OBJECTED_TO = Verdict(0.1)
_VERIFIED = Verdict(1.0)


class BeamSearch:
    """The search method. `settings` are those of `--set`, with `lambda` written `trust_lambda`."""

    def __init__(self, policy: EntropyBeam | None = None, *, name: str = "adaptive", **settings: Any):
        self.name = name
        self.settings = BeamSettings(**(policy.model_dump() if policy else {}) | settings)

    async def run(self, search: Search) -> Sequence[Node]:
        return await _Beam(self.settings, search).run()

    def expected_calls(self, steps: int) -> tuple[int, int]:
        settings = self.settings
        per_node = 1 + (settings.samples if settings.trust_lambda != 1 else 0)
        retries = 2 * (settings.retry_samples or 0)
        if settings.whole_chains:
            least = 1 if settings.early_agreement else per_node
            return least, per_node + (retries or per_node * settings.b_max)
        # The dearest case also takes one more round, of repairs.
        widths = [min(settings.b_max, settings.samples**depth) for depth in range(steps + 1)]
        least = steps if settings.merge else per_node * sum(min(w, settings.b_min) for w in widths[:-1])
        return least, per_node * sum(widths) + retries


class _Beam:
    def __init__(self, settings: BeamSettings, search: Search) -> None:
        self.settings = settings
        self.search = search
        self.weight = search.task.trust_lambda if settings.trust_lambda is None else settings.trust_lambda
        self.finished: list[Node] = []
        self.retries_left = math.inf if settings.retry_samples is None else settings.retry_samples
        # Merging needs the whole round, and so does spending a budget in node order.
        self.judges_at_once = not (settings.merge or settings.early_agreement or search.ordered)

    async def run(self) -> list[Node]:
        draws = [Draw(None, self.settings.samples)]
        while draws and self.search.may_go_on:
            sampled = await self.expand(draws)
            if not sampled:
                break
            candidates = self.merge(sampled)
            await self.judge(candidates)
            kept = self.keep(candidates)
            self.finished += [twin for node in kept if node.is_finished for twin in node.members]
            if self.is_done():
                break
            draws = self.plan([node for node in kept if not node.is_finished], width=len(kept))
        return self.ballots()

    async def expand(self, draws: Sequence[Draw]) -> list[Node]:
        settings = self.settings
        sampling = Sampling(settings.temperature, settings.log_p, settings.merge, int(settings.whole_chains))
        if self.search.self_judged:
            sampling = replace(sampling, pass_mark=settings.pass_mark)
        nodes = await self.search.expand(draws, sampling, self.judge_one if self.judges_at_once else None)
        for node in nodes:
            if self.settings.merge and node.repairs and node.step.text == node.repairs.step.text:
                node.fate = "dropped"
        return nodes

    def merge(self, sampled: Sequence[Node]) -> list[Node]:
        nodes = [node for node in sampled if node.fate != "dropped"]
        if not self.settings.merge:
            return nodes
        groups = self.by_meaning(nodes)
        for first, *twins in groups:
            first.twins = twins
            for twin in twins:
                twin.fate = "merged"
        return [members[0] for members in groups]

    async def judge(self, candidates: Sequence[Node]) -> None:
        self.recall_verdicts(candidates)
        # A model that agrees with itself adds little by judging itself. Any other verifier may know better.
        needed = not (self.settings.early_agreement and self.search.self_judged and self.is_unanimous())
        async with anyio.create_task_group() as calls:
            for node in candidates:
                if node.verdict is None and (needed or self.free_verdict(node)):
                    calls.start_soon(self.judge_one, node)
        for node in candidates:
            for twin in node.twins:
                twin.verdict = node.verdict
        self.score([twin for node in candidates for twin in node.members])

    async def judge_one(self, node: Node) -> None:
        if verdict := self.free_verdict(node):
            node.verdict = verdict
            self.search.emit(StepJudged(node))
        # With λ = 1 the model's verdict has no weight: this is decoding by P alone.
        elif self.weight < 1 or not self.search.self_judged:
            await self.search.judge(node, relative=self.settings.relative_verdicts)

    def free_verdict(self, node: Node) -> Verdict | None:
        if not self.settings.free_verdicts:
            return None
        if node.fault:
            return _FAILED if node.step.observation.error is not None else _OBJECTED_TO
        return _VERIFIED if node.step.observation.verified else None

    def recall_verdicts(self, candidates: Sequence[Node]) -> None:
        """Give a step the verdict that an earlier round gave to one of the same meaning."""
        if not self.settings.merge:
            return
        judged = [node for node in self.search.nodes if node.verdict]
        for node in candidates:
            alike = (old.verdict for old in judged if same_meaning(old, node, self.search.task.same_answer))
            verdict = next(alike, None)
            for twin in node.members:
                twin.verdict = verdict

    def score(self, nodes: Sequence[Node]) -> None:
        for members in self.by_meaning(nodes):
            for node in members:
                p_correct = node.verdict.p_correct if node.verdict else 1.0
                if node.fault:
                    p_correct = min(p_correct, _OBJECTED_TO.p_correct)
                share = math.log(len(members) / len(nodes))
                node.trust = trust(share if node.log_p is None else node.log_p, p_correct, self.weight)
                node.vote_trust = trust(node.log_p or 0.0, p_correct, self.weight)

    def keep(self, candidates: Sequence[Node]) -> list[Node]:
        if not candidates:
            return []
        cut = self.settings.cut([_trust_of_samples(node) for node in candidates])
        for position, node in enumerate(candidates):
            node.fate = "kept" if position in cut.kept else "pruned"
        self.search.emit(RoundEnded(self.search.round, cut.uncertainty, len(cut.kept)))
        return [candidates[position] for position in cut.kept]

    def is_done(self) -> bool:
        if not self.settings.early_agreement:
            return len(self.finished) >= 2
        tallies = vote(self.search.proposals, self.search.task.same_answer)
        return bool(tallies) and tallies[0].is_settled

    def is_unanimous(self) -> bool:
        """Whether the proposals not yet rejected give one settled answer, which needs no verdict."""
        tallies = vote(self.search.proposals, self.search.task.same_answer)
        if not tallies or not tallies[0].is_settled or any(rival.share for rival in tallies[1:]):
            return False
        # Among many failed attempts, two that merely run can meet by chance, as on a count of zero.
        attempts = sum(node.is_proposal or node.fault is not None for node in self.search.nodes)
        return 2 * len(tallies[0].paths) >= attempts

    def plan(self, beam: Sequence[Node], width: int) -> list[Draw]:
        samples, repairs = self.settings.samples, self.settings.repair_samples
        goes_on = any(node.is_accepted for node in beam)
        draws = []
        # Fresh samples come first for the allowance: only they are independent of what went before.
        if self.settings.fresh_samples and (self.search.proposals or not goes_on):
            draws.append(Draw(None, self.allow(max(width, 2))))
        for node in beam:
            wanted = samples if node.is_accepted else self.allow(samples if repairs is None else repairs)
            draws.append(Draw(node, wanted))
        return [draw for draw in draws if draw.samples]

    def allow(self, wanted: int) -> int:
        samples = int(min(wanted, self.retries_left))
        self.retries_left -= samples
        return samples

    def ballots(self) -> list[Node]:
        if self.settings.early_agreement or not self.finished:
            return self.search.proposals
        return self.finished + [node for node in self.search.proposals if not node.is_accepted]

    def by_meaning(self, nodes: Sequence[Node]) -> list[list[Node]]:
        return group(nodes, lambda first, second: same_meaning(first, second, self.search.task.same_answer))


def _trust_of_samples(node: Node) -> list[float]:
    members = node.members
    # Without log-probabilities P already is the share of the samples, and must not be counted again.
    return [twin.trust - (math.log(len(members)) if twin.log_p is None else 0) for twin in members]
