"""Properties of the kernel's own reasoning about order and copies."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.tables.pandas.kernel.origins import Origin, later_copies
from abs_tasks.tables.pandas.kernel.text_order import misordered, natural_key

versions = st.lists(st.tuples(*[st.integers(0, 30)] * 3), min_size=2, max_size=12, unique=True)


@given(versions, st.sampled_from(["", "v"]))
def test_versions_take_the_order_of_their_parts(parts, prefix):
    labels = [prefix + ".".join(map(str, each)) for each in sorted(parts)]
    assert pd.Series(labels[::-1]).sort_values(key=natural_key).tolist() == labels
    assert bool(misordered(labels)) == (sorted(labels) != labels)


@given(st.lists(st.integers(-5000, 5000), min_size=2, max_size=12, unique=True))
def test_numbers_in_text_take_the_order_of_their_values(numbers):
    labels = [f"{number / 4:,}" for number in sorted(numbers)]
    assert pd.Series(labels[::-1]).sort_values(key=natural_key).tolist() == labels


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 2)), min_size=1, max_size=20))
def test_a_copy_is_a_source_that_its_group_has_had_before(rows):
    sources, groups = map(np.array, zip(*rows, strict=True))
    expected = [row[0] >= 0 and row in rows[:place] for place, row in enumerate(rows)]
    assert later_copies(sources, groups).tolist() == expected


@given(st.permutations(range(12)), st.integers(1, 12))
def test_cells_are_known_again_in_any_order_and_not_once_changed(order, kept):
    cells = pd.Series(np.arange(12.0) % 5)
    origin, some = Origin("copied", None, cells, np.arange(12) * 7), cells.iloc[order[:kept]]
    assert origin.sources_of(some).tolist() == [place * 7 for place in order[:kept]]
    assert origin.sources_of(some + 1) is None
