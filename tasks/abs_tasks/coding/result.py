"""What a candidate produced."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from abs_tasks.coding.candidate import Candidate


@dataclass(frozen=True, slots=True)
class Variable:
    """A value in the kernel, as `probe.describe` saw it."""

    kind: Literal["nothing", "module", "definition", "scalar", "data", "drawing", "object"]
    fingerprint: str
    types: str
    """Its class and element types, which the fingerprint leaves out."""
    preview: str
    blank: bool
    """Whether it is empty, or holds only missing values."""

    @property
    def exact(self) -> tuple[str, str]:
        return self.fingerprint, self.types

    @property
    def is_value(self) -> bool:
        return self.kind in ("scalar", "data", "object")


def read_report(report: object) -> Mapping[str, Variable]:
    return {name: Variable(**fields) for name, fields in json.loads(str(report)).items()}


@dataclass(frozen=True, slots=True, eq=False)
class CodeResult:
    candidate: Candidate
    value: object
    """What the user gets as the answer."""
    behaviour: Hashable
    """Equal for two candidates that did the same with the same inputs."""
    text: str
    """What the verifier is shown."""
    variables: Mapping[str, Variable] = field(default_factory=dict)
    """The variables that make up `value`; none when it is printed text or a drawing."""
    printed: str = ""
    figures: tuple[bytes, ...] = ()
    untried: bool = False
    """Whether the code only defines functions that nothing called."""
    tested: bool = False
    """Whether it defines functions that the user's checks called, on inputs of their choosing."""


@dataclass(frozen=True, slots=True)
class Failure:
    feedback: str
