from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.benchmarks.tablebench.answers import answer_text
from abs_tasks.benchmarks.tablebench.metrics import final_answer, rouge_l, score_text


@pytest.mark.parametrize(
    ("reference", "answer", "official", "corrected"),
    [
        ("10.6", "106", 1, 0),
        ("-5", "5", 1, 0),
        ("10.6", "10.60", 0, 1),
        ("10.6", "10.57", 0, 1),
        ("10.6", "10.54", 0, 0),
        ("1,652,171", "1652171", 1, 1),
        ("100,200", "100, 200", 0, 1),
        ("37.64%", "37.64", 1, 1),
        ("37.64%", "0.3764", 1, 1),
        ("-12.45%.", "-12.45", 1, 1),
        ("0", "12%", 0, 0),
        ("0.12", "12%", 1, 1),
        ("The Reunion", "reunion.", 1, 1),
        ("china, argentina, chile", "China, Peru, Chile", 0, 2 / 3),
        ("china", "china, peru", 0, 0.5),
        ("7", "seven", 0, 0),
        ("A", "", 1, 0),
        ("7", "9" * 5000, 0, 0),
    ],
)
def test_exact_match(reference, answer, official, corrected):
    score = score_text("Aggregation", reference, answer)
    assert (score.official, score.corrected) == (official, corrected)


@pytest.mark.parametrize(
    ("reference", "answer", "official", "corrected"),
    [
        ("100", "110", 1, 1),
        ("100", "111", 0, 0),
        ("52.08", "51", 0, 1),
        ("-40", "-43", 1, 1),
        ("No correlation, 0.10", "No correlation, 0.11", 0, 1),
        ("Weak positive correlation, 0.55", "Weak positive correlation, 0.31", 0, 0.5),
    ],
)
def test_match_within_a_tenth(reference, answer, official, corrected):
    score = score_text("StatisticalAnalysis", reference, answer)
    assert (score.official, score.corrected) == (official, corrected)


def test_the_answer_is_the_rest_of_the_first_final_answer_line():
    assert final_answer("final answer: 1\nFinal Answer: 2 \nFinal Answer: 3") == "2"
    assert final_answer("It is 4.") == ""


def test_rouge_l_counts_the_longest_common_subsequence():
    assert rouge_l("Sales rose in the north, then fell.", "sales fell in north") == 2 * 3 / (6 + 4)
    assert rouge_l("anything", "") == 0


@given(st.text(), st.text(), st.sampled_from(["Counting", "TrendForecasting", "CausalAnalysis"]))
def test_any_two_texts_score_from_0_to_1(reference, answer, subtype):
    score = score_text(subtype, reference, answer)
    assert 0 <= score.official <= 1 and 0 <= score.corrected <= 1


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (3.0, "3"),
        (100.0, "100"),
        (-0.0, "0"),
        (0.1 + 0.2, "0.3"),
        (26.571428, "26.57"),
        (0.345, "0.345"),
        (0.00012345, "0.00012"),
        (1e22, "10000000000000000000000"),
        (True, "Yes"),
        (["a", 2.0, [3]], "a, 2, 3"),
        ([{"city": "Tondo", "density": 39868.4912}], "Tondo, 39868.49"),
        ("two\nlines", "two lines"),
    ],
)
def test_a_computed_answer_as_text(value, text):
    assert answer_text(value, "Aggregation") == text


def test_a_correlation_keeps_two_decimals():
    assert answer_text(["No correlation", 0.1], "CorrelationAnalysis") == "No correlation, 0.10"


@given(st.floats(min_value=-1e11, max_value=1e11))
def test_a_number_as_text_stays_within_its_rounding(value):
    assert abs(Decimal(answer_text(value, "Aggregation")) - Decimal(value)) <= Decimal("0.0056")
