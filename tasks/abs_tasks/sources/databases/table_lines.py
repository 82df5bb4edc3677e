"""One table's line in the description of a database."""

import re
from collections.abc import Collection

from abs_tasks.sources.column_lines import tokens
from abs_tasks.sources.databases.contents import Sample
from abs_tasks.sources.databases.database import Database
from abs_tasks.sources.databases.words import terms
from abs_tasks.sources.source import ColumnSchema, TableSchema
from abs_tasks.values.cells import quoted

_COMMENT, _CATEGORIES, _CATEGORY_TOKENS = 120, 8, 40
_FULL_SCALE = 4
_HAS_A_FORMAT = re.compile(r".{0,3}|[-+$€£]?[\d.,]+%?|\d+[-/]\w+[-/]\d+.*|\d\d:\d\d.*")
"""Codes, and numbers or dates kept as text. A query must know how they are written."""


def shown(value: object, longest: int | None = 40) -> str:
    """A value as SQL writes it, on one line."""
    text = quoted(value, longest)
    return "'" + _bare(text).replace("'", "''") + "'" if text.startswith('"') else text


def inert(text: str, longest: int | None = None) -> str:
    """A name or a comment that cannot pass for another part of the prompt."""
    return _bare(quoted(text, longest))


class TableLines:
    def __init__(self, database: Database, table: TableSchema) -> None:
        self._database = database
        self._table = table
        self._targets = {
            start: f"{database.table_name(key.table)}({database.quote(end)})"
            for key in table.foreign_keys
            for start, end in zip(key.columns, key.targets, strict=True)
        }

    def bare(self) -> str:
        """Names, types and keys."""
        return self._line([self._column(column) for column in self._table.columns])

    def plain(self, sample: Sample | None) -> str:
        """With comments, and the values that a query could not guess."""
        return self._detailed(sample, 1)

    def full(self, sample: Sample | None) -> str:
        """With longer comments, more values, and the number of rows."""
        return self._detailed(sample, _FULL_SCALE)

    def narrowed(self, asked: Collection[str], most_tokens: float) -> str:
        """Of a very wide table: the columns that share the question's terms, the keys, then what fits."""
        keys = {*self._table.primary_key, *self._targets}
        columns, kept = self._table.columns, {}
        left = most_tokens - tokens(self._line([])) - 12
        for column in sorted(
            columns,
            key=lambda c: -sum(term in asked for term in terms(f"{c.name} {c.comment}")) - (c.name in keys),
        ):
            if (left := left - tokens(text := self._column(column)) - 1) < 0:
                break
            kept[column.name] = text
        rest = f"… {len(columns) - len(kept)} more columns"
        return self._line([*(kept[c.name] for c in columns if c.name in kept), rest])

    def _line(self, columns: list[str], *remarks: str) -> str:
        remark = "; ".join(filter(None, remarks))
        name = inert(self._database.table_name(self._table.name))
        # Models have read far more schemas in this form than in any shorter one, and join less wildly.
        kind = "VIEW" if self._table.is_view else "TABLE"
        return f"CREATE {kind} {name} ({', '.join(columns)})" + f" -- {remark}" * bool(remark)

    def _column(self, column: ColumnSchema) -> str:
        key = " PRIMARY KEY" * (column.name in self._table.primary_key)
        target = f" REFERENCES {self._targets[column.name]}" if column.name in self._targets else ""
        return inert(f"{self._database.quote(column.name)} {_type(column)}{key}{target}")

    def _detailed(self, sample: Sample | None, scale: int) -> str:
        columns = []
        for column in self._table.columns:
            values = _values(column, sample, scale) if sample and column.name not in self._targets else ""
            comment = _comment(column.comment, scale)
            columns.append(
                self._column(column) + f" [{values}]" * bool(values) + f" /* {comment} */" * bool(comment)
            )
        return self._line(columns, self._size(sample) * (scale > 1), _comment(self._table.comment, 2 * scale))

    def _size(self, sample: Sample | None) -> str:
        if sample and sample.is_whole:
            return f"{len(sample.frame)} rows"
        return f"about {float(f'{self._table.rows:.2g}'):.0f} rows" if self._table.rows else ""


def _type(column: ColumnSchema) -> str:
    if column.kind == "datetime":
        return "date" if column.declared.lower() == "date" else "timestamp"
    return column.declared.lower()[:80] if column.kind in ("object", "timedelta") else column.kind


def _comment(text: str, scale: int) -> str:
    return inert(" ".join(text.replace("*/", "* /").split()), _COMMENT * scale)


def _values(column: ColumnSchema, sample: Sample, scale: int) -> str:
    """A list without "…" is complete, so only a table that was read whole can give one."""
    if not (values := sample.distinct(column.name)):
        return ""
    if not isinstance(values[0], str):
        is_told = scale > 1 and sample.is_whole and column.kind != "bool"
        return " to ".join(dict.fromkeys([shown(values[0]), shown(values[-1])])) if is_told else ""
    repeats = len(values) <= 0.7 * sample.frame[column.name].count()
    if (repeats or scale > 1) and len(values) <= _CATEGORIES * scale:
        listed = ", ".join(map(shown, values))
        if tokens(listed) <= _CATEGORY_TOKENS * scale:
            return listed + ", …" * (not sample.is_whole)
    has_format = column.kind != "text" or _HAS_A_FORMAT.fullmatch(values[0])
    count = 3 if scale > 1 else 1 if has_format or repeats else 0
    rest = ", …" * (count < len(values) or not sample.is_whole)
    return ", ".join(map(shown, values[:count])) + rest if count else ""


def _bare(json_text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", json_text[1:-1])
