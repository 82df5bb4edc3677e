"""Findings from what the probe saw a step's filters, joins and sums do."""

import numbers
import re
from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from abs_tasks.sources.files import Tables
from abs_tasks.tables.pandas.advice import ALIGN
from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.tables.pandas.checks.lookup import columns_named, listed, near_miss
from abs_tasks.values import is_missing, unwrap
from abs_tasks.values.cells import distinct_text, quoted
from abs_tasks.values.spelling import spelling

_OR_REFUSE = 'If the data has no such rows, set answer = cannot_answer("why").'
_NORMALISE = "Clean the column with .str.strip().str.lower() first, and compare in lower case."


@dataclass(frozen=True, slots=True)
class Facts:
    """The probe's report."""

    unmatched: list[tuple[Any, Any]] = field(default_factory=list)
    matched: list[tuple[Any, Any]] = field(default_factory=list)
    missed_spellings: dict[str, list[str]] = field(default_factory=dict)
    split_spellings: dict[str, list[str]] = field(default_factory=dict)
    selected_nothing: bool = False
    reduced_nothing: bool = False
    summed_repeats: dict[str, tuple[int, int]] = field(default_factory=dict)
    row_numbers: list[int] = field(default_factory=list)
    misaligned: bool = False
    paired_cells: tuple[int, str] | None = None
    uncounted: dict[str, int] = field(default_factory=dict)
    first_of: int | None = None
    tie: tuple[str, int] | None = None
    rows: list[tuple[str, int, list[int], int]] = field(default_factory=list)
    refusal: str | None = None


_FACTS = TypeAdapter(Facts)


def read_facts(report: object) -> Facts | None:
    """None if the step broke the probe."""
    try:
        return _FACTS.validate_python(report)
    except ValidationError:
        return None


def check_behaviour(facts: Facts, answer: object, tables: Tables) -> Iterator[Finding]:
    yield from check_filters(facts, answer, tables)
    for name, values in facts.missed_spellings.items():
        problem = f"A filter on {quoted(name)} missed other spellings of the same value: {listed(values)}."
        yield Finding("missed_spellings", problem, _NORMALISE)
    for name, values in facts.split_spellings.items():
        problem = f"Spellings of one value in {quoted(name)} were counted apart: {listed(values)}."
        yield Finding("missed_spellings", problem, _NORMALISE)
    for name, (rows, sources) in facts.summed_repeats.items():
        problem = (
            f"A join repeated rows, and {quoted(name)} was then summed over {rows} copies of {sources} rows."
        )
        advice = "Count each row once: filter its own table with .isin() instead of joining."
        yield Finding("join_multiplied_rows", problem, advice)
    if facts.misaligned:
        problem = "Arithmetic paired two selections that share no row, so every result is missing."
        yield Finding("misaligned_rows", problem, ALIGN)
    if facts.tie and str(unwrap(answer)) != facts.tie[0]:
        # The extreme itself is the same whichever row it is taken from.
        extreme, sharing = facts.tie
        problem = f"{sharing} rows tie at {extreme[:40]}, and the code takes only the first."
        yield Finding("tie", problem, advice=None)
    if is_empty(answer):
        advice = f"Check the filters and the columns' types. {_OR_REFUSE}"
        yield Finding("empty_answer", "The answer is empty or not a number.", advice)


def no_such_rows(facts: Facts, answer: object, tables: Tables, question: str) -> str | None:
    """The reason that there is no answer, if the question asks about a value that the data plainly lacks."""
    if not (is_empty(answer) or (facts.reduced_nothing and _is_zero(answer))):
        return None
    for name, sought in _absent(facts, tables):
        asked = re.search(rf"(?<!\w){re.escape(spelling(str(sought)))}(?!\w)", spelling(question))
        if asked and near_miss(tables, name, sought, facts.matched) is None:
            return f"{_no_row(name, sought)} {_values_of(tables, name)}".strip()
    return None


def is_empty(answer: object) -> bool:
    value = unwrap(answer)
    if isinstance(value, pd.Series | pd.DataFrame):
        return bool(value.isna().to_numpy().all())
    if isinstance(value, Sized):
        return len(value) == 0
    return is_missing(value) or (isinstance(value, float) and abs(value) == float("inf"))


def check_filters(facts: Facts, answer: object, tables: Tables) -> Iterator[Finding]:
    absent = list(_absent(facts, tables))
    slips = [
        (name, sought, hint)
        for name, sought in absent
        if (hint := near_miss(tables, name, sought, facts.matched))
    ]
    for name, sought, hint in slips:
        advice = "Compare with the values as the column holds them."
        yield Finding("filter_matched_nothing", f"{_no_row(name, sought)} {hint}", advice)
    # No rows make a true count of zero, and a true "no", but not a sum or a mean.
    is_count = (
        not facts.reduced_nothing and not is_empty(answer) and isinstance(unwrap(answer), int | float | str)
    )
    if facts.selected_nothing and not slips and not is_count:
        causes = [f"{_no_row(name, sought)} {_values_of(tables, name)}" for name, sought in absent]
        problem = " ".join(["A filter matched no rows.", *causes]).strip()
        yield Finding("filter_matched_nothing", problem, f"Check its conditions. {_OR_REFUSE}")


def _absent(facts: Facts, tables: Tables) -> Iterator[tuple[str, object]]:
    """What was sought in vain and is in no row of the whole column, however the step had narrowed it."""
    for name, sought in facts.unmatched:
        columns = columns_named(tables, name)
        if columns and not any(column.isin([sought]).any() for column in columns):
            yield name, sought


def _no_row(name: str, sought: object) -> str:
    return f"No row has {quoted(sought)} in the column {quoted(name)}."


def _values_of(tables: Tables, name: str) -> str:
    values = distinct_text(columns_named(tables, name)[0])
    return f"Its values are {listed(values)}." if values else ""


def _is_zero(answer: object) -> bool:
    value = unwrap(answer)
    return isinstance(value, numbers.Real) and value == 0
