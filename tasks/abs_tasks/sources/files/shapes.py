"""Sort a column's cells by shape: "$1,234.50" and "$7,000.25" are both "$9,999.99".

A million numbers or dates have a few dozen shapes, so every value can be checked while Python looks only
at the shapes.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abs_tasks.sources.files.grid import Mask, Texts, buffers, select

_ZERO, _NINE = ord("0"), ord("9")


@dataclass(frozen=True, slots=True)
class Shapes:
    texts: Texts
    """The cells."""
    forms: list[str]
    """Each shape once. Digits are 9, except that a 0 which starts a run of digits stays."""
    codes: NDArray[np.int32]
    """For each cell, the position of its shape."""
    counts: list[int]
    """For each shape, the number of its cells."""

    def where(self, shapes: Iterable[int]) -> Mask:
        chosen = np.zeros(len(self.forms), bool)
        chosen[list(shapes)] = True
        return chosen[self.codes]

    def size(self, shapes: Iterable[int]) -> int:
        return sum(self.counts[shape] for shape in shapes)

    def example(self, shape: int) -> str:
        return str(self.texts[int((self.codes == shape).argmax())].as_py()).strip()

    def only(self, keep: Mask) -> "Shapes":
        counts = (self.counts - np.bincount(self.codes[~keep], minlength=len(self.forms))).tolist()
        forms = [form if size else "" for form, size in zip(self.forms, counts, strict=True)]
        return Shapes(select(self.texts, keep), forms, self.codes[keep], counts)


def shapes_of(texts: Texts) -> Shapes:
    known: dict[str, int] = {}
    codes, start = np.empty(len(texts), np.int32), 0
    for chunk in texts.chunks:
        if len(chunk):
            encoded = pc.dictionary_encode(_blurred(chunk))
            positions = [known.setdefault(form, len(known)) for form in encoded.dictionary.to_pylist()]
            codes[start : start + len(chunk)] = np.array(positions, np.int32).take(encoded.indices.to_numpy())
            start += len(chunk)
    return Shapes(texts, list(known), codes, np.bincount(codes, minlength=len(known)).tolist())


def _blurred(chunk: Texts) -> Texts:
    starts, data = buffers(chunk)
    digit = (data >= _ZERO) & (data <= _NINE)
    opens_run = np.ones(len(data) + 1, bool)
    opens_run[1:] = ~digit
    opens_run[starts] = True
    blur = digit & ~(opens_run[:-1] & (data == _ZERO))
    blurred = np.maximum(data, blur.view(np.uint8) * np.uint8(_NINE))
    return pa.StringArray.from_buffers(len(chunk), pa.py_buffer(starts), pa.py_buffer(blurred))
