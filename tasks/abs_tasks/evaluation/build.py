"""Telling one abs-agent from another, whose prompts or checks may differ under the same settings."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import abs_agent
from abs_tasks.evaluation.records import Record


@cache
def this_build() -> str:
    return digest_of(Path(abs_agent.__path__[0]), Path(__file__).parents[1])


def digest_of(*packages: Path) -> str:
    """Of their code and prompts, wherever they are installed and whatever their line ends."""
    digest = hashlib.sha256()
    for package in packages:
        for path in sorted(package.rglob("*"), key=Path.as_posix):
            if path.is_file() and _shapes_results(path.relative_to(package)):
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


def _shapes_results(path: Path) -> bool:
    if "__pycache__" in path.parts or path.name.startswith("."):
        return False
    return path.suffix in (".py", ".jinja", ".toml") or "prompts" in path.parts


def mixed_builds(records: Iterable[Record]) -> tuple[str, ...]:
    """A note, if more than one build made these searches."""
    count = len({record.build for record in records if record.status})
    if count < 2:
        return ()
    return (f"{count} builds of abs-agent made these searches, so their prompts and defaults may differ.",)
