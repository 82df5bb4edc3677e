"""Modules of ours as source for a kernel, whose Python may not have abs-agent installed."""

import ast
import inspect
from functools import cache
from types import ModuleType

from abs_tasks.text.python_syntax import syntax_tree


@cache
def loading_code(name: str, *modules: ModuleType) -> str:
    """Code that puts what the modules define in a dict called `name`, out of the way of a step's names."""
    run = f"exec(compile({joined_source(*modules)!r}, '<probe>', 'exec'), {name})"
    return f"{name} = {{'__name__': 'abs_probe'}}\n{run}"


def joined_source(*modules: ModuleType) -> str:
    """One namespace for them all. A module may import names from those before it, at its top level."""
    statements = [each for module in modules for each in syntax_tree(inspect.getsource(module)).body]
    kept = [each for each in statements if not _is_left_out(each)]
    return "\n".join(["from __future__ import annotations", *map(ast.unparse, kept)])


def _is_left_out(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith(
        ("abs_", "__future__")
    )
