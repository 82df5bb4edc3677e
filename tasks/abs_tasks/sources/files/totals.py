"""Find total and subtotal rows. A label makes a row a suspect, and arithmetic decides."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from abs_tasks.sources.files.grid import Floats, Mask, Texts, in_parallel, matching
from abs_tasks.sources.files.notes import Notes, count
from abs_tasks.sources.files.options import Options

_WORDS = (
    "total|totals|totale|totales|totaal|totalt|totaux|sum|summe|summa|suma|soma|somme|gesamt|insgesamt"
    "|gesamtsumme|gesamtergebnis|zwischensumme|ergebnis|subtotal|subtotals|subtotaal|subtotale|razem|ogółem|celkem"
    "|összesen|yhteensä|toplam|итого|всего|итог|σύνολο|المجموع|الإجمالي|कुल"
)
_IDEOGRAPHS = "合計|合计|総計|总计|總計|小計|小计|합계|총계|소계"
_SUMMARIES = "all|overall|average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|平均"
_EDGE = r"[\s:：*.()=_-]"
_HINT = f"tota|sum|som|gesamt|{_WORDS}|{_IDEOGRAPHS}|{_SUMMARIES}"
# These two are written for both Python's re and Arrow's RE2.
_LABEL = (
    rf"^{_EDGE}*(?:(?:grand|sub|sous|overall|net|общий)[ -]?)?(?:{_WORDS}|{_IDEOGRAPHS})"
    rf"(?: général| general| geral)?{_EDGE}*$"
)
_SUSPECT = (
    rf"^{_EDGE}*(?:(?:grand|sub|sous)[ -]?)?(?:{_WORDS}|{_SUMMARIES})(?:{_EDGE}|$)"
    rf"|{_EDGE}(?:{_WORDS}){_EDGE}*$|{_IDEOGRAPHS}"
)
_KEEP = "Pass --totals keep to keep them."
_SETTLE = "Pass --totals keep or --totals drop."


@dataclass(frozen=True, slots=True)
class Ledger:
    """A table as the search for totals sees it, whether it came from a file or a DataFrame."""

    labels: Sequence[Texts]
    """The columns in which a label may stand."""
    amounts: Callable[[], Iterable[Floats]]
    """The columns of numbers, read only when there is a suspect."""
    keep: Mask
    """The rows still taken for records."""
    last_may_be_total: bool
    """Whether the last record deserves a check even with no known label."""


@dataclass(slots=True)
class _Suspect:
    label: str
    is_plain: bool
    """Whether the label is a word for total and nothing else."""
    tested: int = 0
    matched: int = 0
    """In how many of the tested columns it is a sum of other rows."""
    best_digits: int = 0
    """The most significant digits in a matching sum: the more, the less likely by chance."""
    addends: range = range(0)
    """The rows of which it is the sum."""
    is_large: bool = False
    """Whether it is at least as large as the rows before it in some column."""

    def adds_up(self) -> bool:
        if self.is_plain:
            return self.matched > 0
        if self.matched == 0:
            return False
        return (
            self.best_digits >= 4
            or self.matched > self.tested / 2 + (self.best_digits < 2) / 2
            or (self.best_digits >= 3 and self.matched >= self.tested / 2)
        )


def is_total_label(cell: str) -> bool:
    return bool(re.match(_LABEL, cell, re.IGNORECASE))


def stands_out(numbers: Sequence[float]) -> bool:
    """Whether the last of a column's last few numbers is large enough to be its sum."""
    *others, last = numbers
    return len(others) > 1 and last != 0 and abs(last) >= 0.99 * abs(sum(others))


def total_rows(ledger: Ledger, options: Options, notes: Notes) -> list[int]:
    """The rows to leave out."""
    if options.totals == "keep" or options.keep_rows or np.count_nonzero(ledger.keep) < 2:
        return []
    suspects = _suspects(ledger)
    last = len(ledger.keep) - 1 - int(ledger.keep[::-1].argmax())
    unlabelled = ledger.last_may_be_total and last not in suspects
    if not suspects and not unlabelled:
        return []
    ordinary = ledger.keep.copy()
    ordinary[list(suspects)] = False
    if unlabelled:
        label = next((cell for texts in ledger.labels if (cell := texts[last].as_py().strip())), "")
        suspects[last], ordinary[last] = _Suspect(label, is_plain=False), False
    columns = list(ledger.amounts())
    for amounts in columns:
        _test(amounts, ordinary, suspects)
    _retest(columns, ordinary, suspects)
    if unlabelled and last in suspects and not _is_unlabelled_total(suspects[last], int(ordinary.sum())):
        del suspects[last]
    return _decide(suspects, ordinary, options, notes)


