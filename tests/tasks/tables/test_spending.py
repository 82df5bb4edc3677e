"""What a table question spends after each round, and the cross-check in the other language."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from abs_agent import Budget, make_method
from abs_tasks import TableQuestion
from abs_tasks.sources.databases.contents import SMALL_ROWS
from tests.scripts import py, sent, solve
from tests.standin.provider import Say
from tests.tasks.sql.asking import sql

SALES = pd.DataFrame({"shop": ["Avebury", "Brill", "Avebury"], "units": [3, 4, 8]})
TOTAL, LARGEST, SMALLEST = (py(f"answer = df['units'].{how}()") for how in ("sum", "max", "min"))
SQL_TOTAL, SQL_MEAN = (sql(f"SELECT {how}(units) FROM data") for how in ("sum", "avg"))


def unsure(*replies):
    return [Say(reply, logprob=-0.5) for reply in replies]


def is_sql(prompt):
    return "CREATE TABLE" in prompt


async def asked(in_python, in_sql, source=SALES, *, private=False, **options):
    task = TableQuestion(source, "How many units were sold?", private=private)
    result, provider = await solve(lambda last: in_sql if is_sql(last) else in_python, task=task, **options)
    calls = ["sql" if is_sql(last) else "python" for last in sent(provider, verdicts=False)]
    return result, calls + ["verdict"] * len(sent(provider, verdicts=True)), provider


def database(folder, rows):
    with closing(sqlite3.connect(folder / "shop.sqlite")) as connection:
        rows.to_sql("data", connection, index=False)
    return folder / "shop.sqlite"


async def test_a_program_that_the_model_is_sure_of_costs_one_call_unless_the_effort_is_high():
    sure = [Say(TOTAL, logprob=-0.001)]
    result, calls, _ = await asked(sure, [SQL_TOTAL])
    assert (result.answer, result.status, calls) == (15, "agreed", ["python"])
    assert (await asked(sure, [SQL_TOTAL], effort="high"))[1] == ["python", "sql"]
    assert (await asked(unsure(TOTAL), [SQL_TOTAL], effort="low"))[1] == ["python"]


@pytest.mark.parametrize(
    ("second", "status", "signal", "note"),
    [
        (SQL_TOTAL, "agreed", "confirmed", "A second program, in SQL, gave the same answer."),
        (SQL_MEAN, "contested", "contradicted", "A second program, in SQL, gave another answer."),
        (sql("SELECT nothing FROM data"), "agreed", None, None),
        (py("answer = query('SELECT units FROM data')['units'].sum()"), "agreed", None, None),
    ],
)
async def test_agreeing_samples_of_an_unsure_model_are_cross_checked(second, status, signal, note):
    result, calls, _ = await asked(unsure(TOTAL), [second])
    assert (result.answer, result.status, calls) == (15, status, ["python", "sql"])
    assert {name for name in ("confirmed", "contradicted") if result.signals.values[name]} == {signal} - {
        None
    }
    assert list(result.notes) == [note] * bool(note)
    assert [node.fate for node in result.trace.nodes] == ["kept", "merged", "cross-check"]


@pytest.mark.parametrize(("order", "status"), [("DESC", "agreed"), ("ASC", "contested")])
async def test_a_cross_check_that_gives_the_answer_and_more_says_nothing_either_way(order, status):
    best = unsure(py("answer = df.groupby('shop')['units'].sum().idxmax()"))
    ranked = sql(f"SELECT shop, sum(units) FROM data GROUP BY shop ORDER BY 2 {order} LIMIT 1")
    result, _, _ = await asked(best, [ranked])
    assert (result.answer, result.status, result.signals.values["confirmed"]) == ("Avebury", status, 0)


async def test_a_cross_check_that_a_check_objects_to_confirms_nothing():
    none_sold = unsure(py("answer = int((df['units'] > 9).sum())"))
    for condition, is_confirmed in (("units > 9", 1), ("shop = 'Cley'", 0)):
        result, _, _ = await asked(none_sold, [sql(f"SELECT count(*) FROM data WHERE {condition}")])
        signals = result.signals.values
        assert (result.answer, signals["confirmed"], signals["contradicted"]) == (0, is_confirmed, 0)


async def test_a_small_model_is_not_asked_to_repeat_a_join_in_pandas(tmp_path):
    source = database(tmp_path, SALES)
    with closing(sqlite3.connect(source)) as connection:
        pd.DataFrame({"shop": ["Avebury", "Brill"]}).to_sql("shops", connection, index=False)
    joined = unsure(sql("SELECT sum(units) FROM data JOIN shops ON data.shop = shops.shop"))
    assert (await asked([TOTAL], joined, source))[1] == ["sql"]
    assert "python" in (await asked([TOTAL], unsure(SQL_TOTAL), source))[1]
    assert "python" in (await asked([TOTAL], joined, source, profile="strong", effort="high"))[1]


async def test_a_cross_check_settles_a_split_and_sees_neither_program():
    result, calls, provider = await asked(unsure(LARGEST, TOTAL), [SQL_TOTAL])
    assert (result.answer, result.status, calls) == (15, "agreed", ["python", "sql"])
    assert "df[" not in sent(provider, verdicts=False)[1]


async def test_a_split_that_it_does_not_settle_is_sampled_wider_and_a_later_answer_can_be_confirmed():
    result, calls, _ = await asked(unsure(LARGEST, SMALLEST, TOTAL, LARGEST), [SQL_TOTAL])
    assert (result.answer, calls[:3], calls.count("sql")) == (15, ["python", "sql", "python"], 1)


async def test_a_majority_is_sampled_wider_only_while_belief_stays_spread():
    for logprob, drawn in ((-0.05, 4), (-0.5, 5)):
        replies = [Say(reply, logprob=logprob) for reply in (TOTAL, LARGEST, TOTAL, TOTAL, TOTAL)]
        result, _, _ = await asked(replies, ["No."])
        assert sum(node.fate != "cross-check" for node in result.trace.nodes) == drawn


async def test_answers_that_still_compete_are_judged_last_and_the_leader_first():
    split = unsure(LARGEST, TOTAL, LARGEST, LARGEST, LARGEST)
    for wanted, answer, verdicts in (("max()", 8, 1), ("sum()", 15, 2)):
        result, calls, _ = await asked(
            split, ["No."], judge=lambda shown, w=wanted: 0.9 if w in shown else 0.1
        )
        assert (result.answer, calls.count("verdict")) == (answer, verdicts)


async def test_the_measure_of_entropy_changes_what_is_spent():
    for measure, expected in (("shannon", ["python", "sql"]), ("gini", ["python"])):
        method = make_method("adaptive", {"measure": measure, "check_entropy": 0.17})
        assert (await asked([Say(TOTAL, logprob=-0.0256)], [SQL_TOTAL], method=method))[1] == expected


async def test_a_budget_with_no_room_for_the_cross_check_leaves_the_answer_as_it_was():
    result, calls, _ = await asked(unsure(TOTAL), [SQL_MEAN], budget=Budget(max_calls=1))
    assert (result.status, calls) == ("agreed", ["python"])


async def test_a_private_cross_check_sends_no_value_in_either_direction(tmp_path):
    for source in (SALES, database(tmp_path, SALES)):
        result, _, provider = await asked(unsure(TOTAL), unsure(SQL_TOTAL), source, private=True)
        assert result.signals.values["confirmed"] and "Avebury" not in str(provider.requests)


@pytest.mark.parametrize(("rows", "expected"), [(SMALL_ROWS, ["sql", "python"]), (SMALL_ROWS + 1, ["sql"])])
async def test_only_a_table_that_its_sample_holds_whole_is_checked_in_pandas(tmp_path, rows, expected):
    source = database(tmp_path, pd.DataFrame({"units": range(rows)}))
    result, calls, _ = await asked([TOTAL], unsure(SQL_TOTAL), source)
    assert (result.answer, result.status, calls) == (rows * (rows - 1) // 2, "agreed", expected)


async def test_a_database_is_not_checked_in_a_kernel_that_would_be_unconfined(tmp_path, monkeypatch):
    monkeypatch.setattr("abs_sandbox.confinement.bubblewrap.works", lambda: False)
    monkeypatch.setattr("abs_sandbox.confinement.landlock.version", lambda: 0)
    result, calls, _ = await asked([LARGEST], unsure(SQL_TOTAL), database(tmp_path, SALES))
    assert (result.answer, result.status, calls) == (15, "agreed", ["sql"])
    assert "not checked in a second language" in result.notes[-1]
