"""Confinement without namespaces: Landlock closes files, and seccomp closes what Landlock does not cover.

The rules are built here, on the host. The process that applies them is handed a descriptor and a compiled
filter, so the kernel's environment needs neither package.
"""

import contextlib
import ctypes
import errno
import functools
import itertools
import os
import socket
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

_TCP = 0b11
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11
_PATH_BENEATH = 1
_SOCKET_TYPE_MASK = 0xF
_DEVICES = [Path("/dev", name) for name in ("null", "zero", "random", "urandom")]

_QUOTAS = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us", "memory.max", "memory.limit_in_bytes")

_REFUSED = (
    *("connect", "io_uring_setup", "truncate", "keyctl", "add_key", "request_key"),
    *("shmget", "shmat", "shmctl", "msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink"),
    *("semget", "semop", "semtimedop", "semctl"),
)
# Landlock lets a process change the mode, owner and times of any file of its user. These calls succeed
# without effect, since copying a file makes them.
_IGNORED = (
    *("chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat"),
    *("utime", "utimes", "futimesat", "utimensat", "setxattr", "lsetxattr", "fsetxattr", "setxattrat"),
    *("removexattr", "lremovexattr", "fremovexattr", "removexattrat"),
)
# Calls too new for some libseccomp to know by name have one number on every architecture.
_NUMBERS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}


@functools.cache
def version() -> int:
    """The version of Landlock that Linux offers here; 0 for none."""
    try:
        from landlock import landlock_abi_version

        ctypes.set_errno(0)
        return int(landlock_abi_version())
    except (ImportError, OSError, ValueError):
        return 0


@contextlib.contextmanager
def kernel_ruleset(readable: Iterable[Path], writable: Path) -> Iterator[int]:
    from landlock import FSAccess

    read = FSAccess.READ_FILE | FSAccess.READ_DIR | FSAccess.EXECUTE
    rules = dict.fromkeys([*readable, Path("/proc"), *_own_quotas()], read)
    rules |= dict.fromkeys(_DEVICES, FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    with _ruleset(FSAccess.all(), rules | {writable: FSAccess.all()}, _TCP) as descriptor:
        yield descriptor


def _own_quotas() -> Iterator[Path]:
    """Our control groups' limits. Landlock hides no names, and DuckDB fails on one that it cannot open."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = line.split(":", 2)[2].lstrip("/")
            for controller, inner, name in itertools.product(("", "cpu", "memory"), ("", group), _QUOTAS):
                if os.access(path := Path("/sys/fs/cgroup", controller, inner, name), os.R_OK):
                    yield path


@contextlib.contextmanager
def branch_ruleset(writable: Iterable[Path]) -> Iterator[int]:
    """A further layer, which keeps a branch from writing to or signalling its relatives."""
    from landlock import FSAccess

    write = FSAccess.all() & ~(FSAccess.READ_FILE | FSAccess.READ_DIR | FSAccess.EXECUTE)
    with _ruleset(write, dict.fromkeys([*writable, Path(os.devnull)], write), 0) as descriptor:
        yield descriptor


@contextlib.contextmanager
def _ruleset(handled: int, rules: dict[Path, int], network: int) -> Iterator[int]:
    from landlock import FSAccess, plumbing

    # The package's own structure stops at files; the later fields are network and scope.
    fields = (ctypes.c_uint64 * 3)(
        handled, network if version() >= 4 else 0, _ABSTRACT_SOCKETS_AND_SIGNALS if version() >= 6 else 0
    )
    # The package takes any errno, however old, for a failure.
    ctypes.set_errno(0)
    attributes = ctypes.cast(fields, ctypes.POINTER(plumbing.RulesetAttr))
    descriptor = plumbing.get_create_ruleset()(attributes, ctypes.sizeof(fields), 0)
    try:
        for path, access in rules.items():
            target = os.open(path, os.O_PATH)
            try:
                rule = plumbing.PathBeneathAttr(
                    access if path.is_dir() else access & FSAccess.all_file(), target
                )
                plumbing.get_add_rule()(descriptor, _PATH_BENEATH, ctypes.byref(rule), 0)
            finally:
                os.close(target)
        yield descriptor
    finally:
        os.close(descriptor)


@functools.cache
def seccomp_filter() -> bytes:
    """The compiled filter; empty where libseccomp is missing."""
    try:
        import pyseccomp as seccomp
    except (ImportError, OSError, RuntimeError):
        return b""

    # libzmq aborts on EPERM.
    refuse = seccomp.ERRNO(errno.EOPNOTSUPP)
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    # The kernel listens on Unix stream sockets and never connects. Datagrams would need no connection.
    for call in ("socket", "socketpair"):
        rules.add_rule(refuse, call, seccomp.Arg(0, seccomp.NE, socket.AF_UNIX))
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            rules.add_rule(refuse, call, seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE_MASK, kind))
    rules.add_rule(refuse, "prlimit64", seccomp.Arg(0, seccomp.NE, 0))
    for action, calls in ((refuse, _REFUSED), (seccomp.ERRNO(0), _IGNORED)):
        for call in calls:
            rules.add_rule(action, _NUMBERS.get(call, call))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
