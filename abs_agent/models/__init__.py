"""The Model protocol, the providers behind it, and the wrappers around it."""

from abs_agent.models.limits.budget import Budget
from abs_agent.models.limits.meter import Meter
from abs_agent.models.opening import open_model
from abs_agent.models.probing import Abilities, probe
from abs_agent.models.protocol import Completion, Message, Model, Reply, Request, Token
from abs_agent.models.usage import Usage
from abs_agent.models.wrapping import ready

__all__ = [
    "Abilities",
    "Budget",
    "Completion",
    "Message",
    "Meter",
    "Model",
    "Reply",
    "Request",
    "Token",
    "Usage",
    "open_model",
    "probe",
    "ready",
]
