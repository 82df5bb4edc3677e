"""Hints on whether an answer has the form that the question seems to ask for."""

import ast
import re
from collections.abc import Iterator
from numbers import Real

import pandas as pd

from abs_tasks.sources.mentions import Mentions, stems
from abs_tasks.tables import intent
from abs_tasks.tables.pandas.checks.evidence import Evidence
from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.values import unwrap
from abs_tasks.values.cells import quoted

_PERIODS = ("day", "week", "month", "quarter", "year")


def check_form(run: Evidence, question: str, *, has_chart: bool) -> Iterator[Finding]:
    hints = [
        *_for_any_model(run, question, has_chart),
        *(_for_a_small_model(run, question) if run.profile == "small" else ()),
    ]
    for check, fact, advice in hints:
        yield Finding(check, fact, advice, level="hint")
        # The figures may be right, but the user should not be left looking for the chart.
        if check == "no_chart":
            yield Finding(check, fact, level="note")


def _for_any_model(run: Evidence, question: str, has_chart: bool) -> Iterator[tuple[str, str, str]]:
    if intent.asks_for_chart(question) and not has_chart:
        yield "no_chart", "A chart was asked for, and none was drawn.", "Draw it with plt, and leave it open."
    figures = _fractional(run.answer)
    decimals = intent.asked_decimals(question)
    # Code that rounds has read the request, which may not be about the answer.
    if decimals is not None and not run.uses("round") and any(round(x, decimals) != x for x in figures):
        fact = f"The question speaks of {decimals} decimals, and the answer has more."
        yield "not_rounded", fact, "If that is meant for the answer, round it."
    is_fraction = figures and all(abs(figure) <= 1 for figure in figures) and not run.uses(100, 0.01)
    if is_fraction and intent.asks_for_percentage(question) and _makes_a_share(run):
        fact = "A percentage was asked for, and no step multiplies by 100."
        yield "not_a_percentage", fact, "If the answer is a fraction, multiply it by 100."


def _for_a_small_model(run: Evidence, question: str) -> Iterator[tuple[str, str, str]]:
    value = unwrap(run.answer)
    is_row_number = type(value) is int and value in run.facts.row_numbers
    if is_row_number and _is_an_extremes_label(run.program) and not intent.asks_for_row(run.wording):
        advice = "Look up what is asked for in that row, as in df.loc[df[column].idxmax(), other_column]."
        yield "row_number", "The answer is only the number of a row.", advice
    if intent.asks_for_count(question) and _is_only_words(value):
        yield "not_a_number", "A number was asked for, and the answer has none.", "Count or add them up."
    if type(value) in (int, float) and intent.asks_yes_or_no(question):
        yield (
            "not_yes_or_no",
            "A yes or no was asked for, and the answer is a number.",
            "Answer True or False.",
        )
    is_several = isinstance(value, pd.Series) and len(value) > 1 and value.dtype.kind in "iuf"
    if is_several and intent.asks_for_one_figure(question):
        fact = "One figure was asked for, and the answer has several."
        yield "not_one_figure", fact, "Go on from these to a single number."
    for event in run.events("missing_uncounted"):
        name = event.column or ""
        is_about_it = stems(name) & stems(run.wording) or Mentions(run.wording).mentions(name)
        if run.is_loaded(name) and not is_about_it and not intent.speaks_of_missing(run.wording):
            fact = f"Counting {quoted(name)} left out the rows in which it is missing ({event.rows})."
            yield "count_skipped_rows", fact, "Count rows with len()."
    names = {
        str(name).casefold().removesuffix("s") for table in run.tables.values() for name in table.columns
    }
    groups = intent.asks_for_groups(question)
    # A series of one group is still a breakdown.
    if isinstance(run.answer, Real) and groups and groups.casefold() in {*names, *_PERIODS}:
        fact = f"A figure for each {groups} was asked for, and the answer is one number."
        yield "no_breakdown", fact, f"Group by {groups}, and keep every group."


def _fractional(answer: object) -> list[float]:
    """The first of an answer's numbers that are of a type with decimals."""
    value = unwrap(answer)
    if isinstance(value, pd.DataFrame | pd.Series):
        value = pd.DataFrame(value.head(200)).select_dtypes("float").to_numpy().ravel().tolist()
    cells = value[:200] if isinstance(value, list | tuple) else [value]
    return [float(cell) for cell in cells if isinstance(cell, float) and cell == cell]


def _makes_a_share(run: Evidence) -> bool:
    """A figure that is only looked up or averaged may be a small percentage already."""
    divides = any(isinstance(node, ast.Div) for node in ast.walk(run.program))
    return divides or run.uses("normalize", "pct_change") or bool(run.events("false_counted"))


def _is_an_extremes_label(program: ast.Module) -> bool:
    """Whether `answer` is what idxmax or idxmin gave, directly or through other names."""
    labels: set[str] = set()
    for statement in program.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                is_call = isinstance(value, ast.Call) and getattr(value.func, "attr", "") in (
                    "idxmax",
                    "idxmin",
                )
                if is_call or (isinstance(value, ast.Name) and value.id in labels):
                    labels.add(name)
                else:
                    labels.discard(name)
    return "answer" in labels


def _is_only_words(value: object) -> bool:
    """Whether it is several texts with no digit. One text may be a number in words, as some cells are."""
    cells = list(value[:200]) if isinstance(value, list | pd.Series) else []
    return len(cells) > 1 and all(isinstance(cell, str) and not re.search(r"\d", cell) for cell in cells)
