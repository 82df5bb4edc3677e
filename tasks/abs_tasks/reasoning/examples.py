"""The worked and judged examples that prompts show, one file for each subject."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from abs_agent.models.protocol import Message
from abs_agent.stepwise import Demonstration
from abs_agent.verifier import QUESTION

Subject = Literal["general", "arithmetic", "algebra", "commonsense", "facts", "dates", "game24", "code"]
_REVIEWING = (
    "You review steps of other people's solutions. A step is correct if what it says is true, "
    "even if it is only a beginning. Say only yes or no."
)
_STRONG_REVIEWING = (
    "You review steps of other people's solutions. Check the reasoning and the arithmetic against the "
    "problem. A step is correct if what it says is true, even if it is only a beginning."
)


@dataclass(frozen=True, slots=True)
class Examples:
    solved: tuple[Demonstration, ...]
    """Prompts show the first two. The rest widen the range of difficulty for a method that chooses."""
    judged: tuple[Message, ...]
    """Right and wrong steps, each followed by its verdict."""
    reviewing: str = _REVIEWING

    def review(self, problem: str, earlier: str, step: str) -> list[Message]:
        """It shows no solved example, after which a small model solves again and gives no verdict."""
        return [
            Message("system", self.reviewing),
            *self.judged,
            Message("user", _review(problem, earlier, step)),
        ]


NO_EXAMPLES = Examples((), (), _STRONG_REVIEWING)
"""What a strong model is shown."""


@cache
def examples_of(subject: Subject) -> Examples:
    data = tomllib.loads((files(__package__) / "prompts" / f"{subject}.toml").read_text(encoding="utf-8"))
    solved = (Demonstration(each["problem"].strip(), each["solution"].strip()) for each in data["solved"])
    judged: list[Message] = []
    for each in data["judged"]:
        shown = _review(each["problem"], "", each["step"].strip())
        judged += [Message("user", f"{shown}\n\n{QUESTION}"), Message("assistant", each["verdict"])]
    return Examples(tuple(solved), tuple(judged))


def _review(problem: str, earlier: str, step: str) -> str:
    return "\n".join(filter(None, [problem, earlier and f"So far:\n{earlier}", f"To review:\n{step}"]))
