"""One call to a model: under the shared limit, retried through passing faults, learning from refusals."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import anyio
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from abs_agent.errors import CallFailed
from abs_agent.models.limits.allowance import Call
from abs_agent.models.limits.limiter import AdaptiveLimiter
from abs_agent.models.litellm import library
from abs_agent.models.litellm.faults import Refused, TransientFault, brief, classify
from abs_agent.models.litellm.replies import Choice, read_choices
from abs_agent.models.litellm.routes import Address, Route
from abs_agent.models.litellm.traits import OPTIONAL, Traits
from abs_agent.models.options import ModelOptions
from abs_agent.models.protocol import Request

MOST_AT_ONCE = 256
_ATTEMPTS = {"busy": 8, "broken": 5, "slow": 3, "unreachable": 3}
_LONGEST_WAIT = 120.0
_CONNECT_SECONDS = 4.0
_backoff = wait_random_exponential(multiplier=0.5, max=20)


@dataclass(slots=True)
class EndpointState:
    """What every search on one model and endpoint has in common, on whichever event loop it runs."""

    traits: Traits = field(default_factory=Traits)
    limiter: AdaptiveLimiter = field(default_factory=lambda: AdaptiveLimiter(MOST_AT_ONCE))
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True, slots=True)
class Response:
    choices: tuple[Choice, ...]
    input_tokens: int
    """0 when the provider reported no usage."""
    cached_tokens: int
    output_tokens: int
    thought: bool


class Endpoint:
    def __init__(
        self, name: str, route: Route, state: EndpointState, concurrency: int | None, options: ModelOptions
    ) -> None:
        self.name, self.route, self.state, self.options = name, route, state, options
        self._own_limiter = AdaptiveLimiter(concurrency) if concurrency else None

    @property
    def traits(self) -> Traits:
        return self.state.traits

    def learn(self, change: Callable[[Traits], Traits | None]) -> bool:
        with self.state.lock:
            changed = change(self.state.traits)
            self.state.traits = changed or self.state.traits
        return changed is not None

    async def source(self) -> str:
        """What tells these replies from any others in the response cache."""
        source = await self.route.source()
        return f"{source} {self.options.digest}" if self.options else source

    async def connect(self) -> None:
        if slots := (await self.route.address()).slots:
            self.learn(lambda traits: replace(traits, per_call=min(traits.per_call, slots)))
            self.state.limiter.cap(slots)

    async def call(self, request: Request, call: Call) -> Response | None:
        """None when a refusal changed the traits, so that the call has to be planned again."""
        sent = self.traits.parameters(request, call.n, call.max_tokens, _seed(request, call))
        sent = {name: value for name, value in sent.items() if name not in self.options.names}
        # A refusal may name nothing. Then leave out each parameter alone, and at last more and more of them.
        suspects = [name for name in OPTIONAL if name in sent]
        trials = [[], *([name] for name in suspects), *(suspects[:n] for n in range(2, len(suspects) + 1))]
        for left_out in trials:
            dropped = [*left_out, "top_logprobs"] if "logprobs" in left_out else left_out
            tried = {name: value for name, value in sent.items() if name not in dropped}
            try:
                response = await self._with_retries(request, tried)
                break
            except Refused as refusal:
                said = str(refusal)
            if self._learn_from(tried, said):
                return None
        else:
            raise CallFailed(f"{self.name} refused the request ({brief(said)}). Try another model.")
        if left_out:
            # Only the last is sure to be at fault. The others get another chance in the next call.
            self.learn(lambda traits: traits.without(left_out[-1]))
        if (got := len(response.choices)) < tried.get("n", 1):
            # OpenRouter accepts n and returns one choice.
            self.learn(lambda traits: replace(traits, per_call=min(traits.per_call, got)))
        return replace(response, choices=response.choices[: call.n])

    def _learn_from(self, sent: Mapping[str, Any], said: str) -> bool:
        return self.learn(lambda traits: traits.after_refusal(sent, said))

    async def _with_retries(self, request: Request, sent: Mapping[str, Any]) -> Response:
        met: Counter[str] = Counter()

        def give_up(state: RetryCallState) -> bool:
            fault = _fault(state)
            met[fault.kind] += 1
            return met[fault.kind] >= _ATTEMPTS[fault.kind] or fault.wait > _LONGEST_WAIT

        retrying = AsyncRetrying(
            sleep=anyio.sleep,
            retry=retry_if_exception_type(TransientFault),
            wait=_wait,
            stop=give_up,
            reraise=True,
        )
        try:
            response: Response = await retrying(self._attempt, request, sent)
        except TransientFault as fault:
            place = (await self.route.address()).place
            raise CallFailed(_lost(self.name, place, fault)) from None
        return response

    async def _attempt(self, request: Request, sent: Mapping[str, Any]) -> Response:
        limiter = self.state.limiter
        async with (
            self._own_limiter.slot() if self._own_limiter else nullcontext(),
            limiter.slot() as entered_at,
        ):
            address = await self.route.address()
            if request.preamble:
                await self.route.expect(request.messages[: request.preamble])
            outcome = await self._send(address, request, sent)
            if isinstance(outcome, Response):
                limiter.grow()
                return outcome
            # A server that queues calls, where another would refuse them, shows its load as time-outs.
            if isinstance(outcome, TransientFault) and outcome.kind in ("busy", "slow"):
                limiter.shrink(entered_at)
        raise outcome

    async def _send(
        self, address: Address, request: Request, sent: Mapping[str, Any]
    ) -> Response | Exception:
        """A fault is returned, since raising it here would chain LiteLLM's exception, and the key, to it."""
        litellm = await library.load()
        import httpx

        arguments = {
            **self.options.over(address.arguments_for(sent)),
            "messages": [{"role": message.role, "content": message.content} for message in request.messages],
            "timeout": httpx.Timeout(address.timeout, connect=_CONNECT_SECONDS),
        }
        try:
            # LiteLLM's time-out is for each read, so a reply that trickles in would never meet it.
            with anyio.move_on_after(address.timeout):
                raw, body = await library.send(litellm, address.provider, arguments)
                # On this route LiteLLM reports every reply as finished.
                if address.provider == "ollama" and raw.usage.completion_tokens >= sent["max_tokens"]:
                    raw.choices[0].finish_reason = "length"
                return _read(raw, body, request)
        except TransientFault as fault:
            return fault
        except Exception as error:
            secrets = [address.arguments.get("api_key") or "", *self.options.secrets()]
            return classify(error, self.name, address.place, address.key_name, secrets)
        return TransientFault("slow", f"no reply in {address.timeout:g} s")


