"""Carry Python values between the host and the kernel, exactly, as JSON beside raw buffers.

A value is a JSON scalar or a list that starts with a tag. Reading calls only the constructors named in this
package, so that what a step sends can never run on the host.
"""

from __future__ import annotations

import datetime as dt
import json
import struct
from collections.abc import Callable, ItemsView, KeysView, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from . import zones
from .text import describe
from .tree import PLAIN, Reader, Writer

LENGTH = struct.Struct("<Q")
_SMALL = 2**64
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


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
    writer = Writer(_encode)
    try:
        tree = json.dumps(writer.write(value)).encode()
    except MemoryError:
        raise
    except Exception:  # A list that holds itself, or a subclass that breaks its parent's promises.
        return dumps(Opaque(type(value).__name__, describe(value)))
    return b"".join([LENGTH.pack(len(tree)), tree, *writer.buffers])


def loads(data: bytes | bytearray) -> Any:
    end = LENGTH.size + LENGTH.unpack_from(data)[0]
    return Reader(_decode, memoryview(data)[end:]).read(json.loads(data[LENGTH.size : end]))


def _encode(value: Any, writer: Writer) -> Any:
    if type(value) in PLAIN or (type(value) is int and -_SMALL < value < _SMALL):
        return value
    # A library's part is imported only for its own values, since the kernel's Python may lack it.
    if _comes_from("pandas", value):
        from . import frames

        tree = frames.write(value, writer)
    elif _comes_from("numpy", value):
        from . import arrays

        tree = arrays.write(value, writer)
    else:
        scalar = (write(value) for kind, write in _SCALAR_WRITERS if isinstance(value, kind))
        tree = _container(value, writer) or next(scalar, None)
    return ["opaque", type(value).__name__, describe(value)] if tree is None else tree


def _comes_from(library: str, value: Any) -> bool:
    return any(kind.__module__.startswith(library) for kind in type(value).__mro__)


def _container(value: Any, writer: Writer) -> Any:
    if isinstance(value, (bytes, bytearray)):
        return ["bytes", writer.attach(bytes(value))]
    if isinstance(value, dict):
        return ["dict", writer.write_all(value), writer.write_all(value.values())]
    if isinstance(value, (KeysView, ValuesView, ItemsView)):
        return ["list", writer.write_all(value)]
    named = (name for name, kind in _COLLECTIONS.items() if isinstance(value, kind))
    return next(([name, writer.write_all(value)] for name in named), None)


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


def _decode(tree: list[Any], reader: Reader) -> Any:
    tag, *parts = tree
    if tag in _SCALAR_READERS:
        return _SCALAR_READERS[tag](*parts)
    if tag == "bytes":
        return bytes(reader.attached(parts[0]))
    if tag == "dict":
        return dict(zip(reader.read_all(parts[0]), reader.read_all(parts[1]), strict=True))
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](reader.read_all(parts[0]))
    from . import arrays

    if tag in arrays.READERS:
        return arrays.READERS[tag](reader, *parts)
    from . import frames

    return frames.READERS[tag](reader, *parts)
