"""Candidates that bring their own example inputs, and how to compare two of them."""

import ast
import builtins
import re
from collections.abc import Collection
from dataclasses import dataclass

from abs_tasks.coding import syntax

_MARK = re.compile(r"^#+ *(?:begin +)?solution\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Candidate:
    solution: str
    examples: str = ""
    """Code that makes up the inputs that were not given."""
    inputs: tuple[str, ...] = ()
    """The names of those inputs."""

    def on_examples_of(self, other: "Candidate") -> "Candidate":
        examples = other.examples
        if set(self.inputs) != set(other.inputs) and len(self.inputs) == len(other.inputs):
            examples += f"\n{', '.join(self.inputs)} = {', '.join(other.inputs)}"
        return Candidate(self.solution, examples, self.inputs)


def separate(code: str, missing: Collection[str] = ()) -> Candidate:
    """Take the example inputs out of `code`: those in `missing`, or else all above a `# Solution` line."""
    lines = code.split("\n")
    mark = max((n for n, line in enumerate(lines, 1) if _MARK.match(line)), default=0)
    statements = syntax.statements(code)
    if all(statement.lineno < mark for statement in statements):
        mark = 0
    wanted, bound, examples = set(missing), list[str](), list[ast.stmt]()
    for statement in statements:
        touched = syntax.names_set(ast.unparse(statement))
        if statement.lineno < mark:
            is_example = bool(wanted.intersection(touched) if wanted else touched and _is_data(statement))
        else:
            is_example = bool(wanted.intersection(touched) - set(bound) - syntax.names_read(statement))
        if is_example:
            examples.append(statement)
            bound += [name for name in touched if name not in bound and (name in wanted or not wanted)]
    if not examples:
        return Candidate(code)
    # The examples keep all that comes before them, since they may need its imports and names.
    opening = "\n".join(lines[: examples[-1].end_lineno])
    return Candidate(syntax.without(code, examples), opening, tuple(bound))


def _is_data(statement: ast.stmt) -> bool:
    return not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)


def undefined_names(code: str) -> list[str]:
    """The names that `code` reads and nowhere binds."""
    nodes = [node for statement in syntax.statements(code) for node in ast.walk(statement)]
    bound = set(dir(builtins))
    for node in nodes:
        match node:
            case ast.alias(name="*"):
                return []
            case ast.alias(name=name, asname=alias):
                bound.add(alias or name.partition(".")[0])
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                bound.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.ExceptHandler(name=str(name)):
                bound.add(name)
    return list(dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and n.id not in bound))
