"""Judging a step: by a model's yes or no, or by the user's own function."""

import inspect
import math
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from abs_agent.errors import InputError
from abs_agent.models.protocol import Completion, Message, Request, Token
from abs_agent.search.node import Node, Verdict

QUESTION = "Is this step correct? Answer yes or no."

Judgement = Verdict | float | bool
Verifier = Callable[[Node], Judgement | Awaitable[Judgement]]
"""A function, plain or async, from a node to a verdict, a probability or a truth value."""

Complete = Callable[[Request], Awaitable[Sequence[Completion]]]

_WORD = re.compile(r"\b(yes|no)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reading:
    p_correct: float | None
    """None when the model said neither yes nor no."""
    written: bool
    """Whether it comes from the words of the replies, for want of log-probabilities."""


async def ask_function(verifier: Verifier, node: Node) -> Verdict:
    result = verifier(node)
    judgement = await result if inspect.isawaitable(result) else result
    if isinstance(judgement, Verdict):
        return judgement
    if not hasattr(judgement, "__float__"):
        raise InputError(f"A verifier must return a Verdict, a probability or a bool, not {judgement!r}.")
    return Verdict(float(judgement))


def with_question(messages: Sequence[Message]) -> tuple[Message, ...]:
    *earlier, last = messages
    return (*earlier, replace(last, content=f"{last.content}\n\n{QUESTION}"))


async def ask_model(complete: Complete, request: Request, *, relative: bool, matters: bool) -> Reading:
    """E for the step that `request` shows: P(yes), or if `relative`, P(yes) / (P(yes) + P(no))."""
    completions = list(await complete(request))
    if completions and (odds := _yes_and_no(completions[0])):
        yes, no = odds
        return Reading(min(1.0, yes / (yes + no) if relative else yes), written=False)
    if completions and matters:
        completions += await complete(replace(request, n=2, first_sample=1, temperature=0.7))
    words = [found[1].lower() for reply in completions if (found := _WORD.search(reply.text))]
    # Half a vote each way keeps a few written verdicts from reading as certainty.
    return Reading((words.count("yes") + 0.5) / (len(words) + 1) if words else None, written=True)


def _yes_and_no(completion: Completion) -> tuple[float, float] | None:
    """The probabilities of yes and of no, over all spellings, where the reply gives its verdict."""
    # A reply that says neither still shows, among its first alternatives, which it leant to.
    tokens = sorted(completion.tokens or (), key=lambda token: _bare(token.text) not in ("yes", "no"))
    return next(filter(None, map(_odds, tokens)), None)


def _odds(token: Token) -> tuple[float, float] | None:
    choices = token.alternatives
    if len(choices) < 2:
        said = math.exp(token.logprob)
        return {"yes": (said, 1 - said), "no": (1 - said, said)}.get(_bare(token.text))
    if token.text not in dict(choices):
        choices += ((token.text, token.logprob),)
    yes, no = _mass(choices, "yes"), _mass(choices, "no")
    return (yes, no) if yes + no > 0 else None


def _mass(choices: Iterable[tuple[str, float]], word: str) -> float:
    return math.fsum(math.exp(logprob) for text, logprob in choices if _bare(text) == word)


def _bare(token: str) -> str:
    """A token's letters, without spaces, marks of emphasis or a tokenizer's word markers."""
    return "".join(letter for letter in token.lstrip("ĠĊ") if letter.isalpha()).lower()
