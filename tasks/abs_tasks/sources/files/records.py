"""JSON and JSON Lines, as names and rows."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from abs_agent.errors import InputError
from abs_tasks.sources.files import limits

_SPACE = re.compile(r"[\s\x1e]*")


@dataclass(frozen=True, slots=True)
class Records:
    path: tuple[str, ...]
    """The keys that lead to this table; empty for a file's only table."""
    names: list[str] | None
    """The column names; None for rows whose header has yet to be found."""
    rows: list[list[Any]]
    """Text, numbers, truth values and None."""
    parent: tuple[str, ...] | None = None
    """The path of the table in whose rows these records were nested."""
    left_out: tuple[str, ...] = ()
    """Keys beside the table that hold no records."""


def read_records(text: str) -> list[Records]:
    decoder, documents, at = json.JSONDecoder(strict=False), [], 0
    try:
        while (gap := _SPACE.match(text, at)) and gap.end() < len(text):
            document, at = decoder.raw_decode(text, gap.end())
            documents.append(document)
        return list(_tables(documents[0] if len(documents) == 1 else documents))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"the JSON is not valid at {where}: {error.msg}. Correct it there.") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a table. Save its records as a list.") from None


def _tables(document: Any) -> Iterator[Records]:
    if isinstance(document, dict):
        yield from _from_object(document)
    elif not isinstance(document, list):
        raise InputError("the JSON holds one value, not a table. Save a list of records.")
    elif document and all(isinstance(item, list) for item in document):
        yield Records((), None, [list(map(_cell, item)) for item in document])
    else:
        yield from _from_list(document, ())


def _from_object(document: dict[str, Any]) -> Iterator[Records]:
    values = list(document.values())
    names, rows = document.get("columns"), document.get("data", document.get("rows"))
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        labels = [str(name.get("name", "") if isinstance(name, dict) else name) for name in names]
        yield Records((), labels, [list(map(_cell, row)) for row in rows])
    elif values and all(isinstance(value, dict) and not _holds_records(value) for value in values):
        yield from _from_keyed(document)
    elif found := dict(_record_lists(document, ())):
        if "schema" in document and ("data",) in found:
            found = {("data",): found["data",]}
        others = tuple(key for key in document if all(key != path[0] for path in found))
        for position, (path, items) in enumerate(found.items()):
            yield from _from_list(items, path if len(found) > 1 else (), left_out=() if position else others)
    elif values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        yield Records((), list(document), [list(map(_cell, row)) for row in zip(*values, strict=True)])
    else:
        yield from _from_list([document], ())


def _from_keyed(document: dict[str, dict[str, Any]]) -> Iterator[Records]:
    """An object of objects holds either columns by row label, as pandas writes, or records by key."""
    inner = list(dict.fromkeys(key for value in document.values() for key in value))
    if all(key.isdecimal() for key in inner):
        items = [{name: column.get(key) for name, column in document.items()} for key in inner]
        is_position = inner == [str(position) for position in range(len(inner))]
        keys = None if is_position else inner
    else:
        items, keys = list(document.values()), list(document)
    if keys:
        name = "key" if all("key" not in item for item in items) else "_key"
        items = [{name: key} | item for key, item in zip(keys, items, strict=True)]
    return _from_list(items, ())


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _holds_records(value: dict[str, Any]) -> bool:
    return next(_record_lists(value, ()), None) is not None


def _record_lists(
    document: dict[str, Any], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for key, value in document.items():
        if _is_records(value):
            yield (*path, key), value
        elif isinstance(value, dict):
            yield from _record_lists(value, (*path, key))


def _from_list(
    items: list[Any],
    path: tuple[str, ...],
    parent: tuple[str, ...] | None = None,
    left_out: tuple[str, ...] = (),
) -> Iterator[Records]:
    """Nested records get their own table: spread over the parent, they would multiply its sums."""
    flat = [_flat(item if isinstance(item, dict) else {"value": item}) for item in items if item is not None]
    nested = list(
        dict.fromkeys(key for record in flat for key, value in record.items() if _is_records(value))
    )
    link = f"{path[-1]}_row" if path else "row"
    while any(link in record for record in flat):
        link = "_" + link
    children: dict[str, list[Any]] = {key: [] for key in nested}
    for number, record in enumerate(flat if nested else [], 1):
        for key in nested:
            value = record.pop(key, None)
            for child in value if isinstance(value, list) else [] if value is None else [value]:
                fields = child if isinstance(child, dict) else {"value": child}
                children[key].append({f"parent_{link}": number} | fields)
        record[link] = number
    names = list(dict.fromkeys(key for record in flat for key in record))
    limits.check(len(names), limits.COLUMNS, "columns")
    limits.check(len(names) * len(flat), limits.GRID_CELLS, "cells")
    yield Records(
        path, names, [[_cell(record.get(name)) for name in names] for record in flat], parent, left_out
    )
    for key, records in children.items():
        yield from _from_list(records, (*path, key), path)


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        for name, cell in (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        ).items():
            flat[name + "_" if name in flat else name] = cell
    return flat


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
