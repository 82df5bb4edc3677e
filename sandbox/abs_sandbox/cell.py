"""A step as a kernel is sent it: its code, and what goes with that."""

import os
import pickle
import sys
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from abs_sandbox.interpreter import Interpreter
from abs_sandbox.kernel import values
from abs_sandbox.limits import Limits
from abs_sandbox.outcome import SandboxError


class StoredVariables:
    """Values on their way into a kernel, in a file that lasts as long as a step may need it."""

    def __init__(self, folder: Path, variables: Mapping[str, object], interpreter: Interpreter) -> None:
        # Pickle is fastest, but only the same versions of the libraries can read it.
        self.pickled = interpreter.executable == Path(sys.executable)
        descriptor, self.path = tempfile.mkstemp(prefix="variables-", dir=folder / "given")
        weakref.finalize(self, Path(self.path).unlink, missing_ok=True).atexit = False
        with os.fdopen(descriptor, "wb") as file:
            if not self.pickled:
                file.write(values.dumps(dict(variables)))
                return
            try:
                pickle.dump(dict(variables), file, pickle.HIGHEST_PROTOCOL)
            except (pickle.PicklingError, TypeError, AttributeError) as error:
                raise SandboxError(
                    f"A variable cannot be copied ({error}). Make it in the setup code."
                ) from error


@dataclass(frozen=True, slots=True)
class Cell:
    code: str
    """What to run."""
    name: str
    """Its file name in stack frames."""
    seconds: float
    """Its time limit."""
    before: str = ""
    """Hidden code that runs first."""
    capture: Mapping[str, str] = field(default_factory=dict)
    """Expressions to evaluate afterwards."""
    variables: StoredVariables | None = None
    """Values that join the namespace first."""
    root: Mapping[str, object] | None = None
    """For the setup step, how to prepare the kernel."""

    def request(self, folder: Path, limits: Limits) -> dict[str, Any]:
        return {
            "code": self.code,
            "name": self.name,
            "before": self.before,
            "capture": dict(self.capture),
            "folder": str(folder),
            "memory": limits.memory,
            "disk": limits.disk,
            "output": limits.output,
            **({"variables": vars(self.variables)} if self.variables else {}),
            **({"root": dict(self.root)} if self.root else {}),
        }
