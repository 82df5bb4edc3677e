"""Measure and end what a step has started, from outside it."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

# Every entry counts for at least a block, so that a million empty files are not free.
BLOCK = 4096


def disk_use(folders: Iterable[Path], enough: float = float("inf")) -> int:
    """Bytes in the folders; counting stops past `enough`."""
    total, pending = 0, [str(folder) for folder in folders]
    while pending and total <= enough:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    total += max(BLOCK, entry.stat(follow_symlinks=False).st_size)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
    return total


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def started_by(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [child for child in process.children(recursive=True) if is_alive(child)]
    except psutil.Error:
        return []


def resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def private(process: psutil.Process) -> int:
    """Memory that no other process shares. Slow to find out."""
    try:
        return int(process.memory_full_info().uss)
    except psutil.Error:
        return 0


def kill(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.kill()


def kill_started_by(process: psutil.Process) -> bool:
    """Kill everything below a process, and say whether there was anything."""
    found = False
    deadline = time.monotonic() + 5
    while (children := started_by(process)) and time.monotonic() < deadline:
        found = True
        for child in children:
            kill(child)
    return found


def kill_with_descendants(process: psutil.Process) -> None:
    # Stopped first and killed last, so that it starts nothing new and orphans stay below it.
    with contextlib.suppress(psutil.Error, OSError):
        process.suspend()
        if sys.platform != "win32" and os.getpgid(process.pid) == process.pid:
            # One signal to the group cannot be outrun by forking.
            os.killpg(process.pid, signal.SIGSTOP)
    kill_started_by(process)
    kill(process)
