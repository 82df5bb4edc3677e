"""Each check, where it must fire and where it must not, on real kernels."""

import pandas as pd
import pytest

from abs_tasks import SandboxOptions, TableQuestion

TABLES = {
    "orders": pd.DataFrame(
        {
            "order": [1, 2, 3, 4],
            "city": ["Paris", "paris ", "Lyon", "Nice"],
            "status": ["Paid", "Paid", "Refunded", "Paid"],
            "store": ["Store 1", "Store 2", "Store 1", "Store 2"],
            "year": [2023, 2023, 2024, 2024],
            "fee": [5.0, 7.0, 9.0, 11.0],
        }
    ),
    "lines": pd.DataFrame(
        {"order": [1, 1, 2, 3], "kind": ["Book", "Book", "Toy", "Book"], "qty": [1, 2, 3, 4]}
    ),
}
JOIN = "both = df.merge(tables['lines'], on='order')\n"

FIRES = {
    "tables_not_used": [
        "answer = 32",
        "print(df)\nanswer = 'Paris'",
        "total = df['fee'].sum()\ntotal = 5 + 7\nanswer = total",
        "plt.bar(['a', 'b'], [1, 2])",
    ],
    "typed_in_data": [
        "df = pd.DataFrame({'fee': [5, 7, 9]})\nanswer = df['fee'].sum()",
        "cost = pd.Series([1.5, 2.5, 3.5, 4.5])\nanswer = (df['fee'] - cost).sum()",
    ],
    "filter_matched_nothing": [
        "answer = len(df[df['status'] == 'paid'])",
        "answer = (df['status'] == 'Refund').sum()",
        "answer = (df['year'] == '2023').sum()",
        "answer = len(df[df['city'] == 'Refunded'])",
        "answer = df[df['city'].isin(['Nice', 'Lyonn'])]['fee'].sum()",
        "answer = df.loc[df['city'] == 'Oslo', 'fee'].sum()",
        "least = 100\nanswer = df.query('fee > @least')['fee'].max()",
        "answer = df[df['fee'] > 100]['fee'].mean() > 3",
        "answer = len(df[df['status'].str.contains('paid')])",
    ],
    "missed_spellings": [
        "answer = df[df['city'] == 'Paris']['fee'].sum()",
        "answer = df[df['city'].str.lower() == 'paris']['fee'].sum()",
        "answer = df[df['city'] != 'Paris']['fee'].sum()",
        "answer = df.query(\"city == 'Paris'\")['fee'].sum()",
        "answer = df[df['city'].str.contains('Paris')]['fee'].sum()",
        "answer = df.groupby('city')['fee'].sum().idxmax()",
        "answer = df['city'].nunique()",
    ],
    "join_multiplied_rows": [
        JOIN + "answer = both['fee'].sum()",
        JOIN + "answer = both[both['kind'] == 'Book']['fee'].sum()",
        JOIN + "answer = both.groupby('status')['fee'].sum()",
        JOIN + "answer = both.groupby('status').agg(total=('fee', 'sum'))",
        JOIN + "answer = sum(both['fee'])",
        JOIN + "answer = np.sum(both['fee'])",
        JOIN + "answer = both[both['kind'] == 'Book'].reset_index(drop=True)['fee'].sum()",
        "answer = pd.merge(tables['lines'], right=df)['fee'].sum()",
        "answer = df.set_index('order').join(tables['lines'].set_index('order'))['fee'].sum()",
    ],
    "selection_unused": [
        "rows = df[df['year'] == 2023]\nanswer = df['fee'].sum()",
        "df.sort_values('fee').head(2)\nanswer = df['fee'].mean()",
        "df['year'] == 2023\nanswer = df['fee'].mean()",
    ],
    "changed_nothing": [
        "df.drop_duplicates('year')\nanswer = len(df)",
        "df[df['year'] == 2023]\nanswer = df['fee'].sum()",
        "df[df['year'] == 2023]['fee'] = 0\nanswer = df['fee'].sum()",
    ],
    "misaligned_rows": ["answer = df[df['year'] == 2023]['fee'] - df[df['year'] == 2024]['fee']"],
    "tie": ["answer = df.loc[df['year'].idxmax(), 'city']", "answer = df['store'].value_counts().idxmin()"],
    "first_of_many": [
        "answer = df[df['year'] == 2024]['city'].iloc[0]",
        "answer = df.loc[df['year'] == df['year'].max(), 'fee'].iloc[0]",
    ],
    "empty_answer": [
        "answer = df['fee'].shift(9).mean()",
        "answer = df['fee'].sum() / np.float64(0)",
    ],
}

