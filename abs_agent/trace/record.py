"""The stored format of a trace."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from abs_agent.errors import InputError
from abs_agent.files import check_outputs, refuse_inputs, write_atomically
from abs_agent.models.protocol import Message
from abs_agent.task import Objection

VERSION = 1


class _Record(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="strings")


class NodeRecord(_Record):
    id: int
    round: int
    parent: int | None
    repairs: int | None
    origin: int
    merged_into: int | None
    fate: str
    prompt: int
    """The position of its prompt in `Trace.prompts`."""
    reply: str
    reused: bool
    step: str
    observation: str
    is_proposal: bool
    answer: Any
    """None too for one of over 1,000 items. `Trace.result` holds each distinct answer whole."""
    refusal: str | None
    error: str | None
    objections: list[Objection]
    figures: list[bytes]
    verifier_prompt: int | None
    log_p: float | None
    p_correct: float | None
    trust: float
    feedback: str | None
    verifier_replies: list[str] = []
    workings: list[str] = []
    hints: list[str] = []
    notes: list[str] = []
    approach: str | None = None


class RoundRecord(_Record):
    round: int
    samples: int
    uncertainty: float | None = None
    """None for a method that does not measure it, or a round that has no width."""
    width: int | None = None
    """None for a round that was interrupted or had no candidates."""


class Trace(_Record):
    format: Literal["abs-agent trace"] = "abs-agent trace"
    version: int = VERSION
    statement: str = ""
    model: str = ""
    verifier: str = ""
    method: str = ""
    settings: dict[str, Any] = {}
    seed: int = 0
    prompts: list[list[Message]] = []
    """Each distinct prompt, as it was sent."""
    nodes: list[NodeRecord] = []
    rounds: list[RoundRecord] = []
    winner: int | None = None
    """The id of the winning path's last node."""
    result: dict[str, Any] = {}
    """What `--json` prints; for a search that failed, as things stood then."""
    failure: str | None = None
    """What ended the search, if it raised or was interrupted."""

    _input_files: tuple[Path, ...] = ()

    @property
    def input_files(self) -> Sequence[Path]:
        """What the search read, and saving must not replace. They are not stored."""
        return self._input_files

    @input_files.setter
    def input_files(self, files: Sequence[Path]) -> None:
        self._input_files = tuple(file.absolute() for file in files)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and dict(self) == dict(other)

    def save(self, path: str | Path) -> None:
        """Raises InputError for one of the search's own input files, and OSError if writing fails."""
        refuse_inputs([Path(path)], self._input_files)
        write_atomically(Path(path), self.model_dump_json())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Raises InputError for a file that is missing, damaged or of a later format."""
        try:
            return cls(**dict(parse_trace(Path(path).read_bytes(), path)))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None


class _Header(BaseModel):
    format: Literal["abs-agent trace"]
    version: int


def parse_trace(content: str | bytes, path: str | Path) -> Trace:
    try:
        if (version := _Header.model_validate_json(content).version) > VERSION:
            raise InputError(
                f"{path} is a trace of format version {version}, and this abs-agent reads up to "
                f"{VERSION}. Upgrade abs-agent to open it."
            )
        return Trace.model_validate_json(content)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{path} is not a trace, or is damaged{field and f' at {field!r}'}.") from None


def check_trace_path(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before a search, a name that its trace could not be saved under."""
    if not os.path.isdir(path.parent):  # noqa: PTH112 - Path's raises on a name that is too long
        raise InputError(f"Cannot write the trace to {path}. Name a file in a folder that exists.")
    check_outputs([path], inputs)
