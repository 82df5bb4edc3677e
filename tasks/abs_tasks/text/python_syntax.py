"""Python's parser, safe to call from several threads."""

import ast
import threading
import warnings
from typing import Any

# Before Python 3.11.8 and 3.12.2, two threads that parse at once can get a SystemError (CPython gh-106905).
_PARSING = threading.Lock()


def syntax_tree(code: str) -> ast.Module:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(code)


def literal_value(text: str) -> Any:
    with _PARSING:
        return ast.literal_eval(text)
