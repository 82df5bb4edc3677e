"""The one way that files are written: whole or not at all, and never over an input."""

import itertools
import os
import stat
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from abs_agent.errors import InputError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, what could not be written or would replace another file in use."""
    paths = [path for path in outputs if path and not _is_device(path)]
    refuse_inputs(paths, inputs)
    written = set()
    for path in (path for path in paths if not _own_stream(path)):
        if _identity(path) in written:
            raise InputError(f"{path} is named twice. Name a file that is not already an input or an output.")
        written.add(_identity(path))
        if not _can_write(path):
            raise InputError(f"Cannot write {path}. Name a file, in a folder that you can write to.")


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    read = {_identity(path): path for path in inputs if path and not _is_device(path)}
    for path in outputs:
        if source := read.get(_identity(path)):
            raise InputError(
                f"{path} would replace the input {source}. Name a file that is not already an input."
            )


def write_file(path: Path, content: str | bytes) -> None:
    """`write_atomically`, with any failure as a message for the user."""
    try:
        write_atomically(path, content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """A file keeps its mode and a link its target. A pipe, a device or stdout is written into."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if descriptor := _own_stream(path):
        sys.stdout.flush()
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            stream.write(data)
    elif _is_device(path):
        path.write_bytes(data)
    else:
        _replace(Path(os.path.realpath(path)), data)


def unused_name(path: Path) -> Path:
    """`path`, or the first of NAME-2, NAME-3 and so on that no file has."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not os.path.lexists(name))


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    old, partial = _status(path), path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        # What replaces a private file must not be readable by others even for a moment.
        partial.touch(0o600 if old else 0o666, exist_ok=False)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            # Only root may give a file away, and some file systems have no owners or modes.
            for owner in (-1, old.st_uid):
                with suppress(OSError, AttributeError):
                    os.chown(partial, owner, old.st_gid)
            with suppress(OSError):
                partial.chmod(stat.S_IMODE(old.st_mode))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _identity(path: Path) -> object:
    """The same for every link to a file and every spelling of its name, whether or not it exists yet."""
    real = Path(os.path.realpath(path))
    return (found.st_dev, found.st_ino) if (found := _status(real)) else real


def _can_write(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    try:
        is_writable = stat.S_ISREG(real.stat().st_mode) and os.access(real, os.W_OK)
    except OSError as error:
        is_writable = isinstance(error, FileNotFoundError)
    return is_writable and os.access(next(filter(_status, real.parents)), os.W_OK)


def _is_device(path: Path) -> bool:
    found = _status(path)
    return found is not None and (stat.S_ISFIFO(found.st_mode) or stat.S_ISCHR(found.st_mode))


def _own_stream(path: Path) -> int | None:
    """1 or 2 if `path` is where stdout or stderr goes, which may be a file that holds earlier output."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None
