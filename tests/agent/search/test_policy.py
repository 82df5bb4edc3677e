import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_agent import EntropyBeam, InputError, make_method
from abs_agent.search.trust import trust

scores = st.lists(st.floats(-30, 0) | st.just(-math.inf), min_size=1, max_size=40)
policies = st.builds(
    lambda limits, **rest: EntropyBeam(b_min=min(limits), b_max=max(limits), **rest),
    limits=st.tuples(st.integers(1, 12), st.integers(1, 12)),
    measure=st.sampled_from(["shannon", "gini", "tsallis"]),
    saturation=st.sampled_from(["falling", "rising", "off"]),
    theta=st.floats(0, 1),
)


def test_the_worked_cases_agree():
    lines = Path(__file__).with_name("beam-widths.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    assert len(cases) == 80
    for case in cases:
        policy = EntropyBeam(**case["policy"])
        assert policy.uncertainty(case["trust"]) == pytest.approx(case["uncertainty"], abs=1e-6)
        assert policy.width(case["trust"]) == case["width"]


@given(policies, scores)
def test_uncertainty_and_width_stay_in_bounds(policy, values):
    assert 0 <= policy.uncertainty(values) <= 1
    assert min(policy.b_min, len(values)) <= policy.width(values) <= min(policy.b_max, len(values))


@given(policies, scores, st.randoms())
def test_the_order_of_candidates_does_not_matter(policy, values, random):
    shuffled = random.sample(values, len(values))
    assert policy.uncertainty(shuffled) == policy.uncertainty(values)
    assert policy.width(shuffled) == policy.width(values)


@given(policies, scores)
def test_no_pruned_candidate_is_better_than_a_kept_one(policy, values):
    kept = policy.cut([[value] for value in values]).kept
    pruned = [value for place, value in enumerate(values) if place not in kept]
    assert min(values[place] for place in kept) >= max(pruned, default=-math.inf) - 1e-12


@given(policies, st.sampled_from([0.0, -2.5, -math.inf, math.inf]), st.integers(2, 40))
def test_equal_scores_are_the_greatest_uncertainty(policy, value, count):
    assert policy.uncertainty([value] * count) == pytest.approx(1)


@given(policies, st.integers(0, 9))
def test_one_possible_candidate_is_certainty(policy, impossible):
    assert policy.uncertainty([-1.0] + [-math.inf] * impossible) == 0


@pytest.mark.parametrize(
    ("counts", "uncertainty", "width"),
    [([4], 0, 1), ([3, 1], 0.41, 1), ([2, 2], 0.5, 2), ([2, 1, 1], 0.75, 2)],
)
def test_merged_candidates_are_measured_against_the_number_sampled(counts, uncertainty, width):
    cut = EntropyBeam(b_min=1).cut([[-0.2] * count for count in counts])
    assert (round(cut.uncertainty, 2), len(cut.kept)) == (uncertainty, width)


def test_trust_interpolates_and_ignores_a_term_of_no_weight():
    assert trust(-0.5, 0.8, 0.4) == pytest.approx(0.4 * -0.5 + 0.6 * math.log(0.8))
    assert trust(-math.inf, 1.0, 0) == 0
    assert trust(-0.5, 0.0, 1) == -0.5


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"theta": 1.5}, "theta=1.5"),
        ({"lambda": "nan"}, "lambda=nan"),
        ({"samples": 0}, "samples=0"),
        ({"temperature": "hot"}, "temperature=hot"),
        ({"measure": "renyi"}, "'shannon', 'gini' or 'tsallis'"),
        ({"b_min": 5, "b_max": 3}, "b_min (5) is above b_max (3)"),
        ({"width": 3}, "no such setting"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(settings, named):
    with pytest.raises(InputError) as error:
        make_method("paper", settings)
    assert named in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("values", [[], [-1.0, math.nan]])
def test_trust_that_is_no_numbers_is_refused(values):
    with pytest.raises(InputError):
        EntropyBeam().width(values)
