"""Which rows a run takes, and in what order."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from abs_agent.errors import InputError
from abs_tasks.benchmarks.protocol import Row, Split

AnyRow = Row[Any, Any]


class Sample(BaseModel, frozen=True):
    split: Split
    only: tuple[str, ...] = ()
    """Names of groups. A row must be in one of those named for each breakdown."""
    limit: int | None = None
    seed: int = 0
    skip: int = 0
    """How many rows to pass over: those that the same sample with that limit takes."""

    def draw(self, rows: Sequence[AnyRow]) -> list[AnyRow]:
        """Every prefix is itself stratified, so a larger limit extends a smaller one."""
        if self.limit is not None and self.limit < 1:
            raise InputError(f"--limit must be at least 1, not {self.limit}.")
        if self.skip < 0:
            raise InputError(f"--skip must be 0 or more, not {self.skip}.")
        wanted = self._wanted_groups(rows)
        eligible = [
            row
            for row in rows
            if self.split in ("all", row.split)
            and all(row.groups.get(breakdown) in groups for breakdown, groups in wanted.items())
        ]
        if not eligible:
            among = f" and in {' and '.join(self.only)}" if self.only else ""
            raise InputError(f"No row is in the {self.split} split{among}. Change --split or --only.")
        if self.skip >= len(eligible):
            raise InputError(f"--skip {self.skip} leaves none of the {len(eligible)} rows.")
        return self._interleaved(eligible, list(eligible[0].groups))[self.skip :][: self.limit]

    def _wanted_groups(self, rows: Sequence[AnyRow]) -> dict[str, set[str]]:
        known = dict.fromkeys(pair for row in rows for pair in row.groups.items())
        wanted = defaultdict(set)
        for name in self.only:
            found = [
                pair for pair in known if name.casefold() in map(str.casefold, (pair[1], "=".join(pair)))
            ]
            if not found:
                groups = ", ".join(group for _, group in sorted(known)) or "none"
                raise InputError(f"--only {name!r} names no group. The groups are: {groups}.")
            breakdown, group = found[0]
            wanted[breakdown].add(group)
        return wanted

    def _interleaved(self, rows: Sequence[AnyRow], breakdowns: Sequence[str]) -> list[AnyRow]:
        if not breakdowns:
            return sorted(rows, key=lambda row: self._random(row.index))
        strata = defaultdict(list)
        for row in rows:
            strata[row.groups[breakdowns[0]]].append(row)
        # Each stratum is spread evenly over 0 to 1 from a random start, so that small ones get their turn.
        placed = [
            ((rank + self._random(breakdowns[0], group)) / len(members), row)
            for group, members in strata.items()
            for rank, row in enumerate(self._interleaved(members, breakdowns[1:]))
        ]
        return [row for _, row in sorted(placed, key=lambda pair: pair[0])]

    def _random(self, *name: str | int) -> float:
        """From 0 to 1. A hash, because `random` may shuffle differently in another version of Python."""
        return int.from_bytes(hashlib.sha256(repr((self.seed, *name)).encode()).digest()[:6]) / 2**48
