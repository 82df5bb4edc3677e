"""The flags that the searching commands share."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from abs_agent.effort import Effort
from abs_agent.errors import InputError
from abs_agent.recommended import RECOMMENDED_MODEL

if TYPE_CHECKING:
    from abs_agent import Agent
    from abs_tasks.execution.sandbox_options import SandboxOptions

_MODEL = Parameter(group=Group.create_ordered("Model"))
_SEARCH = Parameter(group=Group.create_ordered("Search"))
_BUDGET = Parameter(group=Group.create_ordered("Budget for each question"))
_SANDBOX = Parameter(group=Group.create_ordered("Sandbox"))
_MODEL_HELP = (
    f"A LiteLLM name such as {RECOMMENDED_MODEL}, or local/REPO. Default: ABS_MODEL, or the embedded model."
)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CommonFlags:
    model: Annotated[str | None, _MODEL, Parameter(help=_MODEL_HELP)] = None
    api_base: Annotated[str | None, _MODEL] = None
    """The address of the model's server."""
    model_option: Annotated[tuple[str, ...], _MODEL] = field(default=(), repr=False)
    """KEY=VALUE for the provider, such as reasoning_effort=high. VALUE may be JSON. May be repeated."""
    max_reply_tokens: Annotated[int | None, _MODEL] = None
    """The room for each reply, thinking included. Default: it grows as replies need."""
    profile: Annotated[Literal["auto", "small", "strong"], _MODEL] = "auto"
    """Fits prompts and reviews to the model. auto is small for local/ models, and strong for others."""
    verifier: Annotated[str | None, _MODEL] = None
    """Another model to judge the steps."""
    escalate: Annotated[str | None, _MODEL] = None
    """A stronger model, which is asked only when the first model's answer is not agreed."""
    escalate_api_base: Annotated[str | None, _MODEL] = None
    """The address of that model's server."""
    max_concurrent_calls: Annotated[int | None, _MODEL] = None
    """The most calls to the model that may be under way at once."""
    no_cache: Annotated[bool, _MODEL] = False
    """Neither read nor write the response cache."""
    seed: Annotated[int, _SEARCH] = 0
    """Another seed draws other samples."""
    max_tokens: Annotated[int | None, _BUDGET] = None
    """Input and output tokens together."""
    max_cost: Annotated[float | None, _BUDGET] = None
    """US dollars."""
    max_calls: Annotated[int | None, _BUDGET] = None
    """Calls to the model."""
    timeout: Annotated[float | None, _BUDGET] = None
    """Seconds."""
    step_timeout: Annotated[float, _SANDBOX] = 60.0
    """Seconds for each step. Default: 60."""
    step_memory: Annotated[float, _SANDBOX] = 4.0
    """GiB for each step, on top of the tables. Default: 4."""
    python: Annotated[Path | None, _SANDBOX] = None
    """Run steps with this interpreter, which needs ipykernel."""
    backend: Annotated[Literal["auto", "fork", "replay"], _SANDBOX] = "auto"
    """How a step gets its parent's state."""
    confinement: Annotated[Literal["auto", "required", "bubblewrap", "landlock", "none"], _SANDBOX] = "auto"
    """What contains the steps. "required" refuses to run them unconfined."""

    def agent_with(self, method: str, settings: Mapping[str, Any]) -> Agent:
        from abs_agent import Agent, Budget, make_method

        return Agent(
            self.model,
            method=make_method(method, settings),
            verifier=self.verifier,
            budget=Budget(self.max_tokens, self.max_cost, self.max_calls, self.timeout),
            seed=self.seed,
            api_base=self.api_base,
            cache=not self.no_cache,
            concurrency=self.max_concurrent_calls,
            profile=self.profile,
            model_options=dict(map(_model_option, self.model_option)),
            max_reply_tokens=self.max_reply_tokens,
            escalate=self.escalate,
            escalate_api_base=self.escalate_api_base,
        )

    def sandbox(self) -> SandboxOptions:
        import shutil

        from abs_sandbox import Limits
        from abs_tasks.execution.sandbox_options import SandboxOptions

        for flag, value in (("--step-timeout", self.step_timeout), ("--step-memory", self.step_memory)):
            if not 0 < value < 1e9:
                raise InputError(f"{flag} must be a number above 0, not {value:g}.")
        if self.python and not shutil.which(self.python.expanduser()):
            raise InputError(f"--python: there is no program {self.python}. Name an interpreter.")
        limits = Limits(seconds=self.step_timeout, memory=max(1, int(self.step_memory * 2**30)))
        return SandboxOptions(
            python=self.python, limits=limits, backend=self.backend, confinement=self.confinement
        )


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SearchFlags(CommonFlags):
    method: Annotated[str, _SEARCH] = "adaptive"
    """adaptive (the default), paper, greedy, self-consistency, adaptive-consistency, beam, self-eval-beam,
    tot, dbs, dcot or adot."""
    effort: Annotated[Effort | None, _SEARCH] = None
    """How many samples and checks adaptive may spend on a question. Default: medium."""
    set: Annotated[tuple[str, ...], _SEARCH] = ()
    """NAME=VALUE for one of the method's settings. May be repeated."""

    @property
    def settings(self) -> dict[str, str | None]:
        return {**({"effort": self.effort} if self.effort else {}), **parse_settings(self.set)}

    def agent(self) -> Agent:
        return self.agent_with(self.method, self.settings)


def parse_settings(given: Sequence[str]) -> dict[str, str | None]:
    return dict(map(_setting, given))


def _model_option(text: str) -> tuple[str, Any]:
    """The errors quote no value, which may be a secret."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (equals and name.isidentifier()):
        raise InputError("--model-option takes KEY=VALUE, such as --model-option reasoning_effort=high.")
    try:
        return name, json.loads(value)
    except ValueError:
        if not value.startswith(("{", "[")):
            return name, value
    raise InputError(f"--model-option {name}: the value is not valid JSON. Check its quotes.")


def _setting(text: str) -> tuple[str, str | None]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, such as --set samples=8, not {text!r}.")
    return name.strip().replace("-", "_"), None if value.strip().lower() == "none" else value.strip()
