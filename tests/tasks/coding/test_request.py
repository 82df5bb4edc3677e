from contextlib import asynccontextmanager

import pandas as pd
import pytest

from abs_agent.errors import InputError
from abs_agent.task import Feedback, Step
from abs_tasks import CodeRequest

SHOP = "import pandas as pd\nshop = pd.DataFrame({'item': ['tea', 'jam', 'rye'], 'price': [3, 5, 2]})"


@asynccontextmanager
async def trying(*arguments, **options):
    """Gives the task, and a function from a candidate's code to its observation."""
    async with CodeRequest(*arguments, **options) as task:
        state = await task.first_state()

        async def attempt(code):
            return (await task.apply(state, code))[1]

        yield task, attempt


def checks(seen):
    return [objection.check for objection in seen.objections]


async def test_the_answer_is_the_value_or_else_what_was_printed_or_written():
    async with trying("Total the prices.", setup=SHOP) as (task, attempt):
        for code, expected in {
            "result = shop.price.sum()\nprint('done')": 10,
            "answer = shop.price.sum()": 10,
            "é = 1; shop.price.sum()": 10,
            "total = shop.price.sum()\nprint(total)": 10,
            "total = 0\nfor price in shop.price:\n    total += price": 10,
            "total = shop.price.sum()\nprint('Total:', total)": "Total: 10",
            "shop.to_csv('out.csv')": "Wrote out.csv.",
        }.items():
            seen = await attempt(code)
            assert (task.answer_object(seen.answer.value), seen.objections) == (expected, ()), code
        changed = await attempt("shop.sort_values('price', inplace=True)")
        assert list(task.answer_object(changed.answer.value)["item"]) == ["rye", "tea", "jam"]


async def test_candidates_merge_by_what_they_produce():
    async with trying("Double the prices.", setup=SHOP) as (task, attempt):
        doubled, added, renamed, reordered = [
            (await attempt(code)).answer.value
            for code in (
                "result = shop.assign(price=shop.price * 2)",
                "shop['price'] = shop.price / 10 * 3 / 0.15\nshop",
                "result = shop.assign(price=shop.price * 2).rename(columns=str.upper)",
                "result = shop.assign(price=shop.price * 2)[::-1]",
            )
        ]
    assert task.same_answer(doubled, added)
    assert not task.same_answer(doubled, renamed)
    assert not task.same_answer(doubled, reordered)


async def test_code_that_overwrites_the_data_or_does_nothing_is_no_solution():
    async with trying("Drop the dearest item.", setup=SHOP) as (_, attempt):
        for code, complaint in {
            "shop = pd.DataFrame({'price': [1]})\nresult = shop.price.sum()": "replaced the given `shop`",
            "rows = {'price': [1]}\nshop = pd.DataFrame(rows)\nshop": "replaced the given `shop`",
            "pass": "did nothing",
            "import math": "did nothing",
            "shop = shop": "did nothing",
            "result = None": "did nothing",
            "!ls": "not valid Python",
        }.items():
            seen = await attempt(code)
            assert seen.answer is None and complaint in seen.error, code
        for code, check in {
            "result = shop.copy()": "unchanged",
            "result = shop[shop.price > 9]": "blank",
            "result = pd.DataFrame({'price': [3, 2]})": "data unused",
            "def drop():\n    return shop[shop.price < 5]": "untried",
        }.items():
            assert checks(await attempt(code)) == [check], code
        for code in ("shop = shop[shop.price < 5]", "result = shop.astype({'price': float})"):
            seen = await attempt(code)
            assert seen.answer and not seen.objections, code


async def test_writing_out_a_given_value_is_objected_to():
    async with trying("Keep prices under the cap.", setup=f"{SHOP}\ncap = 4") as (_, attempt):
        assert checks(await attempt("result = shop[shop.price < 4]")) == ["hard-coded"]
        assert checks(await attempt("cap = 3\nresult = shop[shop.price < cap]")) == ["hard-coded"]
        assert checks(await attempt("result = shop[shop.price < cap].head(4)")) == []


async def test_named_outputs_must_all_be_filled():
    async with trying("Find both ends.", setup=SHOP, outputs=["low", "high"]) as (task, attempt):
        assert "`high`" in (await attempt("low = shop.price.min()")).error
        seen = await attempt("low, high = shop.price.min(), shop.price.max()")
        assert task.answer_json(seen.answer.value) == {"low": 2, "high": 5}


async def test_a_repair_is_told_the_failing_line_and_not_the_rest_of_the_code():
    async with trying("Total the prices.", setup=SHOP) as (task, attempt):
        code = "scratch = 1\nshop['cost'].sum()"
        seen = await attempt(code)
    step = Step(code, seen)
    first, repair, verdict = (
        task.prompt([], None),
        task.prompt([], Feedback(step, seen.error)),
        task.verifier_prompt([], step),
    )
    assert [message.role for message in repair] == [message.role for message in first]
    assert "\nshop['cost'].sum()\nKeyError: 'cost'" in repair[-1].content
    assert "scratch" not in repair[-1].content
    shared = first[-1].content.partition("Reply with")[0]
    assert SHOP in shared and first[:-1] == verdict[:-1]
    assert repair[-1].content.startswith(shared) and verdict[-1].content.startswith(shared)


