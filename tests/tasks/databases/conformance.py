"""What every kind of database must do. A subclass gives the fixture `kind`, which makes databases."""

import time
from pathlib import Path

import anyio
import pandas as pd
import pytest

from abs_tasks.sources.databases import (
    DatabaseUnavailable,
    QueryError,
    QueryTimeout,
    describe_database,
    is_database,
    open_database,
)
from tests.tasks.databases.shop import SHOP, crossed, endless

WRITES = [
    "DELETE FROM digits",
    "UPDATE digits SET n = 0",
    "INSERT INTO digits VALUES (10)",
    "DROP TABLE digits",
    "CREATE TABLE made AS SELECT 1 AS n",
    "CREATE TEMPORARY TABLE digits (n integer)",
    "SELECT n INTO made FROM digits",
    "WITH gone AS (DELETE FROM digits RETURNING n) SELECT count(*) FROM gone",
    "SELECT 1; DELETE FROM digits",
    "SELECT 1; SELECT 2",
    "SELECT 1); DELETE FROM digits; SELECT (1",
    "COMMIT; DELETE FROM digits",
    "SET SESSION TRANSACTION READ WRITE",
    "PRAGMA query_only = OFF",
    "BEGIN",
    "-- nothing",
    "",
]
FILE_WRITES = [
    "ATTACH '{}' AS other",
    "VACUUM INTO '{}'",
    "COPY digits TO '{}'",
    "COPY (SELECT 1) TO PROGRAM 'touch {}'",
    "SELECT n FROM digits INTO OUTFILE '{}'",
    "SELECT n INTO DUMPFILE '{}' FROM digits LIMIT 1",
    "/*! SELECT 1 INTO OUTFILE '{}' */",
    "SELECT 1) INTO OUTFILE '{}' FROM (SELECT 1",
    "SELECT lo_export(lo_from_bytea(0, 'x'), '{}')",
]
FILE_READS = ["pg_read_file('{}')", "LOAD_FILE('{}')", "readfile('{}')", "content FROM read_text('{}')"]


async def value(database, sql):
    return (await database.query(sql, timeout=60)).frame.iat[0, 0]


async def described(database, question, budget=2000, private=False):
    return await describe_database(database, question, budget=budget, private=private)


