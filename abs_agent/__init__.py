"""The search engine. It knows nothing of tables, kernels or benchmarks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from abs_agent.agent import Agent
    from abs_agent.errors import InputError, ProviderError
    from abs_agent.methods import make_method
    from abs_agent.models import Budget, Message
    from abs_agent.result import Result
    from abs_agent.search.beam_search import BeamSearch
    from abs_agent.search.node import Node, Verdict
    from abs_agent.search.policy import EntropyBeam
    from abs_agent.search.vote import vote
    from abs_agent.task import Answer, Feedback, Objection, Observation, Step, Task
    from abs_agent.trace import Trace

__all__ = [
    "Agent",
    "Answer",
    "BeamSearch",
    "Budget",
    "EntropyBeam",
    "Feedback",
    "InputError",
    "Message",
    "Node",
    "Objection",
    "Observation",
    "ProviderError",
    "Result",
    "Step",
    "Task",
    "Trace",
    "Verdict",
    "make_method",
    "vote",
]

# Searched in this order on first use, lightest first, so that the command line starts quickly.
_HOMES = (
    "errors",
    "task",
    "models",
    "search.node",
    "search.policy",
    "search.vote",
    "methods",
    "trace",
    "agent",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"{__name__}.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
