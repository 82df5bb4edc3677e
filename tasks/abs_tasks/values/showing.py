"""A value on stdout: a ruled and shortened table for a terminal, and all of it, plain, for a pipe."""

import sys
from itertools import accumulate
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from abs_agent.wording import Grid, answer_grid, cell_text
from abs_tasks.text.escaping import inert
from abs_tasks.values import has_labels, to_json, with_labels

_ROWS = 20
_FOLDED, _NAMED = 16, 6
"""The least width for a column of longer texts, and for any column and its name."""


def print_value(value: Any) -> None:
    is_terminal = sys.stdout.isatty()
    total = None
    if isinstance(value, pd.DataFrame) or (isinstance(value, pd.Series) and has_labels(value)):
        total, value = len(value), with_labels(value.head(_ROWS) if is_terminal else value)
    data = to_json(value)
    grid = answer_grid({"answer": data}, _ROWS if is_terminal else None)
    if grid is None:
        print(inert(cell_text(data)), flush=True)
    elif is_terminal:
        _print_ruled(grid, total or grid.total)
    else:
        _print_plain(grid)


def _print_ruled(grid: Grid, total: int) -> None:
    console = Console(highlight=False)
    # Text can be folded, but a number that is broken to fit would read as another number.
    widest = [max(map(len, cells)) for cells in zip(*grid.rows, strict=True)]
    least = [w if numeric else min(w, _FOLDED) for w, numeric in zip(widest, grid.numeric, strict=True)]
    columns = max(1, sum(end <= console.width for end in accumulate(max(w, _NAMED) + 3 for w in least)))
    table = Table(box=box.SIMPLE_HEAD, show_header=bool(grid.header), show_edge=False, pad_edge=False)
    for place in range(columns):
        name = _line(grid.header[place]) if grid.header else ""
        table.add_column(
            Text(name),
            justify="right" if grid.numeric[place] else "left",
            overflow="fold",
            min_width=least[place],
        )
    for row in grid.rows:
        table.add_row(*(Text(_line(cell)) for cell in row[:columns]))
    console.print(table)
    parts = [(len(grid.rows), total, "rows"), (columns, len(grid.numeric), "columns")]
    if cut := " and ".join(f"{shown} of {whole:,} {what}" for shown, whole, what in parts if shown < whole):
        console.print(Text(f"The first {cut}. --save keeps them all."), style="dim")


def _print_plain(grid: Grid) -> None:
    rows = [list(map(_line, row)) for row in ([grid.header] if grid.header else []) + grid.rows]
    widths = [max(map(len, column)) if len(grid.numeric) > 1 else 0 for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, grid.numeric, strict=True)
        print(
            "  ".join(
                cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells
            ).rstrip()
        )
    sys.stdout.flush()


def _line(cell: str) -> str:
    return inert(cell).replace("\n", "\\n").replace("\t", "\\t")
