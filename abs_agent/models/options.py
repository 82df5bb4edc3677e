"""The user's own arguments for the provider. Their values may be secrets, so they are never shown."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from abs_agent.errors import InputError

_LENGTHS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
_RETRIES = ("num_retries", "max_retries", "fallbacks", "drop_params", "cache", "caching")
# With these set from outside, budgets could not be kept or replies could not be read.
_RESERVED = {
    **dict.fromkeys(_LENGTHS, "Use --max-reply-tokens."),
    **dict.fromkeys(("api_base", "base_url"), "Use --api-base."),
    **dict.fromkeys(("messages", "n", "stream", "mock_response", *_RETRIES), "Leave it out."),
    "seed": "Use --seed, which gives each sample its own.",
    "model": "Use --model.",
    "api_key": "Set the provider's key in the environment.",
    "timeout": "Use --timeout, or ABS_CALL_TIMEOUT for one call.",
}


class ModelOptions:
    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        try:
            self._json = json.dumps({**(values or {})}, sort_keys=True, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError("Model options must map names to text, numbers, lists or dicts.") from None
        given = self.values()
        for name in ("extra_body", "extra_headers"):
            if not isinstance(given.get(name, {}), dict):
                raise InputError(f'The model option {name} takes a JSON object, such as {{"name": "value"}}.')
        self.names = frozenset(given) | frozenset(given.get("extra_body", ()))
        for name in sorted(self.names & _RESERVED.keys()):
            raise InputError(f"{name} cannot be a model option, since abs-agent sets it. {_RESERVED[name]}")

    def __bool__(self) -> bool:
        return self._json != "{}"

    def values(self) -> dict[str, Any]:
        """A fresh copy, since LiteLLM changes what it is given."""
        values: dict[str, Any] = json.loads(self._json)
        return values

    @property
    def digest(self) -> str:
        """Tells these options from others without showing them."""
        return hashlib.sha256(self._json.encode()).hexdigest()[:16]

    def over(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        values = self.values()
        if "extra_body" in values:
            values["extra_body"] = {**arguments.get("extra_body", {}), **values["extra_body"]}
        return {**arguments, **values}

    def named_in(self, message: str) -> str | None:
        return next(
            (name for name in sorted(self.names) if re.search(rf"\b{re.escape(name)}\b", message)), None
        )

    def secrets(self) -> list[str]:
        """What to take out of a provider's message. A header's token may be quoted without its scheme."""
        texts = list(_texts(self.values()))
        return texts + [word for text in texts for word in text.split() if len(word) >= 8]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
