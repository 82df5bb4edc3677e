import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from abs_tasks.execution.probe import describe, fingerprint, state_digest

NUMBERS = st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=20)
# Long arrays take another route.
COPIES = st.sampled_from([1, 1000])


@given(NUMBERS, COPIES)
def test_number_types_and_rounding_noise_do_not_matter(numbers, copies):
    whole = np.tile(numbers, copies)
    assert fingerprint(whole) == fingerprint(whole.astype(float))
    assert fingerprint(whole / 4 + 0.125) == fingerprint((whole / 4 + 0.125) * (1 + 2**-50))


@given(NUMBERS, COPIES, st.data())
def test_any_changed_cell_matters(numbers, copies, data):
    table = pd.DataFrame({"x": np.tile(numbers, copies) + 0.5, "name": "a"})
    row = data.draw(st.integers(0, len(table) - 1))
    for column, value in (("x", table.x[row] + 1), ("name", "b")):
        changed = table.copy()
        changed.loc[row, column] = value
        assert fingerprint(changed) != fingerprint(table)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (2**60, 2**60 + 1),
        (1, "1"),
        (1, True),
        ([1, 2], [[1, 2]]),
        (pd.Series([1, 2]), pd.Series([1, 2], index=[1, 2])),
        (pd.Series(pd.to_datetime(["2024-01-01"])), pd.Series(["2024-01-01"])),
        (LinearRegression(), LinearRegression().fit([[0], [1]], [0, 2])),
    ],
)
def test_these_differ(one, other):
    assert fingerprint(one) != fingerprint(other)


def test_containers_and_the_order_of_keys_do_not_matter():
    assert fingerprint([1, 2]) == fingerprint((1.0, 2.0)) == fingerprint(np.array([1, 2]))
    assert fingerprint({"a": 1, "b": np.nan}) == fingerprint({"b": float("nan"), "a": 1})


@pytest.mark.parametrize(
    ("value", "blank"),
    [(np.nan, True), ([], True), (pd.Series([None]), True), (0, False), ([None, 1], False)],
)
def test_blank_results(value, blank):
    assert describe(value)["blank"] is blank


def test_a_state_is_equal_only_if_every_variable_is_exactly_so():
    def state(price=0.3, **more):
        return state_digest({"df": pd.DataFrame({"price": [price]}), "pd": pd, **more}, {"given"})

    assert state() == state(given=object(), _hidden=object())
    others = [state(0.1 + 0.2), state("0.3"), state(n=1), state(n=1.0), state(n=[1]), state(n={1: 1})]
    assert len({state(), *others}) == 7
    with pytest.raises(TypeError):
        state(groups=pd.Series([1]).groupby([0]))
