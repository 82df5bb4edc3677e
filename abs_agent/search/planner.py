"""What `adaptive` draws after a round: next steps, and the repairs and fresh samples that it can afford."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from abs_agent.search.beam_settings import BeamSettings
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.task import Feedback


class DrawPlanner:
    def __init__(self, search: Search, settings: BeamSettings) -> None:
        self._search, self._settings = search, settings
        self._repairs = settings.samples if settings.repair_samples is None else settings.repair_samples
        self._retries_left = math.inf if settings.retry_samples is None else settings.retry_samples
        self._followed: set[tuple[str, ...]] = set()
        self._approaches = itertools.cycle(search.task.approaches)
        self.is_varied = settings.varied_approaches and len(search.task.approaches) > 1
        """Whether each sample follows an approach of its own, to the end of its path."""

    def after(self, kept: Sequence[Node]) -> list[Draw]:
        beam = [node for node in kept if not node.is_finished]
        goes_on = any(node.is_accepted for node in beam)
        fresh = max(len(kept), 2) if self._settings.fresh_samples else 0
        if self.is_varied:
            # Each approach goes on, or is repaired, by itself, so they are each other's second opinion.
            draws = [
                self._from(node, len(node.members), min(len(node.members), self._repairs)) for node in beam
            ]
            draws.append(Draw(None, 0 if goes_on else self._allow(fresh)))
        else:
            # Fresh samples come first for the allowance: only they are independent of what went before.
            draws = [Draw(None, self._allow(fresh) if self._search.proposals or not goes_on else 0)]
            draws += [self._from(node, self._settings.samples, self._repairs) for node in beam]
        return [draw for draw in draws if draw.samples]

    def last_repair(self, node: Node) -> list[Draw]:
        """For an answer that every sample gave and the review rejected. Fresh samples would repeat it."""
        samples, self._retries_left = self._allow(self._repairs), 0
        return [Draw(node, samples)] if samples else []

    def may_follow_hints(self, node: Node) -> bool:
        hints = node.step.observation.hints
        is_new = bool(hints) and hints not in self._followed
        return self._settings.follow_hints and is_new and node.is_accepted and self._can_repair

    def follow_hints(self, node: Node) -> Draw:
        hints = node.step.observation.hints
        self._followed.add(hints)
        return Draw(node, self._allow(self._repairs), feedback=Feedback(node.step, "\n".join(hints)))

    def by_approach(self, draws: Sequence[Draw]) -> list[Draw]:
        """Deal the root's samples out to all approaches, and a node's to those that reached it."""
        if not self.is_varied:
            return list(draws)
        dealt = []
        for draw in draws:
            turns = (
                itertools.cycle(each.approach for each in draw.node.members)
                if draw.node
                else self._approaches
            )
            counts = Counter(itertools.islice(turns, draw.samples))
            dealt += [replace(draw, samples=count, approach=approach) for approach, count in counts.items()]
        return dealt

    def _from(self, node: Node, next_steps: int, repairs: int) -> Draw:
        return Draw(node, next_steps if node.is_accepted else self._allow(repairs))

    @property
    def _can_repair(self) -> bool:
        return self._repairs > 0 and self._retries_left > 0

    def _allow(self, wanted: int) -> int:
        samples = int(min(wanted, self._retries_left))
        self._retries_left -= samples
        return samples
