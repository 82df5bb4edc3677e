"""The limits that a step's own process enforces. The host watches from outside as well."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


@contextlib.contextmanager
def applied(memory: int, disk: int) -> Iterator[None]:
    threads = set(threading.enumerate())
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with _resource_limits(memory, disk):
            yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if sys.platform != "win32":
            signal.alarm(0)
        # A thread left running would go on changing the state that children start from.
        for thread in set(threading.enumerate()) - threads:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
            )


@contextlib.contextmanager
def _resource_limits(memory: int, disk: int) -> Iterator[None]:
    with contextlib.ExitStack() as restore:
        if sys.platform == "linux":
            import resource

            # Orphans of the step then stay below this process, where the host looks for them.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            in_use = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
            wanted = {resource.RLIMIT_DATA: in_use + memory, resource.RLIMIT_FSIZE: disk}
            for kind, limit in wanted.items():
                soft, hard = resource.getrlimit(kind)
                restore.callback(resource.setrlimit, kind, (soft, hard))
                resource.setrlimit(kind, (limit if hard < 0 else min(limit, hard), hard))
        yield


def may_have_children() -> bool:
    """Lets the host skip a search of the process table after nearly every step."""
    if sys.platform != "linux":
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
