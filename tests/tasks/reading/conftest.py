import pytest

from abs_tasks.sources.files import read_tables


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file and read it. The first table is named t."""

    def save_and_read(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tables(path, **options)

    return save_and_read
