"""The `abs-agent` command."""

from abs_tasks.frontends.cli.app import main

__all__ = ["main"]
