"""Our additions to the paper's search. Each has a setting, and with all of them off this is `Beam`."""

import math
from collections.abc import Sequence
from typing import Any

import anyio

from abs_agent.events import StepJudged
from abs_agent.search.beam import Beam
from abs_agent.search.beam_settings import BeamSettings
from abs_agent.search.merging import group
from abs_agent.search.node import EVEN_ODDS, FAULTY, Node, Verdict
from abs_agent.search.policy import EntropyBeam
from abs_agent.search.runtime.search import Draw, Sampling, Search
from abs_agent.search.vote import vote

_FAILED = Verdict(0.01)
_VERIFIED = Verdict(1.0)


class BeamSearch:
    """The search method. `settings` are those of `--set`, with `lambda` written `trust_lambda`."""

    def __init__(self, policy: EntropyBeam | None = None, *, name: str = "adaptive", **settings: Any):
        self.name = name
        self.settings = BeamSettings(**(policy.model_dump() if policy else {}) | settings)
        self.policy = self.settings

    async def run(self, search: Search) -> Sequence[Node]:
        settings = self.settings
        if settings.has_additions:
            return await AdaptiveBeam(search, self.policy, settings).run()
        sampling = Sampling(settings.temperature, settings.log_p)
        return await Beam(search, self.policy, settings.samples, sampling, settings.weight(search.task)).run()

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return self.settings.expected_calls(steps)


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
        self.retries_left = math.inf if settings.retry_samples is None else settings.retry_samples
        self.sampled = 0

    async def expand(self, draws: Sequence[Draw]) -> list[Node]:
        nodes = await self.search.expand(draws, self.sampling)
        self.sampled = len(nodes)
        candidates = self.merge(nodes) if self.settings.merge else nodes
        # A model that agrees with itself adds little by judging itself. Any other verifier may know better.
        needed = not (self.settings.early_agreement and self.search.self_judged and self.is_unanimous())
        async with anyio.create_task_group() as calls:
            for node in candidates:
                if node.verdict is None and (needed or self.free_verdict(node)):
                    calls.start_soon(self.judge, node)
        return candidates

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

    def is_done(self) -> bool:
        if not self.settings.early_agreement:
            return super().is_done()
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

    def next_draws(self, kept: Sequence[Node]) -> list[Draw]:
        if not self.sampled:
            return []
        beam = [node for node in kept if not node.is_finished]
        repairs = self.samples if self.settings.repair_samples is None else self.settings.repair_samples
        goes_on = any(node.is_accepted for node in beam)
        draws = []
        # Fresh samples come first for the allowance: only they are independent of what went before.
        if self.settings.fresh_samples and (self.search.proposals or not goes_on):
            draws.append(Draw(None, self.allow(max(len(kept), 2))))
        draws += [Draw(node, self.samples if node.is_accepted else self.allow(repairs)) for node in beam]
        return [draw for draw in draws if draw.samples]

    def allow(self, wanted: int) -> int:
        samples = int(min(wanted, self.retries_left))
        self.retries_left -= samples
        return samples

    def ballots(self) -> list[Node]:
        return self.search.proposals if self.settings.early_agreement else super().ballots()
