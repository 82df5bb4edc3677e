"""Settle a column's decimal mark and the order of its dates, or hold the other reading as a doubt."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass

from abs_tasks.sources.files.codes import code_reason, holds_dates
from abs_tasks.sources.files.dates import LATEST_YEAR
from abs_tasks.sources.files.notes import Notes
from abs_tasks.sources.files.options import DateOrder, Mark, Options
from abs_tasks.sources.files.survey import Survey

_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")


@dataclass(frozen=True, slots=True)
class Customs:
    """What a table's columns prove about each other."""

    marks: frozenset[Mark]
    """The decimal marks that some column of plain numbers needs."""
    may_be_comma: bool
    """Whether some column has commas that may be decimal marks."""
    orders: frozenset[DateOrder]
    """The orders of day and month that some column needs."""
    na_is_missing: bool
    """Whether NA stands among numbers or dates."""
    delimiter: str | None


def customs_of(surveys: Mapping[str, Survey], stored: set[str], delimiter: str | None) -> Customs:
    numeric = {name: each for name, each in surveys.items() if each.share(each.numbers) > 0.5}
    unstored = numeric.keys() - stored
    plain = [numeric[name] for name in unstored if not code_reason(numeric[name], name, delimiter)]
    # Between commas, "3,1" may be a list, and a column of 610.200.110 may hold accounts anywhere.
    weak = re.compile(r"\d+|\d+(?:\.\d{3}){2,}" + r"|[1-9]\d*,\d" * (delimiter not in (";", "\t")))
    sure = [each for each in plain if not all(weak.fullmatch(each.shapes.forms[at]) for at in each.numbers)]
    dated = [each for name, each in surveys.items() if holds_dates(each, name)]
    return Customs(
        frozenset(mark for each in sure for mark in each.votes()),
        any("comma" in each.votes() for each in plain),
        frozenset(order for each in dated for order in _needed(each)),
        any(each.shapes.forms[at] == "NA" for each in [*numeric.values(), *dated] for at in each.markers),
        delimiter,
    )


def decimal_mark(survey: Survey, customs: Customs, options: Options, notes: Notes, *, stored: bool) -> Mark:
    """The mark for the cells that read both ways. Any other cell has only its own reading."""
    votes, example = survey.votes(), survey.shapes.example
    open_shapes = [shape for shape, form in survey.numbers.items() if form.reads_both_ways]
    commas = [example(at) for at in open_shapes if "," in survey.numbers[at].digits]
    if stored and commas and ("comma" in {*votes, *customs.marks, options.decimal}):
        what = "numbers typed as text stand among real ones; their comma was read as a thousands separator"
        notes.add("decimal", what, "Correct the cells.", commas[:1], ambiguous=True)
    if stored or options.decimal or not (votes or open_shapes):
        return "point" if stored else options.decimal or "point"
    if len(votes) == 2 and not open_shapes:
        shown = {form.marks: shape for shape, form in survey.numbers.items() if len(form.marks) == 1}
        what = "both decimal points and decimal commas occur; each number was read by its own"
        notes.add("decimal", what, values=map(example, shown.values()))
        return "point"
    marks = set(votes) or _marks_from_context(survey, customs, open_shapes)
    mark: Mark = max(votes or marks, key=lambda each: (votes[each], each == "point"))
    if len(marks) == 2:
        mark = "comma" if not votes and commas and customs.delimiter == ";" else mark
        other = "comma" if mark == "point" else "point"
        what = "the numbers read with either a decimal point or a decimal comma"
        what += f"; a decimal {mark} was assumed"
        notes.doubt("decimal", what, ("decimal", mark), ("decimal", other), [example(open_shapes[0])])
    elif mark == "comma":
        shape = next(shape for shape, form in survey.numbers.items() if {",", "."} & set(form.digits))
        what = "read with a comma for decimals and a point for thousands"
        fix = "" if votes else "Pass --decimal point if not."
        notes.add("decimal", what, fix, [example(shape)], option=("decimal", "comma"))
    elif commas and not votes:
        what = "commas were read as thousands separators"
        notes.add("decimal", what, "Pass --decimal comma if not.", commas[:1], option=("decimal", "point"))
    return mark


