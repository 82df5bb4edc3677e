"""A provider's words, made fit to show: one short line that holds no key."""

import os
import re
from collections.abc import Iterable

_KEY_SHAPES = re.compile(
    r"\b(?:sk-|gsk_|xai-|hf_|AIza)[\w*-]{8,}|(?<=key=)[^\s&'\"]+|(?<=Bearer )[^\s'\"]+|(?<=://)[^/\s@]+(?=@)"
)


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
