"""What the core tells a front end, as plain JSON. A turn ends with `Answered`, `Investigated` or `Failed`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

VERSION = 1
"""Goes up when a field is removed or changes its meaning. New fields and types may come without it."""


@dataclass(frozen=True)
class Update:
    type: ClassVar[str]

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, "type": self.type, **vars(self)}


@dataclass(frozen=True)
class SourceRead(Update):
    type = "source_read"
    tables: tuple[Mapping[str, Any], ...]
    """Each has its `name`, its number of `rows` and the names of its `columns`."""
    notes: tuple[str, ...]
    """What was decided in reading them."""
    doubts: tuple[str, ...]
    """Those of the notes that may change an answer."""
    choices: tuple[Mapping[str, Any], ...] = ()
    """The doubts that can be settled. Each has its `table`, `column`, `note`, the `text` of the note without
    its flags, and two `readings`, the present one first. A reading has a `flag`, and the `options` for
    `Conversation.change_reading`."""


@dataclass(frozen=True)
class RoundProgress(Update):
    """How a round stands. It comes again whenever one of its counts changes."""

    type = "round"
    round: int
    samples: int
    taken: int = 0
    faulty: int = 0
    judged: int = 0
    uncertainty: float | None = None
    width: int | None = None
    """How many steps were kept; None until the round has ended."""

    def __str__(self) -> str:
        if self.width == 0 and self.uncertainty is not None:
            return f"Round {self.round}: a cross-check; uncertainty {self.uncertainty:.2f}"
        counts = [f"{self.taken} of {self.samples} steps run"]
        counts += [f"{n} {what}" for n, what in ((self.faulty, "faulty"), (self.judged, "judged")) if n]
        measured = "" if self.uncertainty is None else f"uncertainty {self.uncertainty:.2f}, "
        ending = "" if self.width is None else f"; {measured}kept {self.width}"
        return f"Round {self.round}: {', '.join(counts)}{ending}"


@dataclass(frozen=True)
class StepProgress(Update):
    """A step that has run. It comes again, with the same `id`, if it is judged."""

    type = "step"
    id: int
    round: int
    parent: int | None
    repairs: int | None
    code: str
    output: str
    fault: str | None
    p_correct: float | None


@dataclass(frozen=True)
class Notice(Update):
    """What should not wait for the answer, such as a long delay at the provider."""

    type = "notice"
    text: str


@dataclass(frozen=True)
class Saved(Update):
    type = "saved"
    path: str
    """The file or folder that was asked for."""
    is_written: bool
    text: str
    """What was written, or why nothing was. During a turn, the answer's notes repeat it."""


@dataclass(frozen=True)
class Answered(Update):
    type = "answer"
    result: Mapping[str, Any]
    """What `--json` prints."""
    records: list[Any] | None
    """A labelled series as a table, since `result` holds only its values and labels."""
    figures: tuple[str, ...]
    """PNG images in base64."""
    turn: int = 1
    """Its number in the conversation, from 1."""


@dataclass(frozen=True)
class InquiryProgress(Update):
    """What an investigation is doing now."""

    type = "inquiry"
    text: str


@dataclass(frozen=True)
class Investigated(Update):
    """An investigation that is interrupted sends this too, with what it had found."""

    type = "report"
    result: Mapping[str, Any]
    """What `--json` prints."""
    figures: tuple[str, ...]
    """A PNG image in base64 for each finding, which is empty if it has no chart."""


@dataclass(frozen=True)
class Failed(Update):
    """The call that sent this also raises the error."""

    type = "failed"
    cause: Literal["input", "provider", "sandbox", "interrupted", "internal"]
    text: str


Watcher = Callable[[Update], object]
