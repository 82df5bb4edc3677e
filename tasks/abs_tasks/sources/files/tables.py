"""What reading returns: named DataFrames, the decisions that shaped them, and their other readings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from abs_tasks.sources.files.notes import flag_of, quoted
from abs_tasks.sources.source import ColumnSchema, Decision, Doubt, Setting, TableSchema
from abs_tasks.values.cells import distinct_text, sample

_KINDS = {"b": "bool", "i": "int", "u": "int", "f": "float", "M": "datetime", "m": "timedelta"}


@dataclass(frozen=True, slots=True)
class Origin:
    """How to read the same tables again."""

    files: tuple[Path, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    is_whole: bool = False
    """Whether every table came from these files, and none from a DataFrame."""
    reread: "Callable[[Setting], Tables] | None" = field(default=None, compare=False, repr=False)
    """Reads the same sources with one more option."""


class Tables(Mapping[str, pd.DataFrame]):
    """DataFrames by file stem or sheet name, in the order given. It is a `Source`."""

    def __init__(
        self,
        frames: Mapping[str, pd.DataFrame],
        decisions: Iterable[Decision] = (),
        origin: Origin | None = None,
    ) -> None:
        self.origin = origin or Origin()
        self._frames = dict(frames)
        self.decisions: tuple[Decision, ...] = tuple(decisions)

    @property
    def notes(self) -> list[str]:
        """The text of each decision, doubts included."""
        return [decision.text for decision in self.decisions]

    @property
    def plain_notes(self) -> list[str]:
        """The notes that are not among the doubts."""
        return [each.text for each in self.decisions if not self._is_doubt(each)]

    @property
    def flaws(self) -> list[Decision]:
        """What may change answers and has no second reading to run, such as a spreadsheet's error cells."""
        return [each for each in self.decisions if each.ambiguous and not self._is_doubt(each)]

    @property
    def doubts(self) -> "tuple[Doubt[Tables], ...]":
        groups: dict[Setting, list[Decision]] = defaultdict(list)
        for decision in self.decisions:
            if decision.readings and self._is_doubt(decision):
                groups[decision.readings[1]].append(decision)
        return tuple(
            Doubt(
                first.table,
                None if others else first.column,
                first.text + f" The same goes for {len(others)} more." * bool(others),
                flag_of(other),
                partial(self._under, other, {each.table for each in (first, *others)}),
            )
            for other, (first, *others) in groups.items()
        )

    def _is_doubt(self, decision: Decision) -> bool:
        return bool(decision.readings and self.origin.reread)

    def _under(self, setting: Setting, doubted: set[str]) -> "Tables":
        """Columns keep their present names, so that a program written for these tables runs on those."""
        assert self.origin.reread
        read, frames = self.origin.reread(setting), dict(self)
        for name in doubted & set(read):
            frame, names = read[name], list(self[name].columns)
            if frame.columns[0] != names[0] or not set(frame.columns) <= set(names):
                own = [each for each in names if not each.endswith(" (text)")]
                renamed = dict(zip(frame.columns, own, strict=False))
                frame = frame.rename(
                    columns=renamed | {f"{a} (text)": f"{b} (text)" for a, b in renamed.items()}
                )
            spare = [each for each in names if each.endswith(" (text)") and each not in frame]
            frames[name] = frame.assign(**dict.fromkeys(spare, pd.Series(dtype="str")))
        return Tables(frames, [replace(each, readings=None) for each in read.decisions if not each.readings])

    def for_private(self) -> "Tables":
        """These tables with columns named by position wherever the header may be a record."""
        doubted = {each.table for each in self.decisions if each.kind == "header" and each.ambiguous}
        if not doubted or self.origin.options.get("private"):
            return self
        frames, decisions = dict(self), list(self.decisions)
        for table in doubted & set(self):
            names = {name: f"column_{position}" for position, name in enumerate(self[table].columns, 1)}
            names |= {
                name: f"{names[name[:-7]]} (text)"
                for name in names
                if name[:-7] in names and name.endswith(" (text)")
            }
            frames[table] = self[table].rename(columns=names)
            for at, each in enumerate(decisions):
                if each.table == table and each.column and each.column in names:
                    what = each.private_text.partition(" Pass --")[0]
                    hidden = what.replace(quoted(each.column), quoted(names[each.column]), 1)
                    decisions[at] = replace(each, column=names[each.column], private_text=hidden)
        return Tables(
            frames, decisions, replace(self.origin, options={**self.origin.options, "private": True})
        )

    def schema(self) -> list[TableSchema]:
        return [
            TableSchema(name, len(frame), tuple(_schema_of(values) for _, values in frame.items()))
            for name, frame in self.items()
        ]

    def sample(self, table: str) -> pd.DataFrame:
        return self[table].iloc[sample(pd.Series(range(len(self[table])))).index]

    def distinct(self, table: str, column: str) -> list[Any]:
        values = self[table][column]
        if values.dtype.kind not in _KINDS:
            return distinct_text(values)
        return list(values.dropna().drop_duplicates().head(10_000).sort_values())

    def matching(self, table: str, column: str, values: Iterable[str]) -> list[str]:
        return list((cells := self[table][column])[cells.isin(list(values))].unique())

    def span(self, table: str, column: str) -> tuple[Any, Any]:
        return self[table][column].min(), self[table][column].max()

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._frames[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __eq__(self, other: object) -> bool:
        # Mapping's own comparison asks a DataFrame for its truth value, which raises.
        return (
            isinstance(other, Tables)
            and (list(self), self.decisions) == (list(other), other.decisions)
            and all(frame.equals(other[name]) for name, frame in self.items())
        )

    def __repr__(self) -> str:
        sizes = [f"{name}: {len(frame):,} rows, {frame.shape[1]:,} columns" for name, frame in self.items()]
        return "\n".join(sizes + self.notes)


def _schema_of(values: "pd.Series[Any]") -> ColumnSchema:
    if isinstance(values.dtype, pd.CategoricalDtype):
        kind = "category"
    elif not (kind := _KINDS.get(values.dtype.kind, "")):
        kind = "text" if isinstance(values.dtype, pd.StringDtype) or distinct_text(values) else "object"
    return ColumnSchema(str(values.name), kind, int(values.isna().sum()))
