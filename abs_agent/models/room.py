"""How many tokens each reply of a search may take."""

import re
from dataclasses import replace

from abs_agent.errors import BudgetSpent, CallFailed
from abs_agent.models.limits.allowance import SHORTER_REPLY
from abs_agent.models.protocol import Completion, Model, Reply, Request
from abs_agent.models.wrapping import ModelWrapper, budgeted

_GROWTH = 4
_LEAST_REDRAWN = 2048
_MOST_REDRAWN = 16384
_FENCE = re.compile(r"^ {0,3}```", re.MULTILINE)


class FixedRoom(ModelWrapper):
    """Gives every step the user's limit. A verdict keeps its few tokens."""

    def __init__(self, model: Model, limit: int) -> None:
        super().__init__(budgeted(model))
        self._limit = limit

    async def complete(self, request: Request) -> Reply:
        tokens = self._limit if request.purpose == "generation" else min(self._limit, request.max_tokens)
        reply = await self.model.complete(replace(request, max_tokens=tokens, token_limit=self._limit))
        if SHORTER_REPLY in reply.notes or not any(_is_unfinished(c, request) for c in reply.completions):
            return reply
        note = f"A reply was cut off. --max-reply-tokens allows {self._limit}, thinking included."
        return replace(reply, notes=(*reply.notes, note))


class GrowingRoom(ModelWrapper):
    """Draws an unfinished reply again with more room, up to `redraws` times.

    Each redraw is a request of its own. So it is reserved from the budget, and has its own place in the
    response cache, where the reply that was cut off cannot stand in for it.
    """

    def __init__(self, model: Model, redraws: int) -> None:
        super().__init__(budgeted(model))
        self._redraws = redraws

    async def complete(self, request: Request) -> Reply:
        reply = await self.model.complete(request)
        completions, usage, notes = list(reply.completions), reply.usage, list(reply.notes)
        places = [
            place for place, completion in enumerate(completions) if _is_unfinished(completion, request)
        ]
        for _ in range(self._redraws):
            room = min(max(_GROWTH * request.max_tokens, _LEAST_REDRAWN), _MOST_REDRAWN)
            if not places or room <= request.max_tokens or SHORTER_REPLY in notes:
                break
            request = replace(request, n=len(places), max_tokens=room)
            try:
                reply = await self.model.complete(request)
            except (BudgetSpent, CallFailed) as obstacle:
                notes.append(
                    f"A reply was cut off and could not be drawn again: {str(obstacle).rstrip('.')}."
                )
                break
            usage += reply.usage
            notes += ["A reply was cut off, so it was drawn again with more room.", *reply.notes]
            drawn = dict(zip(places, reply.completions, strict=False))
            places = [place for place, new in drawn.items() if _could_grow(completions[place], new, request)]
            completions = [drawn.get(place, old) for place, old in enumerate(completions)]
        return Reply(tuple(completions), usage, tuple(dict.fromkeys(notes)))


def _is_unfinished(completion: Completion, request: Request) -> bool:
    if not completion.cut_off:
        return False
    if request.purpose == "verification":
        # A verdict is cut short on purpose, but thinking may have left no room for it at all.
        return not completion.text
    fences = len(_FENCE.findall(completion.text))
    return fences == 0 or fences % 2 == 1


def _could_grow(old: Completion, new: Completion, request: Request) -> bool:
    """A reply that made no use of more room met another limit: the model's own, or a content filter."""
    return _is_unfinished(new, request) and not 0 < len(new.text) <= 1.2 * len(old.text)
