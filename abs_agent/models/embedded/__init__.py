"""A model that runs on this computer: fetched, converted, started and stopped by us.

The heavy libraries are imported only by the worker process, so importing this package costs nothing.
"""

from abs_agent.models.embedded.model import DEFAULT_MODEL, EmbeddedModel, Server

__all__ = ["DEFAULT_MODEL", "EmbeddedModel", "Server"]
