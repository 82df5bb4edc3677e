"""Read numbers as people write them: 1.234,50 €, (300), 12.5%, 1 234 kg."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files.grid import Floats, Texts, select
from abs_tasks.sources.files.options import Mark
from abs_tasks.sources.files.shapes import Shapes

_CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫฿₴₦₱円元원]|zł|Kč|Ft|kr\.?|Fr\.|Rs\.?|Rp|lei|руб\.?"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED"
)
UNIT = (
    r"[%％‰]|°\s?[CF]?|[kmµ]?g|lbs?|oz|[kcm]?m[²³]?|mi|ft|ha|m?[lL]|[kMG]Wh?|[kKMGT]B|km/h|mph|ms|sec|min"
    rf"|hrs?|(?<=\s)[hst]|hours?|minutes?|seconds?|days?|weeks?|months?|years?|pcs|units?|{_CURRENCY}"
)
_GAPS = " \u00a0\u202f\u2009'’"
_NUMBER = re.compile(
    rf"\s*(?P<open>\()?\s*(?P<sign>[-+−–－△▲])?\s*(?:(?P<before>{_CURRENCY}|%)\s*)?"
    rf"(?P<inner_open>\()?(?P<inner_sign>[-−–])?"
    rf"(?P<digits>(?:[0-9](?:[0-9.,{_GAPS}]*[0-9])?|[.,][0-9]+)(?P<exponent>[eE][-+]?[0-9]{{1,3}})?|[0-9]+\.)"
    rf"(?P<inner_close>\))?(?P<trailing>-)?\s*(?P<after>{UNIT})?\s*(?P<close>\))?\s*"
    r"(?P<flag>(?<=\s)(?:[bcdepru]{1,3}|[PR])|\([a-zA-Z]\)|\[[a-z]\]|[*†‡]+)?\s*"
)


def _digits_pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return re.compile(rf"(?:{whole})(?:{mark}\d*)?(?:[eE][-+]?\d+)?")


_DIGITS: dict[Mark, re.Pattern[str]] = {
    "point": _digits_pattern(r"\.", ","),
    "comma": _digits_pattern(",", r"\."),
}


@dataclass(frozen=True, slots=True)
class NumberForm:
    """How a number is written."""

    digits: str
    """The number without its sign and unit."""
    before: int
    """How many characters stand before the digits."""
    after: int
    """How many characters stand after them."""
    marks: tuple[Mark, ...]
    """The decimal marks under which the digits make sense."""
    sign: str
    """Empty, "+", "-", or "()" for a negative in an accountant's style."""
    unit: str
    """A currency, percent sign or unit of measure."""
    is_flagged: bool = False
    """Whether a statistician's flag follows it, such as p for provisional."""

    @property
    def reads_both_ways(self) -> bool:
        return len(self.marks) == 2 and ("," in self.digits or "." in self.digits)

    @property
    def is_code(self) -> bool:
        """Whether a number would lose a leading zero, a telephone number's plus, or digits."""
        if not self.digits.isdigit() or self.unit or self.sign in ("-", "()"):
            return False
        length = len(self.digits)
        return (length > 1 and self.digits[0] == "0") or length > 15 or (self.sign == "+" and length > 9)

    def is_whole(self, mark: Mark) -> bool:
        mark = mark if mark in self.marks else self.marks[0]
        return not set(self.digits) & {"." if mark == "point" else ",", "e", "E"}


@lru_cache(maxsize=4096)
def number_form(cell: str) -> NumberForm | None:
    if len(cell) > 80:
        return None
    if infinity := re.fullmatch(r"([-+]?)(inf|infinity)", cell, re.IGNORECASE):
        return NumberForm("9e999", len(infinity[1]), 0, ("point", "comma"), infinity[1], "")
    found = _NUMBER.fullmatch(cell)
    if not found or (found["before"] and found["after"]):
        return None
    opens, closes = (sum(bool(found[p + name]) for p in ("", "inner_")) for name in ("open", "close"))
    signs = [sign for sign in found.group("sign", "inner_sign", "trailing") if sign]
    marks = tuple(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(found["digits"]))
    if opens != closes or opens + len(signs) > 1 or not marks:
        return None
    if opens or found["trailing"] or found["sign"] in ("△", "▲"):
        sign = "()"
    else:
        sign = "" if not signs else "+" if signs == ["+"] else "-"
    unit = (found["before"] or found["after"] or "").replace("％", "%")
    before, after = found.start("digits"), len(cell) - found.end("digits")
    return NumberForm(found["digits"], before, after, marks, sign, unit, bool(found["flag"]))


def to_floats(shapes: Shapes, forms: Mapping[int, NumberForm], preferred: Mark) -> Floats:
    """The value of each cell that has one of these forms, and NaN for the rest."""
    batches: dict[tuple[int, int, Mark], list[int]] = defaultdict(list)
    for shape, form in forms.items():
        # Arrow reads a plain minus itself, which keeps an ordinary column in one batch.
        before = 0 if shapes.forms[shape][: form.before] == "-" else form.before
        batches[before, form.after, preferred if preferred in form.marks else form.marks[0]].append(shape)
    values = np.full(len(shapes.codes), np.nan)
    for (before, after, mark), members in batches.items():
        where = shapes.where(members)
        written = set("".join(forms[shape].digits for shape in members))
        chunks = select(shapes.texts, where).chunks
        values[where] = np.concatenate([_cast(chunk, before, after, mark, written) for chunk in chunks])
    if negative := [shape for shape, form in forms.items() if form.sign in ("-", "()")]:
        np.copysign(values, -1, out=values, where=shapes.where(negative))
    return values


def _cast(texts: Texts, before: int, after: int, mark: Mark, written: set[str]) -> Floats:
    if before or after:
        texts = pc.utf8_slice_codeunits(texts, before, -after if after else 1000)
    for separator in written & {*_GAPS, "," if mark == "point" else "."}:
        texts = pc.replace_substring(texts, separator, "")
    if mark == "comma" and "," in written:
        texts = pc.replace_substring(texts, ",", ".")
    return np.asarray(pc.cast(texts, pa.float64()))
