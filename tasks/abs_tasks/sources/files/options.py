"""The arguments that override what the reader decides."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from abs_agent.errors import InputError

Mark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first", "year-first"]

_CHOICES = {"dates": ("year-first", "day-first", "month-first"), "decimal": ("point", "comma")}
_CHOICES |= {"totals": ("keep", "drop"), "doubted_rows": ("keep", "drop"), "offsets": ("local", "utc")}
_SPELLINGS = {
    "decimal": {".": "point", ",": "comma"},
    "delimiter": {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"},
    "quote": {"none": ""},
}


@dataclass(frozen=True, slots=True)
class Options:
    """`ReadingFlags` says what each does. None leaves the decision to the reader."""

    dates: DateOrder | None = None
    latest_year: int | None = None
    offsets: Literal["local", "utc"] | None = None
    decimal: Mark | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    transpose: bool = False
    sheet: tuple[str, ...] = ()
    totals: Literal["keep", "drop"] | None = None
    doubted_rows: Literal["keep", "drop"] | None = None
    keep_rows: bool = False
    text: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    zero: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    keep_markers: bool = False

    def keeps_as_text(self, column: str) -> bool:
        return column in self.text or ("*" in self.text and column not in self.numbers)


def parse_options(given: Mapping[str, Any]) -> Options:
    defaults = {field.name: field.default for field in fields(Options)}
    if unknown := [name for name in given if name not in defaults]:
        raise InputError(f"There is no reading option {unknown[0]!r}. The options are {', '.join(defaults)}.")
    chosen = {name: value for name, value in given.items() if value is not None}
    options = Options(**{name: _checked(name, value, defaults[name]) for name, value in chosen.items()})
    if both := set(options.text) & set(options.numbers):
        raise InputError(f"The column {min(both)!r} is given as both text and numbers. Choose one.")
    if options.delimiter is not None and options.delimiter == options.quote:
        raise InputError("The delimiter and the quote must be different characters.")
    return options


def _checked(name: str, value: Any, default: object) -> Any:
    if default == ():
        return _names(name, value)
    if isinstance(value, str):
        value = _SPELLINGS.get(name, {}).get(value, value)
    if name in _CHOICES:
        valid, wanted = value in _CHOICES[name], " or ".join(_CHOICES[name])
    elif default is False:
        valid, wanted = isinstance(value, bool), "True or False"
    elif name == "encoding":
        valid, wanted = _is_encoding(value), "the name of an encoding, such as utf-8 or cp1252"
    elif name in ("delimiter", "quote"):
        valid = isinstance(value, str) and (
            (len(value) == 1 and value not in "\r\n\0") or (name, value) == ("quote", "")
        )
        wanted = "one character or " + ('"tab"' if name == "delimiter" else '"none"')
    elif name == "latest_year":
        valid, wanted = type(value) is int and 1000 <= value <= 9999, "a year of four digits"
    else:
        valid, wanted = type(value) is int and value >= 0, "a whole number, 0 or more"
    if not valid:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")
    return value


def _names(name: str, value: object) -> tuple[str, ...]:
    if name == "text" and isinstance(value, bool):
        return ("*",) if value else ()
    items = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if not all(type(item) in (str, int, float) for item in items):
        raise InputError(f"{name} must be text or a list of texts, not {value!r}.")
    return tuple(str(item).strip() for item in items)


def _is_encoding(value: Any) -> bool:
    try:
        "".encode(value)
    except (LookupError, TypeError, ValueError):
        return False
    return True
