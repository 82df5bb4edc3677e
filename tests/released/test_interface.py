"""Every name, argument and flag of the first release is still there, and is still called in the same way."""

import importlib
import json
from pathlib import Path

import pytest

from tests.released.surface import flags, members, parameters

RELEASED = json.loads(Path(__file__).with_name("surface-v1.json").read_text())


def breaks(then, now):
    """The parameters that stand in the way of a call that worked then."""
    if then is None or now is None:
        return []
    old, new = ({name: (kind, needed) for name, kind, needed in each} for each in (then, now))
    takes_any = any(kind == "VAR_KEYWORD" for kind, _ in new.values())
    found = []
    for position, (name, kind, _) in enumerate(then):
        if kind.startswith("POSITIONAL"):
            found += [name] * ([row[:2] for row in now[position : position + 1]] != [[name, kind]])
        elif kind == "KEYWORD_ONLY":
            found += [name] * (name not in new and not takes_any)
        else:
            found += [name] * all(kind != other for other, _ in new.values())
    needed_now = [name for name, (kind, needed) in new.items() if needed and not kind.startswith("VAR")]
    return found + [name for name in needed_now if not old.get(name, (None, False))[1]]


def test_a_change_that_breaks_a_call_is_noticed():
    a, b = ["a", "POSITIONAL_OR_KEYWORD", True], ["b", "POSITIONAL_OR_KEYWORD", False]
    assert breaks([a], [a, b]) == []
    assert breaks([a, b], [b, a]) == ["a", "b"]
    assert breaks([a, b], [a, [*b[:2], True]]) == ["b"]
    assert breaks([["c", "KEYWORD_ONLY", False]], []) == ["c"]


@pytest.mark.parametrize("place", [name for name in RELEASED if ":" in name])
def test_a_name_is_imported_and_called_as_before(place):
    path, name = place.split(":")
    value, then = getattr(importlib.import_module(path), name), RELEASED[place]
    assert breaks(then["call"], parameters(value)) == []
    now = members(value)
    assert [member for member in then["members"] if member not in now] == []
    assert [member for member, call in then["members"].items() if breaks(call, now[member])] == []


@pytest.mark.parametrize("command", [name for name in RELEASED if name.startswith("abs-agent ")])
def test_a_command_keeps_its_flags(command):
    assert set(RELEASED[command]) - set(flags(command.split()[1])) == set()
