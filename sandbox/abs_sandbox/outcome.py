"""What running a step gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Fault = Literal["timeout", "memory", "crash", "disk", "processes", "replay"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    stdout: str = ""
    """What the step printed, up to the output limit."""
    stderr: str = ""
    """Its warnings and other diagnostics, up to the output limit."""
    value: Any = None
    """The value of its last expression, whole; an `Opaque` if that cannot leave the sandbox."""
    value_text: str = ""
    """The bounded repr of that value; empty when there is none."""
    error: str | None = None
    """The step's own lines of the traceback and "Type: message", or the fault in words."""
    error_type: str | None = None
    """The name of the exception's class."""
    error_line: int | None = None
    """The line of the step that failed, from 1."""
    fault: Fault | None = None
    """Why the sandbox ended the step. No step can start from a branch with a fault."""
    figures: tuple[bytes, ...] = field(default=(), repr=False)
    """The figures that the step displayed or left open, as PNG."""
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The files that this step wrote, by their path within the working folder."""
    captured: Mapping[str, Any] = field(default_factory=dict)
    """The values of the `capture` expressions that did not raise."""
    seconds: float = 0.0
    """How long the step ran, without the wait for its turn."""

    @property
    def ok(self) -> bool:
        return self.error is None


class SandboxError(Exception):
    """The sandbox could not start, or was misused. A step that fails is an `Outcome`, not this."""

    def __init__(self, message: str, outcome: Outcome | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome
        """The outcome of the setup code, when that is what failed."""
