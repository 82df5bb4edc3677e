"""Whether a question asks for a chart."""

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


def asks_for_chart(question: str) -> bool:
    return bool(_ASKS.search(question.strip()))
