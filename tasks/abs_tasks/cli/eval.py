"""`abs-agent eval`: run a benchmark, or the user's own questions."""

from __future__ import annotations

import os
import sys
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from abs_agent.errors import InputError
from abs_tasks.cli.flags import SearchFlags
from abs_tasks.cli.terminal import inert

if TYPE_CHECKING:
    from abs_agent import Agent
    from abs_tasks.evaluation.running import Execution

_EXIT_CODES = {"budget": 0, "provider": 1, "failure": 1, "settings": 2}


@Parameter(name="*", group=Group.create_ordered("The whole run (these may change when you resume)"))
@dataclass(frozen=True, kw_only=True)
class RunFlags:
    concurrency: int | None = None
    """Questions at a time, on each worker. Default: 8, or 1 for an embedded model."""
    total_cost: float | None = None
    """Stop at this many US dollars, counting the questions already in the folder."""
    total_tokens: int | None = None
    """Stop at this many tokens, input and output together."""
    cluster: str | None = None
    """The address of a Dask scheduler, or "local" to start one here."""
    workers: int | None = None
    """Worker processes for --cluster local. Default: 2, or 1 for an embedded model."""

    def execution(self, search: SearchFlags, embedded: bool) -> Execution:
        from abs_tasks.evaluation.ledger import CALLS_AT_ONCE, RunLimits
        from abs_tasks.evaluation.running import Execution

        if self.workers is not None and self.cluster != "local":
            raise InputError("--workers sets the size of a local cluster. Add --cluster local.")
        return Execution(
            concurrency=(1 if embedded else 8) if self.concurrency is None else self.concurrency,
            limits=RunLimits(
                self.total_cost, self.total_tokens, search.max_concurrent_calls or CALLS_AT_ONCE
            ),
            cluster=self.cluster,
            workers=(1 if embedded else 2) if self.workers is None else self.workers,
        )


def eval(
    benchmark: Annotated[str, Parameter(name="BENCHMARK")],
    /,
    *,
    out: Path,
    data: Path | None = None,
    split: Literal["dev", "test", "all"] | None = None,
    limit: int | None = None,
    only: tuple[str, ...] = (),
    sample_seed: int | None = None,
    json: bool = False,
    run: RunFlags | None = None,
    search: SearchFlags | None = None,
) -> int:
    """Run a benchmark or your own questions, and score the answers. Run it again to resume.

    Parameters
    ----------
    benchmark
        A benchmark's name, such as tablebench or ds1000, or a JSON Lines file of your own questions.
    out
        The run's folder.
    data
        The benchmark's file, which is otherwise downloaded. For your own questions, the tables' folder.
    split
        Default: test for a benchmark, all for your own questions.
    limit
        Take a sample of this many rows, stratified by type.
    only
        Keep the rows of this group, such as FactChecking or Pandas. May be repeated.
    sample_seed
        Draws the sample. Default: --seed.
    json
        Print the summary as one JSON object.
    """
    from abs_tasks.benchmarks import find_benchmark
    from abs_tasks.blocking import run_blocking
    from abs_tasks.cli.confinement import warn_if_unconfined
    from abs_tasks.evaluation.display import summary_text
    from abs_tasks.evaluation.examiner import Exam
    from abs_tasks.evaluation.progress import ProgressLines
    from abs_tasks.evaluation.running import evaluate
    from abs_tasks.evaluation.sampling import Sample

    search = search or SearchFlags()
    agent, sandbox = search.agent(), search.sandbox()
    execution = (run or RunFlags()).execution(search, embedded=agent.model.name.startswith("local/"))
    found, path = find_benchmark(benchmark, data)
    warn_if_unconfined(sandbox)
    sample = Sample(
        split=split or found.default_split,
        only=tuple(sorted(set(only))),
        limit=limit,
        seed=search.seed if sample_seed is None else sample_seed,
    )
    # The name is resolved here, so that a worker's own ABS_MODEL has no say.
    exam = Exam(found, replace(search, model=agent.model.name).agent, sandbox)
    with ProgressLines(inert) as progress:
        summary, halt = run_blocking(
            partial(evaluate, exam, path, sample, _settings(agent, search), out, execution, progress)
        )
    print(summary.model_dump_json() if json else inert(summary_text(summary)))
    if halt is None:
        return 0
    advice = "with a higher total " if halt.cause == "budget" else ""
    message = f"{halt.reason} Pending: {summary.pending}. Run the command again {advice}to go on."
    print(f"abs-agent: {inert(' '.join(message.splitlines()))}", file=sys.stderr)
    return _EXIT_CODES[halt.cause]


def _settings(agent: Agent, search: SearchFlags) -> dict[str, Any]:
    """What decides the results. --api-base is left out: it may hold a key, and a server may move."""
    return {
        "model": agent.model.name,
        "verifier": search.verifier,
        "method": agent.method.name,
        "set": agent.method.settings.model_dump(mode="json", by_alias=True),
        "seed": agent.seed,
        **asdict(agent.budget),
        "step_timeout": search.step_timeout,
        "step_memory": search.step_memory,
        # The end of the path names the environment without saying whose computer this is.
        "python": search.python and "/".join(Path(os.path.normpath(search.python.absolute())).parts[-3:]),
    }
