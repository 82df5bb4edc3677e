"""Writing the files that users ask for, whole or not at all."""

import itertools
import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from abs_agent.errors import InputError


def check_targets(targets: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, what could not be written or would replace another file in use."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, targets):
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output of this command. Name another file.")
        taken.add(path.resolve())
        folder = next((parent for parent in path.resolve().parents if parent.exists()), path)
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {path}. Name a file in a folder that you can write to.")


def unused_name(path: Path) -> Path:
    """`path`, or the first of NAME-2, NAME-3 and so on that no file has."""
    names = itertools.chain(
        [path], (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    )
    return next(name for name in names if not name.exists())


def write_file(path: Path, content: str | bytes) -> None:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    target = path.resolve()
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        # A device or a pipe, such as /dev/stdout, must not be replaced by a file.
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
