"""Word decisions, keeping cell values apart from the rest so that a private version exists."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from abs_tasks.sources.source import Decision, Setting

_VALUES_SHOWN = 4
_VALUE_WIDTH = 60


@dataclass(frozen=True, slots=True)
class Notes:
    """Collects the decisions about one table, or one of its columns."""

    table: str
    """The table's name."""
    decisions: list[Decision] = field(default_factory=list)
    """Shared by every view of the same reading."""
    column: str | None = None
    """The column's name."""

    def about(self, column: str) -> "Notes":
        return Notes(self.table, self.decisions, column)

    def add(
        self,
        kind: str,
        what: str,
        fix: str = "",
        values: Iterable[str] = (),
        *,
        ambiguous: bool = False,
        option: tuple[str, str] | None = None,
    ) -> None:
        """Record a decision. Whatever comes from a cell goes in `values`, never in `what` or `fix`."""
        subject = quoted(self.table)[1:-1] + ("" if self.column is None else f", {quoted(self.column)}")
        distinct = list(dict.fromkeys(values))
        shown = ", ".join(map(quoted, distinct[:_VALUES_SHOWN])) + ", …" * (len(distinct) > _VALUES_SHOWN)
        private = f"{subject}: {what}. {fix}".rstrip()
        text = f"{subject}: {what} ({shown}). {fix}".rstrip() if shown else private
        self.decisions.append(Decision(self.table, self.column, kind, text, private, ambiguous, option, fix))

    def doubt(
        self, kind: str, what: str, chosen: Setting, other: Setting, values: Iterable[str] = ()
    ) -> None:
        """Record a choice between two readings, with the option that gives each."""
        self.add(kind, what, f"Pass {flag_of(other)} or {flag_of(chosen)}.", values=values, ambiguous=True)
        made = self.decisions.pop()
        hidden = "--missing" if other[0] == "missing" else flag_of(other)  # Its value is a cell's.
        private = made.private_text.replace(flag_of(other), hidden)
        self.decisions.append(replace(made, private_text=private, readings=(chosen, other)))


def flag_of(setting: Setting) -> str:
    name, value = setting
    return f"--{name.replace('_', '-')}" + ("" if value is True else f" {shlex.quote(str(value))}")


def quoted(value: str) -> str:
    """One short printable line, which cannot close its own quotes."""
    line = " ".join(value.split())
    line = line if len(line) <= _VALUE_WIDTH else line[: _VALUE_WIDTH - 1] + "…"
    return '"' + "".join(c if c.isprintable() else "\ufffd" for c in line.replace('"', "'")) + '"'


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
