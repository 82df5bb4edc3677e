"""Labels that differ only in how they are spelt. The kernel is sent this file's source too."""

import re
import unicodedata
from typing import Any


def spelling(text: str) -> str:
    """What is left of a value when case, spacing and accents are set aside."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(bare.casefold().split())


def spelling_groups(values: Any) -> list[list[str]]:
    """The sets of distinct values that differ only in spelling."""
    groups: dict[str, list[str]] = {}
    for value in values:
        if isinstance(value, str):
            groups.setdefault(spelling(value), []).append(value)
    return [group for group in groups.values() if len(group) > 1]


def is_text(column: Any) -> bool:
    return bool(column.dtype.kind in "OSU")
