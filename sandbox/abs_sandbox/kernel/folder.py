"""A branch's files: `work` is its working folder, and `home` takes temporary files and caches."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tempfile
from pathlib import Path

Listing = dict[Path, tuple[int, int, int]]


def listing(work: Path) -> Listing:
    found = {}
    for folder, subfolders, names in os.walk(work):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        for path in (Path(folder, name) for name in names):
            with contextlib.suppress(OSError):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    found[path] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return found


def written(work: Path, before: Listing) -> dict[str, bytes]:
    files = {}
    for path, mark in sorted(listing(work).items()):
        if before.get(path) != mark:
            with contextlib.suppress(OSError):
                files[path.relative_to(work).as_posix()] = path.read_bytes()
    return files


def inherit(parent: Path, own: Path) -> None:
    """Move this fork out of its parent's folder into a copy of it."""
    # Pipes and unreadable files cannot be copied; everything else has been by the time this is raised.
    with contextlib.suppress(shutil.Error, FileNotFoundError):
        shutil.copytree(parent / "work", own / "work", symlinks=True, dirs_exist_ok=True)
    try:
        os.chdir(own / "work" / Path.cwd().relative_to(parent / "work"))
    except (OSError, ValueError):
        os.chdir(own / "work")
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(own / "home")
    for link in list(Path("/proc/self/fd").iterdir()):
        if int(link.name) > 2:
            with contextlib.suppress(OSError):
                _reopen(link, parent, own)


def _reopen(link: Path, parent: Path, own: Path) -> None:
    """Give an inherited open file its own offset and, if it can be written, its own contents."""
    import fcntl

    descriptor = int(link.name)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        return
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
    path = link.readlink()
    if status.st_nlink and path.is_relative_to(parent / "work"):
        path = own / path.relative_to(parent)
    elif flags & os.O_ACCMODE != os.O_RDONLY:
        path = Path(shutil.copyfile(link, own / "home" / f"open-file-{descriptor}"))
    else:
        path = link
    fresh = os.open(path, flags)
    os.lseek(fresh, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    os.dup2(fresh, descriptor, inheritable=os.get_inheritable(descriptor))
    os.close(fresh)
