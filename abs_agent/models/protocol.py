"""What the engine asks of a language model, and what it gets back."""

from dataclasses import dataclass
from typing import Literal, Protocol

from abs_agent.models.usage import Usage


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    n: int = 1
    """How many samples to draw."""
    first_sample: int = 0
    """The number of the first sample. Drawing again from a prompt continues the count, so samples differ."""
    temperature: float = 0.7
    max_tokens: int = 512
    """The most that each sample's visible text may take."""
    stop: tuple[str, ...] = ()
    """Each sample's text ends before the first of these, whether or not the provider supports them."""
    top_logprobs: int = 0
    """How many alternatives to report for each token."""
    seed: int = 0
    purpose: Literal["generation", "verification"] = "generation"
    preamble: int = 0
    """How many of the first messages begin every such prompt and hold nothing of the user's."""
    token_limit: int | None = None
    """The most that each sample may take, thinking included."""


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    logprob: float
    alternatives: tuple[tuple[str, float], ...] = ()
    """The likeliest tokens at this position, with their log-probabilities."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    """The reply without the model's thinking."""
    tokens: tuple[Token, ...] | None = None
    """The tokens of `text`; None when the provider gave no usable log-probabilities."""
    cut_off: bool = False
    """Whether the reply ran into `max_tokens`, or a content filter ended it."""
    reused: bool = False
    """Whether it came from the response cache."""


@dataclass(frozen=True, slots=True)
class Reply:
    completions: tuple[Completion, ...]
    """In sample order. Fewer than asked for only when some, but not all, of the calls were lost."""
    usage: Usage
    notes: tuple[str, ...] = ()
    """What the user should know about how these samples were got."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, request: Request) -> Reply: ...
