"""What a provider's refusal says about the request that it would accept."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from abs_agent.models.litellm.traits import THINKING_TOKENS, Traits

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
_CONTEXT = re.compile(r"(?:context length (?:is|of)(?: only)? |max_model_len=(?:\w+=)?|\d \+ \d+ > )(\d+)")
_PROMPT = re.compile(r"(at least )?(\d+) (?:in the messages|input tokens|of text input|\+ \d+ >)")


def parameters_named(sent: Mapping[str, Any], message: str) -> list[str]:
    return [name for name, pattern in _NAMES.items() if name in sent and re.search(pattern, message)]


def room_left(sent: Mapping[str, Any], message: str) -> int | None:
    """A lower max_tokens to try, when the refusal is of prompt and reply together and gives the numbers."""
    asked: int = sent.get("max_tokens") or sent["max_completion_tokens"]
    if not (context := _CONTEXT.search(message)):
        return None
    prompt = _PROMPT.search(message)
    if prompt and not prompt[1]:
        return room if (room := int(context[1]) - int(prompt[2])) < asked else None
    # Newer vLLM stops counting the prompt once it knows that the two do not fit.
    return min(asked, int(context[1])) // 2 if prompt or re.search(_LENGTH, message) else None


def after_refusal(traits: Traits, sent: Mapping[str, Any], message: str) -> Traits | None:
    """What to try after `sent` was refused with `message`; None when it names nothing that was sent."""
    message = message.lower()
    # LiteLLM's own refusal lists the parameters, and then gives advice that names others.
    if listed := re.search(r"does not support parameters: (\[.*?\])", message):
        message = listed[1]
    if not (named := parameters_named(sent, message)):
        return _after_length_refusal(traits, sent, message)
    may_switch = "reasoning_effort" not in sent and "reasoning_effort" not in traits.refused
    if may_switch and re.search(r"reasoning[_. ]?effort.{0,30}none", message):
        return replace(traits, thinking_off=True)
    if "top_logprobs" in named and "logprobs" in named and not listed:
        named.remove("logprobs")
    for name in named:
        traits = traits.without(name) if listed else _narrowed(traits, name, sent, message)
    return traits


def _narrowed(traits: Traits, name: str, sent: Mapping[str, Any], message: str) -> Traits:
    value = sent[name]
    if name == "n":
        # llama.cpp allows as many as it has slots, and does not say how many that is.
        most = _highest_below(value, message) or (value // 2 if "slots" in message else 1)
        return replace(traits, per_call=min(traits.per_call, most))
    # vLLM and Gemini call the number of alternatives "logprobs".
    if name in ("top_logprobs", "logprobs") and "top_logprobs" in sent:
        bounded = re.search(r"less|greater|most|max|between|range|exceed|<=", message)
        if cap := bounded and _highest_below(sent["top_logprobs"], message):
            return replace(traits, top_logprobs=min(traits.top_logprobs, cap))
        if name == "top_logprobs" and sent["top_logprobs"] > 5:
            return replace(traits, top_logprobs=min(traits.top_logprobs, 5))
    if name == "stop" and not all(sequence.strip() for sequence in value):
        return replace(traits, blank_stop=False)
    if name == "temperature" and value > 1:
        return replace(traits, max_temperature=1.0)
    return traits.without(name)


def _after_length_refusal(traits: Traits, sent: Mapping[str, Any], message: str) -> Traits | None:
    if not re.search(_LENGTH, message):
        return None
    if "max_tokens" in sent and re.search(r"use .?max_completion_tokens", message):
        return replace(traits, length_name="max_completion_tokens")
    tokens = sent.get("max_tokens") or sent["max_completion_tokens"]
    if re.search(r"could not finish|limit was reached", message):
        return replace(traits, thinks=True) if tokens <= THINKING_TOKENS else None
    floor = re.search(
        r"(?:>=|at least|greater than or equal to|minimum(?: value)?(?: of| is)?) ?(\d+)", message
    )
    if floor and tokens < int(floor[1]) <= THINKING_TOKENS:
        return replace(traits, least_tokens=max(traits.least_tokens, int(floor[1])))
    if (cap := _highest_below(tokens, message)) and cap >= 256:
        return replace(traits, most_tokens=min(traits.most_tokens, cap))
    return None


def _highest_below(value: int, message: str) -> int | None:
    """The limit that a refusal states. Digits in a model's name or a status code are none."""
    stated = re.sub(r"(?:code|status)\W{1,4}\d+", "", message)
    numbers = map(int, re.findall(r"(?<![\w.-])\d{1,9}(?![\w-]|\.\d)", stated))
    return max((number for number in numbers if 0 < number < value), default=None)
