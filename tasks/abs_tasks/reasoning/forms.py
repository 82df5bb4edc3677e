"""The forms that an answer can take: how each is asked for, read and compared."""

import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, Protocol

from abs_agent.errors import InputError

Kind = Literal["free", "number", "choice", "yes-no"]

_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER = re.compile(
    r"(?P<sign>(?<!\w)[-−])?[$€£¥₹]?\s?(?:(?P<whole>\d{1,30}) (?=\d+/))?"
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,10}(?!\d)(?:\.\d{1,30})?|(?:\d{1,60}(?:\.\d{1,30})?|\.\d{1,30})"
    rf"(?:e[-+]?\d\d?)?)(?:\s?/\s?(?P<under>[1-9]\d{{0,30}}))?(?: (?P<scale>{'|'.join(_SCALES)}))?"
)
_OPTION = re.compile(r"(?:^|(?<=\s))\(?([A-Z])[).]\s*")


class Form(Protocol):
    @property
    def wanted(self) -> str:
        """What stands after "Answer:", in a few words."""

    def read(self, text: str) -> object | None:
        """The answer in `text`; None if it holds none of this form, or several."""


def read_number(text: str) -> int | float | None:
    """The one number in `text`, or in what follows its last equals sign."""
    result = re.split(r"[=≈]", text)[-1]
    # A remark in brackets, as in "18 (9 eggs at $2)", and the power of a unit are no second number.
    result = re.sub(r"(?<=\S) \(.*\)|(?<=[a-z])\^\d", "", result.lower())
    numbers = {_value(found) for found in _NUMBER.finditer(result)}
    if len(numbers) != 1:
        return None
    (number,) = numbers
    return int(number) if number.denominator == 1 else float(number)


def same_answer(first: object, second: object) -> bool:
    if isinstance(first, float) or isinstance(second, float):
        numbers = isinstance(first, int | float) and isinstance(second, int | float)
        return numbers and math.isclose(first, second, rel_tol=1e-9)  # type: ignore[arg-type]
    return _folded(first) == _folded(second)


class Number:
    wanted = "a number"

    def read(self, text: str) -> int | float | None:
        return read_number(text)


class YesNo:
    wanted = "yes or no"

    def read(self, text: str) -> bool | None:
        word = re.match(r"\W*(yes|no|true|false)\b(?! or )", text.lower())
        return word[1] in ("yes", "true") if word else None


class Free:
    wanted = "the answer in as few words as possible"

    def read(self, text: str) -> object | None:
        # Leading zeros make a code, and a fraction may be a date or a score.
        is_number = _NUMBER.fullmatch(text) and not re.match(r"0\d|.*/", text)
        return read_number(text) if is_number else text or None


@dataclass(frozen=True, slots=True)
class Choice:
    options: tuple[str, ...]
    wanted = "the letter of one option"

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) <= len(string.ascii_uppercase):
            raise InputError(
                f"A multiple-choice problem needs 2 to 26 choices, not {len(self.options)}. "
                'Pass each as a choice, or list them in the problem as "(A) … (B) …".'
            )

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(string.ascii_uppercase, self.options, strict=False))

    def read(self, text: str) -> str | None:
        """By its letter, or else by its words or its number."""
        bare = re.fullmatch(r"(?i)(?:option )?\(?([a-z])\)?", text)
        # The words of an option come before a letter that is only its first word, as in "A bank".
        by_words = [letter for letter, option in self.lettered.items() if _folded(option) == _folded(text)]
        marked = re.findall(r"(?<!\w)\(([A-Z])\)|(?:^|(?i:option) )([A-Z])(?=[).:,]| [-–(]|$)", text)
        letters = {first or second for first, second in marked}
        found = [bare[1].upper()] if bare else by_words or sorted(letters) or self._by_number(text)
        return found[0] if len(found) == 1 and found[0] in self.lettered else None

    def _by_number(self, text: str) -> list[str]:
        number = read_number(text)
        written = {letter: (read_number(option), option) for letter, option in self.lettered.items()}
        return [
            letter
            for letter, (value, option) in written.items()
            if number is not None and value is not None and _rounds_to(number, value, option)
        ]


def chosen(form: Form, answer: object) -> dict[str, object]:
    """The words of the option that a letter stands for, as a result's details."""
    return {"choice": form.lettered[str(answer)]} if isinstance(form, Choice) and answer else {}


def options_in(problem: str) -> Sequence[str]:
    """The options that a problem lists as (A) … (B) …, or none."""
    marks = list(_OPTION.finditer(problem))
    starts = [place for place, mark in enumerate(marks) if mark[1] == "A"]
    marks = marks[starts[-1] :] if starts else []
    if len(marks) < 2 or "".join(mark[1] for mark in marks) != string.ascii_uppercase[: len(marks)]:
        return ()
    # "A." also ends a sentence, so only at the start of a line is it a label.
    if any("." in mark[0] and problem[: mark.start()].rpartition("\n")[2].strip() for mark in marks):
        return ()
    ends = [mark.start() for mark in marks[1:]] + [len(problem)]
    return [problem[mark.end() : end].strip(" ,;\r\n") for mark, end in zip(marks, ends, strict=True)]


def _value(found: re.Match[str]) -> Fraction:
    size = Fraction(found["digits"].replace(",", "")) / int(found["under"] or 1) + int(found["whole"] or 0)
    return size * _SCALES.get(found["scale"], 1) * (-1 if found["sign"] else 1)


def _rounds_to(number: float, value: float, written: str) -> bool:
    decimals = re.search(r"\d\.(\d+)", written)
    return math.isclose(round(number, len(decimals[1])) if decimals else number, value, rel_tol=1e-9)


def _folded(answer: object) -> object:
    if not isinstance(answer, str):
        return answer
    return re.sub(r"\A(?:the|an?) (?=\w)", "", " ".join(answer.casefold().split()).strip("\"'.!"))
