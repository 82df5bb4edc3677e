"""Find out what an interpreter needs to be able to read."""

import functools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from abs_sandbox.outcome import SandboxError

# A confined kernel cannot save bytecode. Where the installer left none, as uv does, importing once here
# spares every kernel seconds of compiling.
_PROBE = """
import sys
if sys.version_info < (3, 10):
    sys.exit("it is Python %d.%d, and steps need 3.10 or later" % sys.version_info[:2])
sys.path[:] = [entry for entry in sys.path if entry]
import importlib.util as util, json, os, site
if not util.find_spec("ipykernel"):
    sys.exit("it has no ipykernel. Install that with: %s -m pip install ipykernel" % sys.executable)
prefixes = [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix]
print("\\n" + json.dumps([sys.executable, prefixes, sys.path, site.getuserbase()]), flush=True)
sys.stdout = sys.stderr
for package, module in [("ipykernel", "kernelapp"), ("pandas", "testing"), ("matplotlib", "pyplot")]:
    try:
        source = os.path.join(os.path.dirname(util.find_spec(package).origin), module + ".py")
        if not os.path.exists(util.cache_from_source(source)) and os.access(source, os.W_OK):
            __import__(package + "." + module)
    except Exception:
        pass
"""
_PARTS_OF_A_PREFIX = ("bin", "lib", "lib64", "include", "pyvenv.cfg", "share/zoneinfo")
# Windows cannot start Python or open a socket without the first two.
_INHERITED = ("SYSTEMROOT", "WINDIR", "TZ")


@dataclass(frozen=True, slots=True)
class Interpreter:
    executable: Path
    """Its path, with links unresolved, since a virtual environment is known by the link."""
    needs: tuple[Path, ...]
    """The files and folders that make up its installation."""
    user_base: str
    """Where `pip install --user` puts its packages."""

    def environment(self) -> dict[str, str]:
        """A clean environment: nothing in it comes from the host but the time zone."""
        return {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PATH": os.pathsep.join([str(self.executable.parent), os.defpath]),
            "LANG": "C.UTF-8",
            "USER": "sandbox",
            "PYTHONUTF8": "1",
            "PYTHONUSERBASE": self.user_base,
            # Sets then print in the same order on every run and replay.
            "PYTHONHASHSEED": "0",
            "MPLBACKEND": "agg",
            # A fork inherits a pool of OpenMP threads or joblib workers without its members, and hangs.
            "OMP_NUM_THREADS": "1",
            "JOBLIB_MULTIPROCESSING": "0",
            # Arrow's own allocator holds on to freed pages, and reserves more than a memory limit allows.
            "ARROW_DEFAULT_MEMORY_POOL": "system",
        }


def find_interpreter(python: str | Path | None) -> Interpreter:
    found = shutil.which(Path(python).expanduser() if python else sys.executable)
    if found is None:
        raise SandboxError(f"{python} is not a program. Give the path of a Python, such as .venv/bin/python.")
    return _probe(Path(found).absolute())


def package_folders(python: str | Path | None) -> list[str]:
    """Where steps find installed packages. Our own Python need not be asked."""
    return [*map(str, _holding_packages(find_interpreter(python).needs if python else sys.path))]


def _holding_packages(folders: Iterable[str | Path]) -> list[Path]:
    return [folder for folder in map(Path, folders) if folder.name in ("site-packages", "dist-packages")]


@functools.cache
def _probe(python: Path) -> Interpreter:
    ignored = ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    try:
        probe = subprocess.run(
            [python, "-c", _PROBE],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = getattr(error, "strerror", "it did not answer")
        raise SandboxError(f"Cannot run steps with {python}: {reason}.") from error
    try:
        executable, prefixes, path, user_base = json.loads(probe.stdout.splitlines()[-1])
    except (IndexError, ValueError, TypeError):
        reason = (probe.stderr.strip().splitlines() or ["it is not a Python interpreter"])[-1]
        raise SandboxError(f"Cannot run steps with {python}: {reason}") from None

    # Not all of `sys.path`, and not all of a prefix: either can be a project folder with keys in it.
    needs = _holding_packages(path)
    for prefix in map(Path, prefixes):
        is_conda = (prefix / "conda-meta").is_dir()
        needs += [prefix] if is_conda else [prefix / part for part in _PARTS_OF_A_PREFIX]
    needs.append(Path(executable))
    while needs[-1].is_symlink():
        needs.append(Path(os.path.normpath(needs[-1].parent / needs[-1].readlink())))
    return Interpreter(Path(executable), tuple(need for need in needs if need.exists()), user_base)
