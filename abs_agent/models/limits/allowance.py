"""The part of a budget that one request may use, and the calls that fit in it."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from abs_agent.models.limits.budget import Budget, limit_passed
from abs_agent.models.limits.prices import Price
from abs_agent.models.protocol import Message
from abs_agent.models.usage import Usage

FEWER_SAMPLES = "The budget left room for fewer samples than the method asked for."
SHORTER_REPLY = "The budget left room for only a shortened reply."
DRAIN_SECONDS = 20.0
"""How long calls in flight, which will be billed, may go on after a fault that ends the search."""
# A chat template adds marks around each message, and may add a system prompt of its own.
_MESSAGE_TOKENS = 8
_TEMPLATE_TOKENS = 96
# LiteLLM raises a lower max_tokens to this on some routes without saying so.
_LEAST_OUTPUT = 16


class PromptSizes:
    """Upper bounds on prompts' tokens, for a model whose tokenizer we do not have.

    No token is shorter than a byte. What the provider counted for earlier prompts tightens that.
    """

    def __init__(self) -> None:
        self._counted: dict[bytes, int] = {}

    def record(self, messages: Sequence[Message], tokens: int) -> None:
        prompt = _flat(messages)
        # Some servers leave out what they had cached, and such a count bounds nothing.
        if tokens * 8 >= len(prompt):
            self._counted[prompt] = max(tokens, self._counted.get(prompt, 0))

    def adopt(self, other: "PromptSizes") -> None:
        for prompt, tokens in list(other._counted.items()):
            self._counted[prompt] = max(tokens, self._counted.get(prompt, 0))

    def bound(self, messages: Sequence[Message]) -> int:
        prompt = _flat(messages)
        if prompt in self._counted:
            return self._counted[prompt]
        bounds = [len(prompt)]
        bounds += [n + len(prompt) - _shared_start(prompt, seen) for seen, n in self._counted.items()]
        return min(bounds) + _TEMPLATE_TOKENS


def _shared_start(first: bytes, second: bytes) -> int:
    return bisect_left(
        range(1, min(len(first), len(second)) + 1), True, key=lambda n: first[:n] != second[:n]
    )


def _flat(messages: Sequence[Message]) -> bytes:
    marked = (message.role[:_MESSAGE_TOKENS].ljust(_MESSAGE_TOKENS) + message.content for message in messages)
    return "".join(marked).encode(errors="replace")


@dataclass(frozen=True, slots=True)
class Call:
    first_sample: int
    n: int
    max_tokens: int

    @property
    def samples(self) -> range:
        return range(self.first_sample, self.first_sample + self.n)

    def seed(self, search_seed: int) -> int:
        # Servers that take n give each choice the next seed, so a sample's seed is the same in any batch.
        start = int.from_bytes(hashlib.sha256(str(search_seed).encode()).digest()[:4]) % 2**30
        return (start + self.first_sample) % 2**31


def worst_call(price: Price, prompt: int, n: int, max_tokens: int) -> Usage:
    return price.reading(prompt, cache_writes=prompt) + price.writing(
        prompt, n * max(max_tokens, _LEAST_OUTPUT)
    )


@dataclass(slots=True)
class Allowance:
    budget: Budget = field(default_factory=Budget)
    taken: Usage = field(default_factory=Usage)
    """The part of the budget that is not this request's."""
    sizes: PromptSizes = field(default_factory=PromptSizes)
    used: Usage = field(default_factory=Usage)
    """Kept up to date by the model, so that what was paid for counts even if the request is cancelled."""

    def refusal(self, usage: Usage) -> str | None:
        """The limit that the request would pass if it used this much in all."""
        return limit_passed(self.budget, self.taken + usage)

    def plan(
        self, samples: Sequence[int], per_call: int, max_tokens: int, prompt: int, price: Price
    ) -> list[Call]:
        """Calls for as many of `samples`, from the first, as fit together at their worst."""
        calls: list[Call] = []
        settled = self.used
        for number in samples:
            last = calls[-1] if calls else None
            if last and last.n < per_call and number == last.samples.stop:
                earlier, call = calls[:-1], Call(last.first_sample, last.n + 1, max_tokens)
            else:
                earlier, call = calls, Call(number, 1, max_tokens)
                if last:
                    settled += worst_call(price, prompt, last.n, max_tokens)
            if self.refusal(settled + worst_call(price, prompt, call.n, max_tokens)):
                break
            calls = [*earlier, call]
        return calls

    def longest_reply(self, least: int, most: int, prompt: int, price: Price) -> int | None:
        """The highest max_tokens with which one sample fits; None when not even `least` does."""

        def too_long(tokens: int) -> bool:
            return self.refusal(self.used + worst_call(price, prompt, 1, tokens)) is not None

        fitting = bisect_left(range(least, most + 1), True, key=too_long)
        return least + fitting - 1 if fitting else None
