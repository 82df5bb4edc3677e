"""Run one step in this process and report what happened."""

from __future__ import annotations

import ast
import asyncio
import base64
import contextlib
import errno
import inspect
import linecache
import os
import pickle
import random
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from . import console, folder, limits, values
from .text import describe, explain

_shell: Any = get_ipython()


def answer(request: dict[str, Any]) -> None:
    """Run a step that came as an execute request, and put what happened in the reply's payload."""
    reply = base64.b64encode(run(request)).decode()
    _shell.payload_manager.write_payload({"source": "abs_sandbox", "reply": reply})


def run(request: dict[str, Any]) -> bytes:
    process = os.getpid()
    work = Path(request["folder"], "work")
    reply: dict[str, Any] = {}
    console.begin(request["output"])
    # The kernel's loop is not the step's: `asyncio.run` has to work as it does in a script.
    loop = asyncio._get_running_loop()
    asyncio._set_running_loop(None)
    try:
        if "root" in request:
            _prepare_root(**request["root"])
        if "variables" in request:
            _load_variables(**request["variables"])
        before = folder.listing(work)
        with limits.applied(request["memory"], request["disk"]):
            try:
                _run_and_capture(request, reply)
            finally:
                if os.getpid() != process:  # The step forked, and only one of the two may report.
                    os._exit(0)
        if not reply.get("fault"):
            reply["files"] = folder.written(work, before)
    except BaseException as error:
        _record_error(error, request["name"], reply)
    finally:
        asyncio._set_running_loop(loop)
    return values.dumps({**reply, "has_children": limits.may_have_children()})


def _prepare_root(seed: int | None) -> None:
    console.install(_shell)
    if "" not in sys.path:
        sys.path.append("")
    if seed is not None:
        random.seed(seed)
        if find_spec("numpy"):
            import numpy as np

            np.random.seed(seed)


def _load_variables(path: str, pickled: bool) -> None:
    # Pickles travel only this way, from the host to its own interpreter.
    with Path(path).open("rb") as file:
        _shell.user_ns.update(pickle.load(file) if pickled else values.loads(file.read()))


def _run_and_capture(request: dict[str, Any], reply: dict[str, Any]) -> None:
    value = None
    try:
        _execute(request["before"], "<before>")
        value = _execute(request["code"], request["name"])
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        _record_error(error, request["name"], reply)
    captured = {}
    for name, expression in request["capture"].items():
        with contextlib.suppress(Exception, SystemExit):
            captured[name] = eval(expression, _shell.user_ns)
    reply["captured"] = {name: values.dumps(item) for name, item in captured.items()}
    if value is not None:
        reply.update(value=values.dumps(value), value_text=describe(value))
    try:
        reply["figures"] = console.take_figures()
    except Exception as error:
        _record_error(error, request["name"], reply)


def _execute(code: str, name: str) -> object:
    """Run code as a notebook would, and give the value of its last expression."""
    # No modification time, so that `checkcache` keeps the entry.
    lines = code.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache[name] = (len(code), None, [line + "\n" for line in lines], name)
    tree = _parse(code, name)
    last = tree.body[-1] if tree.body else None
    parts: list[tuple[Any, str]] = [(tree, "exec")]
    if isinstance(last, ast.Expr):
        tree.body.pop()
        parts.append((ast.Expression(last.value), "eval"))
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    value = None
    for compiled in [compile(part, name, mode, flags, dont_inherit=True) for part, mode in parts]:
        value = eval(compiled, _shell.user_ns)
        if compiled.co_flags & inspect.CO_COROUTINE:
            value = asyncio.run(value)
    return value


def _parse(code: str, name: str) -> ast.Module:
    try:
        return ast.parse(code, name)
    except SyntaxError:
        # IPython drops leading blank lines, which would shift the line numbers.
        blank = code[: len(code) - len(code.lstrip())].count("\n")
        return ast.parse("\n" * blank + str(_shell.transform_cell(code)), name)


def _record_error(error: BaseException, name: str, reply: dict[str, Any]) -> None:
    if "error" in reply:
        return
    reply["error"], reply["error_line"] = explain(error, name)
    reply["error_type"] = type(error).__name__
    number = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or number == errno.ENOMEM:
        reply["fault"] = "memory"
    elif number in (errno.EFBIG, errno.ENOSPC, errno.EDQUOT):
        reply["fault"] = "disk"
