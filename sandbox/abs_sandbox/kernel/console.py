"""What a step prints, shows and asks for. Nothing here uses the kernel's channels, which a fork cannot."""

from __future__ import annotations

import base64
import builtins
import getpass
import io
import os
import sys
import warnings
from typing import Any, NoReturn

from IPython.core.displaypub import DisplayPublisher

_room = {1: 0, 2: 0}
_shown: list[bytes] = []
# Collecting the kernel's own streams would close them, through threads that a fork lacks.
_KERNEL_STREAMS = (sys.stdout, sys.stderr)


class _Bounded(io.RawIOBase):
    """Writes straight to a descriptor, so that a crash loses nothing, until the step's room is used up."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        if _room[self._descriptor] > 0:
            _room[self._descriptor] -= os.write(self._descriptor, data[: _room[self._descriptor]])
        return len(data)

    def close(self) -> None:
        """Stay open: an earlier step's logging handler may still write here."""


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        if image := data.get("image/png"):
            _shown.append(base64.b64decode(image) if isinstance(image, str) else image)
        elif "text/plain" in data:
            print(data["text/plain"])

    def clear_output(self, wait: bool = False) -> None:
        """What was printed stays in the outcome."""

    def set_parent(self, parent: object) -> None:
        """ipykernel calls this before each request."""


def _no_input(*_: object, **__: object) -> NoReturn:
    raise EOFError("input() is not available: nobody is there to type")


def install(shell: Any) -> None:
    shell.display_pub = _Publisher(shell=shell)  # type: ignore[no-untyped-call]
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    # Figures are collected whatever the back end, and the magic would start an event loop.
    shell.register_magic_function(lambda line: None, magic_name="matplotlib")
    warnings.formatwarning = lambda message, category, *_, **__: f"{category.__name__}: {message}\n"
    warnings.filterwarnings("ignore", message=".*is non-interactive, and thus cannot be shown")
    warnings.filterwarnings("ignore", message=".*use of fork.. may lead to deadlocks")


def begin(limit: int) -> None:
    # One byte more than the limit tells the host that something was cut.
    _room.update({1: limit + 1, 2: limit + 1})
    _shown.clear()
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(_Bounded(descriptor), "utf-8", "backslashreplace", "\n", write_through=True)  # type: ignore[type-var]
        for descriptor in (1, 2)
    )
    builtins.input = getpass.getpass = _no_input


def take_figures() -> list[bytes]:
    """Images that the step displayed, then its open figures, which are closed."""
    images = list(_shown)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        try:
            for number in pyplot.get_fignums():
                image = io.BytesIO()
                pyplot.figure(number).savefig(image, format="png")
                images.append(image.getvalue())
        finally:
            pyplot.close("all")
    return images
