"""The winning path as a script or a notebook, which reads the files as they were read and needs no model."""

import ast
import re
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from abs_agent.errors import InputError
from abs_agent.files import write_file
from abs_agent.result import Result
from abs_agent.wording import (
    alternative_title,
    answer_grid,
    cell_text,
    shown_alternatives,
    shown_notes,
    status_text,
)
from abs_tasks.sources.files import Tables, read_tables
from abs_tasks.text.code_blocks import parse
from abs_tasks.text.escaping import inert, markdown_text

_UNCONFINED = "A model wrote the steps, and here they run outside the sandbox: read them first."


def save_script(tables: Tables, result: Result, path: Path) -> list[str]:
    code = _plain_python(result.code)
    # The first two lines are ours, since Python looks there for the name of an encoding.
    usage = f"Usage: python {path.name} [FILE...] [--save PATH]"
    header = ["Exported by abs-agent. It needs no model.", _UNCONFINED, usage, "", *_account(result)]
    lines = [
        *_comments(header),
        "",
        *_imports(code),
        "",
        "from abs_tasks import Rerun",
        "",
        f"_run = {_rerun(tables, 'Rerun.from_command_line')}",
        *_names(code),
        "",
        code,
        "",
        '_run.report(globals().get("answer"))',
    ]
    write_file(path, "\n".join(lines) + "\n")
    return [f"Saved {path}."]


def save_notebook(tables: Tables, result: Result, path: Path) -> list[str]:
    import nbformat
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    code = _plain_python(result.code)
    question, *account = map(markdown_text, _account(result))
    reading = ["", "from abs_tasks import Rerun", "", f"_run = {_rerun(tables, 'Rerun')}", *_names(code)]
    cells = [
        new_markdown_cell("\n\n".join([f"# {question}", *account, _UNCONFINED])),
        new_code_cell("\n".join([*_imports(code), *reading])),
        new_code_cell(code),
        new_code_cell('globals().get("answer")' if result.figures else "answer"),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    write_file(path, nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": kernel})))
    return [f"Saved {path}."]


def reading_options(tables: Tables) -> dict[str, Any]:
    """The user's options, and what these files settled that the next ones might leave open."""
    origin = tables.origin
    options = {
        name: list(value) if isinstance(value, tuple) else value for name, value in origin.options.items()
    }
    for name, value in _settled(tables).items():
        if name not in options and origin.is_whole and all(file.is_file() for file in origin.files):
            # An option holds for every column, so it is kept only if it changes none and hides no doubt.
            with suppress(InputError):
                again = read_tables(*origin.files, **options, **{name: value})
                frames = zip(again.values(), tables.values(), strict=False)
                if all(now.equals(before) for now, before in frames) and _doubts(again) == _doubts(tables):
                    options[name] = value
    return options


def _settled(tables: Tables) -> dict[str, str]:
    """The choices that were made, and made alike, for every table."""
    made = {(each.table, *each.option) for each in tables.decisions if each.option}
    return {
        name: value
        for _, name, value in sorted(made)
        if {choice for choice in made if choice[1] == name} == {(table, name, value) for table in tables}
    }


def _doubts(tables: Tables) -> int:
    return sum(decision.ambiguous for decision in tables.decisions)


def _account(result: Result) -> list[str]:
    shown = result.to_json()
    return [
        f"Question: {result.trace.statement}",
        f"Answer when exported: {'a chart' if result.figures else _one_line(shown)}",
        f"Status: {result.status}. {status_text(shown)}",
        *(f"{alternative_title(other)}: {_one_line(other)}" for other in shown_alternatives(shown)),
        *result.workings,
        *(f"Note: {note}" for note in shown_notes(shown)),
    ]


def _one_line(of: Mapping[str, Any]) -> str:
    grid = answer_grid(of, 100)
    text = (
        "; ".join(map((", " if grid.header else ": ").join, grid.rows)) if grid else cell_text(of["answer"])
    )
    is_whole = len(text) <= 200 and not (grid and grid.total > 100)
    return text if is_whole else textwrap.shorten(f"{text[:1000]} …", 200, placeholder=" …")


def _rerun(tables: Tables, call: str) -> str:
    files = [str(file) for file in tables.origin.files] if tables.origin.is_whole else []
    arguments = {"files": files, "names": list(tables), **reading_options(tables)}
    return "\n".join([f"{call}(", *(f"    {name}={value!r}," for name, value in arguments.items()), ")"])


def _imports(code: str) -> list[str]:
    return [
        *["import matplotlib.pyplot as plt"] * ("plt." in code),
        "import numpy as np",
        "import pandas as pd",
    ]


def _names(code: str) -> list[str]:
    refusal = ["cannot_answer = _run.cannot_answer"] * ("cannot_answer" in code)
    return ["tables = _run.tables", "df = next(iter(tables.values()))", *refusal]


def _comments(lines: Iterable[str]) -> list[str]:
    wrapped = (part for line in lines for part in textwrap.wrap(inert(" ".join(line.split())), 108) or [""])
    return [f"# {part}".rstrip() for part in wrapped]


def _plain_python(code: str) -> str:
    """Without a notebook's magics, or characters that would act on a terminal that shows the file."""
    if parse(code) is None:
        code = re.sub(r"(?m)^([ \t]*)[%!].*$", r"\1pass", code)
    tree = parse(code)
    if tree is None:
        raise InputError("The answer's code is not plain Python, so it cannot be exported.")
    return code if inert(code) == code else inert(ast.unparse(tree))