class Conformance:
    has_keys = True

    @pytest.fixture(scope="class")
    @classmethod
    def source(cls, kind):
        return kind.create(SHOP)

    @pytest.fixture(scope="class")
    @classmethod
    def shop(cls, source):
        with open_database(source) as database:
            yield database

    @pytest.fixture(scope="class")
    @classmethod
    def owned(cls, kind, source):
        """Opened by an account that could do anything."""
        with open_database(kind.as_admin(source)) as database:
            yield database

    @pytest.fixture
    def outside(self, kind, tmp_path, request):
        """A path that the database's process could write."""
        return Path(getattr(kind, "folder", tmp_path)) / request.function.__name__

    def test_catalog_gives_tables_columns_and_keys(self, kind, source, shop):
        assert is_database(source) and is_database(shop)
        assert shop.dialect == kind.dialect and shop.warnings == []
        assert sorted(shop.tables) == ["customers", "digits", "orders", "paid"]
        orders = shop.tables["orders"]
        assert [column.kind for column in orders.columns] == ["int", "int", "text", "datetime", "float"]
        assert shop.tables["paid"].is_view and not orders.is_view
        assert (shop.counted("orders").rows, shop.counted("orders").is_counted) == (4, True)
        if self.has_keys:
            (key,) = orders.foreign_keys
            assert (key.columns, key.table, key.targets) == (("customer_id",), "customers", ("id",))
            assert orders.primary_key == ("id",)
            assert [column.nullable for column in shop.tables["customers"].columns[1:]] == [False, True]

    def test_it_is_a_source(self, shop):
        assert shop.sample("orders").shape == (4, 5)
        assert shop.distinct("orders", "status") == ["paid", "open"]
        assert shop.matching("customers", "country", ["Spain", "Peru"]) == ["Spain"]
        assert shop.span("orders", "total") == (10.1, 30.25)

    async def test_values_arrive_unchanged(self, shop):
        assert await value(shop, "SELECT sum(total) FROM orders") == pytest.approx(60.55)
        assert await value(shop, "SELECT name FROM customers WHERE name LIKE 'Jo%'") == "José Díaz"
        long = await shop.query("SELECT customer_id + 9007199254740992 FROM orders ORDER BY id", timeout=60)
        assert long.frame.iloc[:, 0].tolist() == [2**53 + 1, 2**53 + 1, 2**53 + 2, pd.NA]

    @pytest.mark.parametrize(
        ("sql", "expected"),
        [
            ("SELECT count(*) FROM digits;", 10),
            ("-- why\nSELECT count(*) FROM digits; -- done\n", 10),
            ("SELECT count(*) FROM digits -- it's all", 10),
            ("SELECT 'a; -- b'", "a; -- b"),
            ("SELECT 'DROP TABLE x; :name ? %s'", "DROP TABLE x; :name ? %s"),
            ("WITH top AS (SELECT max(n) AS m FROM digits) SELECT m FROM top", 9),
            ("SELECT n FROM digits UNION SELECT 12 ORDER BY 1 DESC LIMIT 1", 12),
        ],
    )
    async def test_ordinary_queries_run(self, shop, sql, expected):
        assert await value(shop, sql) == expected

    async def test_columns_are_named_even_without_rows_or_twice(self, shop):
        sql = "SELECT c.id, o.id FROM customers AS c JOIN orders AS o ON o.id = c.id WHERE c.id < 0"
        result = await shop.query(sql, timeout=60)
        assert (list(result.frame), len(result.frame), result.is_cut) == (["id", "id_2"], 0, False)

    async def test_literals_survive(self, shop):
        for text in ["it's", "a\\", "\\' OR 1", "日本 😀"]:
            assert await value(shop, f"SELECT {shop.driver.literal(text)}") == text

    async def test_cut_result_says_so_and_a_full_one_does_not(self, shop):
        whole, cut = [await shop.query("SELECT n FROM digits", timeout=60, most_rows=n) for n in (10, 9)]
        assert (len(whole.frame), whole.is_cut, len(cut.frame), cut.is_cut) == (10, False, 9, True)

    async def test_rows_past_the_limit_are_never_fetched(self, kind, shop):
        result = await shop.query(f"SELECT d0.n AS too_many FROM {crossed(11)}", timeout=60, most_rows=5)
        assert (len(result.frame), result.is_cut) == (5, True)
        await self.stopped(kind, "too_many")
        assert await value(shop, "SELECT 1") == 1

    async def test_error_gives_the_databases_words(self, shop):
        with pytest.raises(QueryError, match="amount") as caught:
            await value(shop, "SELECT amount FROM orders")
        assert "amount" in caught.value.private_text

    async def test_private_error_quotes_no_cell(self, shop):
        row = "FROM customers CROSS JOIN digits WHERE id = 2"
        sql = {
            "sqlite": f"SELECT json_extract('{{}}', country) {row}",
            "mysql": f"SELECT count(*) {row} GROUP BY concat(country, floor(rand(0) * 2))",
        }.get(shop.dialect, f"SELECT CAST(country AS integer) {row}")
        with pytest.raises(QueryError, match="Spain") as caught:
            await value(shop, sql)
        assert "Spain" not in caught.value.private_text

    async def test_nothing_can_be_written(self, owned):
        for sql in WRITES:
            with pytest.raises(QueryError):
                await owned.query(sql, timeout=60)
                pytest.fail(f"It ran: {sql}")
        assert await value(owned, "SELECT sum(n) FROM digits") == 45

    async def test_no_file_can_be_written(self, owned, outside):
        for sql in FILE_WRITES:
            with pytest.raises(QueryError):
                await owned.query(sql.format(outside), timeout=60)
            assert not outside.exists(), sql

    async def test_no_file_can_be_read(self, owned, outside):
        outside.write_text("private")
        for call in FILE_READS:
            with pytest.raises(QueryError):
                await owned.query(f"SELECT {call.format(outside)}", timeout=60)

    async def test_time_limit_stops_the_query(self, kind, shop):
        with pytest.raises(QueryTimeout, match=r"more than 0\.3 s"):
            await shop.query(endless("too_slow"), timeout=0.3)
        await self.stopped(kind, "too_slow")
        assert await value(shop, "SELECT 1") == 1

    async def test_cancelling_stops_the_query_and_gives_up_its_turn(self, kind, source):
        with open_database(source, at_once=1) as database:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(value, database, endless("given_up"))
                await self.started(kind, "given_up")
                with anyio.move_on_after(0.2) as waiting:
                    await value(database, "SELECT 1")
                assert waiting.cancelled_caught
                tasks.cancel_scope.cancel()
            await self.stopped(kind, "given_up")
            assert await value(database, "SELECT 1") == 1
        with pytest.raises(DatabaseUnavailable, match="closed"):
            await value(database, "SELECT 1")

    async def test_schema_is_the_same_for_every_question_and_hints_are_not(self, shop):
        first = await described(shop, "What did jose diaz and Ann O'Neil order?")
        second = await described(shop, "How many customers live in Korea?")
        assert first.schema == second.schema
        assert "status text ['paid', 'open']" in first.schema
        assert ("customer_id int REFERENCES customers(id)" in first.schema) == self.has_keys
        assert "customers.name = 'José Díaz'" in first.hints and "= 'Ann O''Neil'" in first.hints
        assert second.hints == "Similar values: customers.country = 'Korea (South)'"

    async def test_private_description_has_no_cell(self, shop):
        told = await described(shop, "What is open in Spain?", budget=20_000, private=True)
        assert "status text" in told.schema and "'" not in told.schema and "[" not in told.schema
        assert told.hints == ""

    async def started(self, kind, name):
        await anyio.sleep(0.1)
        await self._until(kind, name, True)

    async def stopped(self, kind, name):
        await self._until(kind, name, False)
        if not hasattr(kind, "running"):
            # A file's query runs in this process, where it would keep a core busy.
            before = time.process_time()
            await anyio.sleep(0.2)
            assert time.process_time() - before < 0.1

    async def _until(self, kind, name, is_running):
        with anyio.fail_after(20):
            while hasattr(kind, "running") and bool(kind.running(name)) != is_running:  # noqa: ASYNC110
                await anyio.sleep(0.02)
