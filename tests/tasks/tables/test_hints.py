"""What the question's words suggest reaches the model, and alone lowers no status."""

import pandas as pd
import pytest

from abs_sandbox import Sandbox
from abs_tasks import TableQuestion
from abs_tasks.sources.files import read_tables
from abs_tasks.tables.intent import asks_for_chart
from abs_tasks.tables.pandas.steps import PandasSteps, kernel_contents
from tests.scripts import agent_for, py, script
from tests.standin.provider import Provider

TRIPS = pd.DataFrame(
    {
        "channel": ["Paid", "Organic", "Paid", "Organic"],
        "port": ["S", "C", "S", "Q"],
        "town": ["Southampton", "Cherbourg", "Southampton", "Queenstown"],
        "price": [3.6, 4.4, 3.7, 5.2],
        "order_id": [1, 2, 3, 4],
    }
)
LINES = pd.DataFrame({"order_id": [1, 1, 2], "kind": ["Book", "Book", "Toy"]})
BOOKS = "df.merge(tables['lines']).query('kind == \"Book\"')"

# The question, the answer's code, and words of its hint under each profile.
CASES = [
    ("What is the highest price paid?", "df.price.max()", None, None),
    ("What is the highest price in the paid channel?", "df.price.max()", '"Paid"', '"Paid"'),
    ("Mean price from Southampton?", "df[df.port == 'S'].price.mean()", None, None),
    ("Mean price from Southampton?", "df[df.port == 'C'].price.mean()", "Southampton", "Southampton"),
    ("Plot the price by town.", "df.groupby('town').price.sum()", "A chart was", "A chart was"),
    ("What is the total price?", "df.groupby('town').price.sum()", "One figure", None),
    ("Which prices are over 9?", "df.price[df.price > 9].tolist()", "matched no rows", None),
    ("Mean price, to 1 decimal?", "df.price.mean()", "1 decimals", "1 decimals"),
    (
        "Round each price to the nearest whole number. What is their mean?",
        "df.price.round().mean()",
        None,
        None,
    ),
    ("What percentage cost over 4?", "(df.price > 4).mean()", "by 100", "by 100"),
    ("What percentage cost over 4?", "(df.price > 4).mean() * 100", None, None),
    ("How many orders hold a book?", f"len({BOOKS})", "distinct keys", "distinct keys"),
    ("How many lines hold a book?", f"len({BOOKS})", None, None),
]


async def test_a_hint_is_given_only_where_the_words_plainly_ask_for_something_else():
    tables = read_tables({"trips": TRIPS, "lines": LINES})
    async with Sandbox(**kernel_contents(tables)) as root:
        for question, code, *expected in CASES:
            branch = await PandasSteps(tables, question).run(root, f"answer = {code}", ())
            for profile, words in zip(("small", "strong"), expected, strict=True):
                seen = await PandasSteps(tables, question, profile=profile).observe(
                    branch, [f"answer = {code}"]
                )
                assert seen.answer
                assert not seen.objections
                assert [words in hint for hint in seen.hints] == [True] if words else not seen.hints, question


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("How many matches ended in a win, draw or loss?", False),
        ("Count the results: win, draw, loss.", False),
        ("Did they win and draw more often at home?", False),
        ("Sum the goals, and draw a chart of them.", True),
        ("Draw goals against shots.", True),
    ],
)
def test_a_draw_is_a_chart_only_as_a_command(question, asks):
    assert asks_for_chart(question) is asks


async def test_a_hinted_answer_is_repaired_or_stays_agreed():
    whole, part = py("answer = df.price.max()"), py("answer = df[df.town == 'Cherbourg'].price.max()")
    results = []
    for steps in ([whole], lambda last: [part if "does not use it" in last else whole]):
        with Provider(script(steps)) as provider:
            task = TableQuestion(TRIPS, "What is the highest price from Cherbourg?")
            results.append(await agent_for(provider).solve(task))
    assert (results[0].status, results[0].answer, results[1].answer) == ("agreed", 5.2, 4.4)
