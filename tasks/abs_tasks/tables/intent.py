"""All that reads the English of a question. What a pattern suggests is never proof."""

import re

CHART_FORM = "Draw one matplotlib chart with a title and axis labels."

_KINDS = "bar|line|pie|scatter|area|column|box|radar|waterfall|donut|doughnut|bubble|violin|density|stacked"
_NO_NOUN = r"(?!(?:\d{1,3}|[b-z]\d*|id|no|number(?! of)|sizes?|positions?|ranks?|area|is|was|has|had)\b)"
# A plot can be land and a chart a ranking, so the bare words count only as a command or as what is wanted.
_ASKS = re.compile(
    r"(?i)(?:^|[.,;:?!]\s+|\b(?:please|you|now|then|and|me|also)\s+)"
    rf"(?:plot|chart|graph|draw|visuali[sz]e)\s+{_NO_NOUN}"
    rf"|\b(?:{_KINDS})[ -]?(?:chart|graph|plot)s?\b|\b(?:histogram|heat ?map)s?\b"
    rf"|\b(?:as|make|create|show|give|want|need|me)\s+an?\s+(?:chart|graph|plot)\b ?+{_NO_NOUN}"
)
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


def asks_for_chart(question: str) -> bool:
    return bool(_ASKS.search(question.strip()))


def may_ask_for_rounding(question: str) -> bool:
    """Errs towards yes: a lone digit, or a letter beyond English, may belong to such a request."""
    return bool(_MAY_ASK.search(question))


def asked_decimals(question: str) -> int | None:
    """How many decimals the question wants; None if it does not say, or says more than one thing."""
    words = [(word or "0").lower() for word in _ASKED.findall(question)]
    asked = {_NUMBERS[word] if word in _NUMBERS else int(word) for word in words}
    return asked.pop() if len(asked) == 1 else None
