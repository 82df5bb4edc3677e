"""Where a model's calls go, with which key, and at what price."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from abs_agent.errors import ProviderError, UnknownModel
from abs_agent.models.limits.prices import FREE, NOT_YET_STATED, UNKNOWN
from abs_agent.models.litellm import library
from abs_agent.models.litellm.listing import Listing, find_listing
from abs_agent.models.litellm.quoting import one_line
from abs_agent.models.protocol import Message
from abs_agent.recommended import RECOMMENDED_MODEL

if TYPE_CHECKING:
    from abs_agent.models.embedded import EmbeddedModel

# These are reached with a key or not at all. Others have further ways to sign in, or need none.
_KEYED = {"openai", "anthropic", "gemini", "groq", "mistral", "deepseek", "openrouter", "together_ai"}
_OLLAMA = ("ollama", "ollama_chat")


@dataclass(frozen=True, slots=True)
class Address:
    provider: str
    arguments: Mapping[str, Any] = field(repr=False)
    """For LiteLLM: the model, and the endpoint and key where they are not its defaults."""
    place: str
    """What to call the endpoint in a message."""
    key_name: str
    timeout: float
    """The seconds that one attempt may take."""
    slots: int | None = None
    """How many samples the server draws at once, where that is known."""
    listing: Listing = field(default_factory=Listing)

    @property
    def sets_context(self) -> bool:
        """Whether each request says how large the context is."""
        return self.provider in _OLLAMA

    def arguments_for(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Get past LiteLLM where it holds back, or does not translate, what the provider has."""
        arguments = {**self.arguments, **parameters}
        if (unlocked := {"gemini": "top_logprobs", "mistral": "n"}.get(self.provider)) in parameters:
            arguments["allowed_openai_params"] = [unlocked]
        if self.sets_context:
            # A prompt that is too long is then refused, where it would lose its start without a word.
            arguments["extra_body"] = {"truncate": False}
        if "logprobs" not in parameters:
            return arguments
        if self.provider == "together_ai":
            del arguments["logprobs"]
            arguments["extra_body"] = {"logprobs": arguments.pop("top_logprobs", 1)}
        elif self.provider == "ollama_chat":
            names = [name for name in ("logprobs", "top_logprobs") if name in arguments]
            arguments["extra_body"] |= {name: arguments.pop(name) for name in names}
        elif self.slots:
            # Asked for no number, llama.cpp sends 20 alternatives per token; asked for 0, none at all.
            arguments.setdefault("top_logprobs", 1)
        return arguments


class Route(Protocol):
    async def source(self) -> str:
        """What tells this model's replies from any other's. Needs neither LiteLLM nor a server."""

    async def listing(self) -> Listing: ...

    async def address(self) -> Address: ...

    async def count(self, messages: Sequence[Message]) -> int | None:
        """The prompt's tokens, where they can be had exactly and for free."""

    async def expect(self, preamble: Sequence[Message]) -> None:
        """Get ready for prompts that begin with these messages."""


