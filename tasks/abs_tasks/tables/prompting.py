"""The prompts of a table question. All begin alike, so that a provider reads their beginning only once."""

from collections.abc import Sequence
from dataclasses import dataclass

from abs_agent.models.protocol import Message
from abs_agent.task import Feedback, Step
from abs_tasks.text.code_blocks import fenced
from abs_tasks.text.templates import preamble_of
from abs_tasks.values import shorten

EXAMPLES = ("examples.jinja",)
WITH_SEQUELS = (*EXAMPLES, "sequels.jinja")
"""Also a follow-up and a chart."""
_CARRIED_OVER = "That answer is now `previous`, and `df` is as first loaded. This may go on from it.\n"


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
    examples: tuple[str, ...]
    """The names of their templates."""
    earlier: tuple[Exchange, ...] = ()

    @property
    def preamble(self) -> tuple[Message, ...]:
        return preamble_of(__package__, *self.examples)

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
        messages, lead = [*self.preamble], self.described
        for exchange in self.earlier:
            messages += [Message("user", lead + exchange.asked), Message("assistant", fenced(exchange.code))]
            lead = f"<data>\n{exchange.result}\n</data>\n"
        messages.append(Message("user", lead + (_CARRIED_OVER if self.earlier else "") + self.asked))
        for step in path:
            messages.append(Message("assistant", fenced(step.text)))
            messages.append(Message("user", f"<data>\n{step.observation.text}\n</data>"))
        return [*messages[:-1], Message("user", f"{messages[-1].content}\n\n{request}".rstrip())]
