"""The questions that a run has yet to start, and when it should stop starting them."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, Self

import anyio

from abs_tasks.evaluation.records import Record
from abs_tasks.evaluation.sampling import AnyRow
from abs_tasks.evaluation.store import RunWriter

_FAILURES_IN_A_ROW = 5


@dataclass(frozen=True, slots=True)
class Finished:
    record: Record
    trace: str | None = None


@dataclass(frozen=True, slots=True)
class Pending:
    """A question that did not get a fair try. Nothing is stored, so the next run asks it again."""

    cause: Literal["budget", "provider", "settings", "failure"]
    """Only after a `failure` may the next question fare better."""
    reason: str


QuestionOutcome = Finished | Pending


class QuestionQueue:
    """Hands out each row once, and stores what comes back."""

    def __init__(
        self,
        rows: Iterable[AnyRow],
        writer: RunWriter,
        on_outcome: Callable[[AnyRow, QuestionOutcome], object],
    ) -> None:
        self.stopped_by: Pending | None = None
        self.last_failure: Pending | None = None
        self._rows = deque(rows)
        self._writer = writer
        self._on_outcome = on_outcome
        self._under_way = 0
        self._failures = 0
        self._disk = anyio.CapacityLimiter(1)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> AnyRow:
        if self.stopped_by or not self._rows:
            raise StopIteration
        self._under_way += 1
        return self._rows.popleft()

    @property
    def done(self) -> bool:
        return not self._under_way and bool(self.stopped_by or not self._rows)

    async def record(self, row: AnyRow, outcome: QuestionOutcome) -> None:
        if isinstance(outcome, Finished):
            # An interrupt must not lose an answer that has been paid for.
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(
                    self._writer.add, outcome.record, outcome.trace, limiter=self._disk
                )
            self._failures = 0
        elif outcome.cause == "failure":
            self.last_failure = outcome
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                self.stopped_by = self.stopped_by or outcome
        else:
            self.stopped_by = self.stopped_by or outcome
        self._under_way -= 1
        self._on_outcome(row, outcome)
