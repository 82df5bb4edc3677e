"""What reading returns: named DataFrames and the decisions that shaped them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True, slots=True)
class Decision:
    """Something the reader chose that the user might have chosen otherwise."""

    table: str
    """The name of the table that it concerns."""
    column: str | None
    """The column that it concerns; None when it concerns the whole table."""
    kind: str
    """What was decided, such as "header", "totals" or "dates"."""
    text: str
    """One line for the user."""
    private_text: str
    """The same line without any cell value."""
    ambiguous: bool = False
    """Whether the file allows another reading, which would change answers."""
    option: tuple[str, str] | None = None
    """The option that would make the same choice for a file that gives less evidence."""
    advice: str = ""
    """How to choose otherwise. Both texts end with it."""


@dataclass(frozen=True, slots=True)
class Origin:
    """How to read the same tables again."""

    files: tuple[Path, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    is_whole: bool = False
    """Whether every table came from these files, and none from a DataFrame."""


class Tables(Mapping[str, pd.DataFrame]):
    """DataFrames by file stem or sheet name, in the order given."""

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
        """The text of each decision."""
        return [decision.text for decision in self.decisions]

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
