"""What an endpoint accepts. Everything is tried at first, and given up when it is refused."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from abs_agent.models.limits.allowance import PromptSizes
from abs_agent.models.limits.prices import Rates
from abs_agent.models.protocol import Request

THINKING_TOKENS = 4096
"""Added to max_tokens for a model that thinks, since its thinking counts against that limit."""
_LONG_THINKING_TOKENS = 16384
_LEAST_CONTEXT = 16384

# The order in which parameters are left out when a refusal names none: least missed first.
OPTIONAL = ("seed", "stop", "top_logprobs", "logprobs", "n", "temperature")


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
    may_think: bool = False
    """What the price list says, which holds until a reply has shown otherwise."""
    thinking_tokens: int = THINKING_TOKENS
    context: int | None = None
    """The context to ask for, from a server that would otherwise cut the prompt."""
    rates: Rates | None = None
    """The most that tokens can cost, going by the costs that the provider stated."""

    @classmethod
    def asked_for(cls, options: Mapping[str, Any]) -> "Traits":
        """What follows from the user's options. Thinking that the user has set is never switched."""
        effort, thinking = options.get("reasoning_effort"), options.get("thinking")
        if effort is None and not isinstance(thinking, dict):
            return cls()
        thinking = thinking if isinstance(thinking, dict) else {}
        budget = given if isinstance(given := thinking.get("budget_tokens"), int) else 0
        usual = _LONG_THINKING_TOKENS if effort in ("high", "xhigh", "max") else THINKING_TOKENS
        return cls(
            refused=frozenset({"reasoning_effort"}),
            thinks=effort not in ("none", "disable") and thinking.get("type") != "disabled",
            thinking_tokens=max(budget, usual),
            # Anthropic refuses a reply that is no longer than its thinking budget.
            least_tokens=max(budget, 0) + 1,
        )

    @property
    def expects_thinking(self) -> bool:
        return self.may_think and not self.thinking_off if self.thinks is None else self.thinks

    def holding(self, request: Request, reply_tokens: int) -> "Traits | None":
        """A context for this prompt and reply. It grows seldom, since each change reloads the model."""
        needed = PromptSizes().bound(request.messages) + reply_tokens
        if needed <= (self.context or 0):
            return None
        return replace(self, context=max(_LEAST_CONTEXT, 2 ** (needed * 5 // 4).bit_length()))

    def reply_tokens(self, request: Request) -> int:
        wanted = request.max_tokens + (self.thinking_tokens if self.expects_thinking else 0)
        accepted = max(self.least_tokens, min(wanted, self.most_tokens))
        return min(accepted, request.token_limit or accepted)

    def parameters(self, request: Request, n: int, max_tokens: int, seed: int) -> dict[str, Any]:
        # A stop sequence could end the thinking before any reply. Replies are cut on our side anyway.
        stop = [s for s in request.stop if s.strip() or (s and self.blank_stop)]
        logprobs = "logprobs" not in self.refused
        wanted = {
            self.length_name: max_tokens,
            "n": n if n > 1 else None,
            "temperature": min(request.temperature, self.max_temperature),
            "seed": seed,
            "stop": None if self.expects_thinking else stop[:4] or None,
            "logprobs": logprobs or None,
            "top_logprobs": (logprobs and min(request.top_logprobs, self.top_logprobs)) or None,
            "reasoning_effort": "none" if self.thinking_off else None,
            "num_ctx": self.context,
        }
        return {
            name: value for name, value in wanted.items() if value is not None and name not in self.refused
        }

    def without(self, name: str) -> "Traits":
        if name == "n":
            return replace(self, per_call=1)
        thinking_off = self.thinking_off and name != "reasoning_effort"
        return replace(self, refused=self.refused | {name}, thinking_off=thinking_off)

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
            notes.append(
                f"{name} takes sampling settings only without thinking, so that was switched off. "
                "--model-option reasoning_effort=medium keeps it on."
            )
        if self.thinks:
            room = "" if request.token_limit else f", so each sample got {self.thinking_tokens} more tokens"
            notes.append(
                f"{name} thinks before it replies{room}. "
                "Some providers ignore the temperature while thinking."
            )
        return notes
