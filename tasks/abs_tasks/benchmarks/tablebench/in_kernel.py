"""Runs a model's program and reads its chart. The sandbox is sent this file's source, so it stands alone."""

import contextlib
import io
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt


def run_program(program: str, table_csv: str, names: dict[str, Any], chart_type: str | None) -> str:
    """JSON of what `program` printed or, given a chart type, of the numbers that it drew."""
    os.chdir(tempfile.mkdtemp(dir=Path.cwd()))
    Path("table.csv").write_bytes(table_csv.encode())
    # As on the authors' headless machine, showing a figure must leave it open.
    plt.switch_backend("agg")
    vars(plt)["show"] = lambda *args, **kwargs: None
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        exec(program, {"__name__": "__main__", **names})
    found = printed.getvalue()[:20_000] if chart_type is None else _drawn(plt.gca(), chart_type)
    plt.close("all")
    return json.dumps(found)


def _drawn(axes: Any, chart_type: str) -> list[float]:
    if chart_type == "line":
        numbers = [y for line in axes.get_lines() for y in line.get_ydata()]
    elif chart_type == "radar":
        numbers = [y for line in axes.get_lines() for y in list(line.get_ydata())[:-1]]
    elif chart_type in ("bar", "waterfall"):
        numbers = [patch.get_height() for patch in axes.patches]
    elif chart_type == "hbar":
        numbers = [patch.get_width() for patch in axes.patches]
    elif chart_type == "pie":
        numbers = [(wedge.theta2 - wedge.theta1) / 360 for wedge in axes.patches]
    elif chart_type == "area":
        numbers = [y for shape in axes.collections for y in shape.get_paths()[0].vertices[:, 1] if y != 0]
    else:
        numbers = [y for points in axes.collections for _, y in points.get_offsets()]
    # No reference holds a thousand numbers, so more than that need not travel.
    return [float(number) for number in numbers[:1000]]
