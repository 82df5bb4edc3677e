"""Runs over the same questions, lined up for comparing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from abs_agent.errors import InputError
from abs_tasks.evaluation.records import Record
from abs_tasks.evaluation.store import Run, read_run, runs_under
from abs_tasks.evaluation.summary import is_right

DIFFICULTY = "measured difficulty"
_LEVELS = ((0.25, "easy (0 to 0.25)"), (0.75, "medium"), (1.0, "hard (over 0.75)"))


@dataclass(frozen=True, slots=True)
class ComparedRun:
    name: str
    run: Run
    records: tuple[Record, ...]
    """Those of the questions that every run has scored, in one order."""

    @property
    def marks(self) -> list[bool]:
        return marks(self.records)


@dataclass(frozen=True, slots=True)
class Comparison:
    entries: tuple[ComparedRun, ...]
    groups: dict[str, dict[str, set[int]]]
    """For each breakdown, the indices of the questions in each of its groups."""

    @property
    def benchmark(self) -> str:
        return self.entries[0].run.plan.benchmark


def marks(records: Iterable[Record]) -> list[bool]:
    """Right or wrong, for the records that are either."""
    return [is_right(record.score) for record in records if record.score and not record.score.similarity]


def compare_folders(folders: Sequence[Path]) -> list[Comparison]:
    """A folder of runs, such as an experiment's, may hold several benchmarks, and each is compared apart."""
    found = [run for folder in folders for run in runs_under(folder) or [folder]]
    runs = [read_run(folder) for folder in {folder.resolve(): folder for folder in found}.values()]
    if found == list(folders):
        return [compare(runs)]
    benchmarks = dict.fromkeys(run.plan.benchmark for run in runs)
    return [compare([run for run in runs if run.plan.benchmark == name]) for name in benchmarks]


def compare(runs: Sequence[Run]) -> Comparison:
    for other in runs[1:]:
        _refuse_other_questions(runs[0], other)
    scored = ({index for index, record in run.records.items() if record.score} for run in runs)
    shared = sorted(set.intersection(*scored))
    if not shared:
        raise InputError(
            f"No question of {runs[0].plan.benchmark} has been scored in every run. Resume the runs first."
        )
    entries = tuple(
        ComparedRun(name, run, tuple(run.records[index] for index in shared))
        for name, run in zip(_names(runs), runs, strict=True)
    )
    return Comparison(entries, _groups(entries))


def _refuse_other_questions(first: Run, other: Run) -> None:
    one, two = first.plan, other.plan
    differences = [
        (one.benchmark != two.benchmark, f"one is of {one.benchmark} and the other of {two.benchmark}"),
        (one.data_sha256 != two.data_sha256, "their data files differ"),
        (set(one.indices) != set(two.indices), "they drew other rows"),
    ]
    if cause := next((text for differs, text in differences if differs), None):
        raise InputError(
            f"{first.folder} and {other.folder} are runs over different questions: {cause}. "
            "Report on each alone, or run both with the same --data, --split, --limit and --sample-seed."
        )


def _names(runs: Sequence[Run]) -> list[str]:
    folders = [run.folder.resolve() for run in runs]
    depth = next(n for n in range(1, 100) if max(Counter(f.parts[-n:] for f in folders).values()) == 1)
    return ["/".join(folder.parts[-depth:]) for folder in folders]


def _groups(entries: Sequence[ComparedRun]) -> dict[str, dict[str, set[int]]]:
    groups: dict[str, dict[str, set[int]]] = {}
    levels: dict[str, set[int]] = {name: set() for _, name in _LEVELS}
    for records in zip(*(entry.records for entry in entries), strict=True):
        for breakdown, group in records[0].groups.items():
            groups.setdefault(breakdown, {}).setdefault(group, set()).add(records[0].index)
        # Pooled over the runs, so that a question is of one difficulty for them all.
        if paths := [path.right for record in records for path in record.paths]:
            levels[next(name for most, name in _LEVELS if 1 - fmean(paths) <= most)].add(records[0].index)
    ordered = {breakdown: dict(sorted(members.items())) for breakdown, members in groups.items()}
    found = {name: members for name, members in levels.items() if members}
    return {**ordered, DIFFICULTY: found} if found else ordered
