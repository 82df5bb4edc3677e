"""The user's own definitions, such as "revenue means net of refunds", which go with a question."""

import os
import re
from pathlib import Path
from typing import TypeAlias

from abs_agent.errors import InputError

Notes: TypeAlias = str | os.PathLike[str] | None
"""The text itself, or a file that holds it."""

MOST_CHARACTERS = 8_000


def read_notes(notes: Notes) -> str:
    if path := notes_file(notes):
        notes = _read(path)
    if not isinstance(notes, str | None):
        raise InputError(f"Notes must be text or the path of a text file, not {type(notes).__name__}.")
    text = "\n".join((notes or "").strip().splitlines())
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The notes are over the limit of {MOST_CHARACTERS:,} characters. Shorten them.")
    return text


def with_notes(question: str, notes: str) -> str:
    return f"Follow these definitions:\n{notes}\n\n{question}" if notes else question


def notes_file(notes: Notes) -> Path | None:
    """The file that the notes are read from, if they are not the text itself."""
    is_file = isinstance(notes, os.PathLike) or (isinstance(notes, str) and _names_a_file(notes))
    return Path(notes).expanduser() if notes and is_file else None


def _names_a_file(text: str) -> bool:
    # A mistyped file name must not pass for a definition.
    return os.path.isfile(text) or bool(re.fullmatch(r"\S+\.(?:txt|md)", text))  # noqa: PTH113 - it may be long


def _read(path: Path) -> str:
    # It is slow to import, and most questions have no notes.
    import chardet

    try:
        with path.open("rb") as file:
            data = file.read(4 * MOST_CHARACTERS + 8)
    except OSError as error:
        raise InputError(f"Cannot read the notes in {path}: {error.strerror}.") from None
    encoding = chardet.detect(data, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(f"{path} is not plain text. Save the notes as a .txt file.")
    return data.decode(encoding, "replace")
