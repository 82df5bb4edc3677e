"""The flags that `eval` and `experiment` share."""

from dataclasses import dataclass

from cyclopts import Group, Parameter


@Parameter(name="*", group=Group.create_ordered("The whole run (these may change when you resume)"))
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    concurrency: int | None = None
    """Questions at a time, on each worker. Default: 8, or 1 for an embedded model."""
    total_cost: float | None = None
    """The most US dollars to spend, counting the questions already in the folder."""
    total_tokens: int | None = None
    """Stop at this many tokens, input and output together."""
    cluster: str | None = None
    """The address of a Dask scheduler, or "local" to start one here."""
    workers: int | None = None
    """Worker processes for --cluster local. Default: 2, or 1 for an embedded model."""
