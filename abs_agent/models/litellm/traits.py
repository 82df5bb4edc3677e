"""What an endpoint accepts. Everything is tried at first, and given up when it is refused."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from abs_agent.models.protocol import Request

THINKING_TOKENS = 4096
"""Added to max_tokens for a model that thinks, since its thinking counts against that limit."""

# The order in which parameters are left out when a refusal names none: least missed first.
OPTIONAL = ("seed", "stop", "top_logprobs", "logprobs", "n", "temperature")

_NAMES = {
    "reasoning_effort": r"reasoning[_. ]?effort",
    "top_logprobs": r"top[_ ]?log_?probs",
    "logprobs": r"(?<!top_)log[_ -]?prob",
    "n": r"""['"`]n['"`]|(?<![\w\\-])n(?![\w'-])|candidate_?count|candidates|n_cmpl|number of choices""",
    "stop": r"\bstop(?:_?sequences?)?\b",
    "temperature": r"temperature",
    "seed": r"seed\b",
}
_LENGTH = r"max_?(?:completion_|output_?|new_)?tokens"


@dataclass(frozen=True, slots=True)
class Traits:
    refused: frozenset[str] = frozenset()
    per_call: int = 128
    """The most samples that one call gives."""
    top_logprobs: int = 20
    """The most alternatives that may be asked for."""
    blank_stop: bool = True
    """Whether a stop sequence may be all white space."""
    max_temperature: float = 2.0
    length_name: str = "max_tokens"
    least_tokens: int = 1
    most_tokens: int = 2**31
    thinks: bool | None = None
    """None until a reply has shown it."""
    thinking_off: bool = False
    """Whether thinking is switched off, which some models demand in return for sampling settings."""

    def reply_tokens(self, request: Request) -> int:
        wanted = request.max_tokens + (THINKING_TOKENS if self.thinks else 0)
        return max(self.least_tokens, min(wanted, self.most_tokens, request.token_limit or wanted))

    def parameters(self, request: Request, n: int, max_tokens: int, seed: int) -> dict[str, Any]:
        # A stop sequence could end the thinking before any reply. Replies are cut on our side anyway.
        stop = [] if self.thinks else [s for s in request.stop if s.strip() or (s and self.blank_stop)]
        logprobs = "logprobs" not in self.refused
        wanted = {
            self.length_name: max_tokens,
            "n": n if n > 1 else None,
            "temperature": min(request.temperature, self.max_temperature),
            "seed": seed,
            "stop": stop[:4] or None,
            "logprobs": logprobs or None,
            "top_logprobs": (logprobs and min(request.top_logprobs, self.top_logprobs)) or None,
            "reasoning_effort": "none" if self.thinking_off else None,
        }
        return {
            name: value for name, value in wanted.items() if value is not None and name not in self.refused
        }

    def without(self, name: str) -> "Traits":
        if name == "n":
            return replace(self, per_call=1)
        thinking_off = self.thinking_off and name != "reasoning_effort"
        return replace(self, refused=self.refused | {name}, thinking_off=thinking_off)

    def after_refusal(self, sent: Mapping[str, Any], message: str) -> "Traits | None":
        """What to try after `sent` was refused with `message`; None when it names nothing that was sent."""
        message = message.lower()
        # LiteLLM's own refusal lists the parameters, and then gives advice that names others.
        if listed := re.search(r"does not support parameters: (\[.*?\])", message):
            message = listed[1]
        named = [name for name, pattern in _NAMES.items() if name in sent and re.search(pattern, message)]
        if not named:
            return self._after_length_refusal(sent, message)
        may_switch = "reasoning_effort" not in sent and "reasoning_effort" not in self.refused
        if may_switch and re.search(r"reasoning[_. ]?effort.{0,30}none", message):
            return replace(self, thinking_off=True)
        if "top_logprobs" in named and "logprobs" in named and not listed:
            named.remove("logprobs")
        traits = self
        for name in named:
            traits = traits.without(name) if listed else traits._narrowed(name, sent, message)
        return traits

    def _narrowed(self, name: str, sent: Mapping[str, Any], message: str) -> "Traits":
        value = sent[name]
        if name == "n":
            # llama.cpp allows as many as it has slots, and does not say how many that is.
            most = _highest_below(value, message) or (value // 2 if "slots" in message else 1)
            return replace(self, per_call=min(self.per_call, most))
        # vLLM and Gemini call the number of alternatives "logprobs".
        if name in ("top_logprobs", "logprobs") and "top_logprobs" in sent:
            bounded = re.search(r"less|greater|most|max|between|range|exceed|<=", message)
            if cap := bounded and _highest_below(sent["top_logprobs"], message):
                return replace(self, top_logprobs=min(self.top_logprobs, cap))
            if name == "top_logprobs" and sent["top_logprobs"] > 5:
                return replace(self, top_logprobs=min(self.top_logprobs, 5))
        if name == "stop" and not all(sequence.strip() for sequence in value):
            return replace(self, blank_stop=False)
        if name == "temperature" and value > 1:
            return replace(self, max_temperature=1.0)
        return self.without(name)

    def _after_length_refusal(self, sent: Mapping[str, Any], message: str) -> "Traits | None":
        if not re.search(_LENGTH, message):
            return None
        if "max_tokens" in sent and re.search(r"use .?max_completion_tokens", message):
            return replace(self, length_name="max_completion_tokens")
        tokens = sent.get("max_tokens") or sent["max_completion_tokens"]
        if re.search(r"could not finish|limit was reached", message):
            return replace(self, thinks=True) if tokens <= THINKING_TOKENS else None
        floor = re.search(
            r"(?:>=|at least|greater than or equal to|minimum(?: value)?(?: of| is)?) ?(\d+)", message
        )
        if floor and tokens < int(floor[1]) <= THINKING_TOKENS:
            return replace(self, least_tokens=max(self.least_tokens, int(floor[1])))
        if (cap := _highest_below(tokens, message)) and cap >= 256:
            return replace(self, most_tokens=min(self.most_tokens, cap))
        return None

    def notes(self, name: str, request: Request) -> list[str]:
        notes = []
        if request.n > self.per_call:
            notes.append(f"{name} gives only {self.per_call} per call, so samples took several calls.")
        if "temperature" in self.refused:
            notes.append(f"{name} takes no temperature, so it sampled at its own.")
        elif request.temperature > self.max_temperature:
            notes.append(f"{name} takes no temperature above {self.max_temperature:g}, so that was used.")
        if "seed" in self.refused:
            notes.append(f"{name} takes no seed, so only the response cache makes a run repeatable.")
        if request.stop and "stop" in self.refused:
            notes.append(f"{name} takes no stop sequences, so replies were cut after they arrived.")
        if self.thinking_off:
            notes.append(f"{name} takes sampling settings only without thinking, so that was switched off.")
        if self.thinks:
            notes.append(
                f"{name} thinks before it replies, so each sample got {THINKING_TOKENS} more tokens. "
                "Some providers ignore the temperature while thinking."
            )
        return notes


def _highest_below(value: int, message: str) -> int | None:
    """The limit that a refusal states. Digits in a model's name or a status code are none."""
    stated = re.sub(r"(?:code|status)\W{1,4}\d+", "", message)
    numbers = map(int, re.findall(r"(?<![\w.-])\d{1,9}(?![\w-]|\.\d)", stated))
    return max((number for number in numbers if 0 < number < value), default=None)
