"""The warning of the commands that print no single result, whose notes would carry it."""

import sys

from abs_sandbox.confinement import WARNINGS, choose
from abs_tasks.execution.sandbox_options import SandboxOptions


def warn_if_unconfined(options: SandboxOptions) -> None:
    if warning := WARNINGS.get(choose(options.confinement)):
        print(f"abs-agent: {warning}", file=sys.stderr)
