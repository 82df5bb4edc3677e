"""Reading a benchmark's file, which must fit a model as a whole or line by line."""

import gzip
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from abs_agent.errors import InputError

Line = TypeVar("Line", bound=BaseModel)
Shape = TypeVar("Shape")


def read_json_lines(path: Path, shape: type[Line], what: str) -> list[Line]:
    """The non-blank lines of `path`, which may end in .gz. `what` names a line in errors: "a DS-1000 row"."""
    expected = f"Each line must be {what}, in JSON."
    lines = [
        _parse(text, shape.model_validate_json, f"{path}, line {number}, is not {what}")
        for number, text in enumerate(read_text(path, expected).split("\n"), 1)
        if text.strip()
    ]
    if not lines:
        raise InputError(f"{path} is empty. {expected}")
    return lines


def read_json(path: Path, shape: type[Shape], what: str) -> Shape:
    text = read_text(path, f"It must be {what}.")
    return _parse(text, TypeAdapter(shape).validate_json, f"{path} is not {what}")


def read_text(path: Path, expected: str) -> str:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return str(file.read())
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. {expected}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _parse(text: str, validate: Callable[[str], Shape], complaint: str) -> Shape:
    try:
        return validate(text)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(f"{complaint}: {f'`{field}`: ' if field else ''}{first['msg']}.") from None
