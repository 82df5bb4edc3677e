"""Hints on whether the code heeds the values, years and limits that the question names."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import pandas as pd

from abs_tasks.sources.files import Tables
from abs_tasks.sources.mentions import Mentions, stems
from abs_tasks.tables import intent
from abs_tasks.tables.pandas.checks.evidence import Evidence
from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.values.cells import distinct_text, quoted, sample
from abs_tasks.values.spelling import spelling


@dataclass(frozen=True)
class Conditions:
    tables: Tables
    question: str

    def check(self, run: Evidence, shown_answer: str) -> Iterator[Finding]:
        program = run.program
        constants = [str(node.value) for node in ast.walk(program) if isinstance(node, ast.Constant)]
        # A value that the answer shows was looked at, if only among all the others.
        written = " ".join([*constants, shown_answer])
        missed = [
            f"{quoted(value)}, a value of {quoted(name)}"
            for name, value, others in self._values
            if not stems(value) & stems(written)
            and not any(_is_part(text, value) for text in constants)
            # Ruling out all the others selects it too.
            and not others <= set(constants)
            and not self._is_chosen_otherwise(name, value, run)
        ]
        used = [Decimal(found.replace(",", "")) for found in re.findall(intent.NUMBER, " ".join(constants))]
        missed += [year for year in self._years if year not in shown_answer and not _is_near(year, used)]
        if run.events("month_of_any_year", "years_merged"):
            missed += [year for year in intent.named_years(self.question) if not _is_near(year, used)]
        if run.profile == "small":
            missed += [limit for limit in intent.named_limits(self.question) if not _is_used(limit, used)]
        if missed:
            problem = f"The question names {missed[0]}, and the code does not use it."
            yield Finding("condition_left_out", "", "Apply every condition of the question.", problem, "hint")
        attributes = [node.attr for node in ast.walk(program) if isinstance(node, ast.Attribute)]
        yield from self._other_column({*constants, *attributes})

    def _is_chosen_otherwise(self, name: str, value: str, run: Evidence) -> bool:
        """Whether a filter on another column picks the same rows, as "S" does for "Southampton"."""
        for table in self.tables.values():
            for column, sought in run.facts.matched if name in table else ():
                if column in table and column != name:
                    named, chosen = sample(table[name]).isin([value]), sample(table[column]).isin([sought])
                    if named.any() and named.equals(chosen):
                        return True
        return False

    def _other_column(self, words: set[str]) -> Iterator[Finding]:
        """A value is sought inside the longer values of one column, while another holds it in full."""
        for value in dict.fromkeys(value for _, value, _ in self._values if value in words):
            homes = [name for name, held, _ in self._values if held == value]
            if any(home in word for home in homes for word in words):
                continue
            for name, column in self._columns:
                if name in words and any(value in text for text in distinct_text(column)):
                    where = " and ".join(map(quoted, homes))
                    problem = (
                        f"{quoted(value)} is a value of {where}, and the code seeks it in {quoted(name)}."
                    )
                    yield Finding(
                        "other_column", "", "Filter the column that holds it in full.", problem, "hint"
                    )
                    return

    @cached_property
    def _values(self) -> list[tuple[str, str, set[str]]]:
        """Each with its column's name, and the values there that the question does not name."""
        asked = Mentions(self.question)
        names = [name for name, _ in self._columns]
        headings = stems(" ".join([*names, intent.NAME_NO_VALUE]))
        found = []
        for name, column in self._columns:
            distinct = distinct_text(column)
            named = asked.values_in(column, distinct) if distinct else []
            named = [value for value in named if not intent.only_describes(value, names, self.question)]
            # To compare all of a column's values, code need name none.
            if named and (others := set(distinct) - set(named)):
                found += [(name, v, others) for v in named if any(map(str.isalpha, stems(v) - headings))]
        return found

    @cached_property
    def _years(self) -> list[str]:
        """Those inside a column's span. A period that ends where the data ends needs no filter."""
        years = intent.named_years(self.question)
        spans = [span for _, column in self._columns if (span := _span_of_years(column))] if years else []
        return [year for year in years if any(first < int(year) < last for first, last in spans)]

    @cached_property
    def _columns(self) -> list[tuple[str, "pd.Series[Any]"]]:
        return [(str(name), column) for table in self.tables.values() for name, column in table.items()]


def _span_of_years(column: "pd.Series[Any]") -> tuple[float, float] | None:
    if column.dtype.kind not in "Miuf" or not column.count():
        return None
    first, last = column.min(), column.max()
    if column.dtype.kind == "M":
        return first.year, last.year
    return (first, last) if 1500 <= first <= last < 2100 else None


def _is_part(text: str, value: str) -> bool:
    return len(text) > 1 and spelling(text) in spelling(value)


def _is_near(number: str, used: list[Decimal]) -> bool:
    """A limit may be written from either side, as < 2020 or <= 2019."""
    return any(abs(each - Decimal(number.replace(",", ""))) <= 1 for each in used)


def _is_used(limit: str, used: list[Decimal]) -> bool:
    """Also in other units, as 5% is in 0.05. A limit of 0 or 1 is often met without a number."""
    number = Decimal(limit.replace(",", ""))
    rescaled = any(
        each.normalize().as_tuple().digits == number.normalize().as_tuple().digits for each in used
    )
    converted = any(each in (7, 12, 24, 60, 365, 3600) or (each and not each % 60) for each in used)
    return number <= 1 or rescaled or converted or _is_near(limit, used)
