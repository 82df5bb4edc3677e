import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def old_python():
    """Python 3.10 with ipykernel and pandas 1.5, and without pyarrow or this package."""
    path = os.environ.get("ABS_TEST_OLD_PYTHON")
    if not path:
        pytest.skip("set ABS_TEST_OLD_PYTHON to a Python 3.10 that has ipykernel and pandas 1.5")
    return path


@pytest.fixture
def temporary_folder(monkeypatch):
    """Where this test's sandboxes keep their files. pytest's own folders are too long for socket paths."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)
