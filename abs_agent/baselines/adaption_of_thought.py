"""Demonstrations that match the question's difficulty: AdoT (Xu et al. 2024)."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from abs_agent.baselines.chains import follow_chains
from abs_agent.events import RoundEnded
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings
from abs_agent.stepwise import require_stepwise


class AdaptionOfThoughtSettings(Settings):
    demonstrations: int = Field(default=2, ge=1, le=16)
    """How many worked examples of matching difficulty the prompt shows."""


def difficulty(problem: str, rationale: str) -> int:
    """The rationale's length in words, plus the number of its words that the problem does not have."""
    asked, words = (re.findall(r"\w+", text.casefold()) for text in (problem, rationale))
    return len(words) + len(set(words) - set(asked))


class AdaptionOfThought:
    name = "adot"

    def __init__(self, **settings: Any) -> None:
        self.settings = AdaptionOfThoughtSettings(**settings)

    async def run(self, search: Search) -> Sequence[Node]:
        task = require_stepwise(search.task, self.name)
        unaided = Draw(None, 1, prompt=tuple(task.conversation([], "", ())))
        for draft in await search.expand([unaided], Sampling(temperature=0, chains=1)):
            draft.fate = "dropped"
            search.emit(RoundEnded(search.round, uncertainty=None, width=1))
            level = difficulty(task.statement, draft.reply)
            nearest = sorted(
                task.demonstrations, key=lambda shown: abs(difficulty(shown.problem, shown.solution) - level)
            )
            prompt = task.conversation([], "", nearest[: self.settings.demonstrations])
            await follow_chains(search, Draw(None, 1, prompt=tuple(prompt)), temperature=0)
        return search.proposals

    def expected_calls(self, steps: int) -> tuple[int, int]:
        return 2, 3
