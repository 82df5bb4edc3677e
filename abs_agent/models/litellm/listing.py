"""What LiteLLM's price list says of a model."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from abs_agent.models.limits.prices import UNKNOWN, Price, listed_price

_NEAR = timedelta(days=90)


@dataclass(frozen=True, slots=True)
class Listing:
    price: Price = UNKNOWN
    may_think: bool = False
    """Whether it is listed as thinking unless told not to."""
    most_tokens: int | None = None
    """The longest reply."""
    marked_roles: tuple[str, ...] = ()
    """The messages that can end a prefix for the provider's prompt cache. Empty if it needs no mark."""
    shutdown: date | None = None
    """Given only when it is near or past."""
    successor: str | None = None

    def warnings(self, name: str) -> list[str]:
        if self.shutdown is None:
            return []
        when = "shuts down" if self.shutdown > date.today() else "was due to shut down"
        advice = f"Its successor is {self.successor}." if self.successor else "Choose another model."
        return [f"{name} {when} on {self.shutdown}. {advice}"]


def find_listing(prices: Mapping[str, Any], provider: str, model: str) -> Listing:
    entry = _entry(prices, provider, model)
    is_claude = "claude" in model.lower()
    # Most Claude models can think, but do so only when asked.
    by_default = not is_claude or entry.get("thinking_always_on") or entry.get("thinking_on_by_default")
    by_default = by_default and entry.get("default_reasoning_effort") != "none"
    roles: tuple[str, ...] = ()
    if provider == "anthropic" or (
        is_claude and (provider == "openrouter" or entry.get("supports_prompt_caching"))
    ):
        roles = ("system", "user", "assistant")
    elif entry.get("supports_prompt_cache_breakpoint"):
        # OpenAI's newer models reuse a prefix only up to a mark, and take none on a reply.
        roles = ("system", "user")
    return Listing(
        price=listed_price(entry),
        may_think=bool(entry.get("supports_reasoning") and by_default),
        most_tokens=entry.get("max_output_tokens"),
        marked_roles=roles,
        shutdown=_shutdown(entry),
        successor=_successor(prices, provider, entry),
    )


def _entry(prices: Mapping[str, Any], provider: str, model: str) -> Mapping[str, Any]:
    entry: Mapping[str, Any] = prices.get(f"{provider}/{model}") or prices.get(model) or {}
    # Under another provider the same name is another service, at another price.
    return entry if str(entry.get("litellm_provider")).startswith(provider) else {}


def _shutdown(entry: Mapping[str, Any]) -> date | None:
    with suppress(ValueError):
        if (day := date.fromisoformat(str(entry.get("deprecation_date")))) - date.today() <= _NEAR:
            return day
    return None


def _successor(prices: Mapping[str, Any], provider: str, entry: Mapping[str, Any]) -> str | None:
    """The first in the line of successors that is not about to shut down itself."""
    seen = set()
    while (name := entry.get("successor_model")) and name not in seen:
        seen.add(name)
        model = name.removeprefix(f"{provider}/")
        if not _shutdown(entry := _entry(prices, provider, model)):
            return f"{provider}/{model}"
    return None
