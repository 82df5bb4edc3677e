"""The benchmarks that `eval` and `score` know, one module each."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from abs_agent.errors import InputError
from abs_tasks.benchmarks.protocol import Benchmark

# Named rather than imported, so that a command loads only the one it runs.
BENCHMARKS = {
    "tablebench": "abs_tasks.benchmarks.tablebench:TableBench",
    "ds1000": "abs_tasks.benchmarks.ds1000:DS1000",
}


def find_benchmark(name: str, data: Path | None) -> tuple[Benchmark[Any, Any], Path]:
    """The benchmark that a command line names, and the file of its rows, downloaded if need be."""
    from abs_tasks.benchmarks.download import fetch
    from abs_tasks.benchmarks.questions import Questions

    if name in BENCHMARKS:
        benchmark: Benchmark[Any, Any] = resolve_name(BENCHMARKS[name])()
        return benchmark, data or fetch(benchmark)
    if Path(name).is_file():
        return Questions(data), Path(name)
    raise InputError(
        f"{name!r} is neither a benchmark nor a file. "
        f"Give one of {', '.join(BENCHMARKS)}, or the path of a JSON Lines file of questions."
    )
