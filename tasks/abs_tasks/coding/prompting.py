"""What a model is shown of a request for code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from abs_agent.models.protocol import Message
from abs_agent.task import Profile
from abs_tasks.coding.given import GivenData
from abs_tasks.sources.description import describe
from abs_tasks.text.shortening import shorten
from abs_tasks.text.templates import preamble_of, render
from abs_tasks.text.user_notes import with_notes
from abs_tasks.values import preview

APPROACHES = (
    "Write it in the most direct way.",
    "Write it by another method than the most obvious one. The result must have the form that is asked for.",
)
_LEAST_TOKENS, _STRONG_TOKENS = 150, 8000


@dataclass(frozen=True)
class Prompts:
    request: str
    notes: str
    data: GivenData
    setup: str
    check: str
    expected: object
    goal: str
    profile: Profile = "small"
    libraries: str = ""
    tokens: int = 2000
    """The most that the tables may take, and likewise the setup, the check and the expected output."""

    def for_strong_model(self, libraries: str) -> Self:
        return replace(self, profile="strong", libraries=libraries, tokens=_STRONG_TOKENS)

    def shorter(self) -> Self | None:
        prompts = self
        while prompts.tokens > _LEAST_TOKENS:
            prompts = replace(prompts, tokens=max(prompts.tokens // 2, _LEAST_TOKENS))
            if len(prompts.description) < len(self.description):
                return prompts
        return None

    @property
    def preamble(self) -> Sequence[Message]:
        if self.profile == "strong":
            return [Message("system", render(__package__, "strong.jinja"))]
        return preamble_of(__package__, "examples.jinja")

    @cached_property
    def description(self) -> str:
        tables, expected, characters = self.data.tables, self.expected, 3 * self.tokens
        return render(
            __package__,
            "request.jinja",
            libraries=self.libraries,
            request=with_notes(self.request, self.notes),
            data=tables and describe(tables, self.request, budget=self.tokens, private=False),
            files=[file.name for file in self.data.files if file not in self.data.table_files],
            setup=shorten(self.setup, characters),
            check=shorten(self.check, characters),
            expected=expected is not None
            and (shorten(expected, characters) if isinstance(expected, str) else preview(expected)),
            goal=self.goal,
        )

    def messages(self, template: str, **variables: object) -> Sequence[Message]:
        text = render(__package__, template, description=self.description, **variables)
        return [*self.preamble, Message("user", text)]
