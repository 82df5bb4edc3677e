"""Loading a trace to show it. Long answers are cut while they are read, so their size costs no memory."""

import json
import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson

from abs_agent.errors import InputError
from abs_agent.trace.record import Trace, parse_trace

MOST_ITEMS = 1000

_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_Events = Iterator[tuple[str, Any]]


def load_excerpt(path: Path) -> Trace:
    """Every answer has its first items, and beside it `answer_size`, the number that it had."""
    # ijson 3.6 crashes the process on a whole number that Python's limit of digits refuses.
    most_digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        with path.open("rb") as file:
            events = ijson.basic_parse(file)
            (content,) = [_value(first, events, cut=False)[0] for first in events]
        return parse_trace(json.dumps(content), path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ijson.JSONError, UnicodeError, ArithmeticError, RecursionError):
        raise InputError(f"{path} is not a trace, or is damaged.") from None
    finally:
        sys.set_int_max_str_digits(most_digits)


def _value(first: tuple[str, Any], events: _Events, *, cut: bool) -> tuple[Any, int]:
    """The JSON value that begins with `first`, and how many items it had."""
    kind, scalar = first
    if kind not in ("start_map", "start_array"):
        # The parser's own floats come with a limit of 64 bits on whole numbers, which IDs pass.
        return float(scalar) if isinstance(scalar, Decimal) else scalar, 0
    items: dict[Any, Any] = {}
    for size, event in enumerate(events):
        if event[0] in ("end_map", "end_array"):
            break
        key, event = (event[1], next(events)) if kind == "start_map" else (size, event)
        if cut and size >= MOST_ITEMS:
            _skip(event[0], events)
            continue
        items[key], length = _value(event, events, cut=cut or key in ("answer", "labels"))
        if key == "answer" and not cut and length > MOST_ITEMS:
            items["answer_size"] = length
    return items if kind == "start_map" else list(items.values()), size


def _skip(kind: str, events: _Events) -> None:
    depth = _DEPTH.get(kind, 0)
    while depth:
        depth += _DEPTH.get(next(events)[0], 0)
