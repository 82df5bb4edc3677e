"""A provider's choice as a Completion: no thinking, cut at the stop, with usable log-probabilities."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from abs_agent.models.protocol import Completion, Request, Token

# Providers write -9999 for a token too unlikely to report. Taken at its word it would swamp any mean.
_PLACEHOLDER = -9999.0
_UNLIKELY = -20.0
_UNFINISHED = ("length", "content_filter")
_MARKERS = {"Ġ": " ", "▁": " ", "Ċ": "\n", "ĉ": "\t"}
_THOUGHT = re.compile(r"\A(?:.*?</think(?:ing)?>\s*|\s*<think(?:ing)?>.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Choice:
    completion: Completion
    thought: bool
    scored: int
    """How many tokens came with a log-probability, thinking included."""
    length: int
    """The bytes that the model wrote, thinking included."""
    filtered: bool
    """Whether the provider's content filter ended it."""


def read_choices(choices: Sequence[Any], body: Any, request: Request) -> tuple[Choice, ...]:
    """`choices` are LiteLLM's, and `body` is what the provider sent."""
    logprobs = [_field(choice, "logprobs") for choice in choices]
    # LiteLLM discards Ollama's log-probabilities, and anyone's when two choices have the same values.
    if not all(logprobs) and len(sent := _logprobs_in(body)) == len(choices):
        logprobs = sent
    return tuple(_read(choice, scores, request) for choice, scores in zip(choices, logprobs, strict=True))


def _logprobs_in(body: Any) -> list[Any]:
    try:
        body = json.loads(body) if isinstance(body, str) else body
    except ValueError:
        return []
    if native := _field(body, "logprobs"):
        return [{"content": native}]
    choices = _field(body, "choices") or _field(body, "candidates") or ()
    return [_field(choice, "logprobs") or _field(choice, "logprobsResult") for choice in choices]


def _read(choice: Any, logprobs: Any, request: Request) -> Choice:
    stop = request.stop
    message = _field(choice, "message")
    written = _whole(_field(message, "content") or "")
    reasoning = _field(message, "reasoning_content") or ""
    visible = _THOUGHT.sub("", written)
    thought = bool(reasoning) or visible != written
    text = _before_stop(visible.lstrip() if thought else visible, stop)
    stopped = any(sequence and sequence in visible for sequence in stop)
    finish = _field(choice, "finish_reason")
    entries = list(_entries(logprobs))
    tokens = _tokens_of(text, _usable(entries, written), thought, stop)
    if not request.top_logprobs:
        tokens = [Token(token.text, token.logprob) if token.alternatives else token for token in tokens]
    return Choice(
        Completion(text, tuple(tokens) or None, cut_off=finish in _UNFINISHED and not stopped),
        thought=thought,
        scored=len(entries),
        length=len((written + reasoning).encode(errors="replace")),
        filtered=finish == "content_filter",
    )


def _field(holder: Any, name: str) -> Any:
    # LiteLLM leaves a plain dict wherever the provider's data did not fit its own classes.
    return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)


def _whole(text: str) -> str:
    """JSON can carry half of a surrogate pair, which could be neither stored nor printed."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _before_stop(text: str, stop: Sequence[str]) -> str:
    if found := [text.index(sequence) for sequence in stop if sequence and sequence in text]:
        return text[: min(found)]
    for sequence in stop:
        # llama.cpp can leave the start of a fence that it stopped at.
        if sequence.endswith("```") and text.endswith(sequence[:-1]):
            return text.removesuffix(sequence[:-1])
    return text


_Entry = tuple[Any, Any, list[tuple[Any, Any]]]


def _entries(logprobs: Any) -> Iterator[_Entry]:
    if content := _field(logprobs, "content"):
        for entry in content:
            yield _field(entry, "token"), _field(entry, "logprob"), _pairs(_field(entry, "top_logprobs"))
        return
    if chosen := _field(logprobs, "chosenCandidates"):
        # Gemini leaves out a field that is zero.
        for entry, top in zip_longest(chosen, (_field(logprobs, "topCandidates") or [])[: len(chosen)]):
            others = [(o.get("token"), o.get("logProbability", 0.0)) for o in _field(top, "candidates") or ()]
            yield entry.get("token"), entry.get("logProbability", 0.0), others
        return
    # The shape of the older completions API, which Together still uses.
    tops = _field(logprobs, "top_logprobs")
    scored = zip(_field(logprobs, "tokens") or (), _field(logprobs, "token_logprobs") or (), strict=False)
    for position, (token, logprob) in enumerate(scored):
        yield (
            token,
            logprob,
            _pairs(tops[position] if isinstance(tops, list) and position < len(tops) else None),
        )


def _pairs(top: Any) -> list[tuple[Any, Any]]:
    if isinstance(top, dict):
        return list(top.items())
    return [(_field(entry, "token"), _field(entry, "logprob")) for entry in top or ()]


def _usable(entries: Sequence[_Entry], written: str) -> list[Token]:
    values = [value for _, logprob, top in entries for value in (logprob, *(v for _, v in top))]
    real = [value for value in values if _is_real(value)]
    # Nothing but zeros and placeholders is a provider's way of giving none. A short sure reply is not that.
    if not any(real) and (len(real) < len(values) or len(values) > 8):
        return []
    markers = str.maketrans({marker: plain for marker, plain in _MARKERS.items() if marker not in written})
    tokens = []
    for token, logprob, top in entries:
        others = [
            (_whole(t).translate(markers), min(v, 0.0)) for t, v in top if isinstance(t, str) and _is_real(v)
        ]
        text = _whole(token).translate(markers) if isinstance(token, str) else ""
        if not _is_real(logprob):
            # A null says nothing about the token, so it gets the reply's mean.
            unknown = sum(known := [v for _, v, _ in entries if _is_real(v)]) / max(1, len(known))
            logprob = dict(others).get(text, unknown if logprob is None else _UNLIKELY)
        tokens.append(Token(text, min(float(logprob), 0.0), tuple(others)))
    return tokens


def _is_real(logprob: Any) -> bool:
    return isinstance(logprob, int | float) and math.isfinite(logprob) and logprob > _PLACEHOLDER


def _tokens_of(text: str, tokens: Sequence[Token], thought: bool, stop: Sequence[str]) -> list[Token]:
    """The tokens that spell `text`: none of the thinking before it, nor of what follows a stop."""
    if not text:
        return []
    spelt = "".join(token.text for token in tokens)
    thinking = _THOUGHT.match(spelt)
    start = thinking.end() if thinking else 0
    found = spelt.rfind(text) if thought and not thinking else spelt.find(text, start)
    if found >= 0:
        start, end = found, found + len(text)
    else:
        # Tokens that split a character do not add up to the text.
        end = start + len(_before_stop(spelt[start:], stop))
    kept, position = [], 0
    for token in tokens:
        after = position + len(token.text)
        if position < end and (after > start or position >= start):
            kept.append(token if after <= end else replace(token, text=token.text[: end - position]))
        position = after
    return kept
