"""How and how far a run is carried out. This may change on resuming, since no result depends on it."""

import math
from dataclasses import dataclass, field
from importlib.util import find_spec

from abs_agent.errors import InputError
from abs_agent.models.usage import Usage

CALLS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class RunLimits:
    total_cost: float | None = None
    """US dollars."""
    total_tokens: int | None = None
    """Input and output together."""
    max_concurrent_calls: int = CALLS_AT_ONCE

    def __post_init__(self) -> None:
        for name in ("total_cost", "total_tokens", "max_concurrent_calls"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be a number above 0, not {value}.")


@dataclass(frozen=True, slots=True)
class RunOptions:
    concurrency: int = 8
    """Questions at a time, in this process or on each worker."""
    limits: RunLimits = field(default_factory=RunLimits)
    cluster: str | None = None
    """A Dask scheduler's address, or "local"."""
    workers: int = 2
    """How many workers a local cluster has."""
    spent_elsewhere: Usage = field(default_factory=Usage)
    """What other runs have used of the same totals."""
    row: int | None = None
    """Ask this row alone."""

    def __post_init__(self) -> None:
        for name, most in (("concurrency", 1024), ("workers", 256)):
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"--{name} must be from 1 to {most}, not {getattr(self, name)}.")
        if self.cluster and not find_spec("distributed"):
            raise InputError("--cluster needs Dask. From the project's folder, run: pip install '.[cluster]'")
