"""The checks on programs that are known to be right, over real tables."""

import json
from pathlib import Path

import pytest

from abs_tasks import TableQuestion
from abs_tasks.tables.intent import asked_decimals
from abs_tasks.values import same_value

CASES = Path(__file__).parents[1] / "reading" / "cases"

# Two model-written routes to each analyst question's answer.
ROUTES = [
    ("(df['island'] == 'Dream').sum()", "df['island'].value_counts()['Dream']"),
    (
        "df[df.species == 'Gentoo'].body_mass_g.mean()",
        "df.groupby('species')['body_mass_g'].mean()['Gentoo']",
    ),
    (
        "df.pivot_table('body_mass_g', 'species', 'sex').eval('MALE - FEMALE').idxmax()",
        "df.groupby(['species', 'sex'])['body_mass_g'].mean().unstack().diff(axis=1).max(axis=1).idxmax()",
    ),
    (
        "(df.flipper_length_mm > df.groupby('species').flipper_length_mm.transform('mean')).sum()",
        "len(df.merge(df.groupby('species').flipper_length_mm.mean().rename('m').reset_index())"
        ".query('flipper_length_mm > m'))",
    ),
    ("df.groupby('day').total_bill.sum().idxmax()", "df.groupby('day').agg({'total_bill': 'sum'}).idxmax()"),
    (
        "df[df.time == 'Dinner'].tip.sum() / df[df.time == 'Dinner'].total_bill.sum() * 100",
        "100 * sum(df[df.time != 'Lunch'].tip) / sum(df[df.time != 'Lunch'].total_bill)",
    ),
    (
        "(df.total_bill / df['size'])[df.day == 'Sat'].median()",
        "df[df.day.isin(['Sat', 'Saturday'])].eval('total_bill / size').median()",
    ),
    ("df.age.isna().sum()", "len(df) - df['age'].count()"),
    (
        "df[df.sex == 'female'].survived.mean() * 100",
        "(df.query('sex == \"female\"').alive == 'yes').mean() * 100",
    ),
    (
        "df.groupby('embark_town').survived.mean().sort_values(ascending=False).index.tolist()",
        "sorted(df.embark_town.dropna().unique(), key=lambda t: -df[df.embark_town == t].survived.mean())",
    ),
    (
        "df[df.sibsp + df.parch + 1 >= 5].survived.mean() * 100",
        "df.query('sibsp + parch > 3').survived.mean() * 100",
    ),
    ("df[df.year == 1955].passengers.sum()", "df.groupby('year').passengers.sum().loc[1955]"),
    (
        "df.groupby('year').passengers.sum().pct_change().idxmax()",
        "np.log(df.pivot(index='year', columns='month', values='passengers').sum(axis=1)).diff().idxmax()",
    ),
    (
        "df.pivot(index='year', columns='month', values='passengers').eval('August > July').sum()",
        "len(df[df.month == 'August'].merge(df[df.month == 'July'], on='year')"
        ".query('passengers_x > passengers_y'))",
    ),
    ("df.loc[df.weight.idxmax(), 'name']", "df[df.weight == df.weight.max()]['name'].iloc[0]"),
    (
        "df[(df.cylinders == 4) & (df.origin == 'japan')].mpg.mean()"
        " - df[(df.cylinders == 4) & (df.origin == 'usa')].mpg.mean()",
        "df[df.cylinders == 4].groupby('origin').mpg.mean().pipe(lambda m: m['japan'] - m['usa'])",
    ),
    (
        "df[df.origin == 'usa'][['horsepower', 'mpg']].corr().iloc[0, 1]",
        "df[df.origin.str.upper() == 'USA'].pipe(lambda us: us.horsepower.corr(us.mpg))",
    ),
    ("df[df.payment == 'cash'].shape[0]", "df.payment.str.contains('cash', na=False).sum()"),
    (
        "(df.dropoff - df.pickup)[df.pickup_borough == 'Queens'].dt.total_seconds().mean() / 60",
        "(df.dropoff - df.pickup).groupby(df.pickup_borough).mean()['Queens'].total_seconds() / 60",
    ),
    (
        "df.groupby('pickup_zone').total.sum().nlargest(3).index.tolist()",
        "df.groupby('pickup_zone', as_index=False).total.sum().nlargest(3, 'total').pickup_zone",
    ),
]


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


async def alarms(row, folder, programs):
    raised = []
    async with TableQuestion([folder / name for name in row["files"]], row["question"]) as task:
        for program in programs:
            _, seen = await task.apply(await task.first_state(), f"answer = {program}")
            assert seen.answer, (program, seen.error)
            assert same_value(seen.answer.value, row["expected"], asked_decimals(row["question"])), program
            raised += [(program, objection.warning) for objection in seen.objections][:1]
    return raised


async def test_no_alarm_on_right_programs_over_public_tables(shared):
    questions = rows(Path(__file__).with_name("analyst.jsonl"))
    raised = [
        await alarms(row, shared / "data" / "tables", routes)
        for row, routes in zip(questions, ROUTES, strict=True)
    ]
    assert [alarm for found in raised for alarm in found] == []


async def test_no_alarm_on_right_programs_over_untidy_files():
    cases = [row for row in rows(CASES / "cases.jsonl") if row["expected"] is not None]
    assert len(cases) == 22
    assert [alarm for row in cases for alarm in await alarms(row, CASES, [row["probe"]])] == []


@pytest.mark.parametrize(
    ("case", "program", "check"),
    [
        (
            "open-21",
            "df.merge(tables['order_lines']).query('category == \"Books\"')['shipping_fee'].sum()",
            "join_multiplied_rows",
        ),
        ("open-22", "df[df['City'] == 'Paris']['Attendees'].sum()", "missed_spellings"),
    ],
)
async def test_the_tempting_wrong_answer_is_objected_to(case, program, check):
    row = next(row for row in rows(CASES / "cases.jsonl") if row["id"] == case)
    async with TableQuestion([CASES / name for name in row["files"]], row["question"]) as task:
        _, seen = await task.apply(await task.first_state(), f"answer = {program}")
    assert seen.answer.value == pytest.approx(row["naive_answer"])
    assert [objection.check for objection in seen.objections] == [check]
