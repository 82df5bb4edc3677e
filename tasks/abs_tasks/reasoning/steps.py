"""Finding the steps and the stated answer in a reply."""

import re
from dataclasses import dataclass

STOP = ("\nStep", "\n**Step", "\n### Step")
"""Saves tokens where a provider honours it. `first_step` cuts the reply either way."""

_HEADING = re.compile(r"(?im)^[ \t>*#_]*(?:step\s*\d+\s*[:.)]?|\d{1,2}[.)](?=\s))[ \t*_:]*")
_LABELLED = re.compile(r"(?im)(?:^[ \t>*#_-]*|(?<=[.:] )[*_]*)(?:final\s+)?answer[*_ ]*:[*_\s]*(.*)")
_IN_PASSING = re.compile(r"(?i)\bthe (?:final |correct |right )?answer is\b[*_:\s]*(.+)\s*\Z")
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_MARKED = re.compile(r"(?m)^(?:#### |A: )(.+)\s*\Z")


@dataclass(frozen=True, slots=True)
class StatedAnswer:
    text: str
    labelled: bool
    """Whether it was given as the answer, where "the answer is" may only open a thought."""


def first_step(reply: str) -> str | None:
    """The reply up to its second step, without any words that lead up to the first."""
    starts = [found.start() for found in _HEADING.finditer(reply)]
    start, end, *_ = [*starts, len(reply), len(reply)] if starts else [0, len(reply)]
    step = reply[start:end].strip()
    # An answer that stands before any step is the reply's point, and what follows explains it.
    if _LABELLED.search(reply[:start]):
        return reply[:start].strip()
    return step if _HEADING.sub("", step).strip() else None


def meaning(step: str) -> str:
    """A step's words and numbers, without its heading, case and spacing."""
    return " ".join(re.findall(r"\d+(?:[.,]\d+)*|\w+|[-+*/=<>%^×÷]", _HEADING.sub("", step).casefold()))


def without_heading(step: str) -> str:
    return _HEADING.sub("", step)


def stated_answer(text: str) -> StatedAnswer | None:
    """The last answer that the text gives, without marks of emphasis or a closing full stop."""
    for pattern in (_LABELLED, _MARKED, _BOXED, _IN_PASSING):
        if found := [match[1] for match in pattern.finditer(text)]:
            return StatedAnswer(plain(found[-1]), labelled=pattern is not _IN_PASSING)
    return None


def plain(answer: str) -> str:
    text = _BOXED.sub(r"\1", answer)
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", text)
    text = re.sub(r"\\text\w*\{([^{}]*)\}", r"\1", text).replace("{,}", ",")
    text = re.sub(r"\\[()\[\],!]|\\(?=[$%])|`", "", text).strip().removesuffix(".")
    # Between numbers, two stars are a power.
    text = re.sub(r"(?<![\d)])\*\*|\*\*(?![\d(])", "", text)
    return re.sub(r"\A\$(.+)\$\Z", r"\1", text).strip().removesuffix(".")