SOUND = [
    "answer = df.loc[df['fee'] > 100, 'fee'].sum()",
    "answer = [fee for fee in df['fee'] if fee > 99]",
    "df.dropna()\nanswer = len(df)",
    "answer = len(df[df['fee'] > 100])",
    "answer = int((df['status'] == 'Cancelled').sum())",
    "answer = df[df['store'] == 'Store 7'].shape[0]",
    "answer = len(df[df['fee'] > 100]) / len(df) * 100",
    "answer = not df[df['fee'] > 100].empty",
    "answer = 'no' if df[df['fee'] > 100].empty else 'yes'",
    "late = df[df['year'] == 2023]\nanswer = len(late[late['status'] == 'Refunded'])",
    "answer = df.groupby('year').apply(lambda part: len(part[part['status'] == 'Refunded'])).max()",
    "answer = df[df['city'].str.strip().str.lower() == 'paris']['fee'].sum()",
    "answer = df[(df['city'] == 'Paris') | (df['city'] == 'paris ')]['fee'].sum()",
    "answer = df[df['city'].str.contains('paris', case=False)]['fee'].sum()",
    "answer = df[df['city'] == 'Lyon']['fee'].sum()",
    "print(df['city'].unique())\nanswer = df['fee'].sum()",
    JOIN + "answer = both['qty'].sum()",
    JOIN + "answer = (both['qty'] * both['fee']).sum()",
    JOIN + "answer = both.drop_duplicates('order')['fee'].sum()",
    JOIN + "answer = both.drop_duplicates('order', ignore_index=True)['fee'].sum()",
    JOIN + "answer = both[both['kind'] == 'Toy']['fee'].sum()",
    JOIN + "answer = both.groupby('status').agg({'qty': 'sum', 'fee': 'max'})",
    JOIN + "answer = both.groupby('order')['fee'].first().sum()",
    "answer = df.merge(tables['lines'].groupby('order', as_index=False)['qty'].sum())['fee'].sum()",
    "if df['fee'].sum() > 3:\n    answer = 'yes'\nelse:\n    answer = 'no'",
    "found = []\nfor fee in df['fee']:\n    found.append(fee)\nanswer = max(found)",
    "def total():\n    return df['fee'].sum()\nanswer = total()",
    "answer = {}\nfor year, part in df.groupby('year'):\n    answer[year] = len(part)",
    "rate = pd.Series({2023: 1.1, 2024: 1.2})\nanswer = (df['fee'] * df['year'].map(rate)).sum()",
    "answer = pd.cut(df['fee'], [0, 6, 10, 20]).value_counts().max()",
    "least = 6\nanswer = df.query('fee > @least')['fee'].sum()",
    "df.plot.bar(x='order', y='fee')",
    "df.head()\ndf.dropna(inplace=True)\nanswer = len(df)",
    "df = df[df['year'] == 2023]\nanswer = df['fee'].sum()",
    "answer = df[df['year'] == 2023]\nprint('done')",
    "answer = df.loc[df['year'].idxmax(), 'year']",
    "answer = df[df['year'] == 2023]['status'].iloc[0]",
    "answer = df[df['year'] == 2024].sort_values('fee')['city'].iloc[0]",
    "fees = df[df['year'] == 2024]['fee']\nanswer = fees.iloc[-1] - fees.iloc[0]",
]


async def objections(codes, python=None):
    found = {}
    async with TableQuestion(TABLES, "What is it?", sandbox=SandboxOptions(python=python)) as task:
        root = await task.first_state()
        for code in codes:
            branch, seen = await task.apply(root, code)
            await task.release(branch)
            assert seen.error is None, (code, seen.error)
            found[code] = seen.objections
    return found


@pytest.mark.parametrize("check", FIRES)
async def test_a_check_fires(check):
    found = await objections(FIRES[check])
    assert [code for code, said in found.items() if check not in {item.check for item in said}] == []


async def test_no_check_objects_to_sound_code():
    assert {code: said for code, said in (await objections(SOUND)).items() if said} == {}


async def test_feedback_names_the_values_to_use():
    codes = [
        FIRES["filter_matched_nothing"][0],
        FIRES["missed_spellings"][0],
        FIRES["join_multiplied_rows"][0],
    ]
    feedback = [said[0].feedback for said in (await objections(codes)).values()]
    assert 'No row has "paid" in the column "status". The column has "Paid".' in feedback[0]
    assert 'missed other spellings of the same value: "paris "' in feedback[1]
    assert '"fee" was then summed over 4 copies of 3 rows' in feedback[2]


async def test_an_answer_inherits_the_faults_of_earlier_steps():
    async with TableQuestion(TABLES, "What is it?") as task:
        joined, _ = await task.apply(await task.first_state(), JOIN)
        _, summed = await task.apply(joined, "answer = both['fee'].sum()")
        _, retold = await task.apply(joined, "answer = 26.0")
    assert [item.check for item in summed.objections] == ["join_multiplied_rows"]
    assert [item.check for item in retold.objections] == ["tables_not_used"]


