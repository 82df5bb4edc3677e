"""`abs-agent solve`: a problem with no table."""

from functools import partial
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
    agent.start()

    from abs_tasks.conversation.outputs import Outputs
    from abs_tasks.conversation.problems import problem_task
    from abs_tasks.conversation.turn import answer_task
    from abs_tasks.frontends.cli.terminal import Terminal

    read = partial(
        problem_task,
        problem,
        kind=kind,
        choices=choice,
        notes=notes,
        code_steps=code_steps,
        move_checks=not no_move_checks,
        sandbox=sandbox,
    )
    terminal = Terminal(as_json=json)
    result = terminal.run(answer_task, agent, read, Outputs(trace=trace))
    if not json and "choice" in result.details:
        return terminal.print_answer(answer=f"({result.answer}) {result.details['choice']}")
    if not json and isinstance(result.answer, bool):
        return terminal.print_answer(answer="yes" if result.answer else "no")
    return terminal.print_answer()
