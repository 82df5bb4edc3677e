"""The prompts of a table question. All begin alike, so that a provider reads their beginning only once."""

from collections.abc import Sequence
from dataclasses import dataclass

from abs_agent.models.protocol import Message
from abs_agent.task import Feedback, Profile, Step
from abs_tasks.text.code_blocks import fenced
from abs_tasks.text.shortening import shorten
from abs_tasks.text.templates import preamble_of, render

STRONG_ROUNDS = 8
APPROACHES = (
    "Approach: take the most direct route, with pandas' own operations.",
    "Approach: avoid the most obvious one-liner, so that your mistakes differ from a direct solution's. "
    "Decide which rows should count and which should not, and build the answer from explicit steps.",
    "Approach: work from the definition of what is asked, with NumPy or plain Python for the arithmetic, and "
    "assert what you assume about the data.",
)
_GO_ON = {"small": "Continue, and set `answer`.", "strong": "Look further if you must, or set `answer`."}
_RECONSIDER = (
    "Write the step again with that put right. If you are sure that it was right, send it unchanged."
)
_CARRIED_OVER = "That answer is now `previous`, and `df` is as first loaded. This may go on from it.\n"


def small_preamble(*, with_follow_ups: bool) -> tuple[Message, ...]:
    """Short rules and worked examples. `with_follow_ups` adds a follow-up question and a chart."""
    return preamble_of(__package__, "examples.jinja", *["sequels.jinja"] * with_follow_ups)


def strong_preamble(libraries: str) -> tuple[Message, ...]:
    # Of the rounds, one is for the answer and two for a repair.
    return (
        Message("system", render(__package__, "strong.jinja", libraries=libraries, looks=STRONG_ROUNDS - 3)),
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
    preamble: tuple[Message, ...]
    profile: Profile
    earlier: tuple[Exchange, ...] = ()

    def step(self, path: Sequence[Step], feedback: Feedback | None) -> list[Message]:
        if feedback is None:
            return self._conversation(path, _GO_ON[self.profile] if path else "")
        seen = feedback.step.observation
        if self.profile == "strong":
            result = "" if seen.error is not None else f"<data>\n{seen.text}\n</data>\n"
            attempt = f"An earlier attempt:\n{fenced(feedback.step.text)}\n{result}{feedback.message}"
            return self._conversation(path, f"{attempt}\n{_RECONSIDER}")
        # A small model copies failed code. So it appears only where the complaint needs it.
        attempt = "" if seen.error is not None else f"{fenced(feedback.step.text)}\n{seen.text}\n"
        return self._conversation(
            path, f"An earlier attempt was wrong.\n{attempt}{feedback.message}\nWrite different code."
        )

    def verdict(self, path: Sequence[Step], step: Step) -> list[Message]:
        code = fenced(shorten(step.text, 4000) if self.profile == "small" else step.text)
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
