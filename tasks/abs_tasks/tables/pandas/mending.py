"""Slips that can mean only one thing, put right without a call to the model."""

import ast
import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from abs_sandbox import Outcome
from abs_tasks.sources.files import Tables
from abs_tasks.tables.intent import may_ask_for_rounding
from abs_tasks.tables.pandas.checks.behaviour import read_facts
from abs_tasks.tables.rounding import needs_rounding
from abs_tasks.text.code_blocks import parse
from abs_tasks.values import unwrap
from abs_tasks.values.spelling import spelling

Edits = Iterator[tuple[ast.expr | ast.stmt, str]]
"""Parts of a program that do not overlap, each with the text to put in its place."""

_CONDITIONS_FAILED = re.compile("truth value of a Series|'r(?:and|or)_'")
_OPERATORS = {"add": ast.Add, "sub": ast.Sub, "mul": ast.Mult, "truediv": ast.Div}


@dataclass(frozen=True, slots=True)
class Mender:
    tables: Tables
    question: str
    """With the user's notes and earlier questions."""
    decimals: int | None

    def mended(self, code: str, outcome: Outcome) -> str | None:
        """`code` without the first slip that its outcome shows; None if it shows none."""
        if not (program := parse(code)):
            return None
        if edits := list(self._edits(program, code, outcome)):
            edited = _edited(code, edits)
            return edited if parse(edited) else None
        if outcome.ok and needs_rounding(outcome.captured.get("answer"), self.decimals):
            return f"{code}\nanswer = round(answer, {self.decimals})"
        return None

    def _edits(self, program: ast.Module, code: str, outcome: Outcome) -> Edits:
        facts = read_facts(outcome.captured.get("facts"))
        if outcome.error_type == "KeyError":
            yield from _column_names(program, outcome, self.tables)
        elif not outcome.ok:
            if _CONDITIONS_FAILED.search(outcome.error or ""):
                yield from _conditions(program, outcome.error_line)
        elif facts and facts.paired_cells:
            yield from _single_cells(program, code, *facts.paired_cells)
        elif "answer" not in outcome.captured:
            yield from _unnamed_answer(program, code, outcome)
        elif not may_ask_for_rounding(self.question):
            yield from _unasked_rounding(program, code)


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


def _single_cells(program: ast.Module, code: str, line: int, operation: str) -> Edits:
    """Arithmetic on one cell from each of two rows, which pandas pairs by label and so finds no pair."""
    kind = _OPERATORS.get(operation)
    found = [
        n for n in _walk(program) if isinstance(n, ast.BinOp) and n.lineno == line and type(n.op) is kind
    ]
    if len(found) == 1:
        for side in (found[0].left, found[0].right):
            text = ast.get_source_segment(code, side)
            is_plain = isinstance(side, ast.Name | ast.Subscript | ast.Attribute | ast.Call)
            yield side, f"{text}.squeeze()" if is_plain else f"({text}).squeeze()"


def _unnamed_answer(program: ast.Module, code: str, outcome: Outcome) -> Edits:
    """A step that ends with one value and does not call it `answer`. A table there is a look at the data."""
    last = program.body[-1] if program.body else None
    is_one_value = isinstance(unwrap(outcome.value), int | float | str)
    if isinstance(last, ast.Expr) and is_one_value and not (outcome.figures or outcome.stdout):
        yield last, f"answer = {ast.get_source_segment(code, last)}"


def _unasked_rounding(program: ast.Module, code: str) -> Edits:
    """Rounding loses digits, and makes equal answers differ."""
    match program.body[-1:]:
        case [ast.Assign(targets=[ast.Name(id="answer")], value=ast.Call(keywords=[]) as call)]:
            match call:
                case (
                    ast.Call(func=ast.Name(id="round"), args=[value, ast.Constant()])
                    | ast.Call(func=ast.Attribute(value=value, attr="round"), args=[ast.Constant()])
                ):
                    yield call, ast.get_source_segment(code, value) or ast.unparse(value)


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
