"""The entry point that the `abs-agent` command of an earlier editable install still imports."""

from abs_tasks.frontends.cli import main

__all__ = ["main"]

if __name__ == "__main__":
    main()
