"""The search method, which picks the beam that its settings and the task call for."""

from collections.abc import Sequence
from typing import Any

from abs_agent.search.adaptive import AdaptiveBeam
from abs_agent.search.beam import Beam
from abs_agent.search.beam_settings import BeamSettings
from abs_agent.search.node import Node
from abs_agent.search.policy import EntropyBeam
from abs_agent.search.runtime.draws import Sampling
from abs_agent.search.runtime.search import Search
from abs_agent.search.spending import SpendingBeam
from abs_agent.two_languages import TwoLanguageTask


class BeamSearch:
    """The search method. `settings` are those of `--set`, with `lambda` written `trust_lambda`."""

    def __init__(self, policy: EntropyBeam | None = None, *, name: str = "adaptive", **settings: Any):
        self.name = name
        given = policy.model_dump(include=set(BeamSettings.model_fields)) if policy else {}
        self.settings = BeamSettings(**given | settings)
        # The policy may be of the user's own class, so it is kept, with any settings that override it.
        changed = self.settings.model_dump(include=set(given))
        self._policy = policy.model_copy(update=changed) if policy else self.settings

    async def run(self, search: Search) -> Sequence[Node]:
        settings = self.settings
        if (
            settings.entropy_spending
            and settings.early_agreement
            and isinstance(search.task, TwoLanguageTask)
        ):
            return await SpendingBeam(search, self._policy, settings).run()
        if settings.has_additions:
            return await AdaptiveBeam(search, self._policy, settings).run()
        sampling = Sampling(settings.temperature, settings.log_p)
        weight = settings.weight(search.task)
        return await Beam(search, self._policy, settings.samples, sampling, weight).run()

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return self.settings.expected_calls(steps)
