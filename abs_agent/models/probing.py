"""Finds out what a model can do by asking it."""

from dataclasses import dataclass

from abs_agent.models.limits.context import call_context
from abs_agent.models.limits.prices import NOT_YET_STATED, UNKNOWN
from abs_agent.models.litellm.traits import Traits
from abs_agent.models.protocol import Message, Model, Request
from abs_agent.models.usage import Usage
from abs_agent.models.wrapping import priced_models


@dataclass(frozen=True, slots=True)
class Abilities:
    """None stands for what cannot be seen from outside a user's own Model."""

    n: bool
    """Whether one call gave several samples."""
    logprobs: bool
    top_logprobs: int
    """How many alternatives came back for a token, of 10 asked for."""
    stop: bool | None
    """Whether stop sequences were accepted."""
    temperature: bool | None
    """Whether a temperature was accepted. A provider may still ignore it."""
    seed: bool | None
    """Whether a seed was accepted. A provider may still ignore it."""
    thinking: bool | None
    price_known: bool
    usage: Usage
    """What finding out used."""
    notes: tuple[str, ...]


async def probe(model: Model) -> Abilities:
    """Make two small requests, past the cache, like those of a search."""
    step = Message("user", "Name a colour.")
    question = Message("user", "Is 2 + 2 = 4? Answer yes or no.")
    with call_context(use_cache=False):
        steps = await model.complete(Request((step,), n=2, max_tokens=8, stop=("END",)))
        verdict = await model.complete(
            Request((question,), temperature=0, max_tokens=4, top_logprobs=10, purpose="verification")
        )
    tokens = [token for completion in verdict.completions for token in completion.tokens or ()]
    priced = next(iter(priced_models(model)), None)
    traits: Traits | None = getattr(priced, "traits", None)
    return Abilities(
        n=len(steps.completions) == 2 and (traits.per_call > 1 if traits else steps.usage.calls <= 1),
        logprobs=any(completion.tokens for completion in steps.completions + verdict.completions),
        top_logprobs=max((len(token.alternatives) for token in tokens), default=0),
        stop="stop" not in traits.refused if traits else None,
        temperature="temperature" not in traits.refused if traits else None,
        seed="seed" not in traits.refused if traits else None,
        thinking=bool(traits.thinks) if traits else None,
        price_known=priced is not None and await priced.price() not in (UNKNOWN, NOT_YET_STATED),
        usage=steps.usage + verdict.usage,
        notes=tuple(dict.fromkeys(steps.notes + verdict.notes)),
    )
