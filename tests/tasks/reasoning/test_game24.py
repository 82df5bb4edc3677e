import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks import Game24
from abs_tasks.reasoning.examples import examples_of
from abs_tasks.reasoning.expressions import value_of
from abs_tasks.reasoning.game24 import fault_in


async def play(numbers, *steps, **options):
    game = Game24(numbers, **options)
    state = await game.first_state()
    for step in steps:
        state, seen = await game.apply(state, step)
    return seen


@pytest.mark.parametrize(
    "moves",
    [
        ["8 / 3 = 8/3", "3 - 8/3 = 1/3", "8 / 1/3 = 24"],
        ["Step 1: 8 ÷ 3 = 2.67 (left: 2.67 3 8)", "Step 2: 3 − 2.67 = 0.33", "Step 3: 8 / (0.33) = 24"],
    ],
)
async def test_moves_are_followed_in_exact_fractions_to_an_expression(moves):
    seen = await play([3, 3, 8, 8], *moves)
    assert (seen.answer.value, seen.verified) == ("8 / (3 - (8 / 3))", True)


@pytest.mark.parametrize(
    ("steps", "feedback"),
    [
        (["4 * 6 = 24"], "There is no 6 to use. The numbers left are 4 7 8 8."),
        (["7 + 7 = 14"], "There is no 7 to use"),
        (["4 * 7 = 27"], "4 * 7 is 28, not 27."),
        (["8 - 8 = 0", "4 / 0 = 0"], "divides by zero"),
        (["8 + 8 = 16", "16 + 4 = 20", "20 + 7 = 27"], "That leaves 27, not 24."),
        (["Let me think."], "Combine two of 4 7 8 8"),
        (["Answer: 8 + 8 + 8 = 24"], "each of 4 7 8 8 exactly once"),
        (["Answer: 4 + 7 + 8 + 8"], "It makes 27, not 24."),
    ],
)
async def test_an_illegal_move_gets_its_cause_as_feedback(steps, feedback):
    assert feedback in (await play([4, 7, 8, 8], *steps)).error


async def test_moves_that_leave_the_same_numbers_merge():
    one, other = [await play([4, 7, 8, 8], move) for move in ("4 + 7 = 11", "7 + 4 = 11 (left: 1 2)")]
    assert one.key == other.key and one.text == "Left: 8 8 11."


async def test_without_checks_the_model_gets_no_help():
    assert (await play([4, 7, 8, 8], "4 * 6 = 25", move_checks=False)).error is None
    seen = await play([4, 7, 8, 8], "Answer: 4 × 6 = 24", move_checks=False)
    assert (seen.answer.value, seen.verified) == ("4 * 6", False)


@pytest.mark.parametrize(
    "text", ["2**3", "7 // 2", "1.5 * 2", "__import__('os')", "1 / (2 - 2)", "()", "(" * 150, "3(4)"]
)
def test_only_the_four_operations_have_a_value(text):
    assert value_of(text) is None


@given(st.integers(1, 13), st.integers(1, 13), st.integers(1, 13))
def test_division_loses_nothing(a, b, c):
    assert value_of(f"({a} / {b} - {c}) * {b}") == Fraction(a - b * c)


async def test_our_own_examples_are_legal_games():
    for shown in examples_of("game24").solved:
        numbers = [*map(int, re.findall(r"\d+", shown.problem)[1:])]
        *moves, answer = shown.solution.splitlines()
        assert (await play(numbers, *moves)).verified
        assert fault_in(answer.removeprefix("Answer: "), numbers) is None


def test_the_sums_in_our_own_examples_hold():
    sums = [
        found
        for subject in ("arithmetic", "algebra", "general")
        for shown in examples_of(subject).solved
        for found in re.findall(
            r"(?<![\w.] \* )(?<![\d./] [-+*/] )(?<![\d.])(\(?\d+(?:\)? ?[-+*/] ?\d+)+) = (\d+(?:/\d+)?)",
            shown.solution,
        )
    ]
    assert len(sums) > 20
    assert [(left, right) for left, right in sums if value_of(left) != Fraction(right)] == []
