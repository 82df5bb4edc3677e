"""`abs-agent code`: data-analysis code that has been run."""

from __future__ import annotations

import os
import tokenize
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_tasks.frontends.cli.flags import SearchFlags
from abs_tasks.frontends.cli.reading_flags import ReadingFlags

if TYPE_CHECKING:
    from abs_agent import Result

_SHOWN = 4000


def code(
    *arguments: Annotated[str, Parameter(name="[FILE...] REQUEST")],
    setup: Path | None = None,
    check: Path | None = None,
    expected: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    output: tuple[str, ...] = (),
    notes: Path | None = None,
    figures: Path | None = None,
    json: bool = False,
    trace: Path | None = None,
    search: SearchFlags | None = None,
    reading: ReadingFlags | None = None,
) -> int:
    """Write data-analysis code, run it, and show what it produced.

    Parameters
    ----------
    arguments
        Any data files, then the request in quotes.
    setup
        A Python file that runs before the code.
    check
        A Python file of asserts that runs after the code and must pass.
    expected
        The value or printed text that the code must give.
    output
        A variable that the code must fill. May be repeated.
    notes
        A text file of your own definitions.
    figures
        Save the figures that the code draws in this folder.
    json
        Print the result as one JSON object.
    trace
        Save the whole search to this file.
    """
    files, request = _files_and_request(arguments)
    setup_code, check_code = _source("--setup", setup), _source("--check", check)
    search = search or SearchFlags()
    agent, sandbox = search.agent(), search.sandbox()
    agent.start()

    # These import pandas, which --help should not wait for.
    from abs_tasks.coding.given import read_data
    from abs_tasks.coding.request import CodeRequest
    from abs_tasks.conversation.outputs import Outputs
    from abs_tasks.conversation.turn import answer_task
    from abs_tasks.frontends.cli.terminal import Terminal

    def read() -> CodeRequest:
        return CodeRequest(
            request,
            read_data(files, **(reading or ReadingFlags()).options()),
            setup=setup_code,
            check=check_code,
            expected=expected,
            outputs=output,
            notes=notes,
            sandbox=sandbox,
        )

    terminal = Terminal(as_json=json)
    outputs = Outputs(trace=trace, figures=figures)
    result = terminal.run(answer_task, agent, read, outputs, inputs=[setup, check])
    hint = ["Pass --figures DIR to keep what the code drew."] if result.figures and not figures else []
    listing = {} if json else {"answer": _listing(result), "code": ""}
    return terminal.print_answer(notes=[*result.notes, *hint], **listing)


def _files_and_request(arguments: tuple[str, ...]) -> tuple[list[str], str]:
    # Unlike Path's, this test does not raise on a request that is too long to be a file's name.
    files = [argument for argument in arguments if os.path.isfile(argument)]  # noqa: PTH113
    others = [argument for argument in arguments if argument not in files]
    if not others:
        raise InputError('Say what the code should do: abs-agent code sales.csv "Plot sales by month"')
    if len(others) > 1:
        raise InputError(
            f"{min(others, key=len)} is not a file. Check its path, or put the request in quotes."
        )
    return files, others[0]


def _source(flag: str, path: Path | None) -> str:
    if path is None:
        return ""
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", None) or "it is not UTF-8 text"
        raise InputError(f"Cannot read {path}: {cause}. Pass {flag} a Python file.") from None


def _listing(result: Result) -> str:
    """The code, then what it produced as comments, so that the whole is still Python."""
    from abs_tasks.text.shortening import shorten
    from abs_tasks.values import preview

    answer = result.answer
    shown = shorten(answer, _SHOWN) if isinstance(answer, str) else preview(answer, _SHOWN)
    return "\n".join([result.code, "", "# It produced:", *(f"# {line}" for line in shown.splitlines())])
