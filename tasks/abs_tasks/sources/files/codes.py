"""Tell codes from the quantities and dates that they look like. A code keeps its spelling."""

import re

from abs_tasks.sources.files.grid import spread
from abs_tasks.sources.files.survey import Survey

_NAMES_A_CODE = re.compile(
    r"(?i)(?:^|[\W_])(?:id|code|zip|postcode|sku|ref|reference|phone|version|ticket|no|nr)\.?$|(?-i:[a-z](?:Id|ID|No)$)"
)
_NAMES_A_CLAUSE = re.compile(r"(?i)(?:^|[\W_])(?:code|version|release|clause|section|paragraph|wbs|icd\d*)$")
_NAMES_NO_DATE = re.compile(
    r"(?i)^(?!.*(?:date|day)).*(?:code|sort|branch|bank|account|number|version|part|lot)\b"
)
_CODE = re.compile(r"[A-Za-z]+[-/_]?\d[\w/-]*|\d+[-/]?[A-Za-z][\w/-]*")


def names_a_code(name: str) -> bool:
    return bool(_NAMES_A_CODE.search(name) or _NAMES_A_CLAUSE.search(name))


def holds_dates(survey: Survey, name: str) -> bool:
    """A sort code such as 20-11-45 can be told from a date only by its column's name."""
    is_named = names_a_code(name) or _NAMES_NO_DATE.search(name.replace("_", " "))
    is_code = is_named and all(form.short_year and form.gap in ("-", ".") for form in survey.dates.values())
    return survey.share(survey.dates) >= 0.75 and not is_code


def code_reason(survey: Survey, name: str, delimiter: str | None) -> str | None:
    """Why these numbers are codes, if they are."""
    forms, written = survey.numbers, {shape: survey.shapes.forms[shape].strip() for shape in survey.filled}
    bare = all(form.digits.isdigit() and not form.unit for form in forms.values())
    codes = [shape for shape, form in forms.items() if form.is_code]
    # A long whole number among fractions is a quantity.
    if codes and (bare or survey.share(codes) > 0.5):
        return "numbers would lose leading zeros or digits"
    is_coded = bare and survey.shapes.size(survey.strays) > 1
    is_coded = is_coded and all(_CODE.fullmatch(written[shape]) for shape in survey.strays)
    if survey.strays and (is_coded or _NAMES_A_CODE.search(name)):
        return "numbers are mixed with other codes"

    def some(pattern: str) -> bool:
        return any(re.fullmatch(pattern, form) for form in written.values())

    def every(pattern: str) -> bool:
        return all(re.fullmatch(pattern, written[shape]) for shape in forms)

    # A program that writes an exponent gives it a sign, or the number a point.
    if some(r"\d+[eE]\d+") and every(r"\d+(?:[eE]\d+)?"):
        return "they look like labels, not powers of ten"
    if some(r"\+\d{1,3}(?: \d+){3,}") or (_NAMES_A_CODE.search(name) and some(r"\+?\d+(?: \d+)+|\+\d+")):
        return "they look like telephone or account numbers"
    is_uniform = names_a_code(name) or (len(set(map(len, written.values()))) == 1 and delimiter != ";")
    if every(r"\d{1,3}(?:\.\d{3}){3}") or (is_uniform and every(r"\d+(?:\.\d{3}){2,}")):
        return "they look like addresses or account numbers"
    if some(r"\d+\.\d+") and every(r"\d+(?:\.\d+)?") and _are_clauses(survey, name):
        return "1.1 and 1.10 would become the same number"
    if some(r"\d+,\d+") and every(r"[1-9]\d?(?:,[1-9]\d?)?") and _are_lists(survey, delimiter):
        return "they look like lists of choices"
    return None


def _are_clauses(survey: Survey, name: str) -> bool:
    cells = [cell for cell in dict.fromkeys(spread(survey.shapes.texts)) if re.fullmatch(r"\d+\.\d+", cell)]
    if not any(re.search(r"\.\d+0$", cell) for cell in cells):
        return False
    parts = [tuple(map(int, cell.split("."))) for cell in cells]
    in_order = parts == sorted(parts) and cells != sorted(cells, key=float)
    short = [cell for cell in cells if cell[-2] == "."]
    tenths = (f"{cell[:-1]}10" in cells for cell in short if cell[-1] in "19")
    is_tenth = len(short) >= len(cells) / 2 and any(tenths)
    is_outline = in_order and len(short) > 1 and ".0" not in " ".join(cells)
    return is_tenth or is_outline or bool(_NAMES_A_CLAUSE.search(name))


def _are_lists(survey: Survey, delimiter: str | None) -> bool:
    cells = [cell.split(",") for cell in spread(survey.shapes.texts) if re.fullmatch(r"\d+(?:,\d+)+", cell)]
    lengths = {len(parts[-1]) for parts in cells}
    # Decimals are written with a fixed number of places, or with no zero at the end.
    if any(len(parts) > 2 or (len(lengths) > 1 and parts[-1][-1] == "0") for parts in cells):
        return True
    ascend = all(int(left) < int(right) for left, right in cells)
    return ascend and 1 in lengths and delimiter not in (";", "\t")
