"""A run's folder, which survives a kill or a full disk at any moment."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import ValidationError

from abs_agent.errors import InputError
from abs_agent.files import write_atomically
from abs_tasks.evaluation.records import FORMAT, Record, RunPlan

Stored = TypeVar("Stored", RunPlan, Record)

_PLAN, _RESULTS, _TRACES, _LOCK = "run.json", "results.jsonl", "traces", ".lock"
# A run that names no profile is older than profiles, and had what is now the small one.
_UNSTATED = {"profile": "small"}


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path
    plan: RunPlan
    records: dict[int, Record]
    """By row index. A row of the plan that has none is pending."""

    def trace_path(self, index: int) -> Path:
        return self.folder / _TRACES / f"{index}.json"

    @property
    def files(self) -> list[Path]:
        return [*run_files(self.folder), *map(self.trace_path, self.records)]


def run_files(folder: Path) -> list[Path]:
    """Those that every run writes, beside its traces."""
    return [folder / name for name in (_PLAN, _RESULTS, _LOCK)]


def read_run(folder: Path) -> Run:
    """A run as it stands, even while it is being written."""
    try:
        plan = _parse(RunPlan, (folder / _PLAN).read_bytes(), str(folder / _PLAN))
        return Run(folder, plan, _read_records(folder / _RESULTS)[0])
    except OSError as error:
        raise InputError(f"{folder} holds no readable run ({error.strerror}: {error.filename}).") from None


def finished_in(folder: Path) -> dict[int, Record]:
    """The scored records of a run that may not have begun."""
    records = read_run(folder).records if (folder / _PLAN).exists() else {}
    return {index: record for index, record in records.items() if record.score}


def settings_in(folder: Path) -> dict[str, Any]:
    """Those that a run must be resumed with; none if it has searched nothing."""
    run = read_run(folder) if (folder / _PLAN).exists() else None
    return _UNSTATED | run.plan.settings if run and _has_searched(run.records) else {}


def _has_searched(records: Mapping[int, Record]) -> bool:
    return any(record.output is not None for record in records.values())


def runs_under(folder: Path) -> list[Path]:
    """The runs one or two levels inside a folder that is not itself a run."""
    if (folder / _PLAN).exists():
        return []
    return sorted(plan.parent for depth in ("*", "*/*") for plan in folder.glob(f"{depth}/{_PLAN}"))


class RunWriter:
    def __init__(self, run: Run) -> None:
        self.run = run

    def add(self, record: Record, trace: str | None) -> None:
        """Returns once the record is on disk. Its trace goes first, so that no record is without one."""
        if self.run.records.get(record.index) == record:
            return
        with _writing(self.run.folder):
            if trace is not None:
                write_atomically(self.run.trace_path(record.index), trace)
            _append(self.run.folder / _RESULTS, record.model_dump_json().encode() + b"\n")
        self.run.records[record.index] = record


@contextmanager
def open_run(folder: Path, plan: RunPlan) -> Iterator[RunWriter]:
    """Start a run in `folder`, or resume the one there if it has the same plan."""
    lock = FileLock(folder / _LOCK, blocking=False)
    with _writing(folder):
        if not (folder / _PLAN).exists() and any((folder / name).exists() for name in (_RESULTS, _TRACES)):
            raise InputError(f"{folder} holds results but no {_PLAN}. Give another folder with --out.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another run is writing to {folder}. Wait for it, or change --out.") from None
    try:
        with _writing(folder):
            records = _prepare(folder, plan)
        yield RunWriter(Run(folder, plan, records))
    finally:
        lock.release()


def _prepare(folder: Path, plan: RunPlan) -> dict[int, Record]:
    records, intact = _read_records(folder / _RESULTS)
    earlier = read_run(folder).plan if (folder / _PLAN).exists() else None
    # A run that searched nothing, say for a mistyped model, has no claim on the folder.
    if earlier and _has_searched(records):
        _refuse_changes(folder, earlier, plan)
    elif earlier != plan:
        records, intact = {}, 0
        if earlier:
            (folder / _RESULTS).unlink(missing_ok=True)
        write_atomically(folder / _PLAN, plan.model_dump_json() + "\n")
    with (folder / _RESULTS).open("a+b") as results:
        results.truncate(intact)
        results.seek(max(intact - 1, 0))
        if results.read(1) not in (b"", b"\n"):
            results.write(b"\n")
    (folder / _TRACES).mkdir(exist_ok=True)
    if not (folder / ".gitignore").exists():
        write_atomically(
            folder / ".gitignore", f"# Traces quote the questions and tables.\n/{_TRACES}/\n/{_LOCK}\n"
        )
    return records


def _refuse_changes(folder: Path, earlier: RunPlan, plan: RunPlan) -> None:
    stored = (each.model_dump(mode="json", exclude={"notes"}) for each in (earlier, plan))
    before, now = (_UNSTATED | dict(_leaves(fields)) for fields in stored)
    # A setting that the method has gained since is one that nobody could have repeated.
    gained = {name for name in now.keys() - before.keys() if name.startswith("set.")}
    changed = [name for name in before | now if name not in gained and before.get(name) != now.get(name)]
    if not changed:
        return
    told = [
        "the data has changed"
        if name == "data_sha256"
        else f"{name} was {json.dumps(before.get(name))} and is now {json.dumps(now.get(name))}"
        for name in changed
        if name != "indices"
    ]
    raise InputError(
        f"{folder} holds a run with other settings: {'; '.join(told[:3]) or 'other rows were drawn'}. "
        "Repeat its settings to resume it, or give another folder with --out."
    )


def _leaves(values: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, prefix if name == "settings" else f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _read_records(path: Path) -> tuple[dict[int, Record], int]:
    """The latest record of each row, and how many bytes precede a torn last line."""
    lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
    if lines and not _is_json(lines[-1]):
        lines.pop()
    records = [
        _parse(Record, line, f"{path}, line {number},")
        for number, line in enumerate(lines, 1)
        if line.strip()
    ]
    return {record.index: record for record in records}, sum(map(len, lines))


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _parse(shape: type[Stored], text: bytes, place: str) -> Stored:
    fields = json.loads(text) if _is_json(text) else None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{place} has format {version}, and this abs-agent reads {FORMAT}. Upgrade it.")
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        remedy = "Delete that line to run its question again" if shape is Record else "Give another folder"
        raise InputError(f"{place} is damaged or was not written by abs-agent. {remedy}.") from None


def _append(path: Path, line: bytes) -> None:
    length = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        # Another question may finish after room has been made, and must not follow half a line.
        os.truncate(path, length)
        raise


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. "
            "Finished questions are kept; put that right and run the same command again."
        ) from None