def _retest(columns: list[Floats], ordinary: Mask, suspects: dict[int, _Suspect]) -> None:
    """Try again with the unproven suspects as addends: a supplier called Total Wash is part of the total."""
    for _ in range(2):
        unproven = [at for at, suspect in suspects.items() if not suspect.adds_up()]
        if len(unproven) < 2:
            return
        widened = ordinary.copy()
        widened[unproven[:-1]] = True
        again = {at: _Suspect(suspect.label, suspect.is_plain) for at, suspect in suspects.items()}
        for amounts in columns:
            _test(amounts, widened, again)
        proven = [at for at in unproven if again[at].adds_up() and again[at].best_digits > 1]
        if not proven:
            return
        suspects.update({at: again[at] for at in proven})
        for at in set(unproven[:-1]) - set(proven):
            if at in again[proven[-1]].addends:
                ordinary[at] = True
                del suspects[at]


def _is_unlabelled_total(suspect: _Suspect, rows: int) -> bool:
    if not suspect.label:
        return suspect.adds_up()
    return rows > 2 and suspect.adds_up() and suspect.best_digits + suspect.matched > 4


def _suspects(ledger: Ledger) -> dict[int, _Suspect]:
    suspects: dict[int, _Suspect] = {}
    search = partial(matching, pattern=_SUSPECT, hint=_HINT, within=range(ord("A"), 256))
    for texts, matches in zip(
        ledger.labels, in_parallel(search, ledger.labels, len(ledger.keep)), strict=True
    ):
        found = matches[ledger.keep[matches]]
        for at, cell in zip(found.tolist(), texts.take(found).to_pylist() if len(found) else [], strict=True):
            if len(cell) <= 60 and not (at in suspects and suspects[at].is_plain):
                suspects[at] = _Suspect(
                    cell.strip(), is_total_label(cell) or _names_its_group(cell, texts, at)
                )
    return dict(sorted(suspects.items()))


def _names_its_group(label: str, texts: Texts, at: int) -> bool:
    """Whether it is like "North Total" under rows of "North", which a pivot table names only once."""
    before = [cell.strip().lower() for cell in texts[max(0, at - 50) : at].to_pylist() if cell.strip()]
    group = re.sub(rf"^(?:{_WORDS}) | (?:{_WORDS})$", "", label.strip().lower())
    return group != label.strip().lower() and before[-1:] == [group]


def _test(amounts: Floats, ordinary: Mask, suspects: dict[int, _Suspect]) -> None:
    """Compare each suspect with the sums that it could be, in one column."""
    counted = ordinary & np.isfinite(amounts)
    addends = np.where(counted, amounts, 0)
    sums, sizes = np.concatenate([[0], np.cumsum(addends)]), np.concatenate([[0], np.cumsum(counted)])
    places = list(suspects)
    unit = _last_place(addends[counted][:200])
    open_starts = [0]
    for position, (at, suspect) in enumerate(suspects.items()):
        value = float(amounts[at])
        following = next(
            (later for later in places[position + 1 : position + 4] if sizes[later] > sizes[at + 1]),
            len(amounts),
        )
        if np.isfinite(value) and value != 0:
            suspect.tested += 1
            spans = [(start, at) for start in [0, *open_starts[-12:]]] + [
                (at + 1, following),
                (0, len(amounts)),
            ]
            for start, stop in spans:
                total, size = float(sums[stop] - sums[start]), int(sizes[stop] - sizes[start])
                if _matches(value, total, size, unit, suspect, above=stop == at):
                    suspect.matched += 1
                    suspect.addends = range(start, stop)
                    digits = 4 if size == 1 else len(f"{abs(value) / unit:.0f}".rstrip("0"))
                    suspect.best_digits = max(suspect.best_digits, digits)
                    break
            run = (
                addends[max(open_starts[-1], at - 1000) : at]
                if sizes[at]
                else addends[at : min(following, at + 1000)]
            )
            suspect.is_large |= bool(run.any()) and abs(value) >= np.abs(run).max()
        open_starts.append(at + 1)


