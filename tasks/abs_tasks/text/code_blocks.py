"""Finding the code in a model's reply."""

import ast
import re
import textwrap

from abs_tasks.text.python_syntax import syntax_tree

_BLOCK = re.compile(
    r"""(?P<fence>```+|~~~+) [ \t]* (?P<language>[\w+-]*) [^\n`]* \n
        (?P<code>.*?)
        (?: ^[ \t]*(?P=fence)[`~]* | (?P=fence)[ \t]*$ | `*\s*\Z )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_ONE_LINE = re.compile(r"```(python|py|sql)[ \t]+([^\n]+?)```")
_PYTHON = {"python", "python3", "py", "ipython"}


def find_code(reply: str) -> str | None:
    """The reply's Python blocks as one program, or None when it has none.

    Blocks that name no language count only when there is no other, since they often hold made-up output.
    """
    reply = reply.replace("\r\n", "\n")
    # A small model sometimes closes a block that it never opened.
    if reply.count("```") == 1 and reply.rstrip().endswith("\n```") and parse(reply.rstrip()[:-3]):
        reply = f"```python\n{reply}"
    blocks = blocks_in(reply)
    named = [code for language, code in blocks if language in _PYTHON and code]
    unnamed = [code for language, code in blocks if not language and code]
    return "\n".join(named or unnamed[:1]) or None


def blocks_in(reply: str) -> list[tuple[str, str]]:
    """The language of each fenced block, in lower case, and its code."""
    reply = _ONE_LINE.sub(lambda found: f"```{found[1]}\n{found[2]}\n```", reply.replace("\r\n", "\n"))
    return [
        (found["language"].lower(), textwrap.dedent(found["code"]).strip("\n").rstrip())
        for found in _BLOCK.finditer(reply)
    ]


def parse(code: str) -> ast.Module | None:
    """The syntax tree of model-written code; None if it is not plain Python."""
    try:
        return syntax_tree(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def fenced(code: str) -> str:
    return f"```python\n{code}\n```"
