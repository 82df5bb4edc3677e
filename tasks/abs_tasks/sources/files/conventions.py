"""Settle a column's decimal mark and its order of day and month, or say that the file cannot."""

from abs_tasks.sources.files.notes import Notes
from abs_tasks.sources.files.options import DateOrder, Mark, Options
from abs_tasks.sources.files.survey import Customs, Survey

_PASS_DECIMAL = "Pass --decimal point or --decimal comma."
_PASS_DATES = "Pass --dates day-first or --dates month-first."


def decimal_mark(survey: Survey, customs: Customs, options: Options, notes: Notes) -> Mark:
    """The mark for the cells that read both ways. Any other cell has only its own reading."""
    votes = survey.votes()
    open_shapes = [shape for shape, form in survey.numbers.items() if form.reads_both_ways]
    if survey.stored:
        commas = [shape for shape in open_shapes if "," in survey.numbers[shape].digits]
        if commas and ("comma" in votes or "comma" in customs.marks or options.decimal == "comma"):
            what = (
                "numbers typed as text stand among real ones; their comma was read as a thousands separator"
            )
            notes.add(
                "decimal",
                what,
                "Correct the cells.",
                values=[survey.shapes.example(commas[0])],
                ambiguous=True,
            )
        return "point"
    if options.decimal:
        return options.decimal
    if len(votes) == 2:
        mark = max(votes, key=votes.__getitem__)
        shown = {form.marks: shape for shape, form in survey.numbers.items() if len(form.marks) == 1}
        what = "both decimal points and decimal commas occur; each number was read by its own"
        values = map(survey.shapes.example, [*shown.values(), *open_shapes[:1]])
        notes.add("decimal", what, _PASS_DECIMAL, values=values, ambiguous=bool(open_shapes))
        return mark
    if not votes and not open_shapes:
        return "point"
    settled = next(iter(votes), None) or _mark_from_context(survey, customs, open_shapes)
    if settled is None:
        what = "the numbers read with either a decimal point or a decimal comma; a decimal point was assumed"
        notes.doubt(
            "decimal",
            what,
            ("decimal", "point"),
            ("decimal", "comma"),
            [survey.shapes.example(open_shapes[0])],
        )
    elif settled == "comma":
        shape = next(shape for shape, form in survey.numbers.items() if {",", "."} & set(form.digits))
        what = "read with a comma for decimals and a point for thousands"
        fix = "" if votes else "Pass --decimal point if not."
        notes.add("decimal", what, fix, values=[survey.shapes.example(shape)], option=("decimal", "comma"))
    elif not votes and (commas := [shape for shape in open_shapes if "," in survey.numbers[shape].digits]):
        what = "commas were read as thousands separators"
        values = map(survey.shapes.example, commas[:1])
        notes.add("decimal", what, "Pass --decimal comma if not.", values=values, option=("decimal", "point"))
    return settled or "point"


def _mark_from_context(survey: Survey, customs: Customs, open_shapes: list[int]) -> Mark | None:
    forms = [survey.numbers[shape] for shape in open_shapes]
    written = {character for form in forms for character in form.digits if character in ",."}
    if len(written) == 2:
        return None
    if len(customs.marks) == 1:
        return next(iter(customs.marks))
    if customs.marks:
        return None
    if customs.delimiter == ";":
        return "comma" if written == {","} else None
    # Bare numbers beside ones that all have three digits after the mark are a sign of thousands.
    bare = [shape for shape, form in survey.numbers.items() if form.digits.isdigit() and form.digits != "0"]
    if written == {"."}:
        looks_grouped = survey.share(bare) > 0.1 or any(form.unit == "€" for form in forms)
        return "point" if customs.delimiter in (",", None) and not looks_grouped else None
    is_money = all(form.unit in ("$", "£", "¥", "￥", "円", "₹", "US$") for form in forms)
    return "point" if is_money or (bare and customs.delimiter == ",") else None


def date_order(survey: Survey, customs: Customs, options: Options, notes: Notes) -> DateOrder | None:
    """None when some dates need one order and some the other."""
    evidence = survey.orders
    if not evidence:
        return "day-first"
    if "day-first" in evidence and "month-first" in evidence:
        if options.dates is None:
            what = "kept as text, because some dates are day-first and some month-first"
            values = [evidence["day-first"], evidence["month-first"]]
            notes.add("dates", what, _PASS_DATES, values=values, ambiguous=True)
        return options.dates
    order: DateOrder
    if evidence.keys() != {"either"}:
        order = "day-first" if "day-first" in evidence else "month-first"
        against = f", against --dates {options.dates}" if options.dates not in (None, order) else ""
        what = f"dates were read {order}, as some must be{against}"
        notes.add("dates", what, values=[evidence[order]], option=("dates", order))
        return order
    if options.dates:
        return options.dates
    if len(customs.orders) == 1:
        order, reason = next(iter(customs.orders)), "like those of another column"
    elif not customs.orders and all(form.dotted for form in survey.dates.values() if form.needs_order):
        order, reason = "day-first", "as is the custom with points"
    else:
        order = "day-first" if customs.delimiter == ";" or "comma" in customs.marks else "month-first"
        what = f"the dates read both day-first and month-first; {order} was assumed"
        other = "month-first" if order == "day-first" else "day-first"
        notes.doubt("dates", what, ("dates", order), ("dates", other), [evidence["either"]])
        return order
    notes.add(
        "dates", f"dates were read {order}, {reason}", "Pass --dates if not.", values=[evidence["either"]]
    )
    return order
