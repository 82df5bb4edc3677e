"""Give each column its type, from all of its values."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files import markers
from abs_tasks.sources.files.conventions import date_order, decimal_mark
from abs_tasks.sources.files.dates import to_datetimes
from abs_tasks.sources.files.grid import Floats, Mask, Texts, blanks, examples, mask_of, spread
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.numbers import mark_for, to_floats
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.survey import Customs, Survey

_MOSTLY = 0.75
_NAMES_A_CODE = re.compile(
    r"(?i)(?:^|[\W_])(?:id|code|zip|postcode|sku|ref|reference|phone|version|ticket|no|nr)\.?$|(?-i:[a-z](?:Id|ID|No)$)"
)
_CODE = re.compile(r"[A-Za-z]+[-/_]?\d[\w/-]*|\d+[-/]?[A-Za-z][\w/-]*")
_SENTINELS = (-99, -999, -9999, -99999, -99.9, -99.99, -999.9, -999.99, -9999.9)
_KEEP = "Pass --text to keep the column as written."


@dataclass(frozen=True, slots=True)
class Column:
    values: Any
    """An array that pandas takes."""
    strays: Any = None
    """The text of the cells that did not fit the column's type, if any."""


def without_listed(texts: Texts, options: Options, notes: Notes) -> Texts:
    """Empty the cells that the user says are missing."""
    if not options.missing:
        return texts
    listed = pc.is_in(pc.utf8_trim_whitespace(texts), pa.array(options.missing))
    if (where := mask_of(listed)).any():
        notes.add(
            "missing",
            f"{count(int(where.sum()), 'cell')} set to missing, as asked",
            values=examples(texts, where),
        )
    return pc.if_else(listed, "", texts)


def text_array(texts: Texts, missing: Mask) -> Any:
    if missing.any():
        texts = pc.if_else(pa.array(missing), pa.scalar(None, pa.string()), texts)
    return texts.to_pandas().array


def typed_column(
    texts: Texts, survey: Survey | None, customs: Customs, options: Options, notes: Notes
) -> Column:
    name = notes.column or ""
    if options.keeps_as_text(name):
        return Column(text_array(texts, mask_of(pc.equal(texts, ""))))
    column = None
    if survey and (name in options.numbers or survey.share(survey.numbers) >= 0.5):
        column = _numbers(survey, customs, options, notes)
    elif survey and survey.share(survey.dates) >= _MOSTLY:
        column = _dates(survey, customs, options, notes)
    elif survey:
        column = _truths(survey, notes)
    return column or _words(texts, customs, options, notes)


def _words(texts: Texts, customs: Customs, options: Options, notes: Notes) -> Column:
    missing = blanks(texts)
    if missing.all():
        return Column(np.full(len(texts), np.nan))
    known = markers.IN_ANY_COLUMN | {error.upper() for error in markers.SPREADSHEET_ERRORS} | {"NA"}
    marked = mask_of(pc.is_in(texts, pa.array(sorted(known))))
    if marked.any() and not options.keep_markers:
        is_na = mask_of(pc.equal(texts, "NA"))
        among_codes = any(re.fullmatch("[A-Z]{2,4}", cell) and cell not in known for cell in spread(texts))
        if is_na.any() and (among_codes or not customs.na_is_missing):
            what = f"{count(int(is_na.sum()), 'cell')} that could mean missing kept as text"
            notes.add("missing", what, "Pass --missing if they are missing.", values=["NA"])
            marked &= ~is_na
        _note_markers(texts, marked, notes)
        missing |= marked
    return Column(text_array(texts, missing))


def _note_markers(texts: Texts, where: Mask, notes: Notes) -> None:
    if where.any():
        found = examples(texts, where)
        cells = count(int(where.sum()), "cell")
        if any(cell.lower() in markers.SPREADSHEET_ERRORS for cell in found):
            what = f"{cells} read as missing, spreadsheet errors among them"
            notes.add(
                "missing",
                what,
                "Correct the cells, or pass --missing to accept.",
                values=found,
                ambiguous=True,
            )
        else:
            notes.add("missing", f"{cells} read as missing", "Pass --keep-markers if not.", values=found)


def _truths(survey: Survey, notes: Notes) -> Column | None:
    words = {shape: survey.shapes.forms[shape].strip().lower() for shape in survey.filled}
    if not words or not set(words.values()) <= {"true", "false"}:
        return None
    _note_markers(survey.shapes.texts, survey.shapes.where(survey.markers), notes)
    values = survey.shapes.where(shape for shape, word in words.items() if word == "true")
    missing = ~survey.shapes.where(words)
    return Column(pd.arrays.BooleanArray(values, missing) if missing.any() else values)


def _numbers(survey: Survey, customs: Customs, options: Options, notes: Notes) -> Column | None:
    shapes, forms = survey.shapes, survey.numbers
    strays = [shape for shape in survey.filled if shape not in forms]
    asked = notes.column in options.numbers
    if not asked and _stays_text(survey, strays, notes):
        return None
    mark = decimal_mark(survey, customs, options, notes)
    values = to_floats(shapes, forms, mark)
    _note_style(survey, notes)
    if survey.markers:
        _note_markers(shapes.texts, shapes.where(survey.markers), notes)
    if not asked:
        values = undisguised(values, notes)
    if strays:
        return _with_strays(values, shapes.texts, shapes.where(strays), "numbers", notes, asked=asked)
    whole = all(form.is_whole(mark_for(form, mark)) for form in forms.values())
    if (
        whole
        and values.dtype.kind == "f"
        and shapes.size(forms) == len(values)
        and max(values.max(), -values.min()) < 2**53
    ):
        return Column(values.astype(np.int64))
    return Column(values)


