"""Give each column its type, from all of its values."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files import markers
from abs_tasks.sources.files.codes import code_reason, holds_dates, names_a_code
from abs_tasks.sources.files.conventions import Customs, date_order, decimal_mark, latest_year
from abs_tasks.sources.files.dates import LATEST_YEAR, to_datetimes
from abs_tasks.sources.files.grid import Floats, Mask, Texts, blanks, examples, mask_of, spread
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.numbers import to_floats
from abs_tasks.sources.files.options import Options
from abs_tasks.sources.files.survey import Survey

_MOSTLY = 0.75
_SENTINELS = (-99, -999, -9999, -99999, -99.9, -99.99, -999.9, -999.99, -9999.9)
_KEEP = "Pass --text to keep the column as written."
_FORCE = "Pass --numbers to read the column as numbers."


@dataclass(slots=True)
class Column:
    texts: Texts
    survey: Survey | None
    """None for a column of words."""
    stored: str | None
    """See `Grid.stored`."""
    options: Options
    notes: Notes
    strays: Any = None
    """The text of the cells that did not fit the type that `typed` gave, if any."""

    @property
    def name(self) -> str:
        return self.notes.column or ""

    @property
    def share(self) -> float:
        """The part of its filled cells that are numbers."""
        return self.survey.share(self.survey.numbers) if self.survey else 0

    def floats(self, customs: Customs) -> Floats:
        assert self.survey
        if self.survey.plain is not None:
            return np.asarray(self.survey.plain, float)
        mark = decimal_mark(self.survey, customs, self.options, Notes(""), stored=self.stored == "fractions")
        return to_floats(self.survey.shapes, self.survey.numbers, mark)

    def typed(self, customs: Customs) -> Any:
        """The values, as an array that pandas takes. They stay words if their type declines with None."""
        survey, typed = self.survey, None
        if self.options.keeps_as_text(self.name):
            return _text_array(self.texts, mask_of(pc.equal(self.texts, "")))
        if survey and (self.name in self.options.numbers or self.share >= 0.5):
            typed = None if self._stays_text(survey, customs) else self._numbers(survey, customs)
        elif survey and holds_dates(survey, self.name):
            typed = self._dates(survey, customs) if survey.plain is None else survey.plain
        elif survey and self.stored not in ("text", "json"):
            typed = self._truths(survey)
        return self._words(customs) if typed is None else typed

    def _words(self, customs: Customs) -> Any:
        texts, missing = self.texts, blanks(self.texts)
        if missing.all():
            return np.full(len(texts), np.nan)
        known = markers.IN_TYPED_TEXT if self.stored in ("text", "json") else markers.AMONG_WORDS
        marked = markers.where(texts, known)
        if marked.any() and not self.options.keep_markers:
            is_na = marked & mask_of(pc.equal(texts, "NA"))
            is_code = bool(re.search("(?i)region|countr|continent|market|territor|code", self.name))
            is_code |= any(re.fullmatch("[A-Z]{2,5}", cell) and cell not in known for cell in spread(texts))
            if is_na.any() and (is_code or not customs.na_is_missing):
                what = f"{count(int(is_na.sum()), 'cell')} that could mean missing kept as text"
                if customs.na_is_missing:
                    self.notes.doubt("missing", what, ("text", self.name), ("missing", "NA"), ["NA"])
                else:
                    self.notes.add("missing", what, "Pass --missing if they are missing.", ["NA"])
                marked &= ~is_na
            self._note_markers(marked)
            missing |= marked
        return _text_array(texts, missing)

    def _note_markers(self, where: Mask) -> None:
        found, what = examples(self.texts, where), f"{count(int(where.sum()), 'cell')} read as missing"
        if any(cell.lower() in markers.SPREADSHEET_ERRORS for cell in found):
            fix = "Correct the cells, or pass --missing to accept."
            self.notes.add("missing", f"{what}, spreadsheet errors among them", fix, found, ambiguous=True)
        elif found:
            self.notes.add("missing", what, "Pass --keep-markers if not.", found)

    def _truths(self, survey: Survey) -> Any:
        words = {shape: survey.shapes.forms[shape].strip().lower() for shape in survey.filled}
        if not words or not set(words.values()) <= {"true", "false"}:
            return None
        self._note_markers(survey.shapes.where(survey.markers))
        values = survey.shapes.where(shape for shape, word in words.items() if word == "true")
        missing = ~survey.shapes.where(words)
        return pd.arrays.BooleanArray(values, missing) if missing.any() else values

    def _stays_text(self, survey: Survey, customs: Customs) -> bool:
        shapes, forms, notes = survey.shapes, survey.numbers, self.notes
        if self.name in self.options.numbers:
            return False
        shown = [shapes.example(max(forms, key=lambda shape: forms[shape].is_code))]
        units = {form.unit.removesuffix("s") or form.unit: at for at, form in forms.items() if form.unit}
        written = [shapes.forms[shape].strip() for shape in forms]
        # JSON has no decimals, so money comes as strings with a fixed number of places.
        places = {len(form.partition(".")[2]) for form in written}
        is_amount = self.stored == "json" and len(places) == 1 and min(places) > 1
        is_amount |= any(re.search(r"[^\d. ]", form) for form in written)
        is_open = self.stored in ("text", "json") and not is_amount
        if self.stored != "fractions" and (reason := code_reason(survey, self.name, customs.delimiter)):
            notes.add("codes", f"kept as text, because {reason}", _FORCE, shown)
        elif len(units) > 1:
            what = "kept as text, because the numbers have different units or currencies"
            notes.add("units", what, _FORCE, map(shapes.example, units.values()), ambiguous=True)
        elif survey.share(forms) < _MOSTLY:
            strays = shapes.where(survey.strays)
            what = f"kept as text, because numbers are mixed with {count(int(strays.sum()), 'other value')}"
            notes.add("mixed", what, _FORCE, examples(shapes.texts, strays))
        elif is_open or all(re.fullmatch(r"\d+[lLmg]", form) for form in written):
            doubt_numbers(shown, notes)
        else:
            return False
        return True

    def _numbers(self, survey: Survey, customs: Customs) -> Any:
        shapes, forms, asked = survey.shapes, survey.numbers, self.name in self.options.numbers
        if survey.plain is not None:
            return self._undisguised(survey.plain)
        mark = decimal_mark(survey, customs, self.options, self.notes, stored=self.stored == "fractions")
        values = to_floats(shapes, forms, mark)
        self._note_style(survey)
        zeros = [shape for shape in survey.markers if markers.may_be_zero(shapes.forms[shape])]
        if self.name in self.options.zero:
            values[shapes.where(zeros)] = 0
        elif zeros and not asked:
            what = f"{count(shapes.size(zeros), 'cell')} read as missing may mean zero"
            shown = map(shapes.example, zeros)
            self.notes.doubt("missing", what, ("numbers", self.name), ("zero", self.name), shown)
        if others := [shape for shape in survey.markers if shape not in zeros]:
            self._note_markers(shapes.where(others))
        values = values if asked else self._undisguised(values)
        flagged = [shape for shape, form in forms.items() if form.is_flagged]
        if strays := survey.strays:
            return self._with_strays(values, shapes.where(strays), shapes.where(strays + flagged), "numbers")
        if flagged:
            what = "read without the flags beside them, with the text kept in an added (text) column"
            self.notes.add("mixed", what, _KEEP, map(shapes.example, flagged[:4]))
            self.strays = _text_array(self.texts, ~shapes.where(flagged))
        is_whole = values.dtype.kind == "f" and all(form.is_whole(mark) for form in forms.values())
        if is_whole and shapes.size(forms) == len(values) and max(values.max(), -values.min()) < 2**53:
            values = values.astype(np.int64)
        return values

    def _note_style(self, survey: Survey) -> None:
        shapes, forms, notes = survey.shapes, survey.numbers, self.notes
        with_unit = {form.unit: shape for shape, form in forms.items() if form.unit}
        if "%" in with_unit:
            bare = [shape for shape, form in forms.items() if not form.unit and form.digits != "0"]
            values = map(shapes.example, [with_unit["%"], *bare[:1]])
            what = "percents were read as written, not as fractions" + ", but some have no sign" * bool(bare)
            notes.add("units", what, _KEEP, values, ambiguous=bool(bare))
        elif with_unit:
            what = "read as numbers without their currency or unit"
            notes.add("units", what, _KEEP, map(shapes.example, with_unit.values()))
        if negatives := [shape for shape, form in forms.items() if form.sign == "()"]:
            what = f"{count(shapes.size(negatives), 'cell')} in accounting style read as negative"
            notes.add("negatives", what, _KEEP, [shapes.example(negatives[0])])
        if infinite := [shape for shape in forms if "inf" in shapes.forms[shape].lower()]:
            what = f"{count(shapes.size(infinite), 'cell')} read as infinite"
            notes.add("missing", what, "Pass --missing to leave them out.", [shapes.example(infinite[0])])

    def _undisguised(self, values: Floats) -> Any:
        """Numbers may stand for something else: doubt a code for missing, and convert a count of days."""
        lowest = float(np.fmin.reduce(values))
        others, code = values[values > lowest] if lowest in _SENTINELS else values[:0], f"{lowest:g}"
        if len(others) and others.min() > lowest / 2 and (lowest < -900 or len(values) - len(others) > 1):
            what = "the lowest number looks like a code for missing, but was kept"
            self.notes.doubt("missing", what, ("numbers", self.name), ("missing", code), [code])
        is_named_date = re.search(r"(?i)(?<![a-z])(?<!to.)(date|datum|fecha)$", self.name)
        if not (is_named_date and 20_000 < lowest <= np.fmax.reduce(values) < 60_000):
            return values
        what = "read as dates, from a spreadsheet's count of days"
        self.notes.add("dates", what, "Pass --numbers if not.", [code])
        return np.datetime64("1899-12-30", "us") + np.round(values * 86_400).astype("timedelta64[s]")

    def _with_strays(self, values: Any, where: Mask, kept: Mask, kind: str) -> Any:
        what = f"read as {kind}; {count(int(where.sum()), 'other value')} became missing"
        if self.name in self.options.numbers:
            self.notes.add("mixed", what, values=examples(self.texts, where))
            return values
        what += ", with the text kept in an added (text) column"
        fix = f"Pass {'--numbers' if kind == 'numbers' else '--missing'} to accept, or --text."
        self.notes.add("mixed", what, fix, examples(self.texts, where), ambiguous=True)
        self.strays = _text_array(self.texts, ~kept)
        return values

    def _dates(self, survey: Survey, customs: Customs) -> Any:
        shapes, forms, options = survey.shapes, survey.dates, self.options
        if len(zoned := {form.zoned: shape for shape, form in forms.items()}) == 2:
            what = "kept as text, because only some of the times have a time zone"
            self.notes.add("dates", what, values=map(shapes.example, zoned.values()))
            return None
        noted = len(self.notes.decisions)
        if (order := date_order(survey, customs, options, self.notes)) is None:
            return None
        values, offsets = to_datetimes(shapes, forms, order, LATEST_YEAR, options.offsets)
        strays = shapes.where(survey.filled) & pd.isna(values)
        if strays.sum() > (1 - _MOSTLY) * shapes.size(survey.filled) and options.dates is None:
            del self.notes.decisions[noted:]  # These were sort codes or versions, which need no note.
            return None
        short = [shape for shape, form in forms.items() if form.short_year]
        if short and (years := set(pd.DatetimeIndex(values[shapes.where(short)]).dropna().year.unique())):
            latest = options.latest_year or latest_year(years, shapes.example(short[0]), self.notes)
            if latest != LATEST_YEAR:
                values, _ = to_datetimes(shapes, forms, order, latest, options.offsets)
        if len(offsets) > 1 and options.offsets is None:
            what = "the offsets from UTC differ; times were read as the local clock showed them, not as UTC"
            self.notes.doubt("dates", what, ("offsets", "local"), ("offsets", "utc"))
        self._note_markers(shapes.where(survey.markers))
        return self._with_strays(values, strays, strays, "dates") if strays.any() else values


def doubt_numbers(values: list[str], notes: Notes) -> None:
    name = notes.column or ""
    if names_a_code(name):
        notes.add("codes", "kept as text, as it was written", _FORCE, values)
    else:
        what = "kept as text, as it was written, but may hold numbers"
        what += ", which must be converted before arithmetic"
        notes.doubt("mixed", what, ("text", name), ("numbers", name), values)


def _text_array(texts: Texts, missing: Mask) -> Any:
    return (pc.if_else(pa.array(missing), None, texts) if missing.any() else texts).to_pandas().array
