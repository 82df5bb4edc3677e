"""Which of a table's names and values a question speaks of."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from abs_tasks.values.spelling import spelling

_IN_ANY_QUESTION = re.compile(
    "what|which|when|where|many|much|with|from|that|this|than|have|were|been|their|there|between|"
    "total|number|average|table|listed|according|highest|lowest|most|least|each|only"
)


class Mentions:
    def __init__(self, question: str) -> None:
        self._text = _words(question)
        self._stems = stems(question)
        words = re.findall(r"\w[\w.@'-]*\w|\w", question)[:200]
        self._phrases = [" ".join(words[start : start + n]) for n in (1, 2, 3) for start in range(len(words))]

    def mentions(self, text: str) -> bool:
        words = _words(text)
        if words.isascii():
            return words.strip() != "" and (words in self._text or f"{words[:-1]}s " in self._text)
        # Many scripts put no spaces between words.
        return words.strip() in self._text

    def values_in(self, column: "pd.Series[Any]", distinct: list[str]) -> list[str]:
        return self.values_among(distinct, lambda phrases: list(column[column.isin(phrases)].unique()))

    def values_among(self, distinct: list[str], look_up: Callable[[list[str]], list[str]]) -> list[str]:
        """The values of a text column that the question names in full. `look_up` finds texts in it."""
        if len(distinct) > 1000:
            # Too many to read one by one, and perhaps only a sample: look the question's words up.
            distinct = look_up(self._phrases)
        return [value for value in distinct if len(value) > 1 and self.mentions(value)]

    def set_aside(self, named: Iterable[str]) -> None:
        """A word that names one column's value in full must not draw the eye to another's."""
        self._stems -= stems(" ".join(named))

    def resembling(self, values: Iterable[str]) -> list[str]:
        """The values that share most words with the question, as "Norway (NOR)" does with "Norway"."""
        shared = {value: len(stems(value) & self._stems) for value in values}
        most = max(shared.values(), default=0)
        return [value for value, count in shared.items() if count == most > 0]


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", spelling(text)), ""])


def stems(text: str) -> set[str]:
    """The beginnings of the words that could tell one value from another."""
    words = _words(text).split()
    return {word[:5] for word in words if len(word) >= 4 and not _IN_ANY_QUESTION.fullmatch(word)}
