"""The stored format of a trace."""

import json
import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from abs_agent.errors import InputError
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

    def save(self, path: str | Path) -> None:
        partial = Path(f"{path}.{os.getpid()}.partial")
        try:
            partial.write_text(self.model_dump_json(), encoding="utf-8")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            content = Path(path).read_bytes()
            header = json.loads(content)
            kind, version = header["format"], int(header["version"])
            if kind == "abs-agent trace" and version > VERSION:
                raise InputError(
                    f"{path} is a trace of format version {version}, and this abs-agent reads up to "
                    f"{VERSION}. Upgrade abs-agent to open it."
                )
            return cls.model_validate_json(content)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except (ValidationError, json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(f"{path} is not a trace, or is damaged.") from None
