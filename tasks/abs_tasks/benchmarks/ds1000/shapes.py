"""The three shapes of a DS-1000 prompt, taken apart. Nothing here sees more than the prompt."""

import re
from dataclasses import dataclass

_SCRIPT_END = "# SOLUTION START"
_ASSIGNED = re.compile(r"^([\w, ]+?) *= \.\.\. #", re.MULTILINE)
_QUOTED = re.compile(r"`(\w+)[` ]")
_CALL = re.compile(r"^ +# (?P<outputs>[\w, ]+?) *= (?P<call>\w+\(.*\))$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class FunctionStub:
    """A function whose body is the answer."""

    opening: str
    """Its `def` line, and as much of the body as is given."""
    call: str
    """How the prompt says that it will be called."""


@dataclass(frozen=True, slots=True)
class Problem:
    request: str
    setup: str
    outputs: tuple[str, ...] = ()
    """The variables to fill. Empty when the prompt names none."""
    function: FunctionStub | None = None


def parse_prompt(prompt: str) -> Problem:
    if "<code>" not in prompt:
        return _script(prompt)
    question, _, rest = prompt.partition("<code>")
    question = re.sub(r"^A:$", "", question.removeprefix("Problem:"), flags=re.MULTILINE)
    question = re.sub(r"\n{3,}", "\n\n", question).strip()
    setup, closed, ending = rest.partition("</code>")
    if not closed:
        return _function_body(question, setup)
    hint = ending.partition("BEGIN SOLUTION")[0].strip()
    if assigned := _ASSIGNED.search(hint):
        outputs, hint = _names(assigned[1]), hint[: assigned.start()]
    else:
        # As in "solve this with example variable `model` and put the score in `b`": the first is an input.
        quoted = _QUOTED.findall(hint)
        outputs = tuple(quoted[1:]) if "example variable" in hint else ()
    return Problem(f"{question}\n\n{hint}".strip(), setup.strip("\n"), outputs)


def _script(prompt: str) -> Problem:
    script = prompt.partition(_SCRIPT_END)[0].strip("\n")
    return Problem("Do what the comments in the script below ask.", script)


def _function_body(question: str, code: str) -> Problem:
    setup, found, rest = code.rpartition("\ndef ")
    call = _CALL.search(rest)
    if not found or call is None:
        return Problem(question, code.strip("\n"))
    opening = "def " + rest.partition("    # return the solution")[0].rstrip()
    return Problem(question, setup.strip("\n"), _names(call["outputs"]), FunctionStub(opening, call["call"]))


def _names(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(","))
