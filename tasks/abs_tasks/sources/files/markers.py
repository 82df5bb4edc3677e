"""The ways in which files say that a value is missing."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from abs_tasks.sources.files.grid import Mask, Texts, mask_of, opening_with, select

SPREADSHEET_ERRORS = frozenset(
    {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"}
    | {"#wert!", "#bezug!", "#valeur!", "#¡valor!", "#¡div/0!"}
)
"""Lower case. A value should have been there, so a sum without it is doubtful."""

IN_ANY_COLUMN = frozenset(
    {"N/A", "n/a", "#N/A", "#NV", "NULL", "null", "NaN", "nan", "<NA>", "\\N", "(null)"}
)
"""Spelled exactly so: Null and Nan are names."""

AMONG_VALUES = frozenset(
    {marker.lower() for marker in IN_ANY_COLUMN}
    | {"na", "n.a.", "n.a", "n / a", "#na", "none", "nil", "nat", "missing", "unknown", "no data", "(blank)"}
    | {"not available", "not applicable", "nd", "n.d.", "n/d", "k.a.", "k. a.", "s/d", "undefined"}
    | {"-", "--", "---", "–", "—", "−", "－", ".", "..", "...", "…", ":", "?", "$-", "$ -", "£-", "- €"}
)
"""Lower case. These mean missing among numbers or dates, but may be values among words."""

IN_TYPED_TEXT = frozenset({error.upper() for error in SPREADSHEET_ERRORS} | {"#N/A"})
AMONG_WORDS = IN_TYPED_TEXT | IN_ANY_COLUMN | {"NA"}
_FLAG_ALONE = re.compile(r": ?[a-z]{1,2}|\[[a-z]\]")


def is_marker(cell: str) -> bool:
    key = " ".join(cell.lower().split())
    return key in AMONG_VALUES or key in SPREADSHEET_ERRORS or bool(_FLAG_ALONE.fullmatch(key))


def may_be_zero(marker: str) -> bool:
    return marker.strip().lower() in ("none", "nil") or bool(set(marker) & set("$£€"))


def where(texts: Texts, known: frozenset[str]) -> Mask:
    if (marked := opening_with(texts, b"#Nn<\\(")).any():
        marked[marked] = mask_of(pc.is_in(select(texts, marked), pa.array(sorted(known))))
    return marked
