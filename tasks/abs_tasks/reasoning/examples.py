"""The worked and judged examples that prompts show, one file for each subject."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from abs_agent.stepwise import Demonstration

Subject = Literal["general", "arithmetic", "algebra", "commonsense", "facts", "dates", "game24", "code"]


@dataclass(frozen=True, slots=True)
class Examples:
    solved: tuple[Demonstration, ...]
    """Prompts show the first two. The rest widen the range of difficulty for a method that chooses."""
    judged: str
    """Right and wrong steps with their verdicts."""


@cache
def examples_of(subject: Subject) -> Examples:
    data = tomllib.loads((files(__package__) / "prompts" / f"{subject}.toml").read_text(encoding="utf-8"))
    solved = (Demonstration(each["problem"].strip(), each["solution"].strip()) for each in data["solved"])
    return Examples(tuple(solved), data["judged"].strip())
