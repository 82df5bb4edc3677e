"""What the model is told about the tables, within a budget of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from abs_tasks.sources.files import Tables
from abs_tasks.sources.mentions import Mentions
from abs_tasks.values.cells import distinct_text, quoted, sample
from abs_tasks.values.spelling import is_text, spelling_groups

_TINY_TABLE_TOKENS = 80
_ALL_VALUES = 12
_CATEGORY_TOKENS = 70
_EXAMPLE_TOKENS = 22
# The other decisions show in the columns' types and values, or make no difference to the code.
_DECISIONS_TOLD = ("totals", "units")
_KINDS = {"b": "bool", "i": "int", "u": "int", "f": "float", "M": "datetime", "m": "timedelta"}


def tokens(text: str) -> int:
    """An estimate for any tokenizer, which errs high."""
    return len(text.encode(errors="replace")) // 3 + 1


def describe(tables: Tables, question: str, *, budget: int, private: bool) -> str:
    """Columns that the question mentions come first for the budget. With `private`, no cell is shown."""
    asked = Mentions(question)
    room = _Room(budget - 40)
    notes = [
        (item.private_text if private else item.text).removesuffix(item.advice).rstrip()
        for item in tables.decisions
        if item.kind in _DECISIONS_TOLD
    ]
    columns = [
        _Column(table, str(name), values, asked, private)
        for table in tables
        for name, values in tables[table].items()
    ]
    asked.set_aside(value for column in columns for value in column.named_values)
    # The reader's spare columns hold the few cells that were no numbers. A model takes them for the data.
    spare = {(item.table, f"{item.column} (text)") for item in tables.decisions if item.kind == "mixed"}
    names = {column.name for column in columns}
    columns = [c for c in columns if (c.table, c.name) not in spare or set(c.named_values) - names]
    ranked = sorted(columns, key=lambda column: not column.is_mentioned)
    order = dict.fromkeys([*(column.table for column in ranked if column.is_mentioned), *tables])
    # A heading leaves room for the line that says what was left out of its table.
    headings = {name: _heading(tables, name) for name in order}
    shown = set(room.take(headings, lambda name: tokens(headings[name]) + 15, share=0.3))
    ranked = [column for column in ranked if column.table in shown]
    # Notes on a column that the question names come before the rest.
    notes.sort(key=lambda note: not any(column.name in note for column in ranked[:20] if column.is_mentioned))
    kept_notes = room.take(notes, tokens, share=0.2)

    mentioned = [column for column in ranked if column.is_mentioned]
    lines = {column: column.line for column in room.take(mentioned, lambda c: tokens(c.line), share=0.7)}
    others = room.take((column for column in ranked if column not in lines), lambda c: tokens(c.brief))
    lines |= {column: column.brief for column in others}
    lines |= {c: c.line for c in room.take(others, lambda c: tokens(c.line) - tokens(c.brief))}

    parts = []
    for name in (name for name in tables if name in shown):
        frame = tables[name]
        own = {column.name: line for column, line in lines.items() if column.table == name}
        parts += [headings[name], *(own[column] for column in map(str, frame.columns) if column in own)]
        if left_out := sum(column.table == name for column in columns) - len(own):
            parts.append(f"({left_out} more columns are left out; see .columns)")
        elif not private and len(own) == frame.shape[1] and (rows := _whole(frame)):
            parts += room.take([rows], tokens)
    if len(shown) < len(tables):
        parts.append(f"({len(tables) - len(shown)} more tables are left out; see tables.keys())")
    parts += [f"Note: {quoted(note.replace(chr(34), chr(39)), None)[1:-1]}" for note in kept_notes]
    if len(kept_notes) < len(notes):
        parts.append(f"({len(notes) - len(kept_notes)} more notes are left out)")
    return "\n".join(["<data>", *parts, "</data>"])


class _Room:
    def __init__(self, size: int) -> None:
        self._left = size

    def take(self, items: Iterable[Any], cost: Any, share: float = 1.0) -> list[Any]:
        """The leading items that fit in `share` of what is left."""
        allowed, taken = self._left * share, []
        for item in items:
            if (needed := cost(item)) > allowed:
                break
            allowed -= needed
            self._left -= needed
            taken.append(item)
        return taken


@dataclass(eq=False)
class _Column:
    table: str
    name: str
    values: "pd.Series[Any]"
    question: Mentions
    private: bool

    @cached_property
    def is_mentioned(self) -> bool:
        return self.question.mentions(self.name) or bool(self._asked_values)

    @property
    def brief(self) -> str:
        return f"- {quoted(self.name, 200)} ({self._kind})"

    @cached_property
    def line(self) -> str:
        if self.private:
            return self.brief
        missing = int(self.values.isna().sum())
        head = f"{self.brief[:-1]}, {missing} missing)" if missing else self.brief
        return head if missing == len(self.values) else f"{head}: {'; '.join(self._contents())}"

    @property
    def _kind(self) -> str:
        if isinstance(self.values.dtype, pd.CategoricalDtype):
            return "category"
        if isinstance(self.values.dtype, pd.StringDtype):
            return "text"
        return _KINDS.get(self.values.dtype.kind) or ("text" if self._text else "object")

    @cached_property
    def _text(self) -> list[str]:
        return distinct_text(self.values)

    @cached_property
    def named_values(self) -> list[str]:
        hidden = self.private or not is_text(self.values)
        return [] if hidden else self.question.values_in(self.values, self._text)[:5]

    @cached_property
    def _asked_values(self) -> list[str]:
        return [] if self.private else self.named_values or self.question.resembling(self._text[:1000])[:3]

    def _contents(self) -> Iterator[str]:
        values = self._text
        if not values:
            yield self._range()
        else:
            shown = self._shown(values)
            yield _listed(shown) + ", …" * (len(shown) < len(values))
        untidy = sorted(spelling_groups(values), key=lambda group: not self.question.mentions(group[0]))
        if untidy:
            yield f"one value has several spellings, such as {_listed(untidy[0][:5])}"

    def _shown(self, values: list[str]) -> list[str]:
        """All of a few categories, since a question may name one in other words. Of the rest, examples."""
        repeats = len(values) <= 0.7 * self.values.count()
        room = _CATEGORY_TOKENS if repeats else _EXAMPLE_TOKENS
        if len(values) <= _ALL_VALUES and tokens(_listed(values)) <= room:
            return values
        shown = list(dict.fromkeys([*self._asked_values, *values[:3]]))
        while len(shown) > max(1, len(self._asked_values)) and tokens(_listed(shown)) > _EXAMPLE_TOKENS:
            shown.pop()
        return shown

    def _range(self) -> str:
        few = sample(self.values).dropna()
        if self.values.dtype.kind not in _KINDS:
            return f"{_listed(list(few.head(2)))}, …"
        if few.nunique() <= 4 and len(values := self.values.dropna().unique()) <= 4:
            return _listed(sorted(values))
        return f"{quoted(self.values.min())} to {quoted(self.values.max())}"


def _heading(tables: Tables, name: str) -> str:
    variable = f"tables[{quoted(name, 200)}]"
    if name == next(iter(tables)):
        variable = "df" if len(tables) == 1 else f"df = {variable}"
    return f"{variable}: {len(tables[name])} rows"


def _whole(frame: pd.DataFrame) -> str | None:
    if frame.size > _TINY_TABLE_TOKENS:
        return None
    rows = (",".join(map(quoted, row)) for row in frame.itertuples(index=False, name=None))
    text = "\n".join(["All rows:", *rows])
    return text if tokens(text) <= _TINY_TABLE_TOKENS else None


def _listed(values: Sequence[object]) -> str:
    return ", ".join(map(quoted, values))
