"""What a column's cells look like, and what the columns together say about a file's customs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow.compute as pc

from abs_tasks.sources.files.dates import DateForm, date_form, date_forms, order_evidence
from abs_tasks.sources.files.grid import Texts, blanks, select, spread
from abs_tasks.sources.files.markers import is_marker
from abs_tasks.sources.files.numbers import NumberForm, number_form, number_forms
from abs_tasks.sources.files.options import DateOrder, Mark, Options
from abs_tasks.sources.files.shapes import Shapes, shapes_of

_FULL_WIDTH_DIGIT = re.compile("[０-９]")
_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")


@dataclass(frozen=True, slots=True)
class Survey:
    shapes: Shapes
    """The column's cells."""
    markers: list[int]
    """The shapes that mean missing."""
    filled: list[int]
    """The shapes that are neither empty nor markers."""
    numbers: dict[int, NumberForm]
    """The shapes that are numbers."""
    dates: dict[int, DateForm]
    """The shapes that are dates."""
    stored: bool = False
    """Whether the format itself held fractions in this column."""
    orders: dict[str, str] = field(default_factory=dict)
    """An example for each order of day and month that the dates allow."""

    def share(self, shapes: Sequence[int] | dict[int, NumberForm] | dict[int, DateForm]) -> float:
        return self.shapes.size(shapes) / max(1, self.shapes.size(self.filled))

    def votes(self) -> dict[Mark, int]:
        """How many cells make sense under only one decimal mark."""
        votes: dict[Mark, int] = {}
        for shape, form in self.numbers.items():
            if len(form.marks) == 1:
                votes[form.marks[0]] = votes.get(form.marks[0], 0) + self.shapes.counts[shape]
        return votes


@dataclass(frozen=True, slots=True)
class Customs:
    """What a table's other columns prove."""

    marks: frozenset[Mark]
    """The decimal marks that some column needs."""
    orders: frozenset[DateOrder]
    """The orders of day and month that some column needs."""
    na_is_missing: bool
    """Whether NA stands among numbers or dates."""
    delimiter: str | None
    """What stood between the cells."""


def is_value(cell: str) -> bool:
    """Whether a cell holds a number or a date."""
    return bool(number_form(cell) or date_form(cell))


def may_hold_values(texts: Texts) -> bool:
    """False when a sample shows words, which spares a large column of free text the full survey."""
    cells = [cell for cell in spread(texts) if not is_marker(cell)]
    if len(cells) < 20 and len(texts) > 300 and not (blank := blanks(texts)).all():
        cells = [cell for cell in spread(select(texts, ~blank)) if not is_marker(cell)]
    digits = sum(
        is_value(cell) or cell.lower() in ("true", "false") or cell[0].isdigit() for cell in cells[:300]
    )
    return digits >= len(cells) / 4


def survey_of(texts: Texts, options: Options, *, stored: bool = False) -> Survey:
    shapes = shapes_of(texts)
    if any(_FULL_WIDTH_DIGIT.search(form) for form in shapes.forms):
        shapes = shapes_of(pc.utf8_normalize(texts, "NFKC"))
    written = [shape for shape, form in enumerate(shapes.forms) if form.strip()]
    markers = [] if options.keep_markers else [shape for shape in written if is_marker(shapes.forms[shape])]
    numbers, dates = number_forms(shapes), date_forms(shapes)
    filled = sorted(set(written) - set(markers))
    return Survey(shapes, markers, filled, numbers, dates, stored, order_evidence(shapes, dates))


def customs_of(surveys: Sequence[Survey], delimiter: str | None) -> Customs:
    numeric = [survey for survey in surveys if survey.share(survey.numbers) > 0.5]
    dated = [survey for survey in surveys if survey.share(survey.dates) > 0.5]
    return Customs(
        frozenset(mark for survey in numeric if not survey.stored for mark in survey.votes()),
        frozenset(order for order in _ORDERS for survey in dated if order in survey.orders),
        any(survey.shapes.forms[shape] == "NA" for survey in numeric + dated for shape in survey.markers),
        delimiter,
    )
