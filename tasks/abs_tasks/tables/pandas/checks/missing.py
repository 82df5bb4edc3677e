"""Findings about missing values: in comparisons, denominators, arithmetic, totals and group keys."""

import ast
from collections.abc import Iterator

from abs_tasks.tables import intent
from abs_tasks.tables.pandas.advice import ALIGN
from abs_tasks.tables.pandas.checks.evidence import Event, Evidence
from abs_tasks.tables.pandas.checks.finding import Finding, Level, Treatment
from abs_tasks.tables.pandas.checks.lookup import columns_named
from abs_tasks.values import unwrap


def check_missing(run: Evidence) -> Iterator[Finding]:
    handled = {event.column for event in run.events("missing_handled")}
    for event in run.facts.events:
        if event.kind in _FINDINGS:
            # Code that tests a column for missing values has chosen what to do with them.
            yield from _FINDINGS[event.kind](run, event, event.column is not None and event.column in handled)


def _lacking(run: Evidence, event: Event) -> str:
    # What is made from a column keeps its name, and may have gaps that the column has not.
    loaded = columns_named(run.tables, event.column)
    is_made = loaded and not run.events("left_blank") and not any(column.hasnans for column in loaded)
    what = "value" if is_made else run.named(event, "value")
    return f"{event.share} {event.verb('has', 'have')} a missing {what}"


def _compared(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    is_counted = run.events("false_counted") or run.uses("where", "select") or _divides_by_rows(run.program)
    if is_handled or event.is_plain or not is_counted or intent.speaks_of_missing(run.wording):
        fact = f"{_lacking(run, event)}, so no comparison is true of them."
        yield Finding("missing_compared", fact, level="fact" if is_handled and not is_counted else "note")
        return
    yield Finding(
        "missing_counted",
        f"{_lacking(run, event)} and {event.verb('was', 'were')} counted as failing a comparison.",
        "Leave those rows out with .dropna() before comparing.",
        other=Treatment("Without those rows", event, if_same="note", if_failed="note"),
    )


def _divides_by_rows(program: ast.Module) -> bool:
    counts: set[str] = set()

    def is_count(tree: ast.AST) -> bool:
        names = {getattr(node, "id", getattr(node, "attr", None)) for node in ast.walk(tree)}
        return not names.isdisjoint({"len", "shape", "size", "count", *counts})

    for node in ast.walk(program):
        if isinstance(node, ast.Assign) and is_count(node.value):
            counts |= {
                name.id for each in node.targets for name in ast.walk(each) if isinstance(name, ast.Name)
            }
    return any(
        isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and is_count(node.right)
        for node in ast.walk(program)
    )


def _open_ended(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    fact = f"{_lacking(run, event)} and {event.verb('was', 'were')} left out by a test for later dates."
    # One date before a day and another after it is the test for what was running on that day.
    before = {each.column for each in run.events("date_before")}
    if is_handled or event.column in before or not before or intent.speaks_of_ending(run.wording):
        yield Finding("open_ended", fact, level="fact" if is_handled else "note")
    else:
        other = Treatment("If a missing date means not yet", event, if_failed="note")
        yield Finding("open_ended", fact, "Keep the rows whose date is missing, with | .isna().", other=other)


def _matched(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    if event.kind == "missing_unequal":
        fact = f"{_lacking(run, event)} and {event.verb('was', 'were')} counted as different by !=."
        yield Finding("missing_compared", fact, level="fact" if is_handled else "note")
    elif run.events("false_counted") or _divides_by_rows(run.program):
        fact = f"{_lacking(run, event)} and {event.verb('was', 'were')} counted as not matching."
        yield Finding("missing_compared", fact, level="fact" if is_handled else "note")


def _spread(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    is_unmatched = bool(run.events("left_blank"))
    if not (event.is_suspect or is_unmatched):
        return
    fact = f"In {event.share}, one term of a sum or difference is missing, so its result is missing too."
    # A mean may rightly skip what was not measured. A total loses the terms that are there.
    if run.events("missing_summed") or (is_unmatched and run.events("missing_averaged")):
        other = Treatment("With the missing terms as 0", event)
        yield Finding("missing_spread", fact, "Use .fillna(0) on the term that may be missing.", other=other)
    else:
        other = Treatment("With the missing terms as 0", event, if_failed="note")
        yield Finding("missing_spread", fact, level="note", other=other if is_unmatched else None)


def _skipped(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    what = {"missing_summed": "a sum", "missing_averaged": "an average", "missing_uncounted": "a count"}
    # Gaps that the code made itself say nothing of the data, unless unmatched rows drop out of a mean.
    is_unmatched = event.kind == "missing_averaged" and run.events("left_blank")
    level: Level = "fact" if is_handled or (event.is_plain and not is_unmatched) else "note"
    fact = f"{_lacking(run, event)} and {event.verb('was', 'were')} left out of {what[event.kind]}."
    yield Finding("missing_skipped", fact, level=level)


def _ungrouped(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    fact = f"{_lacking(run, event)} and {event.verb('was', 'were')} left out of every group."
    totals = [each.cells for each in run.events("groups_summed") if each.column == event.column]
    if [str(unwrap(run.answer))] in totals and not is_handled:
        other = Treatment("With a group for them", event, if_same="note", if_failed="note")
        yield Finding("missing_key", fact, "Pass dropna=False, or total the rows themselves.", other=other)
    else:
        yield Finding("missing_key", fact, level="note")


def _unbinned(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    if event.kind == "outside_bins":
        yield Finding(
            "outside_bins", f"The bins of {run.named(event)} leave out {event.share}.", level="note"
        )
    else:
        fact = f"The first bin of {run.named(event)} leaves out its lower edge, the value of {event.share}."
        other = Treatment("With those rows in it", event, if_failed="note")
        yield Finding("outside_bins", fact, "Pass include_lowest=True.", other=other)


def _misaligned(run: Evidence, event: Event, is_handled: bool) -> Iterator[Finding]:
    fact = "Arithmetic paired two selections that share no row, so every result is missing."
    single = "Take the single value of each side first, with .iloc[0]."
    yield Finding("misaligned_rows", fact, single if event.rows == event.of == 1 else ALIGN)


_FINDINGS = {
    "missing_compared": _compared,
    "open_ended": _open_ended,
    "missing_matched": _matched,
    "missing_unequal": _matched,
    "missing_term": _spread,
    "missing_summed": _skipped,
    "missing_averaged": _skipped,
    "missing_uncounted": _skipped,
    "missing_key": _ungrouped,
    "outside_bins": _unbinned,
    "on_lowest_edge": _unbinned,
    "misaligned_rows": _misaligned,
}
