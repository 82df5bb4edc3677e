"""Reading a JSON Lines file whose every line must fit a model."""

import gzip
import zlib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from abs_agent.errors import InputError

Line = TypeVar("Line", bound=BaseModel)


def read_json_lines(path: Path, shape: type[Line], what: str) -> list[Line]:
    """The non-blank lines of `path`, which may end in .gz. `what` names a line in errors: "a DS-1000 row"."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            lines = [
                _parse(text, shape, f"{path}, line {number}, is not {what}")
                for number, text in enumerate(file, 1)
                if text.strip()
            ]
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Each line must be {what}, in JSON.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if not lines:
        raise InputError(f"{path} is empty. Each line must be {what}, in JSON.")
    return lines


def _parse(text: str, shape: type[Line], complaint: str) -> Line:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(f"{complaint}: {f'`{field}`: ' if field else ''}{first['msg']}.") from None
