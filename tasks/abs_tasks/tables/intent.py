"""All that reads the English of a question.

A pattern is never proof. It may give the model a hint, or spare a step a doubt. Alone it lowers no status.
"""

import re

CHART_FORM = "Draw one matplotlib chart with a title and axis labels."

_KINDS = "bar|line|pie|scatter|area|column|box|radar|waterfall|donut|doughnut|bubble|violin|density|stacked"
_NO_NOUN = (
    r"(?!(?:\d{1,3}|[b-z]\d*|id|no|number(?! of)|sizes?|positions?|ranks?|area|rates?|"
    r"is|was|has|had|or|and|in|at|with|against)\b)"
)
# A plot can be land, a chart a ranking and a draw a result, so the bare words count only as a command.
_CHART = re.compile(
    r"(?i)(?:^|[.,;:?!]\s+|\b(?:please|you|now|then|and|me|also)\s+)"
    rf"(?:plot|chart|graph|visuali[sz]e)\s+{_NO_NOUN}"
    rf"|(?:^|[.;:?!]\s+|\b(?:please|you|now|then|also)\s+)draw\s+{_NO_NOUN}"
    r"|(?:,|\band)\s+draw\s+(?:an?|the|it|them|this|that|me)\b"
    rf"|\b(?:{_KINDS})[ -]?(?:chart|graph|plot)s?\b|\b(?:histogram|heat ?map)s?\b"
    rf"|\b(?:as|make|create|show|give|want|need|me)\s+an?\s+(?:chart|graph|plot)\b ?+{_NO_NOUN}"
)
_NUMBERS = {"zero": 0, "no": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_DECIMALS = re.compile(
    rf"(?i)\b(?:to|with|at)\s+(?:the\s+nearest\s+)?(\d{{1,2}}|{'|'.join(_NUMBERS)})\s+(?:decimals?|d\.?p\b)"
    r"|\bto\s+the\s+nearest\s+(?:whole|integer)"
)
NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_LIMIT = rf"(?i)\b(?:top|bottom|than|above|below|at least|at most) [$€£]?({NUMBER})(?![\d:/-])"
_PICKS_ONE = r"\b(?:which|who|when|how many|most|least|top|\w+est|m(?:ax|in)\w*|differ\w*)\b"
_ENDS_WITH_GROUPS = re.compile(r"(?i)(?:(?<!ed )(?<!en )\bby|\bfor each) ([\w ]+?)s?(?:[.?!]|$)")
_PARTICIPLE = re.compile(r"\w+ed|paid|sold|won|lost|sent|spent|held|made|due|left|given|taken|shown")

_STANDING = re.compile(
    r"(?i)\bfrom (?:now|here) on\b|\bfor the rest of (?:this|the|our) (?:conversation|chat|session|analysis)"
    r"|\b(?:for|in) (?:all|every|any) (?:later|further|future|following) (?:question|answer)"
    r"|^(?:(?:please|no|and|also|actually),? )*(?:always |never (?!mind)|remember\b|going forward\b"
    r"|in future\b|(?!(?:show|give|list|compare|plot|chart|find|get|compute|calculate|the)\b)"
    r"(?:[\w\"'-]+ ){1,3}(?:means (?!(?:of|by|for|per|across|in)\b)|is defined as ))"
)
_ASKS = re.compile(r"(?i)^(?:what|which|who|when|where|how|why)\b|^(?!(?:can|could|would|will) you).*\?$")
_EXPLAIN = re.compile(
    r"(?i)(?:(?:please|can you|could you),? )*"
    r"(?:(?:explain|tell me|show me) (?:how|what|why|whether|if) you\b"
    r"|(?:how|why) (?:did|have) you\b|did you (?=include|count|exclude|leave|treat|use)"
    r"|what did you do\b|explain (?:th(?:at|is)|it|your \w+|the (?:answer|code|calculation))\W*$"
    r"|how (?:was|is) (?:th(?:at|is)|it) (?:\w+ )?(?:computed|calculated|worked out))"
)
_NO_TOPIC = re.compile(
    r"(?i)(?:treat|handl|comput|calculat|includ|exclud|count|work|arriv|us)(?:e|ed)?|deal|dealt|do|did|get|got|"
    r"leave|left|out|with|about|at|in|the|that|this|it|there|answer|number|figure|result|rows?"
)
REPLIED = "The user replied:"

NAME_NO_VALUE = "first second third last other others none true false year years month final"
"""Words that a question uses for themselves more often than for a value."""


def _says(pattern: str, question: str) -> bool:
    return bool(re.search(pattern, question, re.IGNORECASE))


def asks_for_chart(question: str) -> bool:
    return bool(_CHART.search(question.strip()))


def asked_decimals(question: str) -> int | None:
    """How many decimals the question wants; None if it does not say, or says more than one thing."""
    words = [(word or "0").lower() for word in _DECIMALS.findall(question)]
    asked = {_NUMBERS[word] if word in _NUMBERS else int(word) for word in words}
    return asked.pop() if len(asked) == 1 else None


def asks_for_order(question: str) -> bool:
    return _says(
        r"\b(?:rank(?:ed|ing)?|sort(?:ed)?|ordered by|in (?:\w+ )?order|order (?:the|them|by)"
        r"|(?:a|de)scending|chronological(?:ly)?|alphabetical(?:ly)?"
        r"|(?:\w+est|most|least) (?:to \w+|first))\b",
        question,
    )


def asks_for_share(question: str) -> bool:
    return _says(r"%|\b(?:share|per ?cent(?:age)?|proportion|fraction|rate|growth|margin)s?\b", question)


def asks_for_percentage(question: str) -> bool:
    return _says(r"\b(?:what|which|as an?|in|the) (?:\w+ )?(?:per ?cent(?:age)?\b|%)", question)


def asks_for_count(question: str) -> bool:
    return _says(r"(?:^|[,.] )how (?:many|much)\b", question)


def asks_for_count_of(key: str, question: str) -> bool:
    """Whether it counts the things that a column such as order_id or OrderID stands for."""
    thing = re.sub(r"(?i)[ _]?(?:id|no|number|key|code)$", "", key).replace("_", " ")
    return bool(thing) and _says(rf"\b(?:how many|number of) (?:\w+ )?{re.escape(thing)}s\b", question)


def asks_for_one_figure(question: str) -> bool:
    figure = (
        r"(?:^|[,.] )(?:how (?:many|much)|what (?:is|was) the (?:total|sum|average|mean|median|difference))\b"
    )
    several = (
        r"\b(?:each|every|per|by|across|versus|vs|and|or|respectively|over time|"
        r"(?:da|week|month|year|quarter)i?ly)\b"
    )
    return _says(figure, question) and not _says(several, question)


def asks_yes_or_no(question: str) -> bool:
    is_closed = _says(r"^(?:is|are|was|were|do|does|did|has|have) (?!you\b)[^?]*\?$", question.strip())
    return is_closed and not _says(
        r"\b(?:or(?! (?:more|less|fewer|equal)\b)|how|what|which|who|when)\b", question
    )


def asks_for_row(question: str) -> bool:
    return _says(r"\b(?:rows?|index|indices|position|line number)\b", question)


def asks_for_the_first(question: str) -> bool:
    return _says(r"\b(?:first|earliest|initial|start|begin|began|any|an example)", question)


def asks_for_groups(question: str) -> str | None:
    """What the question wants a figure for each of, in the singular."""
    if _says(_PICKS_ONE, question) or not (found := _ENDS_WITH_GROUPS.search(question)):
        return None
    # "For each order, work out the margin. What is its mean?" goes on to ask for one number.
    return None if "?" in question[found.end() :] else found[1]


def speaks_of_missing(question: str) -> bool:
    return _says(r"\b(?:missing|null|empty|blank|(?:un)?known|filled|recorded)\b", question)


def speaks_of_seasons(question: str) -> bool:
    """Whether it means a month of any year."""
    return _says(
        r"\b(?:season\w*|calendar (?:month|quarter|week)s?|(?:month|quarter|week|time)s? of (?:the )?year|"
        r"(?:all|both|across|over|any|every|each|of|pool\w*|combin\w+)(?: the| all)?(?: \w+)? years|"
        r"(?:any|every|each|regardless of|ignoring|whatever)(?: the)? year|"
        r"years (?:combined|together|pooled)|"
        r"typical\w*|usually|tends?|on average|born|birth\w*)\b",
        question,
    )


def speaks_of_ending(question: str) -> bool:
    """Whether it is about what has ended, and not about what was running."""
    ended = _says(r"\b(?:cancell?ed|ended|churned|closed|left|expired|finished|resolved|shipped)\b", question)
    return ended and not _says(r"\b(?:active|open|running|still|live|current|not|rate)\b", question)


def speaks_of_weekend(question: str) -> bool:
    return _says(r"\bweekends?\b", question)


def named_years(question: str) -> list[str]:
    return re.findall(r"(?<![\w.,/-])(?:1[5-9]|20)\d\d(?![\w/-])", question)


def named_limits(question: str) -> list[str]:
    return re.findall(_LIMIT, question)


def only_describes(value: str, columns: list[str], question: str) -> bool:
    """Whether a category's name stands as a mere verb after a column's, as in "the highest price paid"."""
    word = value.lower()
    if not _PARTICIPLE.fullmatch(word):
        return False
    before = re.findall(rf"(\w+)\s+{re.escape(word)}\b", question)
    headings = {part for name in columns for part in re.findall(r"[^\W_]+", name.lower())}
    return bool(before) and all(each.lower().removesuffix("s") in headings for each in before)


def asks_whether_any(question: str) -> bool:
    return _says(r"\b(?:any|(?:is|are|was|were) there)\b", question)


def directions_in(sentence: str) -> list[str]:
    """What an answer in words says went up or down, or is not so, in its order."""
    kinds = {
        "up": "up|rose|risen|rises?|grew|grown|growth|increased?s?|gain(?:ed|s)?|higher|more|above|highest|"
        "most|larger|largest|best|profit|surplus|positive",
        "down": "down|fell|fallen|falls?|drop(?:ped|s)?|decreased?s?|declined?s?|shrank|lower|less|fewer|"
        "below|lowest|least|fewest|smaller|smallest|worst|loss|deficit|negative",
        "not": r"not|no|never|\w+n't|insignificant",
    }
    pattern = "|".join(f"(?P<{kind}>{words})" for kind, words in kinds.items())
    return [str(found.lastgroup) for found in re.finditer(rf"(?i)\b(?:{pattern})\b", sentence)]


def standing_rules(message: str) -> list[str]:
    """Its sentences that set a rule or a definition for later questions too."""
    return [each for each in sentences_of(message) if _STANDING.search(each) and not _ASKS.search(each)]


def undoes_a_rule(sentence: str) -> bool:
    return _says(
        r"^(?:(?:please|now|ok|actually|and),? )*(?:(?:undo|forget|stop|no longer|never mind)\b"
        r"|(?:drop|cancel|remove) (?:th\w+|my) .*\b(?:rule|instruction)\b"
        r"|(?:include|count|keep|put|bring|add) .*\b(?:again|back)\b)",
        sentence,
    ) and not _ASKS.search(sentence)


def undoes_the_last_rule(sentence: str) -> bool:
    return _says(
        r"\b(?:undo|forget|drop|cancel|remove) (?:that|it|\w+ (?:last )?(?:rule|instruction))\W*$", sentence
    )


def sentences_of(message: str) -> list[str]:
    return [each for each in re.split(r"(?<=[.!?])\s+(?=[^\sa-z])|\n+", message.strip()) if each]


def is_a_correction(message: str) -> bool:
    lead = r"^(?:no[,.!]|actually\b|that(?:'s| is| was) (?:wrong|not)|you (?:forgot|missed|should)|i meant)"
    return REPLIED in message or _says(lead, message.removeprefix("Question: "))


def is_a_new_question(message: str) -> bool:
    return message.rstrip().endswith("?") and len(message.split()) > 3


def asks_for_explanation(message: str) -> bool:
    """Of how we worked, and not of the data."""
    return bool(_EXPLAIN.match(message.strip()))


def explanation_topic(message: str) -> str:
    rest = _EXPLAIN.sub("", message.strip(), count=1)
    return " ".join(word for word in re.findall(r"\w[\w'-]*", rest) if not _NO_TOPIC.fullmatch(word))
