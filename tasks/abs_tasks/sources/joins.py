"""Which columns of different tables look like keys to join on."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

from abs_tasks.sources.column_lines import ColumnLines
from abs_tasks.values.cells import quoted

_MOST_COLUMNS = 100
_LEAST_DISTINCT, _LEAST_MATCHED = 0.8, 0.5


def likely_joins(columns: Sequence[ColumnLines]) -> Iterator[str]:
    """A line for each column whose values point to rows of another table. `columns` come best first."""
    if len({column.table.name for column in columns}) < 2:
        return
    keyed = [column for column in columns if column.schema.kind in ("text", "category", "int", "float")]
    values = {column: _keys(column) for column in keyed[:_MOST_COLUMNS]}
    targets = {c for c in values if len(values[c]) >= max(2, _LEAST_DISTINCT * c.sample.count())}
    found = [
        (start, end, facts)
        for start, end in permutations(values, 2)
        if end in targets and start.table is not end.table and len(values[start]) > 1
        if (facts := _facts(start, end, values[start], values[end]))
    ]
    found.sort(key=lambda join: (len(values[join[1]]) < join[1].sample.count(), not _names_match(*join[:2])))
    # A column points one way, and two tables meet on one key. The rest are copies, such as an address.
    used: set[ColumnLines] = set()
    keys: dict[frozenset[str], ColumnLines] = {}
    for start, end, facts in found:
        if start not in used and keys.setdefault(frozenset([start.table.name, end.table.name]), end) is end:
            used.add(start)
            yield f"Likely join: {_place(start)} to {_place(end)} ({facts})"


def _facts(start: ColumnLines, end: ColumnLines, pointers: set[str], keys: set[str]) -> str | None:
    is_named = _names_match(start, end)
    unmatched = len(pointers - keys)
    if end.is_sampled:
        # Two samples of long columns may share no value at all.
        return "by their names" if is_named and start.schema.kind == end.schema.kind != "float" else None
    # Small whole numbers overlap by chance, so they also need the names' support.
    is_text = {start.schema.kind, end.schema.kind} <= {"text", "category"}
    if not (is_named or is_text) or unmatched > (1 - _LEAST_MATCHED) * len(pointers):
        return None
    facts = ["the second has no repeats" if len(keys) == end.sample.count() else "the second has repeats"]
    if unmatched:
        facts.append(f"{'at least ' * start.is_sampled}{unmatched} of the first's values are not in it")
    return "; ".join(facts)


def _keys(column: ColumnLines) -> set[str]:
    """As text, since a gap turns one side's whole numbers into floats. Fractions are never keys."""
    cells = column.sample.dropna()
    if column.schema.kind == "float":
        return {f"{cell:.0f}" for cell in cells} if (cells % 1 == 0).all() else set()
    return set(map(str, cells))


def _names_match(start: ColumnLines, end: ColumnLines) -> bool:
    """The same name, or "customer_id" and the "id" of "customers". Every table has an "id" of its own."""
    pointer, key, table = (
        re.sub(r"[\W_]", "", name.casefold()) for name in (start.name, end.name, end.table.name)
    )
    stem = pointer.removesuffix(key)
    return pointer == key != "id" or (len(stem) > 2 and stem != pointer and table.startswith(stem[:-1]))


def _place(column: ColumnLines) -> str:
    return f"tables[{quoted(column.table.name, 200)}][{quoted(column.name, 200)}]"