class HostedRoute:
    def __init__(self, name: str, api_base: str | None, api_key: str | None, timeout: float) -> None:
        self._name, self._api_base, self._api_key, self._timeout = name, api_base, api_key, timeout
        self._address: Address | None = None
        self._listing: Listing | None = None
        self.identity = f"{name} {(api_base or '').rstrip('/') or _bases_in_environment(name)}"

    async def source(self) -> str:
        return self.identity

    async def listing(self) -> Listing:
        self._listing = self._listing or self._find_listing(await library.load())
        return self._listing

    async def address(self) -> Address:
        self._address = self._address or self._find_address(await library.load(), await self.listing())
        return self._address

    async def count(self, messages: Sequence[Message]) -> int | None:
        return None

    async def expect(self, preamble: Sequence[Message]) -> None:
        """A provider keeps prefixes by itself, or by a mark in the request."""

    def _find_listing(self, litellm: Any) -> Listing:
        model, provider, _, _ = self._resolve(litellm)
        if provider in _OLLAMA:
            return Listing(FREE)
        listing = find_listing(litellm.model_cost, provider, model)
        if provider == "openrouter" and listing.price == UNKNOWN:
            return replace(listing, price=NOT_YET_STATED)
        return listing

    def _find_address(self, litellm: Any, listing: Listing) -> Address:
        model, provider, found_key, _ = self._resolve(litellm)
        key_name = {"together_ai": "TOGETHERAI"}.get(
            provider, provider.removesuffix("_chat").upper()
        ) + "_API_KEY"
        key = self._api_key
        if provider in _KEYED and not (key or found_key or self._has_key(litellm, provider, key_name)):
            if not (self._api_base or _bases_in_environment(provider + "/")):
                raise ProviderError(f"{self._name} needs a key. Set {key_name}.")
            # A server of one's own often needs no key, but LiteLLM will not call without one.
            key = "not-needed"
        if provider in _OLLAMA:
            # For a model that is not in its list, LiteLLM asks localhost, whatever the endpoint is.
            entry = {"litellm_provider": provider, "mode": "chat"}
            prices = {"input_cost_per_token": 0.0, "output_cost_per_token": 0.0}
            litellm.model_cost.setdefault(f"{provider}/{model}", entry | prices)
        arguments = {"model": self._name, "api_base": self._api_base, "api_key": key}
        place = one_line(self._api_base or provider)
        return Address(provider, arguments, place, key_name, self._timeout, listing=listing)

    def _has_key(self, litellm: Any, provider: str, key_name: str) -> bool:
        others = {"anthropic": "ANTHROPIC_AUTH_TOKEN", "gemini": "GOOGLE_API_KEY"}
        in_code = litellm.api_key or getattr(litellm, f"{provider}_key", None)
        return bool(in_code or os.environ.get(key_name) or os.environ.get(others.get(provider, key_name)))

    def _resolve(self, litellm: Any) -> tuple[str, str, str | None, str | None]:
        try:
            model, provider, key, base = litellm.get_llm_provider(self._name, api_base=self._api_base)
        except litellm.BadRequestError:
            pass
        else:
            return model, provider, key, base
        if self._api_base:
            advice = f"For a server that speaks OpenAI's API, write openai/{self._name}."
        else:
            advice = (
                f"Write PROVIDER/NAME, such as {RECOMMENDED_MODEL}, or local/REPO for one on this computer."
            )
        raise UnknownModel(f"No provider is known for the model {self._name}. {advice}")


def _bases_in_environment(name: str) -> list[str]:
    """LiteLLM takes an endpoint from variables such as OPENAI_API_BASE, so those tell models apart too."""
    prefix = name.partition("/")[0].partition("_")[0].upper() if "/" in name else ""
    return sorted(
        value
        for variable, value in os.environ.items()
        if value and variable.startswith(prefix) and variable.endswith(("_API_BASE", "_BASE_URL"))
    )


class EmbeddedRoute:
    def __init__(self, model: "EmbeddedModel") -> None:
        self._model = model

    async def source(self) -> str:
        return await self._model.fingerprint()

    async def listing(self) -> Listing:
        return Listing(FREE)

    async def address(self) -> Address:
        library.start_import()
        server = await self._model.server()
        arguments = {
            # This route costs half the processor time of openai/ when replies carry log-probabilities.
            "model": "hosted_vllm/embedded",
            "api_base": server.api_base,
            "api_key": server.api_key,
            "extra_body": dict(server.extra_body),
        }
        # On a busy processor a call takes minutes, and sending it again would only add to the load.
        return Address("hosted_vllm", arguments, "The embedded server", "its key", 24 * 3600.0, server.slots)

    async def count(self, messages: Sequence[Message]) -> int | None:
        if not (rendered := await self._post("apply-template", messages=list(map(asdict, messages)))):
            return None
        counted = await self._post(
            "tokenize", content=rendered["prompt"], add_special=True, parse_special=True
        )
        return len(counted["tokens"]) if counted else None

    async def expect(self, preamble: Sequence[Message]) -> None:
        await self._post("preamble", messages=list(map(asdict, preamble)))

    async def _post(self, path: str, **body: object) -> Any:
        server = await self._model.server()
        url = f"{server.api_base.removesuffix('/v1')}/{path}"
        return await library.post(url, server.api_key, body | server.extra_body)
