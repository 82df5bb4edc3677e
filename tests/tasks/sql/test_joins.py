"""Joins and conditions that a small model writes without need, each beside its sound twin."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.tasks.sql.asking import Scripted, answer, sql

BUYERS = "FROM customer AS c JOIN invoice AS i ON i.customer_id = c.id"
ITEMS = "FROM invoice AS i JOIN line AS l ON l.invoice_id = i.id"


def heeding(query):
    """It writes `query`, and then any query that its feedback offers."""
    offered = re.compile(r"the query is:\n(```sql\n.*?```)", re.DOTALL)
    return Scripted(lambda last: offered.findall(last)[:1] or [sql(query)])


@pytest.mark.parametrize(
    ("question", "query", "value"),
    [
        ("Who lives outside the USA?", f"SELECT name {BUYERS} WHERE country <> 'USA'", ["Cosima", "Dmitri"]),
        (
            "Who lives outside the USA?",
            f"SELECT name {BUYERS} JOIN line AS l ON l.invoice_id = i.id WHERE country <> 'USA'",
            ["Cosima", "Dmitri"],
        ),
        (
            "Who has an invoice of 20 or more?",
            f"SELECT name {BUYERS} WHERE total >= 20",
            ["Adaeze", "Bertil"],
        ),
        ("Which invoices hold both?", f"SELECT i.id {ITEMS} WHERE item = 'pen' AND (item = 'ink')", 1),
    ],
)
async def test_the_model_is_offered_the_query_without_the_mistake(shop, question, query, value):
    assert (await answer(shop, heeding(query), question)).answer == value


@pytest.mark.parametrize(
    ("question", "query", "value"),
    [
        ("Who outside the USA has invoices?", f"SELECT name {BUYERS} WHERE country <> 'USA'", "Cosima"),
        (
            "Who buys most often?",
            f"SELECT name {BUYERS} GROUP BY c.id ORDER BY COUNT(*) DESC LIMIT 1",
            "Adaeze",
        ),
        ("What were the totals in the USA?", f"SELECT total {BUYERS} WHERE country = 'USA'", [30, 20, 30]),
        ("Who lives in France?", f"SELECT name {BUYERS} WHERE country = 'France'", "Cosima"),
        ("Which hold either?", f"SELECT COUNT(*) {ITEMS} WHERE item = 'pen' OR item = 'ink'", 3),
        ("How many?", "SELECT COUNT(*) FROM line WHERE item = 'pen' AND item = 'pen' AND price = 10", 2),
    ],
)
async def test_a_sound_twin_takes_one_call(shop, question, query, value):
    model = heeding(query)
    result = await answer(shop, model, question)
    assert (result.answer, result.status, len(model.prompts)) == (value, "agreed", 1)


async def test_a_hint_that_the_model_declines_changes_nothing(shop):
    result = await answer(
        shop, f"SELECT name {BUYERS} WHERE country <> 'USA'", "Who bought, outside the USA?"
    )
    assert (result.answer, result.status) == ("Cosima", "agreed")


async def test_a_count_that_no_row_could_meet_is_contested(shop):
    result = await answer(shop, "SELECT COUNT(*) FROM line WHERE item = 'pen' AND item = 'ink'")
    assert (result.answer, result.objections) == (0, ("contradiction",))


async def test_a_join_on_the_keys_of_different_things_is_contested(shop):
    joined = (
        "FROM invoice AS i JOIN customer AS c ON c.id = i.customer_id JOIN line AS l ON l.invoice_id = c.id"
    )
    result = await answer(shop, f"SELECT MAX(l.price) {joined} WHERE country = 'USA'")
    assert (result.status, result.objections) == ("contested", ("wrong_key",))
    result = await answer(
        shop, "SELECT MAX(price) FROM invoice AS i JOIN line AS l ON l.id = i.customer_id WHERE i.id = 3"
    )
    assert (result.answer, result.objections, result.alternatives[0].answer) == (10, ("wrong_key",), 15)


@pytest.mark.parametrize(
    "joined",
    [
        "badge JOIN person ON badge.holder = person.id",
        "badge JOIN desk ON badge.holder = desk.owner",
        "person JOIN archive ON person.id = archive.id",
        "desk JOIN person ON desk.floor = person.id",
    ],
)
async def test_keys_of_one_thing_and_columns_that_are_no_keys_may_be_joined(tmp_path, joined):
    with closing(sqlite3.connect(file := tmp_path / "staff.sqlite")) as connection:
        connection.executescript("""
            CREATE TABLE person (id INTEGER PRIMARY KEY);
            CREATE TABLE archive (id INTEGER PRIMARY KEY);
            CREATE TABLE employee (id INTEGER PRIMARY KEY REFERENCES person (id));
            CREATE TABLE badge (holder INTEGER REFERENCES employee (id));
            CREATE TABLE desk (owner INTEGER REFERENCES person (id), floor INTEGER);
            INSERT INTO person VALUES (1); INSERT INTO archive VALUES (1); INSERT INTO employee VALUES (1);
            INSERT INTO badge VALUES (1); INSERT INTO desk VALUES (1, 1);
        """)
    result = await answer(file, f"SELECT COUNT(*) FROM {joined}")
    assert (result.answer, result.status) == (1, "agreed")
