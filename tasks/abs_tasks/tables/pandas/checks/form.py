"""Whether an answer has the form that the question asks for."""

import ast
import re
from collections.abc import Iterator
from numbers import Real

import pandas as pd

from abs_tasks.sources.files import Tables
from abs_tasks.sources.mentions import Mentions, stems
from abs_tasks.tables.pandas.checks.behaviour import Facts
from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.tables.pandas.checks.lookup import columns_named
from abs_tasks.values import unwrap
from abs_tasks.values.cells import quoted

_ASKS_FOR_A_ROW = re.compile(r"(?i)\b(?:rows?|index|indices|position|line number)\b")
_ASKS_FOR_A_COUNT = re.compile(r"(?i)(?:^|[,.] )how (?:many|much)\b")
_ENDS_WITH_GROUPS = re.compile(r"(?i)(?:(?<!ed )(?<!en )\bby|\bfor each) ([\w ]+?)s?(?:[.?!]|$)")
_PICKS_ONE = re.compile(r"(?i)\b(?:which|who|when|how many|most|least|top|\w+est|m(?:ax|in)\w*|differ\w*)\b")
_ASKS_FOR_A_FIGURE = re.compile(
    r"(?i)(?:^|[,.] )(?:how (?:many|much)|what (?:is|was) the (?:total|sum|average|mean|median|difference))\b"
)
_ASKS_FOR_SEVERAL = re.compile(
    r"(?i)\b(?:each|every|per|by|across|versus|vs|and|or|respectively|over time|"
    r"(?:da|week|month|year|quarter)i?ly)\b"
)
_ASKS_FOR_THE_FIRST = re.compile(r"(?i)\b(?:first|earliest|initial|start|begin|began|any|an example)")
_ASKS_ABOUT_GAPS = re.compile(r"(?i)\b(?:missing|null|empty|blank|known|filled)\b")
_ORDERING = re.compile("sort|nlargest|nsmallest|value_counts|mode|rank")
_PERIODS = ("day", "week", "month", "quarter", "year")


def check_form(
    program: ast.Module | None, facts: Facts, answer: object, question: str, tables: Tables
) -> Iterator[Finding]:
    value = unwrap(answer)
    is_row_number = type(value) is int and value in facts.row_numbers
    if is_row_number and program and _is_an_extremes_label(program) and not _ASKS_FOR_A_ROW.search(question):
        advice = "Look up what is asked for in that row, as in df.loc[df[column].idxmax(), other_column]."
        yield Finding("row_number", "The answer is only the number of a row.", advice)
    if _ASKS_FOR_A_COUNT.search(question.partition("\n")[0]) and _is_only_words(value):
        yield Finding(
            "not_a_number", "A number was asked for, and the answer has none.", "Count or add them up."
        )
    if _asks_for_one_figure(question.partition("\n")[0]) and _is_several_numbers(value):
        problem = "One figure was asked for, and the answer has several."
        yield Finding("not_one_figure", problem, "Go on from these to a single number.")
    if facts.first_of and program and not _is_ordered(program) and not _ASKS_FOR_THE_FIRST.search(question):
        problem = (
            f"A filter kept {facts.first_of} rows with different values, and the code takes only the first."
        )
        yield Finding("first_of_many", problem, "Use them all, or narrow the filter.")
    for name, rows in facts.uncounted.items():
        is_about_it = stems(name) & stems(question) or Mentions(question).mentions(name)
        if columns_named(tables, name) and not is_about_it and not _ASKS_ABOUT_GAPS.search(question):
            problem = f"Counting {quoted(name)} left out the rows in which it is missing ({rows})."
            yield Finding("count_skipped_rows", problem, "Count rows with len().")
    # A series of one group is still a breakdown.
    if isinstance(answer, Real) and (groups := _groups_asked_for(question.partition("\n")[0], tables)):
        problem = f"A figure for each {groups} was asked for, and the answer is one number."
        yield Finding("no_breakdown", problem, f"Group by {groups}, and keep every group.")


def _asks_for_one_figure(question: str) -> bool:
    return bool(_ASKS_FOR_A_FIGURE.search(question)) and not _ASKS_FOR_SEVERAL.search(question)


def _is_several_numbers(value: object) -> bool:
    return isinstance(value, pd.Series) and len(value) > 1 and value.dtype.kind in "iuf"


def _is_ordered(program: ast.Module) -> bool:
    """Whether the code sorts rows, or also takes one that is not the first."""
    for node in ast.walk(program):
        match node:
            case ast.Attribute(attr=name) if _ORDERING.match(name):
                return True
            case ast.Subscript(value=ast.Attribute(attr="iloc"), slice=key) if ast.unparse(key) != "0":
                return True
    return False


def _groups_asked_for(question: str, tables: Tables) -> str | None:
    if _PICKS_ONE.search(question) or not (found := _ENDS_WITH_GROUPS.search(question)):
        return None
    # "For each order, work out the margin. What is its mean?" goes on to ask for one number.
    if "?" in question[found.end() :]:
        return None
    names = {str(name).casefold().removesuffix("s") for table in tables.values() for name in table.columns}
    return found[1] if found[1].casefold() in {*names, *_PERIODS} else None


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
