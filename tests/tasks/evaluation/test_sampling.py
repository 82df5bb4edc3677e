from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_agent.errors import InputError
from abs_tasks.benchmarks.protocol import Row, split_by_position
from abs_tasks.evaluation.sampling import Sample


def rows_of(types):
    return [
        Row(index, str(index), split_by_position(index), {"type": name, "size": "SL"[index % 2]}, "", "")
        for index, name in enumerate(types)
    ]


ROWS = rows_of(["a"] * 60 + ["b"] * 30 + ["c"] * 10)


def indices(**settings):
    return [row.index for row in Sample(**settings).draw(ROWS)]


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=80), st.integers(1, 90), st.integers())
def test_each_type_gets_its_share_of_a_sample(types, limit, seed):
    drawn = Sample(split="all", limit=limit, seed=seed).draw(rows_of(types))
    assert len({row.index for row in drawn}) == len(drawn) == min(limit, len(types))
    counts = Counter(row.groups["type"] for row in drawn)
    for name, size in Counter(types).items():
        assert abs(counts[name] - len(drawn) * size / len(types)) < 2


def test_skipping_a_sample_gives_the_rows_that_would_extend_it():
    assert indices(split="all", skip=10, limit=20) == indices(split="all", limit=30)[10:]
    for skip, cause in ((-1, "must be 0 or more"), (10**6, "leaves none")):
        with pytest.raises(InputError, match=cause):
            indices(split="all", skip=skip)


def test_a_seed_fixes_the_sample_and_a_larger_limit_extends_it():
    assert indices(split="all", limit=10) == indices(split="all", limit=30)[:10]
    assert set(indices(split="all", limit=10)) != set(indices(split="all", limit=10, seed=1))


def test_dev_and_test_divide_the_rows():
    assert sorted(indices(split="dev")) == list(range(0, 100, 4))
    assert sorted(indices(split="dev") + indices(split="test")) == list(range(100))


def test_only_unites_groups_of_one_breakdown_and_intersects_breakdowns():
    assert sorted(indices(split="all", only=("B", "type=c", "L"))) == list(range(61, 100, 2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "all", "only": ("d",)}, "names no group. The groups are: L, S, a, b, c"),
        ({"split": "dev", "only": ("L",)}, "No row is in the dev split and in L"),
        ({"split": "all", "limit": 0}, "--limit must be at least 1"),
    ],
)
def test_an_empty_sample_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        indices(**settings)
