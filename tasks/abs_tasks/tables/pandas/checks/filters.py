"""Findings about filters: values sought in vain, other spellings, and tests that nothing could pass."""

import ast
import numbers
import re
from collections.abc import Iterator, Sized

import pandas as pd

from abs_tasks.tables import intent
from abs_tasks.tables.pandas.checks.evidence import Evidence
from abs_tasks.tables.pandas.checks.finding import Finding, Treatment
from abs_tasks.tables.pandas.checks.lookup import columns_named, listed, near_miss
from abs_tasks.values import is_missing, unwrap
from abs_tasks.values.cells import distinct_text, quoted
from abs_tasks.values.spelling import spelling

_OR_REFUSE = 'If the data has no such rows, set answer = cannot_answer("why").'
_CHECK_FILTERS = f"Check the filters and the columns' types. {_OR_REFUSE}"
NORMALISE = "Clean the column with .str.strip().str.lower() first, and compare in lower case."


def check_labels(run: Evidence) -> Iterator[Finding]:
    for event in run.events("missed_spellings"):
        yield Finding(
            "missed_spellings",
            f"A filter on {run.named(event)} missed {event.share} that differ only in case or spacing.",
            NORMALISE,
            f"It missed other spellings of the same value: {listed(event.cells)}.",
            other=Treatment("With those rows matched too", event, if_same=None),
        )
    for event in run.events("split_spellings"):
        yield Finding(
            "missed_spellings",
            f"Spellings of one value in {run.named(event)} were counted apart.",
            NORMALISE,
            f"They are {listed(event.cells)}.",
            other=Treatment("With them counted as one", event, if_same=None),
        )


def check_tests(run: Evidence) -> Iterator[Finding]:
    for event in run.events("never_true"):
        fact = f"Two tests of {run.named(event)} are joined by &, and no row could ever pass both."
        yield Finding("never_true", fact, "Join them with |, or use .isin().")
    for event in run.events("equal_to_missing"):
        fact = f"{run.named(event, 'A column')} is compared with a missing value, which no row ever equals."
        other = Treatment("With a test for missing values", event)
        yield Finding("never_true", fact, "Use .isna() or .notna().", other=other)
    for event in run.events("out_of_range") if run.facts.selected_nothing or _is_zero(run.answer) else ():
        cells = f"Its values run from {' to '.join(event.cells)}."
        yield Finding(
            "out_of_range", f"No row passes a test of {run.named(event)}.", cells=cells, level="note"
        )
    for event in run.events("first_of_many"):
        if not _is_ordered(run) and not intent.asks_for_the_first(run.wording):
            fact = (
                f"A filter kept {event.rows} rows with different values, and the code takes only the first."
            )
            moved = f"They are {listed(event.cells, 20)}."
            yield Finding("first_of_many", fact, "Use them all, or narrow the filter.", moved=moved)


def check_matches(run: Evidence) -> Iterator[Finding]:
    """Filters that matched nothing."""
    absent = list(_absent(run))
    mistakes = [
        f"{_no_row(name, sought)} {hint}"
        for name, sought in absent
        if (hint := near_miss(run.tables, name, sought, run.facts.matched))
    ]
    for mistake in mistakes:
        yield Finding(
            "filter_matched_nothing", "", "Compare with the values as the column holds them.", mistake
        )
    # No rows make a true count of zero, a true "no" and a true "there are none", but no mean.
    is_reduced = bool(run.events("nothing_reduced")) or is_undefined(run.answer)
    is_summed = bool(run.events("nothing_summed"))
    if run.facts.selected_nothing and not mistakes and (is_reduced or is_summed or is_none(run.answer)):
        causes = " ".join(
            f"{_no_row(name, sought)} {_values_of(run, name)}".strip() for name, sought in absent
        )
        fact, advice = "A filter matched no rows.", f"Check its conditions. {_OR_REFUSE}"
        if is_reduced or (is_summed and absent):
            yield Finding("filter_matched_nothing", fact, advice, causes)
            return
        yield Finding("filter_matched_nothing", fact, cells=causes, level="note" if is_summed else "fact")
        if run.profile == "small":
            yield Finding("filter_matched_nothing", fact, advice, causes, level="hint")


def check_emptiness(run: Evidence) -> Iterator[Finding]:
    if is_undefined(run.answer):
        yield Finding("empty_answer", "The answer is empty or not a number.", _CHECK_FILTERS)
    elif is_none(run.answer) and not run.facts.selected_nothing and run.profile == "small":
        yield Finding("empty_answer", "The answer is empty.", _CHECK_FILTERS, level="hint")


def no_such_rows(run: Evidence) -> str | None:
    """The reason that there is no answer, if the question asks about a value that the data plainly lacks."""
    is_of_nothing = run.events("nothing_summed", "nothing_reduced") and _is_zero(run.answer)
    if not (is_undefined(run.answer) or is_none(run.answer) or is_of_nothing):
        return None
    for name, sought in _absent(run):
        asked = re.search(rf"(?<!\w){re.escape(spelling(str(sought)))}(?!\w)", spelling(run.wording))
        is_true_none = is_none(run.answer) and intent.asks_whether_any(run.wording)
        if asked and not is_true_none and near_miss(run.tables, name, sought, run.facts.matched) is None:
            return f"{_no_row(name, sought)} {_values_of(run, name)}".strip()
    return None


def is_none(answer: object) -> bool:
    """Whether the answer is a list or a table of nothing, which may well be right."""
    value = unwrap(answer)
    return isinstance(value, Sized) and len(value) == 0


def is_undefined(answer: object) -> bool:
    value = unwrap(answer)
    if isinstance(value, pd.Series | pd.DataFrame):
        return len(value) > 0 and bool(
            value.iloc[:1].isna().to_numpy().all() and value.isna().to_numpy().all()
        )
    return is_missing(value) or (isinstance(value, float) and abs(value) == float("inf"))


def _is_ordered(run: Evidence) -> bool:
    """Whether the code sorts rows, or also takes one that is not the first."""
    sorts = ("sort_values", "sort_index", "sorted", "nlargest", "nsmallest", "value_counts", "mode", "rank")
    return run.uses(*sorts) or any(
        isinstance(node, ast.Subscript)
        and getattr(node.value, "attr", "") == "iloc"
        and ast.unparse(node.slice) != "0"
        for node in ast.walk(run.program)
    )


def _absent(run: Evidence) -> Iterator[tuple[str, object]]:
    """What was sought in vain and is in no row of the whole column, however the step had narrowed it."""
    for name, sought in run.facts.unmatched:
        columns = columns_named(run.tables, name)
        if columns and not any(column.isin([sought]).any() for column in columns):
            yield name, sought


def _no_row(name: str, sought: object) -> str:
    return f"No row has {quoted(sought)} in the column {quoted(name)}."


def _values_of(run: Evidence, name: str) -> str:
    values = distinct_text(columns_named(run.tables, name)[0])
    return f"Its values are {listed(values)}." if values else ""


def _is_zero(answer: object) -> bool:
    value = unwrap(answer)
    return isinstance(value, numbers.Real) and value == 0
