"""A fixed beam ranked by whether each step follows from its premises (Zhu et al. 2024).

The original trains its verifier. This one is prompted.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from abs_agent.baselines.breadth import accumulated_trust, breadth_first, calls_at_width
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.search.trust import trust
from abs_agent.settings import Settings
from abs_agent.stepwise import require_stepwise
from abs_agent.task import Step

_DEDUCE = (
    'Each step must add something new, and end with its premises: "(from the problem)" or "(from step 1)".'
)
_CHECK = "Judge only whether the step follows from the problem and the steps shown."
_CITED = re.compile(r"(?i)\b(?:from|and|by|in|using) steps? (\d{1,3}(?:(?:,| and|, and) \d{1,3})*)")


class DeductiveBeamSettings(Settings):
    width: int = Field(default=5, ge=1, le=128)
    """How many candidates each round keeps."""
    samples: int = Field(default=10, ge=1, le=128)
    """How many next steps are drawn for each kept node."""
    temperature: float = Field(default=0.7, ge=0, le=2)
    """The temperature at which steps are sampled."""


def premises(earlier: Sequence[Step], step: Step) -> Sequence[Step]:
    """The earlier steps that `step` names, or all of them if it names none."""
    cited = {int(number) for found in _CITED.findall(step.text) for number in re.findall(r"\d+", found)}
    return [premise for number, premise in enumerate(earlier, 1) if number in cited] or earlier


class DeductiveBeam:
    name = "dbs"

    def __init__(self, **settings: Any) -> None:
        self.settings = DeductiveBeamSettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        task, settings = require_stepwise(search.task, self.name), self.settings

        def deduce(node: Node | None) -> Draw:
            prompt = task.conversation(node.path if node else [], _DEDUCE)
            return Draw(node, settings.samples, may_repair=False, prompt=tuple(prompt))

        async def rate(node: Node) -> None:
            *opening, last = task.verifier_prompt(premises(node.path[:-1], node.step), node.step)
            shown = [*opening, replace(last, content=f"{last.content}\n{_CHECK}")]
            await search.judge(node, relative=True, shown=shown)
            node.trust = trust(0.0, node.verdict.p_correct if node.verdict else 1.0, weight=0)

        return await breadth_first(
            search,
            draw=deduce,
            temperature=settings.temperature,
            rate=rate,
            select=lambda nodes: sorted(nodes, key=lambda node: -accumulated_trust(node))[: settings.width],
        )

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return calls_at_width(steps, self.settings.width, self.settings.samples)
