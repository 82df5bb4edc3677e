"""Fetching a benchmark's file from its authors, once."""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

import httpx
from platformdirs import user_cache_path

from abs_agent.errors import InputError
from abs_tasks.benchmarks.protocol import Benchmark, Download


def fetch(benchmark: Benchmark[Any, Any]) -> Path:
    source = benchmark.download
    if source is None:
        raise InputError(f"{benchmark.name} has no download. Pass its file with --data PATH.")
    cache = Path(os.environ.get("ABS_CACHE_DIR") or user_cache_path("abs-agent")).expanduser()
    path = cache / "benchmarks" / benchmark.name / source.filename
    if path.is_file():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            arrived = Path(folder, source.filename)
            arrived.write_bytes(_contents(source))
            # A proxy's sign-in page arrives with status 200, and must not be kept as the benchmark.
            benchmark.load(arrived)
            arrived.replace(path)
    except (httpx.HTTPError, OSError, InputError) as error:
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"Could not download {benchmark.name} ({cause}). Save {source.url} and pass it with --data PATH."
        ) from None
    return path


def _contents(source: Download) -> bytes:
    response = httpx.get(source.url, follow_redirects=True, timeout=30)
    if response.is_error:
        raise InputError(f"the server answered {response.status_code}")
    if source.sha256 not in (None, hashlib.sha256(response.content).hexdigest()):
        raise InputError("its checksum is not the published one")
    return response.content
