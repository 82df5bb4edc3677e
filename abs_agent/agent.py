"""A model, a method and a budget, ready to solve tasks."""

import math
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal, get_args

import anyio

from abs_agent.concurrency import for_each, ungrouped
from abs_agent.effort import Effort
from abs_agent.errors import InputError, ProviderError, UnknownModel
from abs_agent.events import Event, Listener
from abs_agent.methods import Method, make_method
from abs_agent.models import Budget, Model, open_model
from abs_agent.result import Result
from abs_agent.search.runtime.run import SearchRun
from abs_agent.task import Profile, Task
from abs_agent.verifier import Verifier


class Agent:
    """Solves tasks, any number at once.

    `model` is a LiteLLM name, `local/…` or a Model; by default `ABS_MODEL`, or else the embedded model.
    `effort` is how many samples and verdicts `adaptive` may spend; by default "medium".
    `verifier` is another model or a function that judges steps; by default `model` judges its own.
    `api_base` and `api_key` serve `model`, and a `verifier` named under the same provider.
    `budget` applies to each task separately.
    `profile` fits prompts and reviews to the model; "auto" is "small" for `local/…` and "strong" for others.
    """

    def __init__(
        self,
        model: str | Model | None = None,
        *,
        method: str | Method = "adaptive",
        effort: Effort | None = None,
        verifier: str | Model | Verifier | None = None,
        budget: Budget | None = None,
        seed: int = 0,
        api_base: str | None = None,
        api_key: str | None = None,
        cache: bool = True,
        concurrency: int | None = None,
        profile: Profile | Literal["auto"] = "auto",
    ) -> None:
        if profile not in ("auto", *get_args(Profile)):
            raise InputError(f"There is no profile {profile!r}. The profiles are auto, small and strong.")
        if isinstance(method, str):
            method = make_method(method, {"effort": effort} if effort else {})
        elif effort:
            raise InputError("A method given as an object has its settings already. Leave out `effort`.")
        self.method = method
        self.budget = budget or Budget()
        self.seed = seed
        if model is None or isinstance(model, str):
            name = model or os.environ.get("ABS_MODEL") or None
            model = open_model(name, api_base=api_base, api_key=api_key, cache=cache, concurrency=concurrency)
        self.model = model
        if profile == "auto":
            profile = "small" if _provider(model.name) == "local" else "strong"
        self.profile: Profile = profile
        if isinstance(verifier, str):
            # One provider's key must never be sent to another.
            if _provider(verifier) != _provider(model.name):
                api_base = api_key = None
            verifier = open_model(
                verifier, api_base=api_base, api_key=api_key, cache=cache, concurrency=concurrency
            )
        self.verifier = verifier or model

    async def solve(
        self, task: Task[Any], *, on_event: Listener | None = None, trace: str | Path | None = None
    ) -> Result:
        """Search for an answer. The trace is written to `trace` even if the search fails or is cancelled."""
        run = SearchRun(
            task, self.model, self.verifier, self.method, self.budget, self.seed, self.profile, on_event
        )
        if trace is not None:
            _check_writable(Path(trace))
        try:
            with ungrouped():
                await run.run()
        except BaseException as error:
            if trace is not None:
                failure = str(error) if isinstance(error, Exception) else "interrupted"
                run.result(save_to=trace, failure=failure)
            raise
        return run.result(save_to=trace)

    async def solve_all(self, tasks: Iterable[Task[Any]], *, at_once: int = 16) -> list[Result | Exception]:
        """Results in the tasks' order, with the exception in place of each task that failed alone.

        What would fail every task, such as a bad key or an unknown model, is raised at once.
        """
        if at_once < 1:
            raise InputError(f"at_once must be 1 or more, not {at_once}.")
        results: dict[int, Result | Exception] = {}

        async def solve(numbered: tuple[int, Task[Any]]) -> None:
            position, task = numbered
            try:
                results[position] = await self.solve(task)
            except Exception as error:
                if type(error) in (ProviderError, UnknownModel):
                    raise
                results[position] = error

        await for_each(solve, enumerate(tasks), at_once)
        return [results[position] for position in sorted(results)]

    @asynccontextmanager
    async def stream(self, task: Task[Any]) -> AsyncIterator[AsyncIterator[Event | Result]]:
        """The search's events, and last its result. Leaving the block early cancels the search."""
        send, receive = anyio.create_memory_object_stream[Event | Result](math.inf)

        async def search() -> None:
            with send:
                send.send_nowait(await self.solve(task, on_event=send.send_nowait))

        with send, receive, ungrouped():
            async with anyio.create_task_group() as group:
                group.start_soon(search)
                yield receive
                group.cancel_scope.cancel()


def _provider(name: str) -> str:
    return name.partition("/")[0]


def _check_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write the trace to {path}. Name a file in a folder that you can write to.")
