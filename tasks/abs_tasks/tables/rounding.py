"""The rounding that a question asks for."""

import re

import pandas as pd

_NUMBERS = {"zero": 0, "no": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_ASKED = re.compile(
    rf"\b(?:to|with|at)\s+(?:the\s+nearest\s+)?(\d{{1,2}}|{'|'.join(_NUMBERS)})\s+(?:decimals?|d\.?p\b)"
    r"|\bto\s+the\s+nearest\s+(?:whole|integer)",
    re.IGNORECASE,
)
_MAY_ASK = re.compile(
    r"(?i)round|decimal|nearest|digit|signific|approx|rough|whole|integer|\bcents?\b|\bd\.?p\b|[^\x00-\x7f]"
    r"|(?<![\d.,])\d(?![\d.,]\d|\d)"
)


def may_ask_for_rounding(question: str) -> bool:
    """Errs towards yes: a lone digit, or a letter beyond English, may belong to such a request."""
    return bool(_MAY_ASK.search(question))


def asked_decimals(question: str) -> int | None:
    """How many decimals the question wants; None if it does not say, or says more than one thing."""
    words = [(word or "0").lower() for word in _ASKED.findall(question)]
    asked = {_NUMBERS[word] if word in _NUMBERS else int(word) for word in words}
    return asked.pop() if len(asked) == 1 else None


def needs_rounding(value: object, decimals: int | None) -> bool:
    """Whether Python's round() takes this value, and would change it."""
    if decimals is None:
        return False
    if isinstance(value, pd.DataFrame) or (isinstance(value, pd.Series) and value.dtype.kind == "f"):
        return not value.round(decimals).equals(value)  # type: ignore[arg-type]
    return isinstance(value, float) and value == value and round(value, decimals) != value
