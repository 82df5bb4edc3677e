"""Moved to `abs_agent.files`."""

from abs_agent.files import write_file

__all__ = ["write_file"]
