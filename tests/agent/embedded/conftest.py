import threading

import pytest

from abs_agent.models.embedded import process
from tests.agent.embedded import tiny
from tests.agent.embedded.standin_hub import Hub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in hub that holds maker/tiny, with empty caches and no worker running."""
    process.stop_all()
    with Hub() as hub:
        hub.repositories["maker/tiny"] = tiny.repository(tiny.config())
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
        monkeypatch.setenv("ABS_MODEL_DIR", str(tmp_path / "models"))
        monkeypatch.setenv("ABS_THREADS", "1")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        yield hub
        process.stop_all()
        hub.released.set()
        hub.shutdown()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "models" / "maker--tiny"
