"""The ways to search, by name."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from abs_agent.baselines.greedy import Greedy
from abs_agent.errors import InputError
from abs_agent.search.beam import BeamSearch
from abs_agent.search.beam_settings import PAPER, BeamSettings
from abs_agent.search.node import Node
from abs_agent.search.search import Search
from abs_agent.settings import Settings


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> Settings: ...

    async def run(self, search: Search) -> Sequence[Node]:
        """Search, and return the proposals that take part in the vote."""


def _beam(name: str, settings: Mapping[str, Any]) -> BeamSearch:
    return BeamSearch(BeamSettings(**settings), name=name)


_METHODS: dict[str, Callable[[Mapping[str, Any]], Method]] = {
    "adaptive": lambda settings: _beam("adaptive", settings),
    "paper": lambda settings: _beam("paper", {**PAPER, **settings}),
    "greedy": lambda settings: Greedy(**settings),
}


def make_method(name: str, settings: Mapping[str, Any] | None = None) -> Method:
    """The method of `--method`, with the settings of `--set`."""
    if name not in _METHODS:
        raise InputError(f"There is no method {name!r}. The methods are {', '.join(_METHODS)}.")
    return _METHODS[name](settings or {})
