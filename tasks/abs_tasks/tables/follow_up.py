"""A question of a conversation: it starts from the last winning state, in a sandbox that stays open."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import anyio

from abs_agent.result import Result
from abs_agent.task import ModelFacts, Objection, Observation, Step
from abs_sandbox import Branch
from abs_tasks.execution.held_sandbox import HeldSandbox
from abs_tasks.tables.history import Turn, built_on, with_earlier
from abs_tasks.tables.prompting import Exchange, Prompts
from abs_tasks.tables.question import TableQuestion

_TURNS_SHOWN = 6
_ON_DOUBT = Objection("earlier_doubt", "This builds on an earlier answer that was contested.")


class FollowUp(TableQuestion):
    def __init__(
        self,
        tables: Any,
        question: str,
        *,
        held: HeldSandbox,
        start: Branch | None,
        turns: Sequence[Turn],
        single: bool = False,
        **options: Any,
    ) -> None:
        """`start` is the state that the last of `turns` left. After a `single` question comes no other."""
        super().__init__(tables, question, **options)
        self._shared, self._start, self._turns = held, start, tuple(turns)
        self._single = single
        self._proposals: dict[str, tuple[Branch, Exchange]] = {}
        """By their code. They are kept until the vote is over, for the next question to start from."""
        asked = [turn.exchange.asked for turn in self._turns[-_TURNS_SHOWN:]]
        context = "\n".join([self._pandas.context, *asked])
        self._pandas = replace(self._pandas, context=context, follows_up=bool(turns))

    def for_search(self, model: ModelFacts) -> Self:
        # It serves one search, and `finish` needs what that leaves on it.
        self.profile = model.profile
        return self._fitted()

    async def first_state(self) -> Branch:
        return self._start or await super().first_state()

    async def apply(self, state: Branch, step: str) -> tuple[Branch, Observation]:
        branch, seen = await super().apply(state, step)
        path = [Step(text, seen) for text in self._steps[branch]]
        if seen.answer and not self._single and (code := self.code(path)) not in self._proposals:
            self._proposals[code] = branch, Exchange(self._asked(), super().code(path), seen.text)
        return branch, seen

    async def release(self, state: Branch) -> None:
        if not any(state is branch for branch, _ in self._proposals.values()):
            await super().release(state)

    def code(self, path: Sequence[Step]) -> str:
        return with_earlier(super().code(path), self._turns)

    async def finish(self, result: Result | None) -> tuple[Branch, Turn] | None:
        """Free every state but the winner's, and give that with its turn."""
        won = self._proposals.get(result.code) if result and result.status != "unanswered" else None
        with anyio.CancelScope(shield=True):
            for branch in [branch for branch in self._steps if not won or branch is not won[0]]:
                await branch.close()
        return (won[0], Turn(won[1], result.status == "agreed", result.workings)) if won and result else None

    async def _hold_sandbox(self) -> HeldSandbox:
        return self._shared

    async def _observe(self, steps: Sequence[str], branch: Branch) -> Observation:
        needed = built_on("\n".join(steps), self._turns)
        seen = await self._pandas.observe(branch, steps, earlier_turns=[turn.code for turn in needed])
        if seen.answer is None:
            return seen
        doubts = () if all(turn.is_sure for turn in needed) else (_ON_DOUBT,)
        workings = dict.fromkeys([*(line for turn in needed for line in turn.workings), *seen.workings])
        return replace(seen, objections=(*seen.objections, *doubts), workings=tuple(workings))

    def _write_prompts(self, *, in_conversation: bool = False) -> Prompts:
        earlier = tuple(turn.exchange for turn in self._turns[-_TURNS_SHOWN:])
        return replace(super()._write_prompts(in_conversation=not self._single), earlier=earlier)
