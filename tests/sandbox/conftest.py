import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def temporary_folder(monkeypatch):
    """Where this test's sandboxes keep their files. pytest's own folders are too long for socket paths."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)
