"""Turn what a kernel sends, which a step may have forged, into an outcome."""

import re
import signal
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from abs_sandbox.kernel import values
from abs_sandbox.kernel.text import ADDRESS
from abs_sandbox.limits import Limits
from abs_sandbox.outcome import Fault, Outcome


def _decode(data: bytes) -> Any:
    try:
        return values.loads(data)
    except Exception as error:
        return values.Opaque("unknown", f"<a value that could not be rebuilt: {type(error).__name__}>")


def _printable(text: Any) -> Any:
    return text.encode(errors="backslashreplace").decode() if isinstance(text, str) else text


Value = Annotated[Any, BeforeValidator(_decode)]
Text = Annotated[str, BeforeValidator(_printable)]


class KernelReply(BaseModel, frozen=True):
    value: Value = None
    value_text: Text = ""
    error: Text | None = None
    error_type: Text | None = None
    error_line: int | None = None
    fault: Literal["memory", "disk"] | None = None
    figures: tuple[bytes, ...] = ()
    files: dict[Text, bytes] = {}
    captured: dict[str, Value] = {}
    has_children: bool = False


def read_reply(data: bytes | bytearray) -> KernelReply | None:
    try:
        return KernelReply.model_validate(values.loads(data))
    except Exception:
        return None


def fault_in_words(fault: Fault, seconds: float, limits: Limits, exit_code: int | None) -> str:
    if fault == "crash":
        return f"Crash: the step ended its Python process{_cause(exit_code)}."
    return {
        "timeout": f"Timeout: the step ran past its time limit of {seconds:g} s.",
        "memory": f"Out of memory: the step needed more than its limit of {limits.memory / 2**20:g} MB.",
        "disk": f"Disk limit: the step wrote more than {limits.disk / 2**20:g} MB, or the disk is full.",
        "processes": f"Too many processes: the step ran more than {limits.processes} at once.",
    }[fault]


def _cause(exit_code: int | None) -> str:
    if exit_code is None:
        return ""
    if exit_code >= 0:
        return f" with exit code {exit_code}"
    names = {member.value: member.name for member in signal.Signals}
    return f" with signal {names.get(-exit_code, -exit_code)}"


def make_outcome(
    reply: KernelReply,
    stdout: str,
    stderr: str,
    fault: Fault | None,
    words: str | None,
    seconds: float,
    folder: Path,
) -> Outcome:
    def steady(text: str) -> str:
        """Without the temporary paths and addresses that differ from run to run."""
        if folder.name in text:
            branch = re.escape(str(folder)) + r"(?:[/\\]\w+)*?[/\\](work|home|files)\b"
            text = re.sub(branch, lambda match: "~" if match[1] == "home" else ".", text)
            text = text.replace(str(folder), "")
        return ADDRESS.sub("", text)

    error, error_type = reply.error, reply.error_type
    if words is not None:
        lines = (error or "").splitlines()
        error = "\n".join([*(line for line in lines if line.startswith(("Line ", "Earlier step"))), words])
        error_type = error_type if fault == reply.fault else None
    return Outcome(
        stdout=steady(stdout),
        stderr=steady(stderr),
        value=None if fault else reply.value,
        value_text="" if fault else steady(reply.value_text),
        error=error and steady(error),
        error_type=error_type,
        error_line=reply.error_line,
        fault=fault,
        figures=reply.figures,
        files={} if fault else {name: data for name, data in reply.files.items() if _stays_inside(name)},
        captured=reply.captured,
        seconds=seconds,
    )


def _stays_inside(name: str) -> bool:
    """Callers join these names to a folder of their own."""
    path = PureWindowsPath(name)
    return not path.anchor and ".." not in path.parts