def _seed(request: Request, call: Call) -> int:
    # Servers that take n give each choice the next seed, so a sample's seed is the same in any batch.
    start = int.from_bytes(hashlib.sha256(str(request.seed).encode()).digest()[:4]) % 2**30
    return (start + call.first_sample) % 2**31


def _read(raw: Any, body: Any, request: Request) -> Response:
    choices = read_choices(raw.choices, body, request)
    usage = getattr(raw, "usage", None)
    read = _count(usage, "prompt_tokens")
    # On some routes LiteLLM turns an error body with status 200 into an empty success.
    if not choices or not (read or any(choice.length or choice.filtered for choice in choices)):
        raise TransientFault("broken", "an empty response")
    reasoning = _count(getattr(usage, "completion_tokens_details", None), "reasoning_tokens")
    return Response(
        choices,
        input_tokens=read,
        cached_tokens=min(read, _count(getattr(usage, "prompt_tokens_details", None), "cached_tokens")),
        output_tokens=_count(usage, "completion_tokens"),
        thought=reasoning > 0 or any(choice.thought for choice in choices),
    )


def _count(holder: Any, name: str) -> int:
    return max(0, int(getattr(holder, name, 0) or 0))


def _fault(state: RetryCallState) -> TransientFault:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, TransientFault)
    return fault


def _wait(state: RetryCallState) -> float:
    return _fault(state).wait + _backoff(state)


def _lost(name: str, place: str, fault: TransientFault) -> str:
    if fault.kind == "unreachable":
        return f"{place} cannot be reached ({fault}). Check --api-base, the server and the network."
    if fault.wait > _LONGEST_WAIT:
        return f"{name} takes no calls for {fault.wait:.0f} s ({fault}). Try again then."
    if fault.kind == "slow":
        return f"{name} did not answer in time ({fault}). Try again, or raise ABS_CALL_TIMEOUT."
    return f"{name} kept failing ({fault}). Try again later, or choose another model."
