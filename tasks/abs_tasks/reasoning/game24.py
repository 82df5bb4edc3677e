"""The Game of 24: make 24 from four numbers with + - * and /, using each once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from abs_agent.errors import InputError
from abs_agent.task import Answer, Observation
from abs_tasks.reasoning.expressions import in_ascii, value_of
from abs_tasks.reasoning.prose import ProseTask
from abs_tasks.reasoning.steps import meaning, stated_answer, without_heading

TARGET = 24
_NUMBER = r"\(?(-?\d{1,9}(?:\.\d{1,12}|/[1-9]\d{0,8})?)\)?"
_MOVE = re.compile(rf"(?<![\d./]){_NUMBER} ?([-+*/]) ?{_NUMBER} ?[=≈] ?{_NUMBER}")


@dataclass(frozen=True, slots=True)
class _Term:
    value: Fraction
    expression: str


Terms = tuple[_Term, ...]


class _Illegal(Exception):
    """The message is the model's feedback."""


def fault_in(expression: str, numbers: Sequence[int]) -> str | None:
    """Why an expression is no solution; None if it is one."""
    if sorted(re.findall(r"\d+", expression)) != sorted(map(str, numbers)):
        return f"It must use each of {' '.join(map(str, numbers))} exactly once."
    value = value_of(expression)
    if value is None:
        return "It must be an expression of + - * / and brackets, with no division by zero."
    return None if value == TARGET else f"It makes {value}, not {TARGET}."


class Game24(ProseTask[Terms]):
    """The answer is an expression. Without `move_checks` the model gets no help, as in the paper.

    Its examples stay under every profile, since they define how a move is written.
    """

    max_steps = 6
    max_step_tokens = 80
    max_chain_tokens = 256
    rules = (
        "Use only + - * and /, and each number once. "
        "There are exactly three steps, and each combines two of the numbers that are left."
    )

    def __init__(self, numbers: Sequence[int], *, move_checks: bool = True) -> None:
        if len(numbers) != 4 or not all(type(number) is int and 0 <= number < 10**6 for number in numbers):
            raise InputError("The Game of 24 takes four whole numbers under a million, such as 4 7 8 8.")
        super().__init__(f"Make 24 from {' '.join(map(str, numbers))}.", "game24", "the whole expression")
        self._numbers, self._checks = tuple(numbers), move_checks

    async def first_state(self) -> Terms:
        return tuple(_Term(Fraction(number), str(number)) for number in self._numbers)

    async def apply(self, state: Terms, step: str) -> tuple[Terms, Observation]:
        step = in_ascii(step)
        stated = stated_answer(step)
        expression = stated.text.partition("=")[0].strip() if stated else ""
        if not self._checks:
            return state, Observation(answer=Answer(expression)) if expression else Observation(
                key=meaning(step)
            )
        fault = fault_in(expression, self._numbers) if stated else None
        if stated and not fault:
            return state, Observation(answer=Answer(expression), verified=True)
        try:
            return _after(state, without_heading(step), concludes=bool(stated))
        except _Illegal as illegal:
            error = f"That answer is wrong. {fault}" if fault else str(illegal)
            return state, Observation(text=error, error=error)

    def same_answer(self, first: object, second: object) -> bool:
        """Checked solutions are all right, so they do not split the vote."""
        return self._checks or str(first).replace(" ", "") == str(second).replace(" ", "")


def _after(terms: Terms, step: str, *, concludes: bool) -> tuple[Terms, Observation]:
    moves = _MOVE.findall(step)
    if not moves:
        raise _Illegal(f'Combine two of {_listed(terms)}, as in "3 + 5 = 8".')
    for first, sign, second, result in moves[: len(terms) - 1]:
        terms = _move(terms, first, sign, second, result)
    if len(terms) == 1 and terms[0].value == TARGET:
        return terms, Observation(answer=Answer(terms[0].expression[1:-1]), verified=True)
    if len(terms) == 1 or concludes:
        raise _Illegal(f"That leaves {_listed(terms)}, not {TARGET}.")
    return terms, Observation(f"Left: {_listed(terms)}.", key=tuple(sorted(term.value for term in terms)))


def _move(terms: Terms, first: str, sign: str, second: str, result: str) -> Terms:
    left, taken = list(terms), []
    for written in (first, second):
        exact_first = sorted(left, key=lambda term: term.value != Fraction(written))
        term = next((term for term in exact_first if _stands_for(written, term.value)), None)
        if term is None:
            raise _Illegal(f"There is no {written} to use. The numbers left are {_listed(terms)}.")
        left.remove(term)
        taken.append(term)
    expression = f"({taken[0].expression} {sign} {taken[1].expression})"
    value = value_of(expression)
    if value is None:
        raise _Illegal("That divides by zero.")
    if not _stands_for(result, value):
        raise _Illegal(f"{first} {sign} {second} is {value}, not {result}.")
    return (*left, _Term(value, expression))


def _stands_for(written: str, value: Fraction) -> bool:
    """A decimal may be rounded or cut short, as 2.67 and 2.66 are for 8/3."""
    decimals = len(written.partition(".")[2])
    return Fraction(written) == value or (decimals > 0 and abs(Fraction(written) - value) < 10**-decimals)


def _listed(terms: Terms) -> str:
    return " ".join(str(value) for value in sorted(term.value for term in terms))
