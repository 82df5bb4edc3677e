"""A problem as the user gave it, checked and put into words for a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from abs_agent.errors import InputError
from abs_tasks.reasoning.forms import Choice, Form, Free, Kind, Number, YesNo, options_in
from abs_tasks.text.user_notes import Notes, notes_file, read_notes, with_notes

MOST_CHARACTERS = 200_000
APPROACHES = (
    "Solve it in the most direct way.",
    "Solve it by another method than the most obvious one, and check the result against the problem.",
)
STRONG_STEP_TOKENS = 2048


@dataclass(frozen=True, slots=True)
class ProblemStatement:
    text: str
    kind: Kind
    form: Form
    files: tuple[Path, ...]
    """The file of notes, if there is one."""


def state_problem(problem: str, kind: Kind | None, choices: Sequence[str], notes: Notes) -> ProblemStatement:
    """With no `kind`, a problem that has choices is multiple-choice and any other is free-form."""
    if not isinstance(problem, str) or not problem.strip():
        raise InputError("The problem is empty. Give it as text.")
    if len(problem) > MOST_CHARACTERS:
        raise InputError(f"The problem has {len(problem):,} characters. The limit is {MOST_CHARACTERS:,}.")
    if kind not in (None, *get_args(Kind)):
        raise InputError(f"There is no kind {kind!r}. The kinds are {', '.join(get_args(Kind))}.")
    if isinstance(choices, str) or (choices and kind not in (None, "choice")):
        raise InputError("Choices are a list of texts, and make the kind `choice`. Leave one of them out.")
    text = with_notes(problem.strip(), read_notes(notes))
    files = tuple(filter(None, [notes_file(notes)]))
    if choices:
        form = Choice(tuple(" ".join(str(choice).split()) for choice in choices))
        listed = (f"({letter}) {option}" for letter, option in form.lettered.items())
        return ProblemStatement("\n".join([text, *listed]), "choice", form, files)
    if kind == "choice" or (kind is None and options_in(problem)):
        return ProblemStatement(text, "choice", Choice(tuple(options_in(problem))), files)
    forms: dict[Kind, Form] = {"free": Free(), "number": Number(), "yes-no": YesNo()}
    return ProblemStatement(text, kind or "free", forms[kind or "free"], files)
