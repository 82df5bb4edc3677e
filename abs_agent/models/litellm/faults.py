"""What a failed attempt means, told in one line that holds no key."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from abs_agent.errors import CallFailed, ContextOverflow, ProviderError, UnknownModel

_OVERFLOW = re.compile(
    r"context[_ ]?(length|window|size|limit)|(prompt|input) is too long|input token count.*exceeds"
    r"|too many (input )?tokens|reduce the length of the messages"
)
_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit balance|billing_hard_limit"
    r"|per[ _]?day|spend(ing)? (limit|cap)"
)
_BAD_KEY = re.compile(
    r"api[_ ]key[_ ](not valid|invalid|expired)|(invalid|incorrect|missing)( \w+)?[_ ](x-)?api[_ -]key"
    r"|missing credentials|api_key client option must be set"
)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such) model|not a valid model|model\b.{0,80}(not found|not exist)"
)
_FILTERED = re.compile(r"content[_ ]?(policy|filter|management)")
_UNREACHABLE = re.compile(
    r"ClientConnector|ConnectError|ConnectTimeout|ConnectionTimeout|InvalidU|UnsupportedProtocol"
)
_KEY_SHAPES = re.compile(
    r"\b(?:sk-|gsk_|xai-|hf_|AIza)[\w*-]{8,}|(?<=key=)[^\s&'\"]+|(?<=Bearer )[^\s'\"]+|(?<=://)[^/\s@]+(?=@)"
)


class TransientFault(Exception):
    """A failure that another attempt may not meet."""

    def __init__(
        self, kind: Literal["busy", "slow", "unreachable", "broken"], detail: str, wait: float = 0.0
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.wait = wait
        """The seconds that the provider asked us to wait."""


class Refused(Exception):
    """The request was not accepted as it stood. The message is the provider's."""


def classify(error: Exception, name: str, place: str, key_name: str, secrets: Iterable[str]) -> Exception:
    """Our own exception for LiteLLM's. It refers to nothing of the original, whose parts hold the key."""
    said = one_line(str(getattr(error, "message", None) or error), secrets)
    text = f"{said} {getattr(error, 'body', '')}".lower()
    status = getattr(error, "status_code", None)
    kind = type(error).__name__
    quoted = brief(said)
    if status == 402 or (status in (400, 403, 429) and _QUOTA.search(text)):
        return ProviderError(
            f"The quota for {name} is spent ({quoted}). Add credit, or choose another model."
        )
    if status == 401 or (status != 429 and _BAD_KEY.search(text)):
        return ProviderError(f"{name} needs a valid key ({quoted}). Set {key_name}.")
    if status == 403:
        return ProviderError(f"Access to {name} was denied ({quoted}). Check what {key_name} may use.")
    if status == 404 or (status in (400, 422) and _NO_MODEL.search(text)):
        return UnknownModel(f"{place} has no model {name} ({quoted}). Check --model and --api-base.")
    if status == 413 or kind == "ContextWindowExceededError" or (status != 429 and _OVERFLOW.search(text)):
        return ContextOverflow(
            f"The prompt is too long for {name} ({quoted}). Use a model with more context."
        )
    if status in (400, 422) and _FILTERED.search(text):
        return CallFailed(f"The content filter of {name} refused the prompt ({quoted}). Reword the question.")
    if status in (400, 422) or kind == "UnsupportedParamsError":
        return Refused(said)
    causes = _causes(error)
    if missing := next((cause for cause in causes if isinstance(cause, ImportError)), None):
        return ProviderError(
            f"{name} needs a package that is not installed ({missing}). Install it with pip."
        )
    if any(_UNREACHABLE.match(type(cause).__name__) for cause in causes) or "cannot connect to host" in text:
        return TransientFault("unreachable", quoted)
    return TransientFault(
        "busy" if status in (429, 529) else "slow" if status == 408 else "broken", quoted, _wait(error)
    )


def _causes(error: BaseException) -> list[BaseException]:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes


def _wait(error: Exception) -> float:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = next((value for name, value in headers.items() if name.lower() == "retry-after"), None)
    # Gemini gives it in the body.
    if value is None and (delay := re.search(r"retryDelay\W+([\d.]+)s", str(error))):
        value = delay[1]
    with suppress(TypeError, ValueError):
        return max(0.0, float(value or 0))
    with suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(str(value)).timestamp() - time.time())
    return 0.0


def one_line(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without keys, line breaks or anything that a terminal would act on."""
    known = [value for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET|PASSWORD", name)]
    hidden = {secret.strip() for secret in secrets if len(secret) >= 4} | {
        v.strip() for v in known if len(v) >= 8
    }
    for secret in sorted(filter(None, hidden), key=len, reverse=True):
        text = text.replace(secret, "[key]")
    text = _KEY_SHAPES.sub("[key]", text)[:4000].partition("Traceback (most recent")[0]
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return re.sub(r"^(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)\s?[:-] ?)+", "", text)


def brief(said: str) -> str:
    """The sentence that a provider's error body holds, if it is JSON, and never a whole page."""
    if message := re.search(r'"(?:message|error)": ?"((?:[^"\\]|\\.)+)"', said):
        said = message[1]
    return (said if len(said) <= 200 else said[:199] + "…").rstrip(". ")
