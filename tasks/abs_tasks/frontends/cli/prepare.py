"""`abs-agent prepare`: the environment that a benchmark is scored in."""

import sys
from pathlib import Path
from typing import Literal

from abs_agent.errors import InputError
from abs_tasks.text.escaping import inert


def prepare(
    benchmark: Literal["ds1000"],
    /,
    *,
    into: Path | None = None,
    libraries: str | None = None,
    datasets: Path | None = None,
) -> int:
    """Build the pinned environment that a benchmark runs in, and print its interpreter.

    Parameters
    ----------
    benchmark
        Only ds1000 needs one.
    into
        Build it in this folder, for use with --python. By default it goes where eval and score look.
    libraries
        Install only what these problems need, as in Pandas,Numpy. Running it again adds more.
    datasets
        Copy the data sets that some problems load from this folder, instead of downloading them.
    """
    from abs_tasks.benchmarks.ds1000.environment import add_datasets, build, datasets_beside, default_folder
    from abs_tasks.benchmarks.ds1000.pins import LIBRARIES

    if datasets and not datasets.is_dir():
        raise InputError(f"{datasets} is not a folder. Pass --datasets the folder that holds penguins.csv.")
    wanted = LIBRARIES if libraries is None else [name.strip() for name in libraries.split(",")]
    python = build(into or default_folder(), wanted)
    if missing := add_datasets(python, datasets):
        advice = f"Their problems count as not run until you put them in {datasets_beside(python)}."
        print(inert(f"Missing data sets: {', '.join(missing)}. {advice}"), file=sys.stderr)
    print(inert(str(python)))
    return 0
