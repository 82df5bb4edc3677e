import ast

import pandas as pd
import pytest

from abs_tasks import TableQuestion
from abs_tasks.sources.files import Tables
from abs_tasks.tables.pandas.checks.conditions import Conditions
from abs_tasks.tables.pandas.checks.evidence import Evidence, Facts

SALES = pd.DataFrame(
    {
        "shop": ["Leeds", "York", "Hull (East)", "York"],
        "size": ["Large", "Small", "Large", "Small"],
        "class": ["First", "Second", "First", "Third"],
        "year": [2019, 2020, 2021, 2024],
        "units": [3, 40, 700, 9],
    }
)


def left_out(question, code, shown=""):
    tables = Tables({"t": SALES})
    run = Evidence(Facts(), ast.parse(code), None, tables)
    return [found.problem for found in Conditions(tables, question).check(run, shown)]


@pytest.mark.parametrize(
    ("question", "code", "named"),
    [
        ("What did York sell?", "df['units'].sum()", '"York", a value of "shop"'),
        ("Did York outsell Leeds?", "df[df['shop'] == 'York']", '"Leeds", a value of "shop"'),
        ("Units from 2019 to 2021?", "df[df['year'] >= 2019]", "2021"),
        ("Mean of the top 3?", "df.sort_values('units')['units'].mean()", "3"),
        ("Sales of more than 1,500 units?", "df[df['units'] > 0]", "1,500"),
    ],
)
def test_a_condition_that_the_code_ignores_is_named(question, code, named):
    assert left_out(question, code) == [f"The question names {named}, and the code does not use it."]


@pytest.mark.parametrize(
    ("question", "code", "shown"),
    [
        ("What did York sell?", "df[df['shop'].str.lower() == 'york']", ""),
        ("What did York sell?", "df.query('shop == \"York\"')", ""),
        ("What did Hull (East) sell?", "df[df['shop'].str.startswith('Hu')]", ""),
        ("Did York sell most?", "df.groupby('shop')['units'].sum()", "Leeds 3 York 49"),
        ("Do large shops outsell small ones?", "df.groupby('size')['units'].sum().diff()", ""),
        ("What did small shops sell?", "df[df['size'] != 'Large']", ""),
        ("What was the first sale?", "df.iloc[0]", ""),
        ("Units from 2019 to 2024?", "df['units'].sum()", ""),
        ("Units before 2021?", "df[df['year'] <= 2020]", ""),
        ("Which grew more than 5%?", "df[df['units'].pct_change() > 0.05]", ""),
        ("Which took more than 2 hours?", "df[df['units'] > 120]", ""),
        ("Which sold at least 1 unit?", "df['units'].astype(bool)", ""),
    ],
)
def test_a_condition_met_in_another_way_raises_no_alarm(question, code, shown):
    assert left_out(question, code, shown) == []


async def test_the_repair_is_told_the_condition_unless_the_question_is_private():
    feedback = []
    for private in (False, True):
        async with TableQuestion(SALES, "What did york sell?", private=private) as task:
            _, seen = await task.apply(await task.first_state(), "answer = df['units'].sum()")
        assert (len(seen.hints), seen.objections) == (1, ())
        feedback.append(seen.hints[0])
    assert ["York" in text for text in feedback] == [True, False]


async def test_a_value_sought_in_a_lookalike_column_and_a_count_that_skips_rows_get_hints():
    trips = pd.DataFrame(
        {
            "borough": ["Queens", "Queens", "Bronx"],
            "zone": ["Queens Village", "Astoria", "Belmont"],
            "tip": [1.0, None, 2.0],
        }
    )
    cases = [
        ("How many trips began in Queens?", "df['zone'].str.contains('Queens').sum()", ["other_column"]),
        ("How many trips began in Queens?", "df[df.borough == 'Queens']['zone'].count()", []),
        (
            "How many trips began in Queens?",
            "df[df.borough == 'Queens']['tip'].count()",
            ["count_skipped_rows"],
        ),
        ("How many tips were given in Queens?", "df[df.borough == 'Queens']['tip'].count()", []),
    ]
    for question, code, checks in cases:
        async with TableQuestion(trips, question, private=True) as task:
            _, seen = await task.apply(await task.first_state(), f"answer = {code}")
        assert ([hint.split("'")[1] for hint in seen.hints], seen.objections) == (checks, ())
