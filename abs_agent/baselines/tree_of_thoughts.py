"""Breadth-first Tree of Thoughts: propose steps, rate each state, keep the best (Yao et al. 2023)."""

import math
import re
import statistics
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from abs_agent.baselines.breadth import breadth_first, calls_at_width
from abs_agent.events import StepJudged
from abs_agent.models.protocol import Message, Request
from abs_agent.search.node import Node, Verdict
from abs_agent.search.runtime.draws import Draw
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings
from abs_agent.stepwise import require_stepwise

_VALUES = {"sure": 20.0, "likely": 1.0, "impossible": 0.001}
_P_CORRECT = {"sure": 1.0, "likely": 0.5, "impossible": 0.0}
_RATING = re.compile(r"(?i)\b(?<!not )(sure|likely|impossible)\b")
_ITEM = re.compile(r"(?im)^[\s*#]*(?:option\s*\d+\s*[:.)]|[-•]\s|\d+[.)]\s)[\s*]*(\S.*)")

_PROPOSE = 'List {count} different options for step {number} alone, one short line each, as "Option 1: …".'
# Asked only for further steps, a model seldom comes to an end.
_CONCLUDE = 'Make the last option the conclusion, as "Option {count}: Answer: …".'
_RATE = (
    "{problem}\n\nRate this attempt, which may be unfinished:\n{steps}\n\n"
    "Can it lead to the right answer? Say why in one short sentence, then end with one word: "
    "sure, likely or impossible."
)


class TreeOfThoughtsSettings(Settings):
    width: int = Field(default=5, ge=1, le=128)
    """How many candidates each round keeps."""
    samples: int = Field(default=8, ge=1, le=32)
    """How many steps the one reply for a state is asked to propose."""
    ratings: int = Field(default=3, ge=1, le=128)
    """How many times each state is rated."""
    temperature: float = Field(default=0.7, ge=0, le=2)
    """The temperature at which steps are sampled."""


class TreeOfThoughts:
    name = "tot"

    def __init__(self, **settings: Any) -> None:
        self.settings = TreeOfThoughtsSettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        task, settings = require_stepwise(search.task, self.name), self.settings

        def propose(node: Node | None) -> Draw:
            path = node.path if node else []
            request = f"{_PROPOSE} {_CONCLUDE}" if path else f"Do not solve it yet. {_PROPOSE}"
            so_far = f"Steps so far:\n{task.code(path)}\n\n" if path else ""
            prompt = task.conversation(
                [], so_far + request.format(count=settings.samples, number=len(path) + 1)
            )
            return Draw(node, settings.samples, may_repair=False, prompt=tuple(prompt), split=_options)

        async def rate(node: Node) -> None:
            if callable(search.verifier):
                await search.judge(node, relative=True)
                node.trust = math.log(max(node.verdict.p_correct if node.verdict else 1.0, 1e-6))
                return
            # With the task's solved examples before it, a model solves the problem again.
            prompt = [Message("user", _RATE.format(problem=task.statement, steps=task.code(node.path)))]
            request = Request((), n=settings.ratings, temperature=settings.temperature, max_tokens=128)
            replies = await search.review(search.verifier, node, lambda: prompt, request)
            words = [found[-1].lower() for reply in replies if (found := _RATING.findall(reply.text))]
            if not words:
                search.note("The verifier gave no rating to some steps; they count as likely.")
                words = ["likely"]
            node.verdict = Verdict(statistics.fmean(_P_CORRECT[word] for word in words))
            node.trust = math.log(statistics.fmean(_VALUES[word] for word in words) / _VALUES["sure"])
            search.verdict_source = "written"
            search.emit(StepJudged(node))

        return await breadth_first(
            search,
            draw=propose,
            temperature=settings.temperature,
            rate=rate,
            select=lambda nodes: sorted(nodes, key=lambda node: (-node.trust, not node.is_proposal))[
                : settings.width
            ],
        )

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return calls_at_width(steps, self.settings.width, self.settings.samples)


def _options(reply: str) -> list[str]:
    """A reply that lists nothing is itself the one proposal."""
    return _ITEM.findall(reply) or [reply]