async def test_the_users_asserts_decide_and_merge_functions():
    check = "def test_clip():\n    assert clip([-1, 2]) == [0, 2]"
    async with trying("Write clip(xs).", setup="sample = [3, -3]", check=check) as (task, attempt):
        wrong = await attempt("def clip(xs):\n    return xs")
        plain = await attempt("def clip(xs):\n    return [max(x, 0) for x in xs]")
        shown = await attempt("def clip(xs):\n    return [x * (x > 0) for x in xs]\nprint(clip([5]))")
    assert "assert clip([-1, 2]) == [0, 2]" in wrong.error
    assert plain.verified and shown.verified and not plain.objections
    assert task.same_answer(plain.answer.value, shown.answer.value)


@pytest.mark.parametrize("expected", ["[2, 3]", [2, 3]])
async def test_an_expected_output_decides(expected):
    async with trying("Sort xs.", setup="xs = [3, 2]", expected=expected) as (_, attempt):
        assert (await attempt("result = sorted(xs)")).verified
        assert "did not give the expected output" in (await attempt("result = xs + xs")).error
        assert checks(await attempt("result = [2, 3]")) == ["data unused"]


async def test_an_empty_result_is_no_fault_when_it_is_expected():
    async with trying("List the negatives.", setup="xs = [3, 2]", expected="[]") as (_, attempt):
        seen = await attempt("result = [x for x in xs if x < 0]")
    assert seen.verified and not seen.objections


async def test_candidates_with_their_own_examples_are_compared_on_each_others():
    async with trying("Find the largest number of a list.") as (task, attempt):
        largest, last_sorted, last = [
            (await attempt(code)).answer.value
            for code in (
                "xs = [1, 2, 3]\n# Solution\nresult = max(xs)",
                "numbers = [9, 4]\n# Solution\nresult = sorted(numbers)[-1]",
                "xs = [8, 3]\n# Solution\nresult = xs[-1]",
            )
        ]
        assert "made up" in task.notes()[0]
    assert task.answer_object(largest) == task.answer_object(last) == 3
    assert not task.same_answer(largest, last)
    assert task.same_answer(largest, last_sorted) and task.same_answer(last_sorted, largest)


async def test_figures_merge_and_add_to_one_that_the_setup_drew():
    setup = "import matplotlib.pyplot as plt\nimport numpy as np\ny = np.random.rand(4)\nplt.plot(y)"
    async with trying("Cap the y axis at 2.", setup=setup) as (task, attempt):
        one, same, other, bare = [
            await attempt(code)
            for code in (
                "plt.ylim(0, 2)",
                "ax = plt.gca()\nax.set(ylim=(0, 2))\nplt.savefig('a.png')\nplt.show()",
                "plt.ylim(0, 3)",
                "plt.clf()\nplt.ylim(0, 2)",
            )
        ]
        assert "did nothing" in (await attempt("plt.show()")).error
    assert one.figures[0].startswith(b"\x89PNG")
    assert task.same_answer(one.answer.value, same.answer.value)
    assert not task.same_answer(one.answer.value, other.answer.value)
    assert not task.same_answer(one.answer.value, bare.answer.value)


async def test_tables_are_read_and_other_files_are_left_to_the_code(tmp_path):
    (tmp_path / "sales.csv").write_text("item,sold\ntea,4\njam,6\n")
    (tmp_path / "rate.json").write_text('{"rate": 2}')
    async with trying("Apply the rate.", sorted(tmp_path.iterdir())) as (task, attempt):
        seen = await attempt("import json\nresult = df.sold.sum() * json.load(open('rate.json'))['rate']")
        reread = await attempt("df = pd.read_csv('sales.csv')\nresult = df.sold.sum() * 2")
        named = await attempt("result = tables['sales'].sold.sum() * 2")
    assert [task.answer_object(s.answer.value) for s in (seen, reread, named)] == [20, 20, 20]
    assert not (seen.objections or reread.objections or named.objections or task.notes())
    assert all(word in task.prompt([], None)[-1].content for word in ("rate.json", "sold"))


async def test_a_failing_setup_is_the_users_to_fix():
    with pytest.raises(InputError, match=r"setup code failed.*ZeroDivisionError"):
        async with trying("Anything.", setup="x = 1 / 0"):
            pass


def test_a_repeat_of_the_setup_is_dropped_from_a_reply():
    task = CodeRequest("Total the prices.", setup=SHOP)
    assert (
        task.find_step(f"```python\n{SHOP}\nshop.price.sum()\n```") == "import pandas as pd\nshop.price.sum()"
    )


def test_a_long_setup_is_shortened_until_it_cannot_be():
    task = CodeRequest("Sum xs.", setup=f"xs = {list(range(5000))}")
    sizes = [len(task.prompt([], None)[-1].content)]
    while task.shorten():
        sizes.append(len(task.prompt([], None)[-1].content))
    assert sizes[0] < 7000 and sizes[-1] < 1000


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([" "], {}, "request is empty"),
        ([pd.DataFrame(), "swapped"], {}, "request is empty"),
        (["x", "absent.csv"], {}, "absent.csv is not a file"),
        (["x"], {"setup": "x = ("}, "setup code is not valid Python"),
        (["x"], {"check": "result == 3"}, "check tests nothing"),
        (["x"], {"outputs": "a, b"}, "cannot be the name of a variable"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(InputError, match=message):
        CodeRequest(*arguments, **options)
