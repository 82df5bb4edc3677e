"""One evaluation run, as `eval` and `experiment` start it."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Group, Parameter

from abs_agent.errors import InputError
from abs_tasks.frontends.cli.flags import CommonFlags
from abs_tasks.text.escaping import inert

if TYPE_CHECKING:
    from abs_agent import Agent
    from abs_tasks.benchmarks.protocol import Benchmark
    from abs_tasks.evaluation.options import RunOptions
    from abs_tasks.evaluation.queue import Pending
    from abs_tasks.evaluation.sampling import Sample
    from abs_tasks.evaluation.summary import Summary

_EXIT_CODES = {"budget": 0, "provider": 1, "failure": 1, "settings": 2}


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

    def options(self, search: CommonFlags, embedded: bool) -> RunOptions:
        from abs_tasks.evaluation.options import CALLS_AT_ONCE, RunLimits, RunOptions

        if self.workers is not None and self.cluster != "local":
            raise InputError("--workers sets the size of a local cluster. Add --cluster local.")
        return RunOptions(
            concurrency=(1 if embedded else 8) if self.concurrency is None else self.concurrency,
            limits=RunLimits(
                self.total_cost, self.total_tokens, search.max_concurrent_calls or CALLS_AT_ONCE
            ),
            cluster=self.cluster,
            workers=(1 if embedded else 2) if self.workers is None else self.workers,
        )


@dataclass(frozen=True, kw_only=True)
class RunCommand:
    benchmark: Benchmark[Any, Any]
    data: Path
    sample: Sample
    flags: CommonFlags
    method: str
    settings: Mapping[str, Any]
    out: Path

    @property
    def is_embedded(self) -> bool:
        return self.flags.agent_with(self.method, self.settings).model.name.startswith("local/")

    def execute(
        self, run: RunFlags, others: Sequence[Path] = (), row: int | None = None
    ) -> tuple[Summary, Pending | None]:
        """Ask `row`, or all that are left. What the runs in `others` used counts against the totals too."""
        from abs_tasks.conversation.blocking import run_blocking
        from abs_tasks.evaluation.evaluate import evaluate
        from abs_tasks.evaluation.progress import ProgressLines
        from abs_tasks.evaluation.question_runner import EvalSpec
        from abs_tasks.evaluation.store import finished_in
        from abs_tasks.evaluation.summary import total_usage

        flags = self._flags_to_resume([self.out, *others])
        agent = flags.agent_with(self.method, self.settings)
        options = replace(run.options(self.flags, embedded=self.is_embedded), row=row)
        if run.total_cost is not None or run.total_tokens is not None:
            spent = total_usage(record for folder in others for record in finished_in(folder).values())
            options = replace(options, spent_elsewhere=spent)
        # The name is resolved here, so that a worker's own ABS_MODEL has no say.
        named = replace(flags, model=agent.model.name)
        spec = EvalSpec(
            self.benchmark, partial(named.agent_with, self.method, self.settings), named.sandbox()
        )
        settings = _settings(agent, self.flags) | self.benchmark.settings()
        with ProgressLines(inert) as progress:
            return run_blocking(
                partial(evaluate, spec, self.data, self.sample, settings, self.out, options, progress)
            )

    def _flags_to_resume(self, folders: Sequence[Path]) -> CommonFlags:
        """With --profile auto, a model keeps the profile with which it began this run or its fellows."""
        from abs_tasks.evaluation.store import settings_in

        if self.flags.profile != "auto":
            return self.flags
        model = self.flags.agent_with(self.method, self.settings).model.name
        begun = (each["profile"] for each in map(settings_in, folders) if each.get("model") == model)
        return replace(self.flags, profile=next(begun, "auto"))


def report_stop(stop: Pending, pending: int) -> int:
    """Tell the user why the run stopped, and give the exit code."""
    advice = "with a higher total " if stop.cause == "budget" else ""
    message = f"{stop.reason} Pending: {pending}. Run the command again {advice}to go on."
    print(f"abs-agent: {inert(' '.join(message.splitlines()))}", file=sys.stderr)
    return _EXIT_CODES[stop.cause]


def _settings(agent: Agent, search: CommonFlags) -> dict[str, Any]:
    """What decides the results. --api-base is left out: it may hold a key, and a server may move."""
    return {
        "model": agent.model.name,
        "profile": agent.profile,
        "max_reply_tokens": agent.max_reply_tokens,
        # Their values may be secrets.
        "model_options": agent.options_digest,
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
