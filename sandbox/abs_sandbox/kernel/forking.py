"""The life of a branch's process: greet the host, run one step, then only fork and reap.

Each has its own socket. On it the host sends the step, and later one byte for each child that it wants,
with the child's descriptors attached: its socket, a socket for its exit status, stdout, stderr and perhaps a
Landlock ruleset.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import json
import os
import random
import select
import signal
import socket
from pathlib import Path
from typing import NoReturn

from . import cell, duckdb_threads, folder
from .values import LENGTH

_libc = ctypes.CDLL(None)
_LANDLOCK_RESTRICT_SELF = 446


def serve(descriptor: int) -> NoReturn:
    """Turn the kernel into the root process. Every fork comes round this loop, so the stack never grows."""
    try:
        duckdb_threads.install()
        os.set_inheritable(descriptor, False)
        channel, parent, ruleset = socket.socket(fileno=descriptor), None, None
        while True:
            own = _run_step(channel, parent, ruleset)
            if parent is None:
                # Otherwise a collection in any fork writes to, and so copies, every page of objects.
                gc.freeze()
            if hasattr(_libc, "malloc_trim"):
                _libc.malloc_trim(0)
            channel, ruleset = _fork_on_request(channel)
            parent = own
    finally:
        os._exit(1)


def _run_step(channel: socket.socket, parent: Path | None, ruleset: int | None) -> Path:
    channel.sendall(b"!")
    with channel.makefile("rb") as incoming:
        request = json.loads(incoming.readline())
    own = Path(request["folder"])
    if parent is not None:
        folder.inherit(parent, own)
    if ruleset is not None:
        # Linux stacks 16 rulesets. A deeper process keeps to the folder of its ancestor at that depth.
        _libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
    reply = cell.run(request)
    channel.sendall(LENGTH.pack(len(reply)))
    channel.sendall(reply)
    return own


def _fork_on_request(channel: socket.socket) -> tuple[socket.socket, int | None]:
    """Returns only in a new child, with its socket and ruleset."""
    statuses: dict[int, int] = {}
    # The signal may reach another of the kernel's threads, so it has to wake this one through a pipe.
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    events = select.poll()
    events.register(woken, select.POLLIN)
    events.register(channel, select.POLLIN)
    # Python reseeds this generator in a child.
    generator = random.getstate()
    while True:
        _reap(statuses)
        if woken in dict(events.poll()):
            os.read(woken, 4096)
            continue
        wanted, descriptors, _, _ = socket.recv_fds(channel, 1, 5)
        if not wanted:
            os._exit(0)
        own, status, stdout, stderr, *ruleset = descriptors
        try:
            child = os.fork()
        except OSError:
            os.close(status)
        else:
            if child == 0:
                break
            statuses[child] = status
        for descriptor in (own, stdout, stderr, *ruleset):
            os.close(descriptor)

    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    random.setstate(generator)
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    os.set_inheritable(own, False)
    channel.close()
    for descriptor in (woken, wake, status, stdout, stderr, *statuses.values()):
        os.close(descriptor)
    return socket.socket(fileno=own), ruleset[0] if ruleset else None


def _reap(statuses: dict[int, int]) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if (descriptor := statuses.pop(ended[0], None)) is not None:
                with contextlib.suppress(OSError):
                    os.write(descriptor, b"%d" % os.waitstatus_to_exitcode(ended[1]))
                os.close(descriptor)
