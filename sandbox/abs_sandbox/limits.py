"""How much one step may use."""

import math
from dataclasses import dataclass

from abs_sandbox.outcome import SandboxError


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 60.0
    """Wall-clock time, without the wait for a turn."""
    memory: int = 4 * 2**30
    """Bytes of memory on top of the state that the step starts from."""
    output: int = 64 * 2**10
    """Bytes kept of stdout, and of stderr. The rest is dropped and the step goes on."""
    disk: int = 2**30
    """Bytes that the step may add to its folder."""
    processes: int = 64
    """Processes that the step may have running at once, besides its own."""
    setup_seconds: float = 300.0
    """Wall-clock time for loading the variables and running the setup code."""

    def __post_init__(self) -> None:
        check_seconds("Limits.seconds", self.seconds)
        check_seconds("Limits.setup_seconds", self.setup_seconds)
        for name, least in {"memory": 1, "output": 0, "disk": 1, "processes": 0}.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= 2**62:
                raise SandboxError(
                    f"Limits.{name} must be a whole number from {least} to 2**62, not {value!r}."
                )


def check_seconds(name: str, value: float) -> None:
    if not isinstance(value, int | float) or math.isnan(value) or value <= 0:
        raise SandboxError(f"{name} must be a number of seconds above 0, not {value!r}.")
