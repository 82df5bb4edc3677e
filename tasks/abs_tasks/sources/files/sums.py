"""Find rows whose amounts are the sums of other rows, and say how unlikely that is by chance."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from abs_tasks.sources.files.grid import Floats, Mask, Positions

ROWS_TRIED = 20_000
"""In a longer table, only labelled rows are tried as sums."""
_STARTS = 50
_PATIENCE = 300


class Fit(NamedTuple):
    digits: float
    """Chance would give it about once in ten to this power."""
    size: int
    """How many rows were added up."""
    share: float
    """The part of the row's amounts that fit."""
    columns: frozenset[int]
    """The columns that fit."""
    is_group: bool
    """Whether those rows start at the table's edge or at another sum."""


class Sums:
    def __init__(self, amounts: Iterable[Floats], rows: int) -> None:
        self.amounts = list(amounts)
        self.counted: Mask = np.ones(rows, bool)
        self._units, self._steps = np.array([_unit_and_step(each) for each in self.amounts]).reshape(-1, 2).T

    def of_runs(
        self, rows: Sequence[int], accepts: Callable[[int, Fit], bool], means: Sequence[int] = ()
    ) -> dict[int, Fit]:
        """Which rows sum a run just above or below them, or all others. They are then no longer counted."""
        length, tries_all = len(self.counted), len(rows) == len(self.counted)
        # A long table's rows between those that are tried count as one.
        cuts = np.arange(length) if length <= ROWS_TRIED else np.unique([0, *rows, *np.add(rows, 1) % length])
        found: dict[int, Fit] = {}
        for step in (1, -1) if self.amounts and rows else ():
            if not (left := [row for row in rows if self.counted[row]]):
                break
            cells = self._added(lambda column: np.add.reduceat(column, cuts))[::step]
            running = np.concatenate([cells[:1] * 0, cells.cumsum(0)])
            places = np.searchsorted(cuts, left) if step == 1 else len(cuts) - 1 - np.searchsorted(cuts, left)
            removed, edges, start, covered = running[0], [running[0]], 0, 0
            for row, at in list(zip(left, places.tolist(), strict=True))[::step][:ROWS_TRIED]:
                if tries_all and 2 * covered + _PATIENCE < at < length - 1:
                    continue
                groups = [edges[0], *edges[-_STARTS:]]
                starts = np.concatenate([groups, running[max(start, at - _STARTS) : at] - removed])
                spans = np.concatenate([[running[-1] - removed - cells[at]], running[at] - removed - starts])
                digits, fits = self._compared(cells[at, 0], spans, may_be_mean=row in means)
                best = int((digits + 10 * fits.sum(1)).argmax())
                columns = frozenset(np.flatnonzero(fits[best]).tolist())
                share = len(columns) / max(1, int(cells[at, 1].sum()))
                fit = Fit(digits[best], int(spans[best, 1].max()), share, columns, best <= len(groups))
                if share and accepts(row, fit):
                    found[row], self.counted[row], removed = fit, False, removed + cells[at]
                    start, covered = at + 1, covered + fit.size * (fit.size > 1)
                if row in found or not tries_all:
                    edges.append(running[at + 1] - removed)
        return found

    def of_categories(self, codes: Positions) -> dict[int, float]:
        """The categories whose rows, wherever they stand, add up to all the other rows, with `Fit.digits`."""
        sizes = np.bincount(codes)
        if len(sizes) < 3 or not self.amounts:
            return {}
        own = self._added(lambda column: np.bincount(codes, column))
        digits, _ = self._compared(own[:, 0], own.sum(0) - own, may_be_mean=False)
        # With half of the rows, a category would add up to the rest in a column of years.
        found = np.flatnonzero((digits >= 2) & (sizes > 1) & (sizes <= len(codes) / 2.5))
        return {int(code): float(digits[code]) for code in found}

    def sizes(self, rows: Sequence[int] | Positions) -> Floats:
        """The sum of these rows in each column and the largest of them, with signs ignored."""
        parts = (abs(each[rows]) for each in self.amounts)
        return np.array([(np.nansum(part), np.fmax.reduce(part, initial=0)) for part in parts]).T

    def _added(self, add: Callable[[Any], Any]) -> Floats:
        """For each group of rows, the sum and then the number of the amounts in each column, zeros aside."""
        known = ((column, self.counted & np.isfinite(column) & (column != 0)) for column in self.amounts)
        return np.array([(add(np.where(has, each, 0)), add(has.astype(np.int32))) for each, has in known]).T

    def _compared(self, values: Floats, spans: Floats, *, may_be_mean: bool) -> tuple[Floats, Mask]:
        """For each span, the digits by which it fits the values, and the columns that fit."""
        totals, sizes = spans[:, 0], np.maximum(spans[:, 1], 1)
        error, steps = abs(totals - values), self._steps
        # Each addend may have been rounded for display.
        fits = error <= np.minimum(self._units * sizes**0.5, abs(values) / 500) + abs(values) * 1e-9
        if may_be_mean:
            places = np.array([_unit_and_step(value)[0] for value in values[:, None]])
            is_mean = ~fits & (abs(totals / sizes - values) <= places / 2 + 1e-9) & (sizes > 1)
            fits, error, steps = fits | is_mean, error * ~is_mean, np.where(is_mean, places * 5, steps)
        fits &= values != 0
        digits = np.log10(np.maximum(abs(totals) / sizes / (steps + 2 * error), 1))
        # Among sums, a column that only repeats one amount is no evidence.
        return (digits * fits * ((sizes > 1) | (sizes.max(1, keepdims=True) == 1))).sum(1), fits


def _unit_and_step(column: Floats) -> tuple[float, float]:
    """The last decimal place in use, and the largest number that divides all: round amounts fit easily."""
    values = (head := column[:500])[abs(head) < 1e12]
    place = next((at for at in range(6) if np.allclose(values, values.round(at), rtol=1e-12, atol=0)), 6)
    return 10.0**-place, max(1, np.gcd.reduce((values * 10**place).round().astype(np.int64))) / 10**place
