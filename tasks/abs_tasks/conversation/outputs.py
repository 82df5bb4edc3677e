"""The files that a question is asked to leave behind."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self, TypeAlias

from anyio import to_thread

from abs_agent.errors import InputError
from abs_agent.files import check_outputs, write_file
from abs_agent.result import Result
from abs_tasks.export.answers import check_format, save_answer
from abs_tasks.export.programs import notebook_of, script_of
from abs_tasks.sources.files import Tables

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Sequence[PathLike]


@dataclass(frozen=True, slots=True)
class Outputs:
    save: tuple[Path, ...] = ()
    script: Path | None = None
    notebook: Path | None = None

    @classmethod
    def checked(
        cls,
        tables: Tables,
        save: Paths,
        script: PathLike | None,
        notebook: PathLike | None,
        trace: PathLike | None,
    ) -> Self:
        """Raises before the search for a name that could not be used after it."""
        saved = tuple(map(Path, [save] if isinstance(save, str | os.PathLike) else save))
        others = [None if path is None else Path(path) for path in (script, notebook, trace)]
        for path in saved:
            check_format(path)
        check_outputs([*saved, *others], tables.origin.files)
        return cls(saved, others[0], others[1])

    def write(self, result: Result, tables: Tables) -> Result:
        """The result with a note on each file. One that cannot be written does not cost the answer."""
        jobs: list[tuple[Path, Callable[[], list[str]]]] = [
            (path, partial(save_answer, result, path)) for path in self.save
        ]
        if self.script:
            jobs.append(
                (self.script, partial(_export, self.script, partial(script_of, result, tables, self.script)))
            )
        if self.notebook:
            jobs.append(
                (self.notebook, partial(_export, self.notebook, partial(notebook_of, result, tables)))
            )
        notes = []
        for path, job in jobs:
            try:
                notes += (
                    job()
                    if result.status != "unanswered"
                    else [f"{path} was not written: there is no answer."]
                )
            except InputError as error:
                notes.append(f"{path} was not written. {error}")
        return replace(result, notes=(*result.notes, *notes))

    async def write_async(self, result: Result, tables: Tables) -> Result:
        return await to_thread.run_sync(self.write, result, tables)


def _export(path: Path, text: Callable[[], str]) -> list[str]:
    write_file(path, text())
    return [f"Saved {path}."]
