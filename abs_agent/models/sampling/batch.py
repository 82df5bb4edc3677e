"""One request's samples: from the cache, then from waves of concurrent calls that fit its allowance."""

from collections.abc import Sequence
from dataclasses import replace

import anyio

from abs_agent.errors import BudgetSpent, CallFailed, ContextOverflow, InputError, ProviderError
from abs_agent.models.limits.allowance import (
    DRAIN_SECONDS,
    FEWER_SAMPLES,
    SHORTER_REPLY,
    Allowance,
    Call,
    worst_call,
)
from abs_agent.models.limits.context import current_context
from abs_agent.models.limits.prices import NOT_YET_STATED, UNKNOWN, Price, bounding_rates
from abs_agent.models.litellm.endpoint import Endpoint
from abs_agent.models.litellm.sending import Response
from abs_agent.models.litellm.traits import Traits
from abs_agent.models.protocol import Reply, Request
from abs_agent.models.sampling.cache import CacheUnusable, ResponseCache, cache_key
from abs_agent.models.sampling.responses import FILTERED, notes_on, shares
from abs_agent.models.sampling.samples import Sample, usage_of
from abs_agent.models.usage import Usage

_ESTIMATED = "has no listed price, so the cost limit goes by what earlier calls cost, and may be passed."
# Each refusal gives up something for good, so this many in a row means that nothing will help.
_MOST_REFUSALS = 16


