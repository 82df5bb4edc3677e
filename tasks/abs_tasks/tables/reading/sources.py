from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from abs_agent.errors import InputError
from abs_tasks.tables.reading.tables import Tables


def read_tables(*sources: Any, **options: Any) -> Tables:
    """Read plain CSV files and DataFrames."""
    if len(sources) == 1 and isinstance(sources[0], Tables):
        return sources[0]
    frames: dict[str, pd.DataFrame] = {}
    for source in sources:
        if isinstance(source, Mapping):
            frames |= {name: next(iter(read_tables(item).values())) for name, item in source.items()}
        elif isinstance(source, list | tuple):
            frames |= read_tables(*source)
        elif isinstance(source, pd.DataFrame):
            frames["df" if "df" not in frames else f"df_{len(frames) + 1}"] = source.rename(columns=str)
        elif Path(source).is_file():
            frames[Path(source).stem] = pd.read_csv(source)
        else:
            raise InputError(f"{source}: no such file.")
    return Tables(frames)


def table_from_cells(name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Tables:
    """Make a table from cells whose header is known."""
    return Tables({name: pd.DataFrame([list(row) for row in rows], columns=list(header))})
