"""The same rows count as one answer whichever container a language puts them in."""

import pandas as pd
import pytest

from abs_tasks.values.facts import same_facts

ROWS = pd.DataFrame({"shop": ["Avebury", "Brill"], "total": [11, 4]})
TOTALS = ROWS.set_index("shop")["total"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ROWS, TOTALS),
        (ROWS, TOTALS.to_dict()),
        (ROWS, ROWS[["total", "shop"]].rename(columns=str.upper)),
        (ROWS, [("Avebury", 11.0), ("Brill", 4.0)]),
        (ROWS.head(1), {"name": "Avebury", "units": 11}),
        (ROWS.head(1), ROWS.iloc[0]),
        (True, 1),
        ("Yes", True),
        (["Brill"], "Brill"),
        (0.1 + 0.2, 0.3),
    ],
)
def test_the_container_makes_no_difference(first, second):
    assert same_facts(first, second, ordered=True) and same_facts(second, first, ordered=True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ROWS, {"Avebury": 4, "Brill": 11}),
        (ROWS, ["Avebury", "Brill"]),
        (["a", "a", "b"], ["a", "b"]),
        (0, None),
        (0, []),
        (1_000_001, 1_000_000),
        (10**15 + 1, 10**15),
    ],
)
def test_other_facts_differ(first, second):
    assert not same_facts(first, second, ordered=False)


@pytest.mark.parametrize("rows", [ROWS, ROWS["shop"]])
def test_order_counts_only_where_it_was_asked_for(rows):
    backwards = rows[::-1].reset_index(drop=True)
    assert same_facts(rows, backwards, ordered=False) and not same_facts(rows, backwards, ordered=True)
