"""The prompts of a table question. All begin alike, so that a provider reads their beginning only once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from abs_agent.models.protocol import Message
from abs_agent.task import Feedback, Step
from abs_tasks.code_blocks import fenced
from abs_tasks.templates import render
from abs_tasks.values import shorten

_CARRIED_OVER = (
    "`df` and `tables` are as first loaded. Other variables remain, and `previous` is the last `answer`.\n"
)


@dataclass(frozen=True, slots=True)
class Exchange:
    """An earlier question of the conversation."""

    asked: str
    code: str
    result: str


@dataclass(frozen=True, slots=True)
class Prompts:
    described: str
    """The description of the tables, and the user's notes."""
    asked: str
    examples: bool
    earlier: tuple[Exchange, ...] = ()

    def step(self, path: Sequence[Step], feedback: Feedback | None) -> list[Message]:
        if feedback is None:
            return self._conversation(path, "Continue, and set `answer`." if path else "")
        # Shown as a turn of its own, failed code is copied. So it appears only where the complaint needs it.
        seen = feedback.step.observation
        attempt = "" if seen.error is not None else f"{fenced(feedback.step.text)}\n{seen.text}\n"
        return self._conversation(
            path, f"An earlier attempt was wrong.\n{attempt}{feedback.message}\nWrite different code."
        )

    def verdict(self, path: Sequence[Step], step: Step) -> list[Message]:
        code = fenced(shorten(step.text, 4000))
        return self._conversation(path, f"Review this step:\n{code}\nResult:\n{step.observation.text}")

    def explanation(self, path: Sequence[Step], form: str | None) -> list[Message]:
        request = "Now write no code. Answer the question in words, from these results alone."
        return self._conversation(path, f"{request} {form or 'Use two or three sentences.'}")

    def _conversation(self, path: Sequence[Step], request: str) -> list[Message]:
        messages, lead = [*_beginning(self.examples)], self.described
        for exchange in self.earlier:
            messages += [Message("user", lead + exchange.asked), Message("assistant", fenced(exchange.code))]
            lead = f"<data>\n{exchange.result}\n</data>\n"
        messages.append(Message("user", lead + (_CARRIED_OVER if self.earlier else "") + self.asked))
        for step in path:
            messages.append(Message("assistant", fenced(step.text)))
            messages.append(Message("user", f"<data>\n{step.observation.text}\n</data>"))
        return [*messages[:-1], Message("user", f"{messages[-1].content}\n\n{request}".rstrip())]


@cache
def _beginning(examples: bool) -> tuple[Message, ...]:
    turns = render(__package__, "examples.jinja").split("\n---\n") if examples else []
    return (
        Message("system", render(__package__, "instructions.jinja")),
        *(Message("assistant" if place % 2 else "user", turn) for place, turn in enumerate(turns)),
    )
