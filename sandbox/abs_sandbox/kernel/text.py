"""Describe values and exceptions in words that are the same on every run."""

from __future__ import annotations

import itertools
import linecache
import re
import sys
import traceback

TEXT_LIMIT = 4000
SHOWN_FRAMES = 6
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}(?=[^<>\n]{0,200}>)")


def shorten(text: str) -> str:
    return text if len(text) <= TEXT_LIMIT else text[:TEXT_LIMIT] + " ..."


def describe(value: object) -> str:
    """A bounded repr without memory addresses."""
    try:
        if type(value) in (list, tuple, set, dict) and len(value) > TEXT_LIMIT:  # type: ignore[arg-type]
            start = value.items() if isinstance(value, dict) else value
            value = type(value)(itertools.islice(start, TEXT_LIMIT))  # type: ignore[call-arg,call-overload]
        text = repr(value[: TEXT_LIMIT + 1] if type(value) in (str, bytes) else value)  # type: ignore[index]
    except Exception:
        text = f"<{type(value).__name__}>"
    return shorten(ADDRESS.sub("", text))


def explain(error: BaseException, filename: str) -> tuple[str, int | None]:
    """The traceback cut down to the lines of steps, and the innermost line of the step `filename`."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename == filename:
        places.append((filename, error.lineno or 1))
        message = error.msg
    else:
        message = _message(error)
    own = [line for name, line in places if name == filename]
    steps = [place for place, _ in itertools.groupby(places) if place[0].startswith("<step ")]
    steps = steps or [(filename, line) for line in own]
    if len(steps) > SHOWN_FRAMES:
        steps = steps[:1] + steps[1 - SHOWN_FRAMES :]
    lines = [
        f"{'Line' if name == filename else 'Earlier step, line'} {line}: "
        + linecache.getline(name, line).strip()[:300]
        for name, line in steps
    ]
    lines.append(f"{type(error).__name__}: {message}" if message else type(error).__name__)
    return "\n".join(lines), own[-1] if own else None


def _message(error: BaseException) -> str:
    try:
        message = shorten(str(error))
    except Exception:
        return "(its message could not be printed)"
    for folder in sorted(sys.path, key=len, reverse=True):
        if len(folder) > 1:
            message = message.replace(folder + "/", "").replace(folder + "\\", "")
    return ADDRESS.sub("", message)
