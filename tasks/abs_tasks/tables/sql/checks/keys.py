"""Joins that equate the keys of two different things, such as a teacher's and a course's."""

from collections.abc import AsyncIterator, Iterator

from sqlglot import exp

from abs_tasks.sources.databases import Database
from abs_tasks.sources.source import TableSchema
from abs_tasks.tables.pandas.checks.finding import Finding, Treatment
from abs_tasks.tables.sql.checks.links import conditions_of
from abs_tasks.tables.sql.checks.run import Run
from abs_tasks.tables.sql.parsed import Node, Query, Relation


async def check_keys(run: Run) -> AsyncIterator[Finding]:
    query = run.query
    for test in (each for select in query.selects for each in conditions_of(select)):
        if not isinstance(test, exp.EQ):
            continue
        left, right = query.owner(test.left), query.owner(test.right)
        if not (left and right and left.table and right.table):
            continue
        one = _identified(query.database, left.table, test.left.name)
        other = _identified(query.database, right.table, test.right.name)
        # Two primary keys may be one, with nothing declared. A foreign key says what it is.
        is_declared = bool((one - {left.name}) | (other - {right.name}))
        if one and other and not one & other and is_declared:
            yield _finding(query, test, [*_declared(left, right), *_declared(right, left)])


def _identified(database: Database, table: TableSchema, column: str) -> set[str]:
    """The tables whose rows the column's values stand for."""
    own = [name.casefold() for name in table.primary_key] == [column.casefold()]
    found, waiting = {table.name} if own else set(), [(table, column)]
    for holder, name in waiting:
        for key in holder.foreign_keys:
            pairs = zip(key.columns, key.targets, strict=True)
            for target in (end for start, end in pairs if start.casefold() == name.casefold()):
                if key.table not in found and key.table in database.tables:
                    waiting.append((database.tables[key.table], target))
                found.add(key.table)
    return found


def _declared(holder: Relation, target: Relation) -> Iterator[Node]:
    for key in holder.table.foreign_keys if holder.table else ():
        if key.table == target.name:
            pairs = zip(key.columns, key.targets, strict=True)
            yield exp.and_(*(holder.column(own).eq(target.column(theirs)) for own, theirs in pairs))


def _finding(query: Query, test: Node, declared: list[Node]) -> Finding:
    fact = f"{query.sql(test)} compares the keys of different things."
    if len(declared) != 1:
        return Finding("wrong_key", fact, "Join each table on the key that the schema gives for it.")
    changed = query.replacing((test, declared[0]))
    return Finding(
        "wrong_key",
        fact,
        f"The schema joins them on {query.sql(declared[0])}.",
        other=Treatment("On the declared key", changed, "note"),
    )
