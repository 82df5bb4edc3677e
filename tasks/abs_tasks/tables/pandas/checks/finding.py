"""What a check found."""

from dataclasses import dataclass

from abs_agent.task import Objection


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    problem: str
    """What happened. It may quote cells."""
    advice: str | None
    """What to change, in words that hold no cell; None when no repair could help."""

    def objection(self, *, private: bool) -> Objection:
        problem = f"The check '{self.check}' objects." if private else self.problem
        return Objection(self.check, self.problem, self.advice and f"{problem} {self.advice}")
