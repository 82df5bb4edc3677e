import ast

import pandas as pd
import pytest

from abs_tasks.sources.files import Decision, Tables
from abs_tasks.tables.pandas.checks.ambiguity import check_ambiguity

FRAME = pd.DataFrame({"Shop": ["a"], "Amount": [1234], "Units": [2]})
TABLES = Tables(
    {"df": FRAME}, [Decision("df", "Amount", "numbers", "1,234 reads two ways.", "Two ways.", True)]
)


@pytest.mark.parametrize(
    ("code", "depends"),
    [
        ("df['Amount'].sum()", True),
        ("df.Amount.sum()", True),
        ("df.query('Amount > 2').shape[0]", True),
        ("df.iloc[:, 1].sum()", True),
        ("df[df.columns[1]].sum()", True),
        ("df.groupby('Shop').sum().max().max()", True),
        ("part = df[df['Shop'] == 'a']\npart.sum(numeric_only=True).max()", True),
        ("tables['df'].describe()", True),
        ("len(df)", False),
        ("df['Units'].sum()", False),
        ("df.loc[df.Shop == 'a', 'Units'].iloc[0]", False),
        ("units = df.groupby('Shop')['Units'].sum()\nunits.idxmax()", False),
        ("(df['Shop'] == 'a').sum()", False),
    ],
)
def test_only_code_that_keeps_to_other_columns_is_cleared(code, depends):
    assert bool(list(check_ambiguity(ast.parse(code), 1, TABLES))) == depends


def test_an_answer_that_holds_the_column_depends_on_it():
    assert [found.problem for found in check_ambiguity(ast.parse("df"), FRAME, TABLES)] == [
        "1,234 reads two ways."
    ]
