"""Confinement by namespaces: the kernel sees only what is mounted for it, and has no network."""

import functools
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL")
_DEVICES = ("--proc", "/proc", "--dev", "/dev")


@functools.cache
def works() -> bool:
    """Containers and AppArmor often forbid an installed bubblewrap, so try it."""
    program = shutil.which("bwrap")
    if program is None:
        return False
    trial = [program, *_ISOLATE, "--ro-bind", "/", "/", *_DEVICES, program, "--version"]
    try:
        return subprocess.run(trial, env={}, capture_output=True, timeout=30).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def command(readable: Iterable[Path], writable: Path) -> list[str]:
    """What goes before the kernel's own command."""
    words = [shutil.which("bwrap") or "bwrap", *_ISOLATE, *_DEVICES]
    mounted: list[Path] = []
    # Both names of a path that goes through a link, and nothing twice: mounting on a link fails.
    for path in sorted({name for given in readable for name in (given, given.resolve())}):
        if not any(path.is_relative_to(above) for above in mounted):
            mounted.append(path)
            words += ["--ro-bind", str(path), str(path)]
    words += ["--bind", str(writable), str(writable), "--bind", str(writable / "shm"), "/dev/shm"]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--"]
