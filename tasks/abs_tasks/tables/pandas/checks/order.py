"""Findings about order: text sorted by its letters, and ties where a ranking is cut."""

import ast
from collections.abc import Iterator

from abs_tasks.tables.pandas.checks.evidence import Event, Evidence
from abs_tasks.tables.pandas.checks.finding import Finding, Treatment
from abs_tasks.text.shortening import shorten
from abs_tasks.values import unwrap
from abs_tasks.values.cells import quoted

_GOES_BY_ORDER = (
    *("diff", "shift", "pct_change", "rolling", "expanding", "ffill", "bfill"),
    *("cumsum", "cumprod", "cummax", "cummin", "head", "tail", "iloc", "first", "last"),
)
_BY_POSITION = {
    "iloc",
    "iat",
    "loc",
    "at",
    "index",
    "values",
    "array",
    "tolist",
    "to_list",
    "to_numpy",
    "mode",
    "keys",
}
_ANYWHERE = 0


def check_text_order(run: Evidence) -> Iterator[Finding]:
    for event in run.events("text_sorted", "text_listed", "text_grouped"):
        if event.kind == "text_grouped" and not run.uses(*_GOES_BY_ORDER):
            continue
        yield Finding(
            "text_order",
            f"{run.named(event, 'A column')} was ordered as text, alphabetically.",
            "Turn it into numbers or dates first, and order by those.",
            f"That puts {' before '.join(map(quoted, event.cells))}.",
            other=Treatment(
                "In its natural order", event, None, "doubt" if event.kind == "text_sorted" else None
            ),
        )


def check_ties(run: Evidence) -> Iterator[Finding]:
    for event in run.events("tie"):
        # The extreme itself is the same whichever row it is taken from.
        if str(unwrap(run.answer)) != event.cells[0]:
            yield _tie(run, event, event.rows if event.places == [1] else 0, event.cells[0])
    for event in run.events("tie_in_each"):
        fact = f"In {event.rows} of {event.of} groups, rows tie for first and only one is taken."
        yield Finding("tie", fact, _keep_all(run), other=Treatment("With the other tied rows", event, None))
    cuts = set(_cuts(run.program))
    for event in run.events("tied_ranks"):
        parted = set(event.places) if _ANYWHERE in cuts else cuts & set(event.places)
        if parted & {1, -1} and _ANYWHERE not in cuts:
            end = 0 if 1 in parted else 1
            yield _tie(run, event, (event.rows, event.of)[end], event.cells[end] if event.cells else None)
        elif parted:
            yield _tie(run, event, 0, None)
        elif run.uses("drop_duplicates") or (
            run.uses("groupby") and run.uses("head", "tail", "first", "last")
        ):
            fact = f"Rows tie in {run.named(event)}, and their order decides which are taken."
            other = Treatment("With the tied rows in reverse", event, None, None)
            yield Finding("tie", fact, level="note", other=other)


def _keep_all(run: Evidence) -> str | None:
    # A small model's repair is more likely to break the step than to list the rows.
    return "Give all the rows that tie." if run.profile == "strong" else None


def _tie(run: Evidence, event: Event, tied: int, value: str | None) -> Finding:
    fact = (
        f"{tied} rows tie for first in {run.named(event, 'a ranking')}, and the code takes only one."
        if tied
        else f"Rows tie in {run.named(event, 'a ranking')} where it is cut, and the code takes only some."
    )
    cells = f"They tie at {shorten(value, 40)}." if value else ""
    other = Treatment("With other tied rows", event, None, "doubt" if event.kind == "tie" else None, tied)
    return Finding("tie", fact, _keep_all(run), cells, other=other)


def _cuts(program: ast.Module) -> Iterator[int]:
    """After how many rows the code may cut a ranking. From the end if negative."""
    for node in ast.walk(program):
        match node:
            case ast.Call(func=ast.Attribute(attr="head" | "tail" as end), args=args, keywords=keywords):
                size = _whole_number([*args, *(each.value for each in keywords), ast.Constant(5)][0])
                yield _ANYWHERE if size is None else size if end == "head" else -size
            case ast.Subscript(slice=ast.Slice(lower=lower, upper=upper)):
                yield from (
                    _whole_number(bound) or _ANYWHERE
                    for bound in (upper, lower)
                    if bound and _whole_number(bound) != 0
                )
            case ast.Subscript(value=owner, slice=key):
                place = _whole_number(key.elts[0] if isinstance(key, ast.Tuple) and key.elts else key)
                source = owner.func if isinstance(owner, ast.Call) else owner
                if place is not None and getattr(source, "attr", "iloc") in _BY_POSITION:
                    yield from filter(None, (place, place + 1))


def _whole_number(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
            return -number
    return None
