"""Runs inside the kernel, and sums up a step's variables so that steps which leave the same state merge."""

import hashlib
import types
from typing import Any

import pandas as pd

_PLAIN = (type(None), bool, int, float, str, pd.Timestamp)


def state_digest(names: dict[str, Any], given: set[str]) -> str:
    """Of the tables and every variable but those `given`. Raises for a value that it cannot compare."""
    own = {name: value for name, value in names.items() if name not in given and not name.startswith("_")}
    return hashlib.sha256(repr(_summary(dict(sorted(own.items())))).encode()).hexdigest()


def _summary(value: Any) -> Any:
    if isinstance(value, (pd.DataFrame, pd.Series)):
        cells = hashlib.sha256(pd.util.hash_pandas_object(value).to_numpy().tobytes()).hexdigest()
        types_of = (
            list(value.dtypes.items()) if isinstance(value, pd.DataFrame) else (value.name, value.dtype)
        )
        return cells, types_of, list(value.index.names)
    if isinstance(value, dict):
        return [(_summary(key), _summary(item)) for key, item in value.items()]
    if isinstance(value, (list, tuple)):
        return type(value), [_summary(item) for item in value]
    if isinstance(value, (*_PLAIN, types.ModuleType)) or getattr(value, "shape", None) == ():
        return repr(value)
    raise TypeError(type(value))
