"""A failed query is fixed without the model only where it can mean one thing."""

import pytest

from abs_tasks.sources.databases import open_database
from tests.tasks.sql.asking import answer
from tests.tasks.sql.conftest import SHOP

FIXED = [
    ("SELECT MAX(invoiceid) FROM line WHERE InvoiceId < 3", 2, "Took invoiceid to be invoice_id."),
    ("SELECT SUM(total) FROM invoice WHERE country = 'USA' AND id > 1", 50, "Took country from customer"),
    ("SELECT i.name FROM invoice i WHERE i.id = 4", "Cosima", "Took name from customer"),
    (
        "SELECT l.total FROM line l JOIN invoice i ON i.id = l.invoice_id WHERE l.id = 3",
        20,
        "column of invoice",
    ),
    ("SELECT customer.name FROM invoice WHERE invoice.id = 4", "Cosima", "Took name from customer"),
]


async def test_a_name_with_one_meaning_is_fixed_and_noted(any_database):
    with open_database(any_database.create(SHOP)) as shop:
        for query, value, note in FIXED:
            result = await answer(shop, query)
            assert (result.answer, result.status) == (value, "agreed"), query
            assert any(note in each for each in result.notes), result.notes
            assert (await answer(shop, result.code)).answer == value


@pytest.mark.parametrize(
    "query",
    [
        "SELECT SUM(total) FROM customer",
        "SELECT country FROM line",
        "SELECT * FROM invoice WHERE country = 'USA'",
        "SELECT SUM(totals) FROM invoice",
    ],
)
async def test_a_join_that_could_repeat_rows_or_a_mere_likeness_is_left_to_the_model(shop, query):
    assert (await answer(shop, query)).status == "unanswered"
