"""What the parts of the value codec share: a tree of JSON, with raw buffers beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

PLAIN = {type(None), bool, float, str}


class Writer:
    def __init__(self, encode: Callable[[Any, Writer], Any]) -> None:
        self.buffers: list[bytes] = []
        self._encode, self._size = encode, 0

    def attach(self, data: bytes) -> list[int]:
        self.buffers.append(data)
        self._size += len(data)
        return [self._size - len(data), self._size]

    def write(self, value: Any) -> Any:
        return self._encode(value, self)

    def write_all(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in PLAIN else self._encode(value, self) for value in values]


class Reader:
    def __init__(self, decode: Callable[[list[Any], Reader], Any], buffers: memoryview) -> None:
        self._decode, self._buffers = decode, buffers

    def attached(self, span: list[int]) -> memoryview:
        return self._buffers[span[0] : span[1]]

    def read(self, tree: Any) -> Any:
        return self._decode(tree, self) if type(tree) is list else tree

    def read_all(self, trees: list[Any]) -> list[Any]:
        return [self._decode(tree, self) if type(tree) is list else tree for tree in trees]
