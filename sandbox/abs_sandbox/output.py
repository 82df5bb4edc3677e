"""A step's stdout and stderr."""

import os
import tempfile
from pathlib import Path


class Output:
    """Two nameless files. Unlike pipes they never block a step, and need no reader while it runs."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._limit = limit
        self.files = [tempfile.TemporaryFile(dir=folder, buffering=0) for _ in range(2)]  # noqa: SIM115

    def trim(self) -> None:
        """Drop what is past the limit. The writer shares the offset, so it is moved back too."""
        for file in self.files:
            if file.tell() > self._limit + 1:
                file.truncate(file.seek(self._limit + 1))

    def take(self) -> list[str]:
        """The text of both, leaving them empty."""
        texts = []
        for file in self.files:
            size = min(file.seek(0, os.SEEK_END), self._limit + 1)
            file.seek(0)
            data = file.read(size)
            file.truncate(file.seek(0))
            note = (
                f"\n[Output cut at the limit of {self._limit:,} bytes.]\n" if len(data) > self._limit else ""
            )
            texts.append(data[: self._limit].decode(errors="replace") + note)
        return texts

    def close(self) -> None:
        for file in self.files:
            file.close()
