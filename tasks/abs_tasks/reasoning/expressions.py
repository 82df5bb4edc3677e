"""Arithmetic in exact fractions, read from a syntax tree. Nothing is executed."""

import ast
import operator
import re
from collections.abc import Callable
from fractions import Fraction

from abs_tasks.text.code_blocks import parse

_LONGEST = 200
_OPERATIONS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def value_of(expression: str) -> Fraction | None:
    """None for anything but whole numbers, + - * / and brackets, and for a division by zero."""
    if len(expression) > _LONGEST or not re.fullmatch(r"[-+*/()0-9 \t]+", expression):
        return None
    tree = parse(expression.strip())
    try:
        return (
            _evaluate(tree.body[0].value)
            if tree and tree.body and isinstance(tree.body[0], ast.Expr)
            else None
        )
    except (ZeroDivisionError, ValueError):
        return None


def in_ascii(text: str) -> str:
    """With the signs that people and LaTeX write for the four operations replaced by Python's."""
    text = re.sub(r"[×·]|\\times|\\cdot|(?<=[\d)]) ?x ?(?=[\d(])", " * ", text)
    return re.sub(r" +", " ", re.sub(r"÷|\\div", "/", re.sub("[−–]", "-", text)))


def _evaluate(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int() as number):
            return Fraction(number)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluate(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_evaluate(left), _evaluate(right))
    raise ValueError