class SampleBatch:
    def __init__(
        self, endpoint: Endpoint, cache: ResponseCache | None, request: Request, allowance: Allowance
    ) -> None:
        self.endpoint, self.cache, self.request, self.allowance = endpoint, cache, request, allowance
        self.numbers = range(request.first_sample, request.first_sample + request.n)
        self.samples: dict[int, Sample] = {}
        self.lost: dict[int, CallFailed] = {}
        self.fatal: ProviderError | InputError | None = None
        self.wasted = Usage()
        """Paid for, and carried by no sample yet."""
        self.notes: list[str] = []
        self.warnings: list[str] = []
        """Stored with each sample, since a run from the cache never opens the price list."""
        self.source = ""
        self.price = UNKNOWN
        self.refusals = 0

    async def run(self) -> Reply:
        if self.cache:
            self.source = await self.endpoint.source()
            await self._reuse(None)
        while missing := [n for n in self.numbers if n not in self.samples and n not in self.lost]:
            if self.refusals > _MOST_REFUSALS * self.request.n:
                raise CallFailed(
                    f"{self.endpoint.name} refused every form of the request. Try another model."
                )
            if not await self._wave(missing):
                self.notes.append(FEWER_SAMPLES)
                break
        if not self.samples:
            faults = [self.lost[number] for number in sorted(self.lost)]
            raise next((fault for fault in faults if isinstance(fault, ContextOverflow)), faults[0])
        if self.lost:
            self.notes.append(f"Some calls to {self.endpoint.name} failed, so there were fewer samples.")
        samples = self._in_order(self.samples)
        notes = [note for sample in samples for note in sample.notes] + self.notes
        completions = tuple(sample.completion for sample in samples)
        return Reply(completions, self.allowance.used, tuple(dict.fromkeys(notes)))

    async def _wave(self, missing: Sequence[int]) -> bool:
        """Send the calls that fit. False when none does, though there is something to return."""
        self.price = await self.endpoint.price()
        self.warnings = (await self.endpoint.route.listing()).warnings(self.endpoint.name)
        if self.price.estimated and self.allowance.budget.max_cost is not None:
            self.notes.append(f"{self.endpoint.name} {_ESTIMATED}")
            missing = missing[:1] if self.price == NOT_YET_STATED else missing
        traits = self.endpoint.traits
        tokens = traits.reply_tokens(self.request)
        prompt = await self._prompt_bound(missing, tokens)
        shortened = None
        if not self.allowance.plan(missing[:1], 1, tokens, prompt, self.price):
            if self.samples or self.lost:
                return False
            shortened = self.allowance.longest_reply(traits.least_tokens, tokens, prompt, self.price)
            if shortened is None:
                least = worst_call(self.price, prompt, 1, traits.least_tokens)
                raise BudgetSpent(self.allowance.refusal(self.allowance.used + least))
            missing, tokens = missing[:1], shortened
            if await self._reuse(shortened):
                return True
        await self.endpoint.connect()
        calls = self.allowance.plan(missing, self.endpoint.traits.per_call, tokens, prompt, self.price)
        async with anyio.create_task_group() as group:
            for call in calls:
                group.start_soon(self._send, call, traits, shortened, group.cancel_scope)
        if self.fatal:
            raise self.fatal
        return True

    async def _prompt_bound(self, missing: Sequence[int], tokens: int) -> int:
        """The prompt is counted only when the cheap bound on it would cost samples."""
        messages, sizes = self.request.messages, self.allowance.sizes
        per_call = self.endpoint.traits.per_call
        calls = self.allowance.plan(missing, per_call, tokens, sizes.bound(messages), self.price)
        if sum(call.n for call in calls) < len(missing) and (
            exact := await self.endpoint.route.count(messages)
        ):
            sizes.record(messages, exact)
        return sizes.bound(messages)

    async def _send(self, call: Call, traits: Traits, shortened: int | None, wave: anyio.CancelScope) -> None:
        try:
            async with current_context().around_call():
                response = await self.endpoint.call(self.request, call)
        except CallFailed as fault:
            self.lost.update(dict.fromkeys(call.samples, fault))
        except (ProviderError, InputError) as error:
            self.fatal = error
            wave.deadline = min(wave.deadline, anyio.current_time() + DRAIN_SECONDS)
        else:
            if response is None:
                self.refusals += 1
                return
            if fresh := self._take(call, response, traits, shortened):
                await self._store(fresh, shortened)
            self.endpoint.save_traits()

    def _take(
        self, call: Call, response: Response, traits: Traits, shortened: int | None
    ) -> dict[int, Sample]:
        """Count a response, and keep its choices but for those that thinking left no room for."""
        hidden = any(
            c.completion.cut_off and not (c.length or c.scored or c.filtered) for c in response.choices
        )
        thought = response.thought or hidden
        reading, writings = shares(response, self.request, call, self.price)
        self.allowance.sizes.record(self.request.messages, reading.input_tokens)
        self.endpoint.state.learn(lambda known: _after(known, response, thought, self.price))
        self.wasted += reading
        unexpected = thought and not traits.expects_thinking
        may_grow = call.max_tokens != self.request.token_limit
        fresh = {}
        for number, choice, writing in zip(call.samples, response.choices, writings, strict=False):
            if unexpected and (may_grow if choice.completion.cut_off else not choice.completion.text):
                self.wasted += writing
                continue
            notes = self.warnings + self.endpoint.traits.notes(self.endpoint.name, self.request)
            notes += notes_on(choice, response, self.request, self.endpoint.name)
            notes += [SHORTER_REPLY] if shortened else []
            batch, per_call = (self.request.first_sample, self.request.n), self.endpoint.traits.per_call
            fresh[number] = Sample(
                choice.completion, writing, reading, self.wasted, batch, per_call, tuple(notes)
            )
            self.wasted = Usage()
        self.samples.update(fresh)
        self._settle()
        return fresh

    async def _reuse(self, shortened: int | None) -> bool:
        """Take from the cache the samples that fit the allowance."""
        try:
            key = cache_key(self.source, self.request, shortened)
            found = await self.cache.read(key, self.numbers) if self.cache else {}
        except CacheUnusable as fault:
            self._go_on_uncached(fault)
            return False
        for number, sample in found.items():
            if FILTERED.format(name=self.endpoint.name) in sample.notes and not sample.completion.cut_off:
                # Earlier versions stored such a fragment as if it were whole.
                sample = replace(sample, completion=replace(sample.completion, cut_off=True))
            usage = usage_of(self._in_order({**self.samples, number: sample}), self.request)
            if self.allowance.refusal(usage + self.wasted):
                break
            self.samples[number] = sample
            self.allowance.sizes.record(self.request.messages, sample.reading.input_tokens)
        self._settle()
        return bool(self.samples)

    async def _store(self, fresh: dict[int, Sample], shortened: int | None) -> None:
        try:
            key = cache_key(self.source, self.request, shortened)
            stored = await self.cache.write(key, fresh) if self.cache else fresh
        except CacheUnusable as fault:
            self._go_on_uncached(fault)
            return
        # Where another search stored the same sample first, use that one, as a repeat of this run will.
        self.samples.update({n: replace(ours, completion=stored[n].completion) for n, ours in fresh.items()})

    def _go_on_uncached(self, fault: CacheUnusable) -> None:
        self.cache = None
        self.notes.append(str(fault))

    def _settle(self) -> None:
        self.allowance.used = usage_of(self._in_order(self.samples), self.request) + self.wasted

    @staticmethod
    def _in_order(samples: dict[int, Sample]) -> list[Sample]:
        return [samples[number] for number in sorted(samples)]


def _after(known: Traits, response: Response, thought: bool, price: Price) -> Traits:
    known = replace(known, thinks=known.thinks or thought)
    if price.estimated and response.cost is not None and response.input_tokens:
        fresh = response.input_tokens - response.cached_tokens
        return replace(known, rates=bounding_rates(known.rates, response.cost, fresh, response.output_tokens))
    return known
