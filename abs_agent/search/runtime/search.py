"""One search in progress: what every method does to draw, apply and judge steps."""

import math
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import anyio

from abs_agent import verifier as verifiers
from abs_agent.events import Event, Listener, Noted, RoundStarted, StepJudged, StepTaken
from abs_agent.models.protocol import Completion, Message, Model, Request
from abs_agent.search import merging
from abs_agent.search.node import EVEN_ODDS, Node, Verdict
from abs_agent.search.runtime.calls import Calls, Prompt
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.states import States
from abs_agent.stepwise import StepwiseTask
from abs_agent.task import Observation, Profile, Step, Task

NOT_ANSWERED = Verdict(EVEN_ODDS)
"""Stands in for a verdict whose call was lost, or was past the budget."""


class Search:
    def __init__(
        self,
        task: Task[Any],
        model: Model,
        verifier: Model | verifiers.Verifier,
        *,
        seed: int,
        profile: Profile,
        ordered: bool,
        self_judged: bool,
        listeners: Sequence[Listener],
    ) -> None:
        self.task = task
        self.model = model
        self.verifier = verifier
        self.seed = seed
        self.profile = profile
        self.ordered = ordered
        """Whether a budget is at stake, so that calls must be made in node order."""
        self.self_judged = self_judged
        """Whether the model that writes the steps also judges them."""
        self.states = States(task)
        self.calls = Calls(task, self.note)
        self.round = 0
        self.nodes: list[Node] = []
        self.cross_check: Node | None = None
        """The program in the other language, which takes a round of its own and is not among `nodes`."""
        self.notes: list[str] = []
        self.verdict_source: Literal["logprobs", "written", "function"] | None = None
        self._listeners = listeners
        self._next_id = 1
        self._learnt = ""
        self._drawn: Counter[tuple[Message, ...]] = Counter()

    @property
    def may_go_on(self) -> bool:
        return self.calls.stopped is None and self.round - bool(self.cross_check) < self.task.max_steps

    @property
    def proposals(self) -> list[Node]:
        return [node for node in self.nodes if node.is_proposal and node.fate != "dropped"]

    def follow(self, earlier: "Search", learnt: str) -> None:
        """Go on from another model's search. `learnt` is told in every request for a step."""
        self._next_id, self._learnt = earlier._next_id, learnt

    def take_id(self) -> int:
        self._next_id += 1
        return self._next_id - 1

    def same_meaning(self, first: Node, second: Node) -> bool:
        return merging.same_meaning(first, second, self.task.same_form)

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            self.emit(Noted(text))

    async def expand(
        self,
        draws: Sequence[Draw],
        sampling: Sampling,
        then: Callable[[Node], Coroutine[Any, Any, None]] | None = None,
    ) -> list[Node]:
        """Begin a round: draw the samples at once, apply each as it arrives, and pass it to `then`."""
        self.round += 1
        self.emit(RoundStarted(self.round, sum(draw.samples for draw in draws)))
        await self.states.keep_only(draw.parent for draw in draws)

        async def take(draw: Draw, first_id: int, first_sample: int) -> None:
            request = replace(self._request(draw, sampling), first_sample=first_sample)
            prompt, completions = await self.calls.complete(self.model, lambda: self._prompt(draw), request)
            for place, completion in enumerate(draw.samples_in(completions)):
                group.start_soon(grow, draw, first_id + place, prompt, completion)

        async def grow(draw: Draw, node_id: int, prompt: tuple[Message, ...], reply: Completion) -> None:
            node = Node(
                id=node_id,
                round=self.round,
                step=await self._step(draw.parent, node_id, reply, sampling),
                parent=draw.parent,
                repairs=draw.repairs,
                origin=draw.origin(node_id),
                approach=draw.approach,
                prompt=prompt,
                reply=reply.text,
                reused=reply.reused,
                log_p=sampling.log_p_of(reply, draw.repairs),
                token_log_ps=tuple(token.logprob for token in reply.tokens or ()),
                pass_mark=sampling.pass_mark,
            )
            self.nodes.append(node)
            self.emit(StepTaken(node))
            if then and not self.ordered:
                await then(node)

        async with anyio.create_task_group() as group:
            for draw in draws:
                prompt = self._prompt(draw)
                group.start_soon(take, draw, self._next_id, self._drawn[prompt])
                self._next_id += draw.samples
                self._drawn[prompt] += draw.samples
        self.nodes.sort(key=lambda node: node.id)
        nodes = [node for node in self.nodes if node.round == self.round]
        if then and self.ordered:
            async with anyio.create_task_group() as group:
                for node in nodes:
                    group.start_soon(then, node)
        return nodes

    async def judge(self, node: Node, *, relative: bool, shown: Sequence[Message] | None = None) -> None:
        """Have the verifier give `node` its verdict. `shown` replaces the task's prompt for that."""
        if callable(self.verifier):
            node.verdict = await verifiers.ask_function(self.verifier, node)
            self.verdict_source = "function"
        else:
            node.verdict = await self._ask(self.verifier, node, relative, shown)
        self.emit(StepJudged(node))

    def settle_unjudged(self) -> None:
        """In a search that was cut short, an answer that no verdict reached must not pass for accepted."""
        unjudged = [node for node in self.proposals if node.verdict is None or node.verdict is NOT_ANSWERED]
        judged = [node for node in self.proposals if node not in unjudged]
        for node in unjudged if judged else ():
            twin = next((other for other in judged if self.same_meaning(other, node)), None)
            node.verdict = twin.verdict if twin else node.verdict
            node.vote_trust = twin.vote_trust if twin else min(node.vote_trust, math.log(EVEN_ODDS))

    async def review(
        self, model: Model, node: Node, prompt: Prompt, request: Request
    ) -> Sequence[Completion]:
        """Ask `model` about a node, and keep the exchange for the trace."""
        request = replace(request, seed=self.seed, purpose="verification")
        node.verifier_prompt, completions = await self.calls.complete(model, prompt, request)
        node.verifier_replies += [completion.text for completion in completions]
        return completions

    async def _ask(
        self, model: Model, node: Node, relative: bool, shown: Sequence[Message] | None
    ) -> Verdict:
        # A small model's reasons do not help it to repair, so it is not given the room.
        with_reason = self.profile == "strong" or not self.self_judged

        def prompt() -> tuple[Message, ...]:
            messages = shown or self.task.verifier_prompt(node.path[:-1], node.step)
            return verifiers.with_question(messages, node.path, with_reason=with_reason)

        reading = await verifiers.ask_model(
            partial(self.review, model, node, prompt),
            Request((), temperature=0, max_tokens=200 if with_reason else 4, top_logprobs=10),
            relative=relative,
            matters=node.is_proposal,
            pass_mark=node.pass_mark,
        )
        if not node.verifier_replies:
            return NOT_ANSWERED  # The result names the lost call, or the limit.
        if reading.p_correct is None:
            self.note("The verifier gave no verdict on some steps; they count as even odds.")
            return Verdict(EVEN_ODDS)
        if self.verdict_source != "written":
            self.verdict_source = "written" if reading.written else "logprobs"
        return Verdict(reading.p_correct, reading.reason if with_reason else None)

    def _prompt(self, draw: Draw) -> tuple[Message, ...]:
        path = draw.parent.path if draw.parent else []
        feedback = draw.feedback or (draw.repairs.feedback if draw.repairs else None)
        if draw.approach:
            prompt = tuple(self.task.approach_prompt(draw.approach, path, feedback))
        else:
            prompt = draw.prompt or tuple(self.task.prompt(path, feedback))
        if not self._learnt:
            return prompt
        return (*prompt[:-1], Message(prompt[-1].role, f"{prompt[-1].content}\n\n{self._learnt}"))

    def _request(self, draw: Draw, sampling: Sampling) -> Request:
        task = self.task
        request = Request((), n=draw.samples, temperature=sampling.temperature, seed=self.seed)
        if draw.split:
            return replace(request, n=1, max_tokens=task.max_step_tokens * draw.samples)
        if sampling.chains and isinstance(task, StepwiseTask):
            return replace(request, max_tokens=task.max_chain_tokens * sampling.chains)
        return replace(request, max_tokens=task.max_step_tokens, stop=task.stop)

    async def _step(self, parent: Node | None, node_id: int, reply: Completion, sampling: Sampling) -> Step:
        task = self.task
        find = task.find_chain if sampling.chains and isinstance(task, StepwiseTask) else task.find_step
        text = find(reply.text)
        # Half a step may run and give a wrong value. A step is whole if more text would not change it.
        if reply.cut_off and (text is None or text != find(f"{reply.text} …")):
            problem = "The reply was cut off before the step ended. Write a shorter step."
        elif text is None:
            problem = task.no_step_feedback
        else:
            seen = await self.states.apply(node_id, parent, text, once=sampling.run_once)
            return Step(seen.mended or text, seen)
        return Step(reply.text, Observation(text=problem, error=problem))
