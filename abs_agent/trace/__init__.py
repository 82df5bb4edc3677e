"""The record of a search."""

from abs_agent.trace.record import Trace

__all__ = ["Trace"]
