"""Keeps users' and models' text from acting in a terminal, a Markdown page or a spreadsheet."""

import re

# Control characters but for tab and newline, the marks that reorder text, and halves of characters.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"(?![-+]\d+(?:\.\d+)?\Z)(?:[\t\r]|\s*[-=+@＝＋－＠].)", re.DOTALL)


def inert(text: str) -> str:
    """`text` with whatever a terminal would obey written out as an escape."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown_text(text: str) -> str:
    """One line that shows as written. In a notebook, a backslash and a bracket would open mathematics."""
    line = re.sub(r"[\\`*_~|#$]", r"\\\g<0>", inert(" ".join(text.split())))
    return re.sub(r"[&<>\[\]]", lambda found: f"&#{ord(found[0])};", line)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet will run: an apostrophe goes before what looks like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
