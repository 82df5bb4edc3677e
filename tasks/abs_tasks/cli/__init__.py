"""The `abs-agent` command."""

from abs_tasks.cli.app import main

__all__ = ["main"]