def _marks_from_context(survey: Survey, customs: Customs, open_shapes: list[int]) -> set[Mark]:
    forms = [survey.numbers[shape] for shape in open_shapes]
    written = {character for form in forms for character in form.digits if character in ",."}
    if len(written) == 1 and len(customs.marks) == 1:
        return set(customs.marks)
    # Bare numbers beside ones that all have three digits after the mark are a sign of thousands.
    bare = [shape for shape, form in survey.numbers.items() if form.digits.isdigit() and form.digits != "0"]
    if written == {"."}:
        is_point = customs.delimiter in (",", None) and survey.share(bare) <= 0.1 and forms[0].unit != "€"
    else:
        is_money = all(form.unit in ("$", "£", "¥", "￥", "円", "₹", "US$") for form in forms)
        is_point = written == {","} and (is_money or (bool(bare) and customs.delimiter == ","))
    return {"point"} if is_point and not customs.may_be_comma else {"point", "comma"}


def _needed(survey: Survey) -> dict[DateOrder, str]:
    """For each order of day and month, a date that reads in no other."""
    days = reversed(survey.days.items())
    return {_ORDERS[not day]: text for text, (day, month, _) in days if bool(day) != bool(month)}


def date_order(survey: Survey, customs: Customs, options: Options, notes: Notes) -> DateOrder | None:
    """None when some dates need one order and some the other."""
    needed, asked = _needed(survey), options.dates if options.dates in _ORDERS else None
    either = [text for text, (day, month, _) in survey.days.items() if day != month][:1]
    gaps = {form.gap for form in survey.dates.values() if form.needs_order}
    orders = list(needed or customs.orders or _ORDERS[: 1 if gaps == {"."} else 2])
    is_european = customs.delimiter == ";" or "comma" in customs.marks
    order = orders[0] if len(orders) == 1 and (needed or not asked) else asked or _ORDERS[not is_european]
    if not asked and _is_year_first(survey, order, gaps, options, notes):
        return "year-first"
    if len(needed) == 2 and not asked:
        what = "kept as text, because some dates are day-first and some month-first"
        notes.add("dates", what, "Pass --dates to read those of one order.", needed.values(), ambiguous=True)
        return None
    if len(needed) == 1:
        against = f", against --dates {asked}" * (asked not in (None, order))
        what = f"dates were read {order}, as some must be{against}"
        notes.add("dates", what, values=needed.values(), option=("dates", order))
    elif either and not asked and len(orders) == 1:
        reason = "like those of another column" if customs.orders else "as is the custom with points"
        notes.add("dates", f"dates were read {order}, {reason}", "Pass --dates if not.", either)
    elif either and not asked:
        what = f"the dates read both day-first and month-first; {order} was assumed"
        notes.doubt("dates", what, ("dates", order), ("dates", _ORDERS[order == "day-first"]), either)
    return order


def _is_year_first(survey: Survey, order: DateOrder, gaps: set[str], options: Options, notes: Notes) -> bool:
    """A column's dates lie close together, so an order that scatters them over decades is the less likely."""
    usual, by_year = ([days[at] for days in survey.days.values()] for at in (_ORDERS.index(order), 2))
    if not by_year or not all(by_year) or options.dates:
        return bool(by_year) and all(by_year)
    is_closer = not all(usual) or max(by_year) - min(by_year) < (max(usual) - min(usual)) / 2
    if not is_closer or max(by_year).year > dt.date.today().year + 1:
        return False
    chosen, other = ("year-first", order)[:: -1 if gaps == {"/"} and all(usual) else 1]
    what = f"the dates read both year-first and {order}; {chosen} was assumed"
    notes.doubt("dates", what, ("dates", chosen), ("dates", other), list(survey.days)[:1])
    return chosen == "year-first"


def latest_year(years: set[int], example: str, notes: Notes) -> int:
    """The last year that two digits may stand for. `years` are as read up to LATEST_YEAR."""
    now, name = dt.date.today().year, (notes.column or "").lower()
    is_past = re.search(r"birth|\bdob\b|born|geb|naissance|nacimiento|hired|joined|founded|built", name)
    is_future = re.search(r"matur|due|expir|until|\bend|retire", name)
    latest = now if is_past else LATEST_YEAR
    what = f"the last two digits were read as a year from {latest - 99} to {latest}"
    if max(years) > now + 10 and not is_past and not is_future:
        what += ", but may be in the past"
        notes.doubt("dates", what, ("latest_year", latest), ("latest_year", now), [example])
    else:
        notes.add("dates", what, "Pass --latest-year if not.", [example])
    return latest
