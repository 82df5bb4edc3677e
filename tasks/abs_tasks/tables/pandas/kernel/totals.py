"""Arithmetic, sums and means: the missing values that they skip or spread, and rows that they count twice."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.core.resample import Resampler

from abs_tasks.tables.pandas.kernel.calls import Call, Watches
from abs_tasks.tables.pandas.kernel.groups import GROUPED, grouper_of
from abs_tasks.tables.pandas.kernel.log import Log, count_missing
from abs_tasks.tables.pandas.kernel.origins import Origin, later_copies, remember, traced

_TOTALS = ("sum", "mean", "median")


def watch_totals() -> Watches:
    series = pd.Series
    for owner in (series, pd.DataFrame, *GROUPED):
        yield owner, "sum mean median agg aggregate", _totalled
    yield Resampler, "sum mean median", _resampled
    yield series, "min max", _reduced
    yield series, "count", _counted
    yield series, "__iter__", _iterated
    yield series, "__add__ __sub__ __mul__ __truediv__", _paired
    yield series, "__add__ __sub__ __radd__ __rsub__ add sub subtract", _added


def _totalled(log: Log, call: Call) -> None:
    if call.kwargs.get("axis") in (1, "columns"):
        return
    groups = call.data if isinstance(call.data, GROUPED) else None
    rows = call.data if groups is None else groups.obj
    if not len(rows):
        log.found("nothing_summed" if call.name == "sum" else "nothing_reduced")
    for column, how in _asked(call, rows, groups):
        if column.dtype.kind == "b" and how == "mean":
            log.found("false_counted")
        if column.dtype.kind in "fm" or column.dtype.name[0] in "IF":
            _skipped(log, column, how)
        if column.index.names != [None] and how == "sum" and groups is None:
            for name in column.index.names:
                log.found("groups_summed", name, cells=[str(call.result)])
        if (extra := _counted_twice(log, column, how, groups)) is not None:
            once = column.astype(float).mask(extra)
            call.result = _over(call, groups, once if rows.ndim == 1 else rows.assign(**{column.name: once}))


def _asked(call: Call, rows: Any, groups: Any) -> list[tuple[Any, str]]:
    """Each column that the call totals, and how."""
    wanted = call.name if call.name in _TOTALS else call.argument(0, "func")
    if rows.ndim == 1:
        pairs = [(rows, wanted or list(call.kwargs.values()))]
    elif wanted is None or isinstance(wanted, dict):
        pairs = [(rows[name], how) for name, how in (wanted.items() if wanted else call.kwargs.values())]
    else:
        chosen = None if groups is None else groups._selection
        keys = [] if groups is None else grouper_of(groups).names
        names = [name for name in rows if name not in keys] if chosen is None else np.atleast_1d(chosen)
        pairs = [(rows[name], wanted) for name in names[:50]]
    return [
        (column, name)
        for column, hows in pairs
        for how in (hows if isinstance(hows, (list, tuple)) else [hows])
        if (name := getattr(how, "__name__", how)) in _TOTALS
    ]


def _over(call: Call, groups: Any, rows: Any) -> Any:
    if groups is None:
        return call.again(rows)
    groups.obj, groups._cache = rows, {}
    return call.again()


def _skipped(log: Log, column: Any, how: str) -> None:
    if gaps := count_missing(column):
        name = log.source_of_gaps(column)
        kind = "missing_summed" if how == "sum" else "missing_averaged"
        log.found(kind, column.name if name is None else name, gaps, len(column), is_plain=name is None)


def _counted_twice(log: Log, column: Any, how: str, groups: Any = None) -> Any:
    """Records that a join's copies were totalled. In their rerun, marks the copies after the first."""
    for origin, sources in traced(
        log, column, "copied", "looked_up", *(["copied_term"] if how == "sum" else [])
    ):
        numbers = None if groups is None else groups.ngroup().fillna(-1)
        extra = later_copies(sources, numbers) & (True if numbers is None else numbers.to_numpy() >= 0)
        if extra.any():
            copies, name = int((sources >= 0).sum()), column.name if origin.name is None else origin.name
            is_treated = log.found(origin.kind, name, copies, copies - extra.sum(), names=[how])
            if is_treated and origin.kind == "copied":
                return extra
    return None


def _resampled(log: Log, call: Call) -> None:
    rows = call.data.obj
    for column, how in _asked(
        call, rows if call.data._selection is None else rows[call.data._selection], None
    ):
        _skipped(log, column, how)
        if (extra := _counted_twice(log, column, how)) is not None:
            once = column.astype(float).mask(extra)
            call.data.obj = once if rows.ndim == 1 else rows.assign(**{column.name: once})
            call.data._cache = {}
            call.result = call.again()


def _reduced(log: Log, call: Call) -> None:
    if not len(call.data):
        log.found("nothing_reduced")


def _counted(log: Log, call: Call) -> None:
    if isinstance(call.data.name, str) and call.result < len(call.data):
        log.found("missing_uncounted", call.data.name, len(call.data) - call.result, len(call.data))


def _iterated(log: Log, call: Call) -> None:
    if "sum" in call.names and (extra := _counted_twice(log, call.data, "sum")) is not None:
        call.result = iter(call.data[~extra])


def _paired(log: Log, call: Call) -> None:
    sizes = [len(side) for side in (call.data, *call.args) if isinstance(side, pd.Series) and len(side)]
    if len(sizes) == 2 and len(call.result) == sum(sizes) and call.result.isna().all():
        log.found("misaligned_rows", None, *sizes)


def _added(log: Log, call: Call) -> None:
    result, other = call.result, call.args[0]
    if result.dtype.kind not in "iuf" or call.kwargs:
        return
    if isinstance(other, pd.Series):
        _add_copies(log, call)
        gaps = count_missing(result)
        # Where both terms are missing, no figure is lost.
        lost = (
            int((call.data.notna() ^ other.notna()).sum())
            if gaps and len(result) == len(other) == len(call.data)
            else gaps
        )
        if lost and lost < len(result):
            is_own = any(log.source_of_gaps(side) is not None for side in (call.data, other) if side.hasnans)
            is_unpaired = not call.data.index.equals(other.index)
            if log.found("missing_term", None, lost, len(result), is_suspect=is_own or is_unpaired):
                call.result = getattr(call.data, call.name)(other, fill_value=0)
    elif np.isscalar(other) and other == 1 and (gaps := count_missing(result)):
        # As in price * (1 - discount).
        is_own = log.source_of_gaps(call.data) is not None
        if log.found("missing_term", None, gaps, len(result), is_suspect=is_own):
            call.result = call.again(call.data.fillna(0))


def _add_copies(log: Log, call: Call) -> None:
    """A sum or difference carries the copies of its terms, where a product weighs them."""
    terms = [call.data, call.args[0]]
    for place, term in enumerate(terms):
        for origin, sources in traced(log, term, "copied", "copied_term"):
            name = term.name if origin.name is None else origin.name
            if origin.kind == "copied" and log.treats("copied_term", name):
                terms[place] = term.mask(later_copies(sources), 0)
                call.result = call.original(*terms)
            if term.index.equals(call.result.index):
                remember(log, Origin("copied_term", name, call.result, sources))
            break
