"""The process between the host and a kernel, outside the kernel's confinement.

It starts the kernel, under Landlock if asked. When the kernel ends, the host asks, or the host dies, it kills
everything below itself. It runs as a script without site-packages, so it imports only the standard library.
"""

import contextlib
import ctypes
import json
import os
import select
import signal
import struct
import sys
from pathlib import Path

_PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 22, 36, 38
_SECCOMP_MODE_FILTER = 2
_LANDLOCK_RESTRICT_SELF = 446
_CAPABILITY_VERSION_3 = 0x20080522


def remove_tree(folder: Path) -> None:
    """Remove a folder whatever permissions steps have given its contents, following no links."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if not folder.is_symlink() and folder.is_dir():
        locked = [folder]
        while locked:
            with contextlib.suppress(OSError):
                (path := locked.pop()).chmod(0o700)
                locked += [inner for inner in path.iterdir() if not inner.is_symlink() and inner.is_dir()]
        shutil.rmtree(folder, ignore_errors=True)


def _restrict(ruleset: int, seccomp: bytes) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int) -> None:
        if result != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    check(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    # With its capabilities, root could still read other processes' environments.
    check(libc.capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24)))
    check(libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)
    if seccomp:
        program = ctypes.create_string_buffer(seccomp)
        header = struct.pack("HP", len(seccomp) // 8, ctypes.addressof(program))
        check(libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0))


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parent = int((entry / "stat").read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(entry.name))
    found = children.pop(os.getpid(), [])
    for process in found:
        found += children.pop(process, [])
    return found


def _end_all(kernel: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(kernel, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            for process in _descendants():
                with contextlib.suppress(OSError):
                    os.kill(process, signal.SIGKILL)
            os.wait()
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _wait(kernel: int, host: int, woken: int) -> int:
    """The kernel's exit code as a shell gives it, or 0 when it is time to stop."""
    # Polled, because a parent-death signal fires when the thread that started this process ends.
    while os.getppid() == host:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == kernel:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
        if select.select([woken], [], [], 0.25)[0] and signal.SIGTERM in os.read(woken, 4096):
            break
    return 0


def main() -> int:
    settings, command = json.loads(sys.argv[1]), sys.argv[2:]
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    kernel = os.fork()
    if kernel == 0:
        import resource

        os.setpgid(0, 0)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if settings["ruleset"] is not None:
            _restrict(settings["ruleset"], bytes.fromhex(settings["seccomp"]))
        os.execv(command[0], command)
    for descriptor in settings["descriptors"]:
        os.close(descriptor)
    code = _wait(kernel, settings["host"], woken)
    _end_all(kernel)
    if os.getppid() != settings["host"]:
        remove_tree(Path(settings["folder"]))
    return code


if __name__ == "__main__":
    sys.exit(main())
