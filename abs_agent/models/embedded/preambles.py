"""What the model made of the messages that begin every prompt, kept on disk. Runs in the worker.

Instructions and examples are most of a first question's prompt. Reading them takes a processor a minute or
more, and loading their keys and values a fraction of a second.
"""

import hashlib
import json
import os
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_FILES_KEPT = 8
_MARK = "\ue000"


class Preambles:
    def __init__(self, upstream: str, api_key: str, folder: Path, reader: str) -> None:
        """`reader` tells this model and this llama.cpp from any other."""
        self._upstream, self._api_key, self._folder, self._reader = upstream, api_key, folder, reader
        self._loaded: set[str] = set()

    def load(self, chat: dict[str, Any]) -> None:
        """Have the server hold the prompt that `chat` begins. Should that fail, it reads it as usual."""
        marked = [*chat["messages"], {"role": "user", "content": _MARK}]
        rendered = self._post("/apply-template", chat | {"messages": marked})
        prompt = rendered.get("prompt", "").partition(_MARK)[0]
        name = hashlib.sha256(json.dumps([self._reader, prompt]).encode()).hexdigest()[:32] + ".kv"
        if not prompt or name in self._loaded:
            return
        self._loaded.add(name)
        with suppress(OSError):
            if self._post("/slots/0?action=restore", {"filename": name}):
                (self._folder / name).touch()
            elif self._post("/completion", {"prompt": prompt, "n_predict": 0, "id_slot": 0}):
                self._save(name)

    def _save(self, name: str) -> None:
        draft = f"{name}.{os.getpid()}"
        if self._post("/slots/0?action=save", {"filename": draft}):
            (self._folder / draft).replace(self._folder / name)
        for file in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime)[_FILES_KEPT:]:
            file.unlink()

    def _post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        """Empty when the server refuses."""
        headers = {"Authorization": f"Bearer {self._api_key}", "Content-Type": "application/json"}
        with closing(HTTPConnection(urlsplit(self._upstream).netloc)) as connection:
            connection.request("POST", path, json.dumps(body), headers)
            response = connection.getresponse()
            return dict(json.load(response)) if response.status == 200 else {}
