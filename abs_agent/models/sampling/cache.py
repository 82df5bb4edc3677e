"""Sampled replies on disk, one row each. A cache that cannot be used costs a note and nothing else."""

import hashlib
import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import anyio
from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError
from tenacity import Retrying, retry_if_exception_message, stop_after_delay, wait_random

from abs_agent.models.protocol import Request
from abs_agent.models.sampling.samples import Sample

VERSION = 1
_LOCK_SECONDS = 5


class CacheUnusable(Exception):
    """The message is the note for the user."""


def cache_key(source: str, request: Request, shortened_to: int | None = None) -> str:
    """The same for every batch of samples from one prompt, whatever they are for."""
    messages = [(message.role, message.content) for message in request.messages]
    settings = (
        float(request.temperature),
        request.max_tokens,
        request.stop,
        request.top_logprobs,
        request.seed,
        *([request.token_limit] if request.token_limit else []),
    )
    return hashlib.sha256(json.dumps([source, messages, settings, shortened_to]).encode()).hexdigest()


_in_use: "weakref.WeakValueDictionary[Path, ResponseCache]" = weakref.WeakValueDictionary()


def open_cache() -> "ResponseCache":
    """One for each file, so that hundreds of agents do not hold hundreds of connections."""
    folder = os.environ.get("ABS_CACHE_DIR") or user_cache_path("abs-agent")
    path = Path(folder).expanduser().absolute() / "responses.sqlite"
    return _in_use.setdefault(path, ResponseCache(path))


class ResponseCache:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._locked_out_until = 0.0
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    async def read(self, key: str, numbers: range) -> dict[int, Sample]:
        found = await self._run(lambda database: _select(database, key, numbers))
        return {n: replace(row, completion=replace(row.completion, reused=True)) for n, row in found.items()}

    async def write(self, key: str, samples: Mapping[int, Sample]) -> dict[int, Sample]:
        """Store the samples and return what is stored, which is another's where that came first."""

        def insert(database: sqlite3.Connection) -> dict[int, Sample]:
            with database:
                database.execute("BEGIN IMMEDIATE")
                earlier = _select(database, key, range(min(samples), max(samples) + 1))
                rows = [(key, n, _format().dump_json(row)) for n, row in samples.items() if n not in earlier]
                database.executemany("INSERT OR REPLACE INTO samples VALUES (?, ?, ?)", rows)
            return {**samples, **earlier}

        # These are paid for, so they are stored even if the search has just been cancelled.
        with anyio.CancelScope(shield=True):
            return await self._run(insert)
        raise AssertionError("nothing cancels this scope")

    async def _run(self, work: Callable[[sqlite3.Connection], dict[int, Sample]]) -> dict[int, Sample]:
        def locked() -> dict[int, Sample]:
            with self._lock:
                # While another process sits on the lock, not every call should wait for it in turn.
                if time.monotonic() < self._locked_out_until:
                    raise sqlite3.OperationalError("database is locked")
                try:
                    self._connection = self._connection or self._open()
                    return work(self._connection)
                except sqlite3.OperationalError as error:
                    if "locked" in str(error):
                        self._locked_out_until = time.monotonic() + 12 * _LOCK_SECONDS
                    raise

        try:
            return await anyio.to_thread.run_sync(locked)
        except (sqlite3.Error, OSError) as error:
            raise CacheUnusable(
                f"The response cache {self.path} could not be used ({error}), so replies were not saved. "
                "Delete it, or set ABS_CACHE_DIR to another folder."
            ) from None

    def _open(self) -> sqlite3.Connection:
        # Replies quote the user's data.
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        database = sqlite3.connect(self.path, _LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            # SQLite does not wait for its lock when two processes switch a new file to WAL at once.
            Retrying(
                retry=retry_if_exception_message(match=".*locked"),
                stop=stop_after_delay(_LOCK_SECONDS),
                wait=wait_random(0.01, 0.05),
                reraise=True,
            )(_prepare, database)
        except BaseException:
            database.close()
            raise
        weakref.finalize(self, database.close)
        return database


def _prepare(database: sqlite3.Connection) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise sqlite3.NotSupportedError(f"a newer abs-agent wrote it, in format {version}")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    if version < VERSION:
        database.execute(
            "CREATE TABLE IF NOT EXISTS samples "
            "(key TEXT, number INTEGER, sample BLOB, PRIMARY KEY (key, number))"
        )
        database.execute(f"PRAGMA user_version = {VERSION}")


def _select(database: sqlite3.Connection, key: str, numbers: range) -> dict[int, Sample]:
    query = "SELECT number, sample FROM samples WHERE key = ? AND number >= ? AND number < ? ORDER BY number"
    found = {}
    for number, stored in database.execute(query, (key, numbers.start, numbers.stop)).fetchall():
        try:
            found[number] = _format().validate_json(stored)
        except ValidationError:
            # A damaged row is a miss, and the new sample replaces it.
            continue
    return found


@cache
def _format() -> TypeAdapter[Sample]:
    return TypeAdapter(Sample)
