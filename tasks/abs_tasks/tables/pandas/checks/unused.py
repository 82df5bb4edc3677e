"""Whether the code selects rows and then goes on without them."""

import ast
from collections.abc import Iterator

from abs_tasks.tables.pandas.checks.finding import Finding

_SELECTING = {"query", "nlargest", "nsmallest", "dropna", "drop_duplicates"}


def check_unused(step: ast.Module) -> Iterator[Finding]:
    for place, statement in enumerate(step.body[:-1]):
        later = [node for rest in step.body[place + 1 :] for node in ast.walk(rest)]
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name != "answer":
                is_lost = not any(isinstance(node, ast.Name) and node.id == name for node in later)
            case ast.Expr(value=value):
                is_lost = True
            case _:
                continue
        if is_lost and _selects(value):
            problem = f"The rows chosen by `{ast.unparse(value)[:120]}` are never used."
            yield Finding("selection_unused", problem, "Keep them in a variable, and compute from that.")
            return


def _selects(node: ast.expr) -> bool:
    match node:
        case ast.Call(keywords=keywords) if any(keyword.arg == "inplace" for keyword in keywords):
            return False
        case ast.Call(func=ast.Attribute(value=owner, attr="head" | "tail")):
            # By itself, df.head() is only a look.
            return isinstance(owner, ast.Call)
        case ast.Call(func=ast.Attribute(attr=name)):
            return name in _SELECTING
        case ast.Subscript(slice=key):
            return any(isinstance(part, ast.Compare) for part in ast.walk(key))
    return isinstance(node, ast.Compare)
