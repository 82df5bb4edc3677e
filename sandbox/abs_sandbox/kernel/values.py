"""Carry Python values between the host and the kernel, exactly, as JSON beside raw buffers.

A value is a JSON scalar or a list that starts with a tag. Reading calls only the constructors named in this
package, so that what a step sends can never run on the host.
"""

from __future__ import annotations

import datetime as dt
import json
import struct
from collections.abc import Callable, ItemsView, Iterable, KeysView, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from . import zones
from .text import describe

LENGTH = struct.Struct("<Q")
_PLAIN = {type(None), bool, float, str}
_SMALL = 2**64
_COLLECTIONS = (list, tuple, set, frozenset)


@dataclass(frozen=True, slots=True)
class Opaque:
    """Stands for a value that cannot leave the sandbox, such as a fitted model or a function."""

    type_name: str
    """The name of the value's class."""
    text: str
    """Its bounded repr, without memory addresses."""

    def __str__(self) -> str:
        return self.text


def dumps(value: object) -> bytes:
    writer = Writer()
    try:
        tree = json.dumps(writer.write(value)).encode()
    except MemoryError:
        raise
    except Exception:  # A list that holds itself, or a subclass that breaks its parent's promises.
        return dumps(Opaque(type(value).__name__, describe(value)))
    return b"".join([LENGTH.pack(len(tree)), tree, *writer.buffers])


def loads(data: bytes | bytearray) -> Any:
    end = LENGTH.size + LENGTH.unpack_from(data)[0]
    return Reader(memoryview(data)[end:]).read(json.loads(data[LENGTH.size : end]))


class Writer:
    def __init__(self) -> None:
        self.buffers: list[bytes] = []
        self._size = 0

    def attach(self, data: bytes) -> list[int]:
        self.buffers.append(data)
        self._size += len(data)
        return [self._size - len(data), self._size]

    def write(self, value: Any) -> Any:
        if type(value) in _PLAIN or (type(value) is int and -_SMALL < value < _SMALL):
            return value
        if any(kind.__module__.startswith(("numpy", "pandas")) for kind in type(value).__mro__):
            from . import arrays

            tree = arrays.write(value, self)
        else:
            tree = self._container(value) or _scalar(value)
        return ["opaque", type(value).__name__, describe(value)] if tree is None else tree

    def write_all(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in _PLAIN else self.write(value) for value in values]

    def _container(self, value: Any) -> Any:
        if isinstance(value, (bytes, bytearray)):
            return ["bytes", self.attach(bytes(value))]
        if isinstance(value, dict):
            return ["dict", self.write_all(value), self.write_all(value.values())]
        if isinstance(value, (KeysView, ValuesView, ItemsView)):
            return ["list", self.write_all(value)]
        for kind in _COLLECTIONS:
            if isinstance(value, kind):
                return [kind.__name__, self.write_all(value)]
        return None


def _scalar(value: Any) -> Any:
    return next((write(value) for kind, write in _SCALAR_WRITERS if isinstance(value, kind)), None)


_SCALAR_WRITERS: list[tuple[type, Callable[[Any], Any]]] = [
    # Hexadecimal, because Python refuses to convert long integers to and from decimal text.
    (int, lambda value: ["int", hex(value)]),
    (float, float),
    (str, str.__str__),
    (complex, lambda value: ["complex", value.real, value.imag]),
    (Decimal, lambda value: ["decimal", str(value)]),
    (Fraction, lambda value: ["fraction", hex(value.numerator), hex(value.denominator)]),
    (dt.datetime, lambda value: ["datetime", *zones.write_clock(value)]),
    (dt.time, lambda value: ["time", *zones.write_clock(value)]),
    (dt.date, lambda value: ["date", value.toordinal()]),
    (dt.timedelta, lambda value: ["timedelta", value.days, value.seconds, value.microseconds]),
    (Opaque, lambda value: ["opaque", value.type_name, value.text]),
]

_SCALAR_READERS: dict[str, Callable[..., Any]] = {
    "int": lambda digits: int(digits, 16),
    "complex": complex,
    "decimal": Decimal,
    "fraction": lambda above, below: Fraction(int(above, 16), int(below, 16)),
    "datetime": lambda text, *zone: zones.read_clock(dt.datetime.fromisoformat(text), *zone),
    "time": lambda text, *zone: zones.read_clock(dt.time.fromisoformat(text), *zone),
    "date": dt.date.fromordinal,
    "timedelta": dt.timedelta,
    "opaque": lambda type_name, text: Opaque(str(type_name), str(text)),
}


class Reader:
    def __init__(self, buffers: memoryview) -> None:
        self._buffers = buffers

    def attached(self, span: list[int]) -> memoryview:
        return self._buffers[span[0] : span[1]]

    def read(self, tree: Any) -> Any:
        if type(tree) is not list:
            return tree
        tag, *parts = tree
        if tag in _SCALAR_READERS:
            return _SCALAR_READERS[tag](*parts)
        if tag == "bytes":
            return bytes(self.attached(parts[0]))
        if tag == "dict":
            return dict(zip(self.read_all(parts[0]), self.read_all(parts[1]), strict=True))
        for kind in _COLLECTIONS:
            if tag == kind.__name__:
                return kind(self.read_all(parts[0]))
        from . import arrays

        return arrays.read(tag, parts, self)

    def read_all(self, trees: list[Any]) -> list[Any]:
        return [self.read(tree) if type(tree) is list else tree for tree in trees]
