"""Verdicts on a candidate that cost no call to a model."""

import ast
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

import pandas as pd

from abs_agent.errors import InputError
from abs_agent.task import Objection
from abs_tasks import values
from abs_tasks.coding import syntax
from abs_tasks.coding.result import CodeResult, Variable
from abs_tasks.text.python_syntax import literal_value

_LITERALS = ast.Constant | ast.List | ast.Tuple | ast.Dict


def overwritten_data(solution: str, given: Mapping[str, Variable], files: Collection[str]) -> str | None:
    """Feedback for a solution that works on data of its own in place of what it was given."""
    data = [name for name, variable in given.items() if variable.kind == "data" and not variable.blank]
    name = syntax.discarded_input(solution, data, [*_inputs(given), *files])
    return name and f"It replaced the given `{name}` with other data. Use `{name}` as it is."


def objections(
    result: CodeResult, given: Mapping[str, Variable], files: Collection[str]
) -> Iterator[Objection]:
    solution = result.candidate.solution
    sources = {*_inputs(given), *files, *result.candidate.inputs}
    has_data = files or any(variable.kind == "data" and not variable.blank for variable in given.values())
    used = {name for statement in syntax.statements(solution) for name in syntax.mentions(statement)}
    if has_data and not (result.figures or result.tested or used & sources):
        yield Objection(
            "data unused",
            "The code never uses the data that it was given.",
            "It never used the given data. Compute the result from that data.",
        )
    elif syntax.computes_nothing(solution) and not used & sources:
        yield Objection(
            "constant",
            "The code writes its result down instead of computing it.",
            "It wrote the result down. Compute it.",
        )
    if result.untried:
        yield Objection(
            "untried",
            "The code defines a function that was never called.",
            "It never called its function. Call it, and put what it returns in `result`.",
        )
    if result.variables and all(variable.blank for variable in result.variables.values()):
        yield Objection(
            "blank",
            "The result is empty or holds only missing values.",
            "Its result was empty or held only missing values.",
        )
    if name := _untouched_input(result, given):
        yield Objection(
            "unchanged",
            f"The result is just `{name}`, unchanged.",
            f"Its result was just `{name}`, unchanged.",
        )


def hard_coded_input(result: CodeResult, setup: str) -> Iterator[Objection]:
    """Code that writes out an input's value is right only until that input changes."""
    if result.figures or result.tested:
        return
    solution = result.candidate.solution
    nodes = [node for statement in syntax.statements(solution) for node in ast.walk(statement)]
    written = {ast.dump(node) for node in nodes if isinstance(node, _LITERALS)}
    read = syntax.names_in(solution) | syntax.names_in(setup)
    for name, value in _literal_inputs(setup).items():
        is_copied = name not in read and ast.dump(value) in written
        is_replaced = name not in result.variables and syntax.discarded_input(solution, [name], ())
        if is_copied or is_replaced:
            yield Objection(
                "hard-coded",
                f"The code uses a value of its own in place of `{name}`.",
                f"It used a value of its own in place of the given `{name}`. Use that variable.",
            )
            return


def _literal_inputs(setup: str) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    for statement in syntax.statements(setup):
        match statement:
            # The second form is an array made from a list.
            case ast.Assign([ast.Name(name)], ast.Call(args=[ast.List() as value]) | value):
                if isinstance(value, _LITERALS) and _says_something(value):
                    found[name] = value
    return found


def _says_something(literal: ast.expr) -> bool:
    """Empty values and None are placeholders for the code to fill."""
    return ast.unparse(literal) not in ("None", "...", "[]", "()", "{}", "''")


def _inputs(given: Mapping[str, Variable]) -> list[str]:
    return [name for name, variable in given.items() if variable.kind != "module"]


def _untouched_input(result: CodeResult, given: Mapping[str, Variable]) -> str | None:
    made = {variable.exact for variable in result.variables.values()}
    if len(made) != 1 or result.figures:
        return None
    return next((name for name, old in given.items() if old.kind == "data" and old.exact in made), None)


def meets_expectation(result: CodeResult, expected: object) -> bool:
    """Text is compared with what was printed and with how the value prints, spacing aside."""
    if not isinstance(expected, str):
        return values.same_value(result.value, expected)
    shown = [result.printed, str(result.value), repr(result.value)]
    if isinstance(result.value, pd.DataFrame | pd.Series):
        shown += [result.value.to_string(), result.value.to_string(index=False)]
    if any(text.split() == expected.split() for text in shown):
        return True
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return values.same_value(result.value, literal_value(expected.strip()))
    return False


def with_test_calls(check: str) -> str:
    """`check`, followed by a call of each `test_…` function that it defines and would never run."""
    body = syntax.statements(check)
    called = syntax.names_in(check)
    tests = [s.name for s in body if isinstance(s, ast.FunctionDef) and s.name.startswith("test")]
    check = "\n".join([check, *(f"{name}()" for name in tests if name not in called)])
    if check.strip() and not any(_can_fail(node) for s in syntax.statements(check) for node in ast.walk(s)):
        raise InputError("The check tests nothing. Write it as `assert` statements.")
    return check


def _can_fail(node: ast.AST) -> bool:
    # A call may be an assertion, as in `pd.testing.assert_frame_equal`.
    is_call = isinstance(node, ast.Call) and "print" not in syntax.names_read(node.func)
    return is_call or isinstance(node, ast.Assert | ast.Raise)