async def test_a_mere_look_is_not_held_against_the_answer():
    async with TableQuestion(TABLES, "What is it?") as task:
        look = "print(df['city'].value_counts(), df[df['status'] == 'paid'])"
        looked, _ = await task.apply(await task.first_state(), look)
        _, seen = await task.apply(looked, "answer = df[df['status'] == 'Paid']['fee'].sum()")
    assert (seen.answer.value, seen.objections) == (23, ())


async def test_an_error_that_an_empty_filter_caused_names_the_filter():
    async with TableQuestion(TABLES, "What was the fee in Rome?") as task:
        root = await task.first_state()
        _, slip = await task.apply(root, "answer = df[df['city'] == 'lyon']['fee'].iloc[0]")
        _, absent = await task.apply(root, "answer = df[df['city'] == 'Rome']['fee'].iloc[0]")
    assert 'The column has "Lyon".' in slip.error
    assert absent.refusal.startswith('No row has "Rome"')


async def test_the_checks_work_under_the_oldest_pandas(old_python):
    codes = [
        code
        for code in [*SOUND, *(code for codes in FIRES.values() for code in codes)]
        if "plt." not in code and ".plot" not in code
    ]
    found = await objections(codes, old_python)
    assert [code for code, said in found.items() if bool(said) == (code in SOUND)] == []


async def test_an_answer_of_another_form_than_was_asked_gets_a_hint():
    asked = {
        "How many cities ordered, and which spent most?": [
            ("answer = df['fee'].idxmax()", ["row_number"]),
            ("best = df[df['year'] > 2023]['fee'].idxmin()\nanswer = best", ["row_number"]),
            ("answer = df['status'].unique().tolist()", ["not_a_number"]),
            ("answer = df.loc[df['fee'].idxmax(), 'order'] - 1", []),
            ("answer = df.set_index('order')['fee'].idxmax()", []),
            ("answer = df['year'].head(3).value_counts().idxmax()", []),
            ("answer = ['Nice', df['status'].nunique()]", []),
        ],
        "What is the total fee?": [("answer = df.groupby('year')['fee'].sum()", ["not_one_figure"])],
        "Is there a fee at all?": [
            ("answer = len(df['fee'])", ["not_yes_or_no"]),
            ("answer = df['fee'].notna().any()", []),
        ],
        "Do you know the total fee?": [("answer = df['fee'].sum()", [])],
        "Is the mean fee or the median fee larger?": [("answer = df['fee'].mean()", [])],
        "What is the total fee per year?": [("answer = df.groupby('year')['fee'].sum()", [])],
        "What was the first fee of 2024?": [("answer = df[df['year'] == 2024]['fee'].iloc[0]", [])],
        "Now by year": [
            ("answer = df.groupby('year')['fee'].sum().sum()", ["no_breakdown"]),
            ("answer = df.groupby('year')['fee'].sum().head(1)", []),
        ],
        "What is the fee for each status?": [("answer = df['fee'].sum()", ["no_breakdown"])],
        "What is the highest fee by store?": [("answer = df['fee'].max()", [])],
        "What is the mean of fee divided by order?": [("answer = (df['fee'] / df['order']).mean()", [])],
        "Add up the fees by store. What is their mean?": [("answer = df['fee'].sum() / 2", [])],
        "Which row and which statuses have the highest fee?": [
            ("answer = df['fee'].idxmax()", []),
            ("answer = df['status'].unique().tolist()", []),
        ],
    }
    for question, cases in asked.items():
        async with TableQuestion(TABLES, question, private=True) as task:
            seen = [(await task.apply(await task.first_state(), code))[1] for code, _ in cases]
        assert [[hint.split("'")[1] for hint in each.hints] for each in seen] == [
            checks for _, checks in cases
        ]
        assert not any(each.objections for each in seen)


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("answer = sum(df['fee'] > 5 and df['fee'] < 9)", "(a > 1) & (b < 2)"),
        ("answer = sum(df['city'] == 'Nice' & df['fee'] < 9)", "(a > 1) & (b < 2)"),
        ("answer = df['Lyon'].sum()", '"Lyon" is a value in the column "city"'),
        ("answer = df[['city']]['fee'].sum()", "The table has that column"),
        ("answer = df[df['year'] == 2024]['fee'][0]", "take a position with .iloc"),
        ("answer = df.nlargest(2, 'store')", "is text"),
        ("answer = df['store'].mean()", "is text"),
        ("answer = df['fee'] > df.groupby('store')['fee'].mean()", ".transform("),
        ("answer = df['store'].str.split(' (')", "regex=False"),
    ],
)
async def test_an_obscure_error_comes_with_what_to_change(code, advice):
    async with TableQuestion(TABLES, "What is it?") as task:
        _, seen = await task.apply(await task.first_state(), code)
    assert advice in seen.error
