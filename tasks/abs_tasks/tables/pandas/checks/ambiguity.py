"""Whether an answer depends on a flaw in its file, for which there is no second reading to run."""

import ast
from collections.abc import Iterator

import pandas as pd

from abs_tasks.sources.files import Tables
from abs_tasks.tables.pandas.checks.finding import Finding

_BY_POSITION = {"iloc", "iat", "columns", "select_dtypes", "filter", "iterrows", "itertuples", "T", "melt"}
_OVER_ALL = {"sum", "mean", "median", "min", "max", "std", "var", "corr", "describe", "idxmax", "idxmin"}
_OVER_ALL |= {"agg", "apply", "cumsum", "quantile", "values", "to_numpy", "to_dict", "stack", "plot", "items"}


def check_ambiguity(program: ast.Module | None, answer: object, tables: Tables) -> Iterator[Finding]:
    """Errs towards doubt: only code that plainly keeps to other columns is cleared."""
    for decision in tables.flaws:
        if program is None or decision.column is None or _may_use(program, answer, decision.column):
            yield Finding("ambiguous_reading", "", moved=decision.text)


def _may_use(program: ast.Module, answer: object, column: str) -> bool:
    if isinstance(answer, pd.DataFrame | pd.Series) and column in answer.keys():  # noqa: SIM118
        return True
    narrowed = _narrowed_names(program)
    for node in ast.walk(program):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and column in node.value:
            return True
        if isinstance(node, ast.Attribute) and (
            node.attr == column
            or (node.attr in _BY_POSITION | _OVER_ALL and not _is_narrow(node.value, narrowed))
        ):
            return True
    return False


def _narrowed_names(program: ast.Module) -> set[str]:
    """The variables that only ever hold columns chosen by name."""
    narrow: set[str] = set()
    wide = {"df", "tables"}
    for node in ast.walk(program):
        if isinstance(node, ast.Assign):
            names = {target.id for target in node.targets if isinstance(target, ast.Name)}
            (narrow if _is_narrow(node.value, narrow - wide) else wide).update(names)
    return narrow - wide


def _is_narrow(node: ast.expr, narrowed: set[str]) -> bool:
    match node:
        case ast.Name(id=name):
            return name in narrowed or name in ("np", "pd", "plt")
        case ast.Subscript(value=ast.Name(id="tables")):
            return False
        case ast.Subscript(value=owner, slice=key):
            last = key.elts[-1] if isinstance(key, ast.Tuple | ast.List) and key.elts else key
            named = isinstance(last, ast.Constant) and isinstance(last.value, str)
            return named or _is_narrow(owner, narrowed)
        case ast.Call(func=ast.Attribute(value=ast.Name(id="pd" | "np")), args=arguments):
            return all(_is_narrow(argument, narrowed) for argument in arguments)
        case ast.Attribute(value=owner, attr=name):
            # An attribute that pandas does not have is a column.
            return name == "size" or not hasattr(pd.DataFrame, name) or _is_narrow(owner, narrowed)
        case ast.Call(func=owner) | ast.UnaryOp(operand=owner):
            return _is_narrow(owner, narrowed)
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right, *_]):
            return _is_narrow(left, narrowed) and _is_narrow(right, narrowed)
    return isinstance(node, ast.Constant)
