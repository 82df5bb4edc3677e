"""The ways to search, by name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from abs_agent.baselines.adaption_of_thought import AdaptionOfThought
from abs_agent.baselines.adaptive_consistency import AdaptiveConsistency
from abs_agent.baselines.deductive_beam import DeductiveBeam
from abs_agent.baselines.diverse_chains import DiverseChains
from abs_agent.baselines.fixed_beam import FixedBeam
from abs_agent.baselines.greedy import Greedy
from abs_agent.baselines.self_consistency import SelfConsistency
from abs_agent.baselines.self_eval_beam import SelfEvalBeam
from abs_agent.baselines.tree_of_thoughts import TreeOfThoughts
from abs_agent.effort import EFFORTS, Effort
from abs_agent.errors import InputError
from abs_agent.search.beam_search import BeamSearch
from abs_agent.search.beam_settings import PAPER
from abs_agent.search.node import Node
from abs_agent.search.runtime.search import Search
from abs_agent.settings import Settings


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> Settings: ...

    async def run(self, search: Search) -> Sequence[Node]:
        """Search, and return the proposals that take part in the vote."""


class NamedMethod(Method, Protocol):
    """One of ours, which an experiment can name and cost beforehand."""

    def expected_calls(self, steps: int) -> tuple[int, int]:
        """The calls for an easy and for a hard problem of this many steps, if one call gives n samples."""


def _beam(name: str, preset: Mapping[str, object], /, **settings: Any) -> BeamSearch:
    return BeamSearch(None, name=name, **{**preset, **settings})


def _adaptive(effort: Effort = "medium", **settings: Any) -> BeamSearch:
    if effort not in EFFORTS:
        raise InputError(f"There is no effort {effort!r}. The efforts are {', '.join(EFFORTS)}.")
    return _beam("adaptive", EFFORTS[effort], **settings)


METHODS: dict[str, Callable[..., NamedMethod]] = {
    "adaptive": _adaptive,
    "paper": partial(_beam, "paper", PAPER),
    "greedy": Greedy,
    "self-consistency": SelfConsistency,
    "adaptive-consistency": AdaptiveConsistency,
    "beam": FixedBeam,
    "self-eval-beam": SelfEvalBeam,
    "tot": TreeOfThoughts,
    "dbs": DeductiveBeam,
    "dcot": DiverseChains,
    "adot": AdaptionOfThought,
}


def make_method(name: str, settings: Mapping[str, Any] | None = None) -> NamedMethod:
    """The method of `--method`, with the settings of `--set`."""
    maker = _maker(name)
    if maker is not _adaptive and "effort" in (settings or {}):
        raise InputError(f"Only the method adaptive has an effort. Leave it out for {name}.")
    return maker(**settings or {})


def setting_names(name: str) -> list[str]:
    """What `--set` may give the method."""
    maker = _maker(name)
    return maker().settings.names() + (["effort"] if maker is _adaptive else [])


def _maker(name: str) -> Callable[..., NamedMethod]:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. The methods are {', '.join(METHODS)}.")
    return METHODS[name]
