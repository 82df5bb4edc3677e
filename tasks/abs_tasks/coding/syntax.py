"""What can be told about a candidate by reading it."""

import ast
from collections.abc import Collection, Iterable, Iterator

from abs_tasks.text.code_blocks import parse
from abs_tasks.text.python_syntax import syntax_tree


def statements(code: str) -> list[ast.stmt]:
    """The top-level statements; none for code that does not parse."""
    tree = parse(code)
    return tree.body if tree else []


def error_in(code: str) -> str | None:
    """Why `code` would not parse as a script. The kernel, like a notebook, would let more through."""
    try:
        syntax_tree(code)
    except SyntaxError as error:
        return f"{error.msg}, in `{(error.text or '').strip()[:200]}`"
    except (ValueError, RecursionError, MemoryError) as error:
        return str(error)
    return None


def names_read(node: ast.AST) -> set[str]:
    read = {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    updated = [n.target for n in ast.walk(node) if isinstance(n, ast.AugAssign)]
    return read | {target.id for target in updated if isinstance(target, ast.Name)}


def mentions(node: ast.AST) -> set[str]:
    """The variables that `node` reads, and its texts, any of which may name a file."""
    constants = (n.value for n in ast.walk(node) if isinstance(n, ast.Constant))
    return names_read(node) | {text.removeprefix("./") for text in constants if isinstance(text, str)}


def names_in(code: str) -> set[str]:
    """Every variable that `code` reads."""
    return {name for statement in statements(code) for name in names_read(statement)}


def names_set(code: str) -> list[str]:
    """The names that `code` binds or may change in place, the one touched last coming last."""
    names = [name for statement in statements(code) for name in _touched(statement)]
    return list(reversed(dict.fromkeys(reversed(names))))


def _touched(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Name(id=name, ctx=ast.Store()):
            yield name
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            yield from _owner(node)
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
            yield from _owner(method)
        case ast.For():
            # The loop's own variable is never what the code was written to produce.
            for statement in (*node.body, *node.orelse):
                yield from _touched(statement)
        case ast.comprehension() | ast.withitem():
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _touched(child)


def _owner(node: ast.AST) -> Iterator[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id


def discarded_input(code: str, data: Collection[str], sources: Collection[str]) -> str | None:
    """A name in `data` that `code` rebinds, unread, to something that owes nothing to what was given.

    `sources` are the names of the given variables and files.
    """
    derived, read = set(sources), set[str]()
    for statement in statements(code):
        uses = names_read(statement)
        if not isinstance(statement, ast.FunctionDef):
            read |= uses
        if mentions(statement) & derived:
            read |= uses
            derived.update(_touched(statement))
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node.id in data and node.id not in read:
                    return node.id
    return None


def without_echo(code: str, setup: str) -> str:
    """`code` less the assignments of `setup` that it opens by repeating, which would undo real inputs."""
    given = {ast.dump(s) for s in statements(setup) if not isinstance(s, ast.Import | ast.ImportFrom)}
    echoes = []
    for statement in statements(code):
        if ast.dump(statement) in given:
            echoes.append(statement)
        elif not isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef):
            break
    return without(code, echoes)


def without(code: str, unwanted: Iterable[ast.stmt]) -> str:
    """`code` less some of its statements. One that shares a line with a statement that stays, stays."""
    doomed = {(statement.lineno, statement.col_offset) for statement in unwanted}
    dropped, kept = set[int](), set[int]()
    for statement in statements(code):
        (dropped if (statement.lineno, statement.col_offset) in doomed else kept).update(_lines(statement))
    lines = code.split("\n")
    return "\n".join(text for n, text in enumerate(lines, 1) if n not in dropped - kept).strip("\n")


def _lines(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or statement.lineno) + 1)


def keeping_last_value(code: str, name: str) -> str:
    """`code` with its closing expression, if it has one, assigned to `name`. No line moves."""
    match statements(code):
        case [*_, ast.Expr() as last]:
            lines = code.encode().split(b"\n")
            line = lines[last.lineno - 1]
            lines[last.lineno - 1] = line[: last.col_offset] + f"{name} = ".encode() + line[last.col_offset :]
            return b"\n".join(lines).decode()
    return code


def printed_name(code: str) -> str | None:
    """The variable, if the only printing that `code` does is to end on `print(variable)`."""
    body = statements(code)
    prints = sum("print" in names_read(statement) for statement in body)
    match body:
        case [*_, ast.Expr(ast.Call(ast.Name("print"), [ast.Name(name)], []))] if prints == 1:
            return name
    return None


def computes_nothing(code: str) -> bool:
    """Whether `code` only writes down constants."""
    inert = (
        ast.Assign | ast.Expr | ast.Constant | ast.Name | ast.List | ast.Tuple | ast.Dict | ast.expr_context
    )
    return all(
        isinstance(node, inert) or (isinstance(node, ast.Call) and names_read(node.func) == {"print"})
        for statement in statements(code)
        for node in ast.walk(statement)
    )


def functions(code: str) -> set[str]:
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    return {statement.name for statement in statements(code) if isinstance(statement, kinds)}


def imports(code: str) -> list[str]:
    return [ast.unparse(s) for s in statements(code) if isinstance(s, ast.Import | ast.ImportFrom)]


def gives_values(setup: str) -> bool:
    """Whether `setup` does more than import."""
    return len(statements(setup)) > len(imports(setup))
