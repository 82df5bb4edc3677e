"""Keep DuckDB from starting threads. A fork lacks them, and hangs or crashes when it waits for them.

DuckDB has no environment variable for this, as OpenMP has, so its settings are applied when it is imported.
"""

from __future__ import annotations

import functools
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == "duckdb" else None
        if spec and spec.origin:
            spec.loader.exec_module = functools.partial(_load, spec.loader.exec_module)
        return spec  # type: ignore[no-any-return]


def _load(execute: Any, duckdb: Any) -> None:
    execute(duckdb)
    original = duckdb.connect
    with original() as trial:
        known = {name for (name,) in trial.execute("SELECT name FROM duckdb_settings()").fetchall()}
    settings = {name: count for name, count in {"threads": 1, "async_threads": 0}.items() if name in known}

    def connect(database: Any = ":memory:", read_only: bool = False, config: Any = None) -> Any:
        if database == ":default:":
            return original(database)
        return original(database, read_only, {**(config or {}), **settings})

    duckdb.connect = connect
    if hasattr(duckdb, "set_default_connection"):
        duckdb.set_default_connection(connect())
