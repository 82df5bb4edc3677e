"""What a sandbox's kernels are made from, and the folder that holds it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from abs_sandbox.interpreter import Interpreter
from abs_sandbox.limits import Limits
from abs_sandbox.outcome import SandboxError

# The path of a Unix socket holds about 100 bytes, and the kernel's sockets are two levels down.
_LONGEST_BASE = 56


@dataclass(frozen=True, slots=True)
class KernelConfig:
    folder: Path
    """Holds the given files and variables, and a folder for each kernel."""
    interpreter: Interpreter
    """The Python that runs steps."""
    confinement: str
    """The level in force."""
    readable: tuple[Path, ...]
    """The caller's further read-only paths."""
    environment: Mapping[str, str]
    """The caller's additions to the clean environment."""
    limits: Limits
    """What each step may use."""


def make_folder() -> Path:
    base = Path(tempfile.gettempdir()).resolve()
    if len(os.fsencode(base)) > _LONGEST_BASE and sys.platform != "win32":
        base = Path("/tmp").resolve()
    return Path(tempfile.mkdtemp(prefix="abs-sandbox-", dir=base))


def store_files(folder: Path, files: Sequence[Path]) -> None:
    """Steps get copies, so that the originals are safe at every level of confinement."""
    inputs = folder / "given" / "files"
    inputs.mkdir(parents=True)
    for file in dict.fromkeys(files):
        if (inputs / file.name).exists():
            raise SandboxError(f"Two input files are named {file.name}. Rename one of them.")
        if not file.is_file():
            raise SandboxError(f"The input {file} is not a file. Check its path.")
        shutil.copyfile(file, inputs / file.name)
