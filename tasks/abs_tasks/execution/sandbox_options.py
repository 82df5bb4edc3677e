"""Where and under which limits a task's steps run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from abs_sandbox import Limits, Sandbox


@dataclass(frozen=True, slots=True, kw_only=True)
class SandboxOptions:
    python: str | Path | None = None
    """The interpreter that runs the steps; by default the one running abs-agent."""
    limits: Limits = field(default_factory=Limits)
    backend: Literal["auto", "fork", "replay"] = "auto"
    confinement: Literal["auto", "required", "bubblewrap", "landlock", "none"] = "auto"

    def sandbox(self, **contents: Any) -> Sandbox:
        """A sandbox under these options, with the `variables`, `setup` and `files` given."""
        return Sandbox(
            python=self.python,
            limits=self.limits,
            backend=self.backend,
            confinement=self.confinement,
            **contents,
        )
