"""Statements that changed nothing, and rows that were selected and never used."""

import ast
import copy
from collections.abc import Iterator

from abs_tasks.tables.pandas.checks.finding import Finding, Treatment

_SELECTING = {"query", "nlargest", "nsmallest", "dropna", "drop_duplicates"}
_GIVES_A_COPY = _SELECTING | {
    *(
        "fillna",
        "ffill",
        "bfill",
        "interpolate",
        "replace",
        "clip",
        "astype",
        "round",
        "abs",
        "where",
        "mask",
    ),
    *("sort_values", "sort_index", "drop", "assign", "rename", "strip", "lower", "upper", "title", "map"),
}


def check_statements(program: ast.Module, last_step: ast.Module) -> Iterator[Finding]:
    """`program` ends with `last_step`."""
    yield from _changed_nothing(program, len(program.body) - len(last_step.body))
    yield from _unused(last_step)


def _changed_nothing(program: ast.Module, last_step: int) -> Iterator[Finding]:
    """The code only suggests these, so each stands only if its rerun gives another answer."""
    # An earlier step may have ended with a value in order to look at it.
    looks = {*program.body[:last_step], *program.body[-1:]}
    for place, statement in enumerate(ast.walk(program)):
        meant = _as_meant(statement, is_look=statement in looks) if isinstance(statement, ast.stmt) else None
        if meant is None:
            continue
        changed = copy.deepcopy(program)
        twin = list(ast.walk(changed))[place]
        twin.__class__, twin.__dict__ = type(meant), {**vars(twin), **vars(meant)}
        yield Finding(
            "changed_nothing",
            f"`{ast.unparse(statement)[:120]}` changed nothing, since it works on a copy.",
            f"Write `{ast.unparse(twin)[:160]}`.",
            other=Treatment("With that change made", ast.unparse(changed), None, None),
        )


def _as_meant(statement: ast.stmt, *, is_look: bool) -> ast.Assign | None:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=name)) as call):
            kept = [keyword for keyword in call.keywords if keyword.arg != "inplace"]
            if kept != call.keywords:
                return _assigned(owner, ast.Call(call.func, call.args, kept)) if _is_part(owner) else None
            if name in _GIVES_A_COPY and not is_look and (start := _start_of(owner)):
                return _assigned(start, call)
        case ast.Expr(value=ast.Subscript(value=ast.Name() as owner) as rows) if not is_look:
            return _assigned(owner, rows) if _selects(rows) else None
        case ast.Assign(targets=[ast.Subscript(value=ast.Subscript() as part, slice=last)], value=value):
            keys = [part.slice, last] if isinstance(last, ast.Constant) else [last, part.slice]
            if [isinstance(key, ast.Constant) for key in keys] == [False, True] and _is_part(part):
                owner = part.value
                table = owner.value if isinstance(owner, ast.Attribute) and owner.attr == "loc" else owner
                return _assigned(ast.Subscript(ast.Attribute(table, "loc"), ast.Tuple(keys)), value)
    return None


def _start_of(chain: ast.expr) -> ast.expr | None:
    """The table or column that a chain of calls begins with."""
    match chain:
        case ast.Call(func=ast.Attribute(value=owner)) | ast.Attribute(value=owner, attr="str"):
            return _start_of(owner)
    return chain if isinstance(chain, ast.Name | ast.Subscript | ast.Attribute) else None


def _is_part(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript | ast.Attribute) and getattr(node.value, "id", "") != "tables"


def _assigned(target: ast.expr, value: ast.expr) -> ast.Assign:
    return ast.Assign([target], value, lineno=0)


def _unused(step: ast.Module) -> Iterator[Finding]:
    for place, statement in enumerate(step.body[:-1]):
        later = [node for rest in step.body[place + 1 :] for node in ast.walk(rest)]
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name != "answer":
                is_lost = not any(isinstance(node, ast.Name) and node.id == name for node in later)
            case ast.Expr(value=value):
                is_lost = _as_meant(statement, is_look=False) is None
            case _:
                continue
        if is_lost and _selects(value):
            fact = f"The rows chosen by `{ast.unparse(value)[:120]}` are never used."
            yield Finding("selection_unused", fact, "Keep them in a variable, and compute from that.")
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
