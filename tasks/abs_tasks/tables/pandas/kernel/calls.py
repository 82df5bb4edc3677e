"""Wrapping pandas' methods, so that a watcher sees each call that a step makes."""

import functools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from abs_tasks.tables.pandas.kernel.log import Log

_MOST_CALLS = 50
"""From one place in the code. A longer loop shows nothing new, and would be slowed."""

_TESTS = ("eq", "ne", "lt", "le", "gt", "ge", "and", "or", "add", "sub")
_OF_EXPRESSIONS = {
    *(f"__{name}__" for name in _TESTS),
    "isin",
    "contains",
    "isna",
    "isnull",
    "notna",
    "notnull",
}
_OF_PIVOTS = {"groupby", "agg", "aggregate"}
_MADE_OF = {
    **dict.fromkeys(("query", "eval", "between", "__iadd__", "__isub__"), _OF_EXPRESSIONS),
    **dict.fromkeys(("pivot_table", "crosstab"), _OF_PIVOTS),
}
"""The calls that pandas makes on the step's behalf inside these are watched too."""


class Call:
    """A call that has returned. A watcher that applies the other treatment replaces its `result`."""

    def __init__(self, name: str, original: Any, args: Any, kwargs: Any, result: Any, caller: Any) -> None:
        self.name, self.original, self.result = name.strip("_"), original, result
        self.data: Any = args[0] if args else None
        self.args, self.kwargs = args[1:], kwargs
        self.line, self.place = caller.f_lineno, (caller.f_code, caller.f_lasti)
        self.names: tuple[str, ...] = caller.f_code.co_names
        """The names that the calling code uses."""

    def argument(self, place: int, name: str, default: Any = None) -> Any:
        return self.args[place] if place < len(self.args) else self.kwargs.get(name, default)

    def again(self, data: Any = None, **changes: Any) -> Any:
        return self.original(self.data if data is None else data, *self.args, **{**self.kwargs, **changes})


Watcher = Callable[[Log, Call], None]
Watches = Iterator[tuple[Any, str, Watcher]]
"""Each is a class or module, the names of its methods with spaces between, and their watcher."""


class Watching:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._is_busy = False
        self._inner: Any = ()
        self.calls: Counter[Any] = Counter()

    def install(self, watches: Watches) -> None:
        watchers: dict[tuple[Any, str], list[Watcher]] = {
            (pd.DataFrame, "eval"): [],
            **{(pd.Series, name): [] for name in ("between", "__iadd__", "__isub__")},
        }
        for owner, names, watcher in watches:
            for name in names.split():
                watchers.setdefault((owner, name), []).append(watcher)
        for (owner, name), each in watchers.items():
            original = getattr(owner, name, None)
            if isinstance(original, property) and owner.__name__.endswith("GroupBy"):
                # Before pandas 2, some methods of groups are properties that give a function.
                original = functools.partial(_through_property, original)
            if isinstance(original, property):
                setattr(owner, name, property(self._wrapped(name, original.fget, each), original.fset))
            elif original is not None:
                setattr(owner, name, self._wrapped(name, original, each))

    def _wrapped(self, name: str, original: Any, watchers: list[Watcher]) -> Any:
        parts = _MADE_OF.get(name)

        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            if name in ("query", "eval"):
                # They find @variables by counting frames, and this one is extra.
                kwargs["level"] = kwargs.get("level", 0) + 1
            if self._is_busy or not self._is_watched(name, sys._getframe(1)):
                return original(*args, **kwargs)
            inner, self._inner = self._inner, parts or ()
            try:
                result = original(*args, **kwargs)
            finally:
                self._inner = inner
            return self._watch(Call(name, original, args, kwargs, result, sys._getframe(1)), watchers)

        if name != "__getitem__":
            return call

        # Code that goes through the rows one by one takes millions of single cells.
        @functools.wraps(original)
        def take(data: Any, key: Any) -> Any:
            if type(key) is str or self._is_busy or not self._is_watched(name, sys._getframe(1)):
                return original(data, key)
            taken = Call(name, original, (data, key), {}, original(data, key), sys._getframe(1))
            return self._watch(taken, watchers)

        return take

    def _is_watched(self, name: str, caller: Any) -> bool:
        if name in self._inner:
            return True
        # np.sum(column) reaches pandas through one of NumPy's frames.
        if not caller.f_globals.get("__name__", "").endswith(("__main__", ".fromnumeric")):
            return False
        place = id(caller.f_code), caller.f_lasti
        self.calls[place] += 1
        return self.calls[place] <= _MOST_CALLS or self._log.treatment is not None

    def _watch(self, call: Call, watchers: list[Watcher]) -> Any:
        self._is_busy = True
        try:
            for watcher in watchers:
                self._log.is_treating = False
                try:
                    watcher(self._log, call)
                except Exception:
                    # Watching must never break a step. A failed treatment must not pass for one that ran.
                    if self._log.is_treating:
                        raise
        finally:
            self._is_busy = False
        return call.result


def _through_property(method: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
    return method.fget(owner)(*args, **kwargs)
