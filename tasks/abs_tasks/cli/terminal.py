"""Keeps users' and models' text from acting on the terminal."""

import re

# Control characters but for tab and newline, the marks that reorder text, and halves of characters.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """`text` with whatever a terminal would obey written out as an escape."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
