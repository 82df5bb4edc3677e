import pytest

from examples.rivals.marking import holds


@pytest.mark.parametrize(
    ("expected", "answer", "is_right"),
    [
        (74.2, 74.20382165605095, True),
        (74.2, 0.742, False),
        (3408, "The sum for 1955 is 3,408.", True),
        (124, [[124]], True),
        (124, 124.4, False),
        (-0.752, 0.752, False),
        (5, list(range(12)), False),
        ("Gentoo", "It is the gentoo penguin", True),
        ("Gentoo", None, False),
        (["York", "Hull"], [["York", 9], ["Hull", 4]], True),
        (["York", "Hull"], "Hull, York", False),
    ],
)
def test_a_rival_is_right_in_any_form_that_holds_the_value(expected, answer, is_right):
    assert holds(expected, answer) is is_right
