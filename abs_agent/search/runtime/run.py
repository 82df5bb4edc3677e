"""One task under one budget, from entering it to its result and trace."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from abs_agent.calibration.model import find_calibration
from abs_agent.calibration.signals import Setup
from abs_agent.effort import STOPPING_SETTINGS
from abs_agent.escalation import budget_left, combined, what_was_learnt
from abs_agent.events import Listener
from abs_agent.methods import Method
from abs_agent.models import Budget, Meter, Model, Request, ready
from abs_agent.result import Result, SearchUsage
from abs_agent.search.node import Node
from abs_agent.search.runtime.conclusion import conclude
from abs_agent.search.runtime.search import Search
from abs_agent.search.vote import Tally, vote
from abs_agent.task import ModelFacts, Objection, Profile, Step, Task
from abs_agent.trace.recorder import Recorder
from abs_agent.verifier import Verifier


class SearchRun:
    def __init__(
        self,
        task: Task[Any],
        model: Model,
        verifier: Model | Verifier,
        method: Method,
        budget: Budget,
        seed: int,
        profile: Profile,
        on_event: Listener | None,
        *,
        options: str | None = None,
        earlier: "SearchRun | None" = None,
    ) -> None:
        """`options` is the digest of the model's options, and `earlier` the run that is escalated to this."""
        family = task.family or type(task).__name__
        self._started = time.monotonic()
        task = task.for_search(ModelFacts(model.name, profile))
        self._method = method
        self._timeout = budget.timeout
        self._clock_started: float | None = None
        self._meter = Meter(budget, on_note=lambda text: self._search.note(text))
        self._recorder = Recorder(task)
        self._verifier_name = "function" if callable(verifier) else verifier.name
        self._search = Search(
            task,
            self._meter.watch(model),
            verifier if callable(verifier) else self._meter.watch(verifier),
            seed=seed,
            profile=profile,
            ordered=budget.limits_calls,
            self_judged=verifier is model,
            listeners=[self._recorder, *([on_event] if on_event else [])],
        )
        self._ballots: Sequence[Node] | None = None
        self._explanation: str | None = None
        self._objections: Sequence[Objection] = ()
        self._first = earlier and earlier.result(save_to=None)
        changed = method.settings.model_dump(by_alias=True, exclude_defaults=True, exclude=STOPPING_SETTINGS)
        self._setup = Setup(
            model=model.name,
            family=family,
            method=" ".join([method.name, *(f"{name}={changed[name]}" for name in sorted(changed))]),
            profile=profile,
            verifier=self._verifier_name,
            options=options,
            escalated_from=self._first.answered_by if self._first else None,
        )
        self._calibration = find_calibration(self._setup)
        if earlier and self._first:
            self._search.follow(earlier._search, what_was_learnt(earlier._attempts()))
            self._search.note(f"{self._first.answered_by} was not sure, so {model.name} was asked.")

    def budget_left(self) -> Budget | None:
        seconds = 0.0 if self._clock_started is None else anyio.current_time() - self._clock_started
        return budget_left(self._meter.budget, self._usage(), seconds)

    def note(self, text: str) -> None:
        self._search.note(text)

    async def run(self) -> None:
        search = self._search
        with anyio.CancelScope() as clock:
            async with search.task, anyio.create_task_group() as group:
                # The first state may take a kernel to start, so the first call goes out meanwhile.
                group.start_soon(self._start_up, clock)
                self._ballots = await self._method.run(search)
                if path := self._winning_path():
                    self._objections = await search.task.recheck(path)
                    await self._explain(path)
                group.cancel_scope.cancel()
        if clock.cancelled_caught:
            search.calls.stopped = f"the time limit of {self._timeout:g} s was reached"
        elif search.calls.lost and not search.nodes:
            raise search.calls.lost[0]

    async def _start_up(self, clock: anyio.CancelScope) -> None:
        """The time limit is for the search, so it begins when the kernel and the models are ready."""
        search = self._search
        await search.states.start()
        if self._timeout is not None:
            await ready(search.model)
            if not callable(search.verifier):
                await ready(search.verifier)
            self._clock_started = anyio.current_time()
            clock.deadline = self._clock_started + self._timeout

    def result(self, *, save_to: str | Path | None, failure: str | None = None) -> Result:
        tallies = self._vote()
        result = conclude(
            self._search,
            tallies,
            self._objections,
            self._usage(),
            self._explanation,
            self._setup,
            self._calibration,
        )
        trace = self._recorder.trace(
            model=self._search.model.name,
            verifier=self._verifier_name,
            method=self._method.name,
            settings=self._method.settings.model_dump(by_alias=True),
            seed=self._search.seed,
            winner=tallies[0].paths[0].id if tallies else None,
            result=result.to_json(),
            failure=failure,
        )
        if self._first:
            # A search that broke off has not been checked to its end.
            stands = bool(tallies) and failure is None
            second = replace(result, trace=trace, reason=failure or result.reason)
            result = combined(self._first, second, self._search.task, has_proposal=stands)
            trace = result.trace.model_copy(update={"result": result.to_json()})
        if save_to is not None:
            try:
                trace.save(save_to)
            except OSError as error:
                note = f"The trace could not be written to {save_to}: {error.strerror}."
                result = replace(result, notes=(*result.notes, note))
        return replace(result, trace=trace)

    def _vote(self) -> list[Tally]:
        if self._search.calls.stopped:
            self._search.settle_unjudged()
        ballots = self._search.proposals if self._ballots is None else self._ballots
        return vote(ballots, self._search.task.same_answer)

    def _attempts(self) -> list[Node]:
        """The best path to each answer, and then the steps that failed."""
        return [tally.paths[0] for tally in self._vote()] + [n for n in self._search.nodes if n.fault]

    def _winning_path(self) -> list[Step] | None:
        tallies = self._vote()
        return tallies[0].paths[0].path if tallies and tallies[0].paths[0].step.observation.answer else None

    async def _explain(self, path: Sequence[Step]) -> None:
        search = self._search
        if search.task.explanation_prompt(path) is None:
            return
        request = Request((), temperature=0, max_tokens=search.task.max_step_tokens, seed=search.seed)
        _, replies = await search.calls.complete(
            search.model, lambda: search.task.explanation_prompt(path) or (), request
        )
        self._explanation = (
            search.task.checked_explanation(replies[0].text.strip(), path) if replies else None
        )

    def _usage(self) -> SearchUsage:
        return SearchUsage.of(
            self._meter.generation,
            self._meter.verification,
            seconds=time.monotonic() - self._started,
            mean_width=self._recorder.mean_width,
        )
