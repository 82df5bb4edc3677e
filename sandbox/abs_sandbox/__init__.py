"""Run code in a confined Jupyter kernel, from any earlier state."""

from abs_sandbox.kernel.values import Opaque
from abs_sandbox.limits import Limits
from abs_sandbox.outcome import Fault, Outcome, SandboxError
from abs_sandbox.sandbox import Branch, Sandbox

__all__ = ["Branch", "Fault", "Limits", "Opaque", "Outcome", "Sandbox", "SandboxError"]
