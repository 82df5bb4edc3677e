import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_tasks.reasoning.forms import Choice, Free, Number, YesNo, options_in, read_number, same_answer
from abs_tasks.reasoning.steps import first_step, meaning, stated_answer


@pytest.mark.parametrize(
    ("reply", "step"),
    [
        ("Step 1: 3 * 4 = 12.\nStep 2: 12 - 2 = 10.\nAnswer: 10", "Step 1: 3 * 4 = 12."),
        ("Let me see.\n\n**Step 1:** Add.\nThat is 7.\n\n**Step 2:** Halve.", "**Step 1:** Add.\nThat is 7."),
        ("1. Add.\r\n2. Halve.", "1. Add."),
        ("Step 3: 12 - 2 = 10.\nAnswer: 10", "Step 3: 12 - 2 = 10.\nAnswer: 10"),
        ("Answer: 10\nStep 1: Because.", "Answer: 10"),
        ("2.5 litres are left.", "2.5 litres are left."),
        ("Step 1:", None),
        (" \n", None),
    ],
)
def test_a_reply_is_cut_after_its_first_step(reply, step):
    assert first_step(reply) == step


def test_steps_merge_by_their_words_but_not_across_numbers_or_signs():
    assert meaning("Step 1: So  3 + 4 = 7.") == meaning("**Step 2:** so 3+4=7")
    assert len({meaning(step) for step in ("3 + 4", "3 - 4", "3.4", "3 4")}) == 4


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Answer: 18", 18),
        ("**Answer:** $1,234.50.", 1234.5),
        ("**Final Answer**: **-5** degrees", -5),
        ("Answer:\n\\(\\boxed{\\frac{3}{4}}\\)", 0.75),
        ("Answer: 9 * 2 = 18 dollars (from 9 eggs)", 18),
        ("So the answer is 18.", 18),
        ("Step 2: It is 72. Answer: 72", 72),
        ("Work.\n#### 1,000", 1000),
        ("Answer: 1.8 billion", 1_800_000_000),
        ("Answer: 2 1/2 hours", 2.5),
        ("Answer: 12 cm^2", 12),
        ("Answer: -$7", -7),
        ("Answer: 40%", 40),
        ("Answer: 12345678901234567891", 12345678901234567891),
        ("Answer: 3\nNo, wait.\nAnswer: 4", 4),
        ("Answer: 3 or 4", None),
        ("Answer: 5-6", None),
        ("Answer: 1,5", None),
        ("Answer: 2**5", None),
        ("Answer: 3/0", None),
        ("Answer: many", None),
    ],
)
def test_a_number_is_read_as_written_or_not_at_all(text, number):
    assert Number().read(stated_answer(text).text) == number


@given(st.integers(-(10**12), 10**12), st.sampled_from(["{}", "{:,}", "{:,}.00", "about {} in all"]))
def test_a_whole_number_reads_back_in_any_style(number, style):
    assert read_number(style.format(number)) == number


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("C", "C"),
        ("(b)", "B"),
        ("B) $67.40", "B"),
        ("option D", "D"),
        ("a bank", "C"),
        ("A bank", "C"),
        ("67.4012", "B"),
        ("A man would know", None),
        ("(A) or (B)", None),
        ("F", None),
        ("61.4", None),
    ],
)
def test_a_choice_is_read_by_letter_words_or_number(text, letter):
    assert Choice(("$61", "$67.40", "bank", "none")).read(text) == letter


@pytest.mark.parametrize(
    ("text", "value"), [("Yes, it can", True), ("no", False), ("yes or no", None), ("nothing", None)]
)
def test_yes_and_no(text, value):
    assert YesNo().read(text) is value


def test_a_free_answer_is_a_number_only_if_it_is_nothing_else():
    texts = ["$1,200", "007", "3/4", "3 hours", "22:25"]
    assert [Free().read(text) for text in texts] == [1200, "007", "3/4", "3 hours", "22:25"]
    assert same_answer("The blue box", "blue  box.") and same_answer(2, 2.0)
    assert not same_answer("3 hours", "3 minutes") and not same_answer(2.0, "2 hours")


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        ("Which? (A) red, (B) blue", ["red", "blue"]),
        ("Which?\nA. red\nB. blue\nC. pink", ["red", "blue", "pink"]),
        ("A train leaves town A. It reaches town B. When?", []),
        ("Is (B) first, or (A)?", []),
    ],
)
def test_options_are_found_only_where_they_are_listed(problem, options):
    assert list(options_in(problem)) == options
