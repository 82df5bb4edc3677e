"""What to change after an error whose own words do not say."""

import difflib
import re

from abs_tasks.sources.files import Tables
from abs_tasks.text.python_syntax import literal_value
from abs_tasks.values.cells import distinct_text, quoted
from abs_tasks.values.spelling import spelling

ALIGN = (
    "Give both sides the same labels, as in a.groupby(key)[column].sum(). "
    "To compare rows with their group, use groupby(key)[column].transform(...)."
)
_SLIPS = {
    "truth value of a Series|'r(?:and|or)_'": "Join conditions as (a > 1) & (b < 2), each in brackets.",
    r"dtype (?:str|object)|concatenate str|convert string|'str' and|and 'str'|string dtype": (
        "A column there is text. If it holds numbers, use .str.extract(r'(-?[\\d.]+)')[0].astype(float)"
    ),
    "identically-labeled": ALIGN,
    "unterminated subpattern|unbalanced parenthesis": "Pass regex=False.",
}
_MOST_NAMES = 30


def advice_on(error_type: str | None, cause: str, tables: Tables) -> str:
    """With no `cause`, as for a private question, the advice holds no cell."""
    if error_type == "FileNotFoundError":
        return "Read no file: the tables are already loaded, as `df` and `tables`."
    if error_type == "KeyError":
        return _on_key(_key_in(cause), tables)
    return next((advice for sign, advice in _SLIPS.items() if re.search(sign, cause)), "")


def _key_in(cause: str) -> object:
    text = cause.removeprefix("KeyError: ")
    try:
        key = literal_value(text)
    except (ValueError, SyntaxError):
        return text
    return key.removeprefix("Column not found: ") if isinstance(key, str) else key


def _on_key(key: object, tables: Tables) -> str:
    if isinstance(key, int):
        return "No row there has that label. Filter by a value, or take a position with .iloc[...]."
    columns = {str(name): column for frame in tables.values() for name, column in frame.items()}
    sought, names = str(key), list(columns)
    if sought in columns:
        return "The table has that column, but what this line takes it from does not. Take it from the table."
    if sought:
        for name, column in columns.items():
            for value in distinct_text(column)[:1000]:
                if spelling(value) == spelling(sought):
                    return f"That is no column. {quoted(value)} is a value in the column {quoted(name, 200)}."
    if len(names) > _MOST_NAMES:
        names = difflib.get_close_matches(sought, names, n=15, cutoff=0) if sought else names[:_MOST_NAMES]
    return f"The tables' own columns include {', '.join(quoted(name, 200) for name in names)}."
