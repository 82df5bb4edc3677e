"""Judging a step: by a model's yes or no, or by the user's own function."""

import inspect
import math
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from abs_agent.errors import InputError
from abs_agent.models.protocol import Completion, Message, Request, Token
from abs_agent.search.node import EVEN_ODDS, Node, Verdict
from abs_agent.task import Step

QUESTION = "Is this step correct? Answer yes or no."

Judgement = Verdict | float | bool
Verifier = Callable[[Node], Judgement | Awaitable[Judgement]]
"""A function, plain or async, from a node to a verdict, a probability or a truth value."""

Complete = Callable[[Request], Awaitable[Sequence[Completion]]]

_REASON = "Begin with the one word. After a no, say in a sentence or two what is wrong and what to change."
_MOST_WRITTEN = 3
# "No errors found" and "yes or no" are no verdicts. "No, it" and "No it is not" are.
_VERDICT = re.compile(
    r"(?<![^\W_])(?<!yes or )(?<!yes/)(yes(?![^\W_]|/no| or no)|"
    r"no(?=[*_]*(?:\s*$|[.,:;!)\n–—]|\s+[-–—(]|\s+(?:it|the|this|that|because|since|as)\b)))",
    re.IGNORECASE,
)
_QUOTED_CODE = re.compile(r"```\w+\n.*?(?:```|$)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Reading:
    p_correct: float | None
    """None when the model said neither yes nor no."""
    written: bool
    """Whether it comes from the words of the replies, for want of log-probabilities."""
    reason: str | None = None
    """What the model said was wrong."""


async def ask_function(verifier: Verifier, node: Node) -> Verdict:
    result = verifier(node)
    judgement = await result if inspect.isawaitable(result) else result
    if isinstance(judgement, Verdict):
        return judgement
    if not hasattr(judgement, "__float__"):
        raise InputError(f"A verifier must return a Verdict, a probability or a bool, not {judgement!r}.")
    return Verdict(float(judgement))


def with_question(
    messages: Sequence[Message], path: Sequence[Step], *, with_reason: bool
) -> tuple[Message, ...]:
    """`messages`, and then what the steps of `path` did that their results do not show."""
    *earlier, last = messages
    facts = dict.fromkeys(fact for step in path for fact in step.observation.facts)
    parts = [last.content, "\n".join([*facts, *path[-1].observation.hints]), _REASON * with_reason, QUESTION]
    return (*earlier, replace(last, content="\n\n".join(filter(None, parts))))


async def ask_model(
    complete: Complete, request: Request, *, relative: bool, matters: bool, pass_mark: float = EVEN_ODDS
) -> Reading:
    """E for the step that `request` shows: P(yes), or if `relative`, P(yes) / (P(yes) + P(no))."""
    replies = list(await complete(request))
    if not replies:
        return Reading(None, written=True)
    reason = _reason(replies[0].text)
    if odds := _yes_and_no(replies[0]):
        yes, no = odds
        p_correct = min(1.0, yes / (yes + no) if relative else yes)
        # A no that says why is a rejection, however narrowly the word was chosen.
        return Reading(min(p_correct, _share(["no"])) if reason else p_correct, False, reason)
    words = _words(replies)
    # Another verdict is drawn only while it could change whether the step passes.
    while matters and not reason and _is_open(words, _MOST_WRITTEN - len(replies), pass_mark):
        if not (more := await complete(replace(request, first_sample=len(replies), temperature=0.7))):
            break
        replies += more
        words, reason = _words(replies), _reason(more[0].text)
    return Reading(_share(words) if words else None, True, reason)


def _words(replies: Iterable[Completion]) -> list[str]:
    return [found[1].lower() for reply in replies if (found := _verdict(reply.text))]


def _verdict(text: str) -> re.Match[str] | None:
    return _VERDICT.search(_QUOTED_CODE.sub(lambda code: " " * len(code[0]), text))


def _reason(text: str) -> str | None:
    """What follows a no, if it is long enough to be a sentence."""
    found = _verdict(text)
    rest = text[found.end() :].lstrip("*_.,:;!-–— \n") if found and found[1].lower() == "no" else ""
    return " ".join(rest.split()) if len(rest.split()) >= 4 else None


def _share(words: Sequence[str]) -> float:
    # Half a vote each way keeps a few written verdicts from reading as certainty.
    return (words.count("yes") + 0.5) / (len(words) + 1)


def _is_open(words: Sequence[str], left: int, pass_mark: float) -> bool:
    return (_share([*words, *["yes"] * left]) >= pass_mark) != (_share([*words, *["no"] * left]) >= pass_mark)


def _yes_and_no(completion: Completion) -> tuple[float, float] | None:
    """The probabilities of yes and of no, over all spellings, where the reply gives its verdict."""
    tokens = completion.tokens or ()
    if found := _verdict(completion.text):
        return next((_odds(token) for token in tokens if _bare(token.text) == found[1].lower()), None)
    # A reply that says neither still shows, among its first alternatives, which it leant to.
    if any(_bare(token.text) in ("yes", "no") for token in tokens):
        return None
    return next(filter(None, map(_odds, tokens[:4])), None)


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
