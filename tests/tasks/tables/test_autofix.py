"""Code that could not run, fixed with no call to the model, on real kernels."""

import pandas as pd
import pytest

from abs_tasks import TableQuestion

TOWNS = pd.DataFrame(
    {
        "Town": ["Åre", "Bodø", "Cork", "Dax"],
        "area ( km2 )": [10.0, 20.0, 30.0, 45.0],
        "Year Founded": [1800, 1850, 1900, 1950],
        "a b": [1, 2, 3, 4],
        "a_b": [5, 6, 7, 8],
    }
)
YEAR = "df['Year Founded']"
ARE, DAX = (f"df[df['Town'] == '{town}']['area ( km2 )']" for town in ("Åre", "Dax"))


async def outcomes(codes, question="What is it?"):
    async with TableQuestion(TOWNS, question) as task:
        root = await task.first_state()
        return {code: (await task.apply(root, code))[1] for code in codes}


async def test_a_fix_is_noted_and_the_fixed_code_gives_the_same_by_itself():
    expected = {
        f"answer = len(df[{YEAR} > 1800 and {YEAR} < 1950])": 2,
        f"answer = len(df[{YEAR} < 1850 or {YEAR} > 1850 and df['a b'] == 4])": 2,
        f"answer = df.loc[{YEAR} == 1850 & df['a b'] == 2, 'a_b'].sum()": 6,
        "answer = df[df['Town'] == 'Åre' | df['Town'] == 'Dax']['a b'].sum()": 5,
        f"answer = len(df[1800 < {YEAR} <= 1950])": 3,
        f"answer = len(df[\n    {YEAR} > 1800\n    and df['a b'] + 1 < 5\n])": 2,
        "answer = df['area (km2)'].sum()": 105,
        "answer = df[df['town'] == 'Bodø'][['year_founded', 'a b']].sum().sum()": 1852,
        "answer = df.groupby('Town')['Area (km2)'].sum().max()": 45,
        "# Åre\nanswer = df[df['year founded'] > 1800 and df['a b'] < 4]['area (km2)'].sum()": 50,
    }
    seen = await outcomes(expected)
    assert {code: (each.answer and each.answer.value, each.objections) for code, each in seen.items()} == {
        code: (value, ()) for code, value in expected.items()
    }
    for code, each in seen.items():
        names = {"df": TOWNS}
        exec(each.mended, names)
        assert names["answer"] == expected[code] and "was fixed automatically" in each.notes[0]
    assert seen["answer = df['area (km2)'].sum()"].notes[0].endswith("'area (km2)' became 'area ( km2 )'.")


async def test_what_could_mean_two_things_is_left_as_written():
    seen = await outcomes(
        [
            "answer = df['A B'].sum()",
            "answer = df['area'].sum()",
            "df['year founded'] = 1\nanswer = df['YEAR FOUNDED'].sum()",
            f"answer = len(df[{YEAR} == 1800 | df['a b'] == 2 & df['a_b'] == 6])",
            f"answer = 1 if {YEAR} > 1800 and {YEAR} < 1900 else 0",
            f"answer = df[{YEAR} > 1850]['a b'] - df[{YEAR} <= 1850]['a b']",
            "df.head()",
            "print(df.shape)\nlen(df)",
            "answer = round(df['a b'].mean())",
            "df.columns = df.columns.str.lower()\nanswer = df['year founded'].max()",
        ]
    )
    assert [each.mended for each in seen.values() if each.mended] == []


@pytest.mark.parametrize(
    "question", ["What is it?", "Round each area to the nearest whole number. What is their mean?"]
)
async def test_code_that_ran_is_never_changed(question):
    expected = {
        "answer = df['area ( km2 )'].round().mean()": 26.25,
        "answer = round(df['a b'].sum() / 3, 2)": 3.33,
        "answer = round((df['a b'] / 10).sum() + 0.1 - 0.4 - 0.7, 2)": 0,
        "len(df)": None,
        f"{YEAR}.max()": None,
    }
    seen = await outcomes([*expected, f"answer = {DAX} - {ARE}"], question)
    assert [each.mended for each in seen.values()] == [None] * 6
    assert {code: seen[code].answer and seen[code].answer.value for code in expected} == expected


async def test_a_column_taken_for_a_table_is_fixed_only_inside_a_filter_of_its_own_table():
    tables = {"towns": TOWNS, "visits": pd.DataFrame({"Town": ["Dax", "Dax", "Åre"], "nights": [1, 2, 4]})}
    async with TableQuestion(tables, "What is it?") as task:
        root = await task.first_state()
        own, joined = [
            (await task.apply(root, f"answer = {rows}['nights'].sum()"))[1]
            for rows in (
                "tables['visits'].loc[(tables['Town'] == 'Dax') & (tables['nights'] > 1)]",
                "tables['towns'].merge(tables['visits'])[tables['nights'] > 1]",
            )
        ]
    assert own.answer.value == 2 and "tables['visits']['nights'] > 1" in own.mended
    assert joined.error and joined.mended is None
