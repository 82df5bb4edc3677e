"""`abs-agent solve`: a problem with no table."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from abs_tasks.frontends.cli.flags import SearchFlags


def solve(
    problem: Annotated[str, Parameter(name="PROBLEM")],
    /,
    *,
    kind: Literal["free", "number", "choice", "yes-no", "game24"] | None = None,
    choice: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = (),
    notes: Path | None = None,
    code_steps: bool = False,
    no_move_checks: bool = False,
    json: bool = False,
    trace: Path | None = None,
    search: SearchFlags | None = None,
) -> int:
    """Solve a problem in words, step by step.

    Parameters
    ----------
    problem
        The problem, in quotes.
    kind
        The form of the answer. Default: choice if the problem has options, or else free.
    choice
        An option of a multiple-choice problem. Repeat it for each.
    notes
        A text file of your own definitions.
    code_steps
        Solve it in Python steps that are run, in place of prose.
    no_move_checks
        In the Game of 24, leave the model's moves unchecked.
    json
        Print the result as one JSON object.
    trace
        Save the whole search to this file.
    """
    search = search or SearchFlags()
    agent, sandbox = search.agent(), search.sandbox()

    from abs_tasks.conversation.solve import task_for
    from abs_tasks.frontends.cli import search as searching

    task = task_for(
        problem,
        kind=kind,
        choices=choice,
        notes=notes,
        code_steps=code_steps,
        move_checks=not no_move_checks,
        sandbox=sandbox,
    )
    result = searching.solve(agent, task, trace)
    if not json and "choice" in result.details:
        result = replace(result, answer=f"({result.answer}) {result.details['choice']}")
    elif not json and isinstance(result.answer, bool):
        result = replace(result, answer="yes" if result.answer else "no")
    return searching.report(result, as_json=json)