def _stays_text(survey: Survey, strays: list[int], notes: Notes) -> bool:
    shapes, forms = survey.shapes, survey.numbers
    force = "Pass --numbers to read the column as numbers."
    bare = all(form.digits.isdigit() and not form.unit for form in forms.values())
    codes = [shape for shape, form in forms.items() if form.is_code]
    # A long whole number among fractions is a quantity.
    if codes and (bare or survey.share(codes) > 0.5):
        what = "kept as text, because numbers would lose leading zeros or digits"
        notes.add("codes", what, force, values=[shapes.example(codes[0])])
        return True
    units = {form.unit.removesuffix("s") or form.unit: shape for shape, form in forms.items() if form.unit}
    if len(units) > 1:
        what = "kept as text, because the numbers have different units or currencies"
        notes.add("units", what, force, values=map(shapes.example, units.values()), ambiguous=True)
        return True
    if not strays:
        return False
    coded = bare and len(strays) < 1000 and shapes.size(strays) > 1
    coded = coded and all(_CODE.fullmatch(shapes.forms[shape].strip()) for shape in strays)
    if coded or _NAMES_A_CODE.search(notes.column or "") or survey.share(forms) < _MOSTLY:
        what = f"kept as text, because numbers are mixed with {count(shapes.size(strays), 'other value')}"
        notes.add("mixed", what, force, values=examples(shapes.texts, shapes.where(strays)))
        return True
    return False


def _note_style(survey: Survey, notes: Notes) -> None:
    shapes, forms = survey.shapes, survey.numbers
    with_unit = {form.unit: shape for shape, form in forms.items() if form.unit}
    if "%" in with_unit:
        bare = [shape for shape, form in forms.items() if not form.unit and form.digits != "0"]
        values = map(shapes.example, [with_unit["%"], *bare[:1]])
        what = "percents were read as written, not as fractions" + ", but some have no sign" * bool(bare)
        notes.add("units", what, _KEEP, values=values, ambiguous=bool(bare))
    elif with_unit:
        what = "read as numbers without their currency or unit"
        notes.add("units", what, _KEEP, values=map(shapes.example, with_unit.values()))
    if negatives := [shape for shape, form in forms.items() if form.sign == "()"]:
        what = f"{count(shapes.size(negatives), 'cell')} in accounting style read as negative"
        notes.add("negatives", what, _KEEP, values=[shapes.example(negatives[0])])
    if infinite := [shape for shape in forms if "inf" in shapes.forms[shape].lower()]:
        what = f"{count(shapes.size(infinite), 'cell')} read as infinite"
        notes.add("missing", what, "Pass --missing to leave them out.", values=[shapes.example(infinite[0])])


def undisguised(values: Floats, notes: Notes) -> Any:
    """Numbers may stand for something else: point out a code for missing, and convert a count of days."""
    lowest, highest = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    others = values[values > lowest] if lowest in _SENTINELS else values[:0]
    if len(others) and others.min() > lowest / 2 and (lowest < -900 or len(values) - len(others) > 1):
        what = "the lowest number looks like a code for missing, but was kept"
        code = f"{lowest:g}"
        notes.doubt("missing", what, ("numbers", notes.column or ""), ("missing", code), [code])
    is_named_date = re.search(r"(?i)(?<![a-z])(?<!to.)(date|datum|fecha)$", notes.column or "")
    if not (is_named_date and 20_000 < lowest <= highest < 60_000):
        return values
    what = "read as dates, from a spreadsheet's count of days"
    notes.add("dates", what, "Pass --numbers if not.", values=[f"{lowest:g}"])
    return np.datetime64("1899-12-30", "us") + np.round(values * 86_400).astype("timedelta64[s]")


def _with_strays(values: Any, texts: Texts, where: Mask, kind: str, notes: Notes, *, asked: bool) -> Column:
    what = f"read as {kind}; {count(int(where.sum()), 'other value')} became missing"
    if asked:
        notes.add("mixed", what, values=examples(texts, where))
        return Column(values)
    what += ", with the text kept in an added (text) column"
    fix = f"Pass {'--numbers' if kind == 'numbers' else '--missing'} to accept, or --text."
    notes.add("mixed", what, fix, values=examples(texts, where), ambiguous=True)
    return Column(values, text_array(texts, ~where))


def _dates(survey: Survey, customs: Customs, options: Options, notes: Notes) -> Column | None:
    shapes, forms = survey.shapes, survey.dates
    zoned = {form.zoned: shape for shape, form in forms.items()}
    if len(zoned) == 2:
        what = "kept as text, because only some of the times have a time zone"
        notes.add("dates", what, values=map(shapes.example, zoned.values()))
        return None
    # Sort codes and version numbers look like dates until they are read, and then need no note.
    tentative = Notes(notes.table, [], notes.column)
    order = date_order(survey, customs, options, tentative)
    values, offsets = to_datetimes(shapes, forms, order or "day-first")
    strays = shapes.where(survey.filled) & pd.isna(values)
    short = [shape for shape, form in forms.items() if form.short_year]
    if order and strays.sum() > (1 - _MOSTLY) * shapes.size(survey.filled) and options.dates is None:
        return None
    notes.decisions.extend(tentative.decisions)
    if order is None:
        return None
    if short:
        what = "the last two digits were read as a year from 1969 to 2068"
        notes.add("dates", what, _KEEP, values=[shapes.example(short[0])])
    if len(offsets) > 1:
        notes.add("dates", "times with different offsets were converted to UTC", _KEEP)
    if survey.markers:
        _note_markers(shapes.texts, shapes.where(survey.markers), notes)
    return (
        _with_strays(values, shapes.texts, strays, "dates", notes, asked=False)
        if strays.any()
        else Column(values)
    )
