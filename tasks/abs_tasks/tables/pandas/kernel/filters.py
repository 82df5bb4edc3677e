"""Filters: the rows that they kept, the labels that they sought, and the spellings that they missed."""

import re
from typing import Any

import pandas as pd

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.log import SMALL, Log
from abs_tasks.values.spelling import is_text, spelling

_PLAIN_WORDS = re.compile(r"(?:[^\[\\]|\\[bsw.])+")
"""A pattern that lists no letters in brackets, which would choose their case on purpose."""


def watch_filters() -> Watches:
    frame, series, text = pd.DataFrame, pd.Series, pd.Series([""])
    yield series, "__eq__ eq __ne__ ne", _equal
    yield series, "isin", _among
    yield type(text.str), "contains startswith endswith match fullmatch", _searched
    for owner in (frame, series, type(text.loc)):
        yield owner, "__getitem__", _indexed
    yield frame, "query dropna drop_duplicates", _narrowed
    yield type(text.iloc), "__getitem__", _picked


def _equal(log: Log, call: Call) -> None:
    other, is_negated = call.argument(0, "other"), call.name == "ne"
    if isinstance(other, (str, int, float)) and not isinstance(other, bool) and other == other:
        hits = ~call.result if is_negated else call.result
        _note_sought(log, call.data, other, bool(hits.any()))
        if (missed := _missed(log, call.data, hits, [other])) is not None:
            call.result = call.result & ~missed if is_negated else call.result | missed


def _among(log: Log, call: Call) -> None:
    values = call.argument(0, "values")
    if isinstance(values, (list, tuple, set)) and len(values) <= 50:
        column, hits = call.data, call.result
        held = set(log.labels_of(column)) if is_text(column) else set(column[hits].iloc[:SMALL].unique())
        for value in values:
            if isinstance(value, (str, int, float)):
                _note_sought(log, column, value, value in held)
        if (missed := _missed(log, column, hits, values)) is not None:
            call.result = hits | missed


def _note_sought(log: Log, column: Any, value: Any, is_found: bool) -> None:
    # A count or a length keeps the name of the text that it was made from.
    if isinstance(value, str) or is_text(column) or column.name not in log.texts:
        log.seen.sought[column.name, value] = log.seen.sought.get((column.name, value)) or is_found


def _missed(log: Log, column: Any, hits: Any, sought: Any) -> Any:
    """Records other spellings of what was found. In their rerun, gives the rows that hold them."""
    if not is_text(column) or not hits.any():
        return None
    texts = {value for value in sought if isinstance(value, str)}
    wanted = set(map(spelling, texts))
    alike = [value for value in log.labels_of(column) if value not in texts and spelling(value) in wanted]
    return _passed_over(log, column, hits, alike)


def _passed_over(log: Log, column: Any, hits: Any, alike: list[str]) -> Any:
    rows = column.isin(alike) & ~hits.eq(True) if alike else None
    if rows is None or not rows.any():
        return None
    cells = list(column[rows].unique()[:20])
    return rows if log.found("missed_spellings", column.name, rows.sum(), len(column), cells=cells) else None


def _searched(log: Log, call: Call) -> None:
    column, pattern = call.data._data, call.argument(0, "pat")
    if not isinstance(pattern, str) or not isinstance(column, pd.Series):
        return
    if not call.result.any():
        log.seen.sought.setdefault((column.name, pattern), False)
        return
    labels = pd.Series(log.labels_of(column), dtype=object)
    is_hit = call.again(labels.str).eq(True)
    if not _PLAIN_WORDS.fullmatch(pattern):
        return
    # Capitals are a code, such as US, and no beginning of a word.
    words = f"(?:{pattern})" + (r"\b" if pattern.isupper() else "")
    shape = {"contains": rf"\b{words}", "endswith": rf"\b{words}\s*$", "fullmatch": rf"^\s*{words}\s*$"}
    loosely = re.compile(shape.get(call.name, rf"^\s*{words}"), re.IGNORECASE)
    alike = [value for value in labels[~is_hit] if loosely.search(value)]
    if _passed_over(log, column, call.result, alike) is not None:
        call.result = call.result.eq(True) | column.astype(object).str.contains(loosely, na=False)


def _indexed(log: Log, call: Call) -> None:
    key = call.args[0][0] if isinstance(call.args[0], tuple) else call.args[0]
    if callable(key) or getattr(getattr(key, "dtype", None), "kind", "") == "b":
        source = call.data if isinstance(call.data, (pd.DataFrame, pd.Series)) else call.data.obj
        _kept(log, call, "filter", source)


def _narrowed(log: Log, call: Call) -> None:
    _kept(log, call, "filter" if call.name == "query" else call.name, call.data)


def _kept(log: Log, call: Call, kind: str, source: Any) -> None:
    if isinstance(call.result, (pd.DataFrame, pd.Series)):
        log.count_rows(kind, call.line, [len(source)], len(call.result))
        if kind == "filter" and len(source):
            log.seen.selections[call.place] = log.seen.selections.get(call.place) or len(call.result) > 0


def _picked(log: Log, call: Call) -> None:
    column, key = call.data.obj, call.args[0]
    if isinstance(key, int) and key == 0 and isinstance(column, pd.Series):
        is_filtered = any(kind == "filter" and after == len(column) for kind, _, _, after in log.rows)
        if is_filtered and column.iloc[:SMALL].nunique() > 1:
            cells = list(map(str, column.iloc[:SMALL].unique()[:20]))
            log.found("first_of_many", None, len(column), cells=cells)
