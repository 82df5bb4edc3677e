"""Fixes for code that could not run, where only one repair is possible. Code that ran is never changed."""

import ast
import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from abs_sandbox import Outcome
from abs_tasks.sources.files import Tables
from abs_tasks.text.code_blocks import parse
from abs_tasks.values.spelling import spelling

Edits = Iterator[tuple[ast.expr | ast.stmt, str]]
"""Parts of a program that do not overlap, each with the text to put in its place."""

_CONDITIONS_FAILED = re.compile("truth value of a Series|'r(?:and|or)_'")


@dataclass(frozen=True, slots=True)
class Fix:
    code: str
    note: str
    """For the user."""


def autofix(code: str, outcome: Outcome, tables: Tables) -> Fix | None:
    """`code` without the mistake that stopped it; None if it ran, or if the repair would be a guess."""
    if outcome.ok or not (program := parse(code)):
        return None
    edits = []
    if outcome.error_type == "KeyError":
        edits = list(_column_names(program, outcome, tables)) or list(_columns_as_tables(program, tables))
    elif _CONDITIONS_FAILED.search(outcome.error or ""):
        edits = list(_conditions(program, outcome.error_line))
    if not edits or not parse(fixed := _edited(code, edits)):
        return None
    changes = dict.fromkeys(f"{ast.unparse(node)} became {text}" for node, text in edits)
    return Fix(fixed, f"The model's code could not run, and was fixed automatically: {'; '.join(changes)}.")


def _column_names(program: ast.Module, outcome: Outcome, tables: Tables) -> Edits:
    """A name that differs from one column's only in case, spaces or underscores."""
    columns = {name for frame in tables.values() for name in frame.columns if isinstance(name, str)}
    constants = [node for node in _walk(program) if isinstance(node, ast.Constant)]
    texts = [(node, node.value) for node in constants if isinstance(node.value, str)]
    cause = (outcome.error or "").rpartition("KeyError")[2]
    # A column that the step made itself is as likely to be meant.
    known = columns | {text for _, text in texts}
    for node, text in texts:
        if text not in columns and (repr(text) in cause or f"not found: {text}" in cause):
            alike = [name for name in known if name != text and _squeezed(name) == _squeezed(text)]
            if len(alike) == 1 and alike[0] in columns:
                yield node, repr(alike[0])


def _columns_as_tables(program: ast.Module, tables: Tables) -> Edits:
    """`tables["a"][tables["x"] > 1]`, where x is a column of a. Under a merge its rows would not line up."""
    for node in _walk(program):
        match node:
            case ast.Subscript(value=ast.Attribute(value=whole, attr="loc")) | ast.Subscript(value=whole):
                if (name := _table_named(whole)) is None or name not in tables:
                    continue
                for part in _walk(node.slice):
                    column = _table_named(part)
                    if isinstance(part, ast.expr) and column not in tables and column in tables[name].columns:
                        yield part, f"tables[{name!r}][{column!r}]"
                        return


def _table_named(node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(value=ast.Name(id="tables"), slice=ast.Constant(value=str(name))):
            return name
    return None


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_]", "", spelling(name))


def _conditions(program: ast.Module, line: int | None) -> Edits:
    """Row conditions joined as Python joins truth values, or by & and | with no brackets."""
    for node in _walk(program):
        if isinstance(node, ast.Subscript) and node.lineno <= (line or 0) <= (node.end_lineno or 0):
            key = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
            if (mask := _as_mask(key)) is not key:
                yield key, ast.unparse(mask)
                return


def _as_mask(node: ast.expr) -> ast.expr:
    match node:
        case ast.BoolOp(op=joint, values=parts) if any(isinstance(part, ast.Compare) for part in parts):
            return _joined([*map(_as_mask, parts)], ast.BitAnd if isinstance(joint, ast.And) else ast.BitOr)
        case ast.Compare(left=first, ops=[_, _, *_] as tests, comparators=[*inner, last]):
            # Python reads `a == 1 & b == 2` as `a == (1 & b) == 2`.
            split = [_sides(operand) for operand in inner]
            joints = {joint for _, joint, _ in split}
            lefts = [first, *(right for _, _, right in split)]
            rights = [*(left for left, _, _ in split), last]
            if len(joints) == 1 and not any(map(_is_joined, [*lefts, *rights])):
                compared = zip(lefts, tests, rights, strict=True)
                return _joined([ast.Compare(a, [test], [b]) for a, test, b in compared], joints.pop())
    return node


def _is_joined(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)


def _sides(node: ast.expr) -> tuple[ast.expr, type[ast.operator], ast.expr]:
    if isinstance(node, ast.BinOp) and _is_joined(node):
        return node.left, type(node.op), node.right
    return node, ast.BitAnd, node


def _joined(parts: list[ast.expr], joint: type[ast.operator]) -> ast.expr:
    return functools.reduce(lambda left, right: ast.BinOp(left, joint(), right), parts)


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """Leaves out the inside of f-strings, where Python 3.11 does not give true positions."""
    yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from _walk(child)


def _edited(code: str, edits: list[tuple[ast.expr | ast.stmt, str]]) -> str:
    # A tree counts columns in bytes.
    source = code.encode()
    starts = [0, 0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]
    for node, text in sorted(edits, key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
        assert node.end_lineno is not None and node.end_col_offset is not None
        begin, end = starts[node.lineno] + node.col_offset, starts[node.end_lineno] + node.end_col_offset
        source = source[:begin] + text.encode() + source[end:]
    return source.decode()
