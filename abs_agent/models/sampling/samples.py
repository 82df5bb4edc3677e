"""One sampled reply with its share of the usage, and what a set of them adds up to."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from abs_agent.models.protocol import Completion, Request
from abs_agent.models.usage import Usage


@dataclass(frozen=True, slots=True)
class Sample:
    completion: Completion
    writing: Usage
    """Its own output."""
    reading: Usage
    """The prompt of the call that drew it."""
    overhead: Usage
    """What it carries for others: the first sample of a call has the prompt, and any output thrown away."""
    batch: tuple[int, int]
    """`first_sample` and `n` of the request that it was drawn for."""
    per_call: int
    """The most samples that one call could give."""
    notes: tuple[str, ...] = ()


def usage_of(samples: Collection[Sample], request: Request) -> Usage:
    """What `request` uses to get these samples, as if none came from the cache.

    Samples drawn for a request of the same shape count exactly as they did then. Others are packed
    into as few calls as the provider would have needed.
    """
    usage = sum((sample.writing for sample in samples), Usage())
    others = []
    for sample in samples:
        if sample.batch == (request.first_sample, request.n):
            usage += _marked(sample.overhead, sample)
        else:
            others.append(sample)
    if others:
        calls = math.ceil(len(samples) / min(sample.per_call for sample in samples))
        usage = sum(
            (_marked(sample.reading, sample) for sample in others[: max(0, calls - usage.calls)]), usage
        )
    return usage


def _marked(usage: Usage, sample: Sample) -> Usage:
    return replace(usage, reused_calls=usage.calls) if sample.completion.reused else usage