def _matches(value: float, total: float, size: int, unit: float, suspect: _Suspect, *, above: bool) -> bool:
    label = suspect.label.lower()
    if size == 1:
        # A group of one has a subtotal too, but two equal neighbours prove nothing about "Total Care".
        return (
            above
            and abs(value - total) < unit / 2
            and (suspect.is_plain or bool(re.search("subtotal| total$", label)))
        )
    if size and re.fullmatch(_SUMMARIES, label.strip(" :")):
        own_unit = _last_place(np.array([value]))
        if abs(value - total / size) <= own_unit / 2 + 1e-9:
            return True
    # Each addend may have been rounded for display.
    rounding = min(unit * size**0.5, abs(value) / 500) if suspect.is_plain else min(unit, abs(value) / 5000)
    return size > 1 and abs(value - total) <= rounding + abs(value) * 1e-9


def _last_place(values: Floats) -> float:
    places = (place for place in range(7) if np.allclose(values, values.round(place), rtol=1e-12, atol=0))
    return 10.0 ** -next(places, 7)


def _by_label(suspects: dict[int, _Suspect]) -> Iterator[dict[int, _Suspect]]:
    groups: dict[str, dict[int, _Suspect]] = defaultdict(dict)
    for at, suspect in suspects.items():
        groups[suspect.label.lower()][at] = suspect
    return iter(groups.values())


def _decide(suspects: dict[int, _Suspect], ordinary: Mask, options: Options, notes: Notes) -> list[int]:
    last_ordinary = len(ordinary) - 1 - int(ordinary[::-1].argmax())
    verdicts: dict[str, list[int]] = defaultdict(list)
    for group in _by_label(suspects) if ordinary.any() else ():
        # Rows with one label stand or fall together: "Total" may be a category, or a company.
        first, members = min(group), group.values()
        proven = sum(suspect.adds_up() for suspect in members)
        plain, at_end = group[first].is_plain, first > last_ordinary
        large = sum(suspect.is_large for suspect in members) >= 0.8 * len(group)
        names_total = bool(re.search(f"{_WORDS}|{_IDEOGRAPHS}", group[first].label.lower()))
        if proven > len(group) / 2 or (proven == len(group) / 2 and plain):
            verdicts["proven"] += group
        elif options.totals == "drop" and names_total:
            verdicts["asked"] += group
        elif plain and at_end:
            verdicts["unproven" if group[first].tested else "empty"] += group
        elif large and (plain or (at_end and names_total)):
            verdicts["doubtful"] += group
        elif plain:
            verdicts["value"] += group
    for verdict, rows in verdicts.items():
        what, fix, ambiguous = _WORDING[verdict]
        labels = [suspects[at].label for at in sorted(rows) if suspects[at].label]
        what = what.format(count(len(rows), "row"))
        if not ambiguous:
            notes.add("totals", what, fix, values=labels)
        elif options.totals is None:
            chosen, other = ("keep", "drop") if verdict == "doubtful" else ("drop", "keep")
            notes.doubt("totals", what, ("totals", chosen), ("totals", other), labels)
    return [at for verdict in ("proven", "asked", "unproven", "empty") for at in verdicts.get(verdict, [])]


_WORDING = {
    "proven": ("left out {} of totals, which the other rows add up to", _KEEP, False),
    "asked": ("left out {} labelled as a total, as asked", "", False),
    "empty": ("left out {} labelled as a total, with no amount to check", _KEEP, False),
    "unproven": ("left out {} labelled as a total, though the other rows do not add up to it", _SETTLE, True),
    "doubtful": ("kept {} labelled like a total, because the other rows do not add up to it", _SETTLE, True),
    "value": ("kept {} labelled like a total but too small to be one", "Pass --totals drop if not.", False),
}
