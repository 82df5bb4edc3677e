"""Findings about joins and look-ups: rows that were counted twice, and keys that found no match."""

import re
from collections.abc import Iterator

from abs_tasks.tables import intent
from abs_tasks.tables.pandas.checks.evidence import Event, Evidence
from abs_tasks.tables.pandas.checks.finding import Finding, Level, Treatment
from abs_tasks.tables.pandas.checks.lookup import listed

_ONCE = "Count each row once: filter its own table with .isin() instead of joining."
_CLEAN_KEYS = "Clean the keys of both sides with .str.strip().str.lower() first."


def check_joins(run: Evidence) -> Iterator[Finding]:
    for event in run.events("copied", "copied_term", "looked_up"):
        yield _copies(run, event)
    for event in run.events("repeated"):
        yield from _counted(run, event)
    for event in run.events("many_to_many"):
        fact = f"Both sides of a join repeat {run.named(event, 'their key')}, which multiplied their rows."
        yield Finding("many_to_many", fact, level="note")
    for event in run.events("keys_respelt", "lookup_respelt"):
        yield Finding(
            "unmatched_keys",
            f"{_unmatched(run, event)} only because of case or spacing.",
            _CLEAN_KEYS,
            f"Their keys are {listed(event.cells)}.",
            other=Treatment("With those keys matched", event),
        )
    for event in run.events("left_unmatched", "right_unmatched"):
        yield _dropped(run, event)
    for event in run.events("left_blank"):
        cells = f"Their keys are {listed(event.cells)}." if event.is_suspect else ""
        fact = f"{_unmatched(run, event)} and got missing values."
        yield Finding("unmatched_keys", fact, cells=cells, level="note" if event.is_suspect else "fact")


def _unmatched(run: Evidence, event: Event) -> str:
    return f"{event.share} found no match for {run.named(event, 'their key')}"


def _copies(run: Evidence, event: Event) -> Finding:
    how = "summed" if event.names == ["sum"] else "averaged"
    fact = (
        f"A join repeated rows, and {run.named(event)} was then {how} "
        f"over {event.rows:,} copies of {event.of:,} rows."
    )
    # Rates and averages that the step made itself are there to be repeated, and so is what it looks up.
    is_loaded = run.is_loaded(re.sub("_[xy]$", "", event.column or ""))
    is_total = event.kind == "copied" and how == "summed" and not run.uses("DataFrame", "Series")
    if event.kind == "looked_up" or not (is_loaded or is_total):
        return Finding("join_multiplied_rows", fact, level="note")
    advice = _ONCE if event.kind == "copied" else "Total the other table for each key before joining."
    return Finding("join_multiplied_rows", fact, advice, other=Treatment("With each row counted once", event))


def _counted(run: Evidence, event: Event) -> Iterator[Finding]:
    fact = f"A join on {run.named(event, 'a key')} repeated {event.of:,} rows of one side as {event.rows:,}."
    is_counted = run.uses("len", "count", "size", "shape") and not run.uses(
        "nunique", "unique", "drop_duplicates"
    )
    if is_counted and intent.asks_for_count_of(event.column or "", run.wording):
        yield Finding("join_multiplied_rows", fact, level="note")
        yield Finding("join_multiplied_rows", fact, "Count the distinct keys, with .nunique().", level="hint")
    else:
        yield Finding("join_multiplied_rows", fact, level="fact")


def _dropped(run: Evidence, event: Event) -> Finding:
    fact = f"In a join, {_unmatched(run, event)} and {event.verb('was', 'were')} left out."
    if event.is_plain:
        return Finding("unmatched_keys", fact, level="fact")
    if event.is_suspect and not run.uses("DataFrame"):
        other = Treatment("With those rows kept", event, if_same="note", if_failed="note")
        return Finding("unmatched_keys", fact, "If they belong in the answer, use how='left'.", other=other)
    # Kept rows would be blank, which an average or a minimum skips where it should count 0.
    if_same: Level = "note" if run.uses("mean", "median", "min", "idxmin", "nsmallest") else "fact"
    other = Treatment("", event, if_same, if_failed="note")
    return Finding("unmatched_keys", fact, level="note", other=other)
