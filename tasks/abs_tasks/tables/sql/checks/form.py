"""Queries whose result cannot be an answer from the data."""

from collections.abc import AsyncIterator
from itertools import combinations

from sqlglot import exp

from abs_tasks.tables.intent import asks_whether_any
from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.tables.sql.checks.run import Run
from abs_tasks.tables.sql.parsed import Node, Query, aggregates, conjuncts, own
from abs_tasks.tables.sql.replies import fenced


async def check_contradictions(run: Run) -> AsyncIterator[Finding]:
    query = run.query
    for select in query.selects:
        tests = [each for each in conjuncts(select.args.get("where")) if _is_against_a_constant(each)]
        pairs = (pair for pair in combinations(tests, 2) if pair[0].left == pair[1].left)
        if pair := next((pair for pair in pairs if _exclude_each_other(*pair)), None):
            first, second = pair
            advice = "For what has rows of both kinds, use INTERSECT. For rows of either kind, use OR."
            if select is query.tree and not (aggregates(select) or select.args.get("order")):
                halves = (_without(query, second), _without(query, first))
                advice += f" With INTERSECT, the query is:\n{fenced(' INTERSECT '.join(halves))}"
            yield Finding(
                "contradiction", f"No row can have {query.sql(first.left)} equal to two values.", advice
            )


def _without(query: Query, test: Node) -> str:
    while isinstance(test.parent, exp.Paren):
        test = test.parent
    both = test.parent
    return query.replacing((both, (both.right if both.left is test else both.left).copy()))


def _is_against_a_constant(test: Node) -> bool:
    return (
        isinstance(test, exp.EQ) and isinstance(test.left, exp.Column) and isinstance(test.right, exp.Literal)
    )


def _exclude_each_other(first: Node, second: Node) -> bool:
    return bool(first.right.name.casefold() != second.right.name.casefold())


async def check_form(run: Run) -> AsyncIterator[Finding]:
    query = run.query
    if not query.tree.find(exp.Table):
        yield Finding("typed_in", "The query reads no table.", "Compute the answer from the tables.")
    elif run.frame.isna().to_numpy().all() and not asks_whether_any(run.wording):
        # Wrong queries that find nothing all agree with each other.
        fact = "The query found no rows." if run.frame.empty else "The query gave only NULL."
        yield Finding("empty", fact, "Check each condition and join against the data.")
    for select in (each for each in query.selects if not each.args.get("group")):
        calls = [call for output in select.expressions for call in aggregates(output)]
        columns = (column for output in select.expressions for column in own(output, exp.Column))
        relations = query.relations(select)
        bare = [c for c in columns if query.owner(c) in relations and not c.find_ancestor(exp.AggFunc)]
        # SQLite takes the other columns from the row of a lone MIN or MAX.
        is_of_one_row = len(calls) == 1 and isinstance(calls[0], exp.Min | exp.Max)
        if calls and bare and not is_of_one_row and not select.args.get("where"):
            fact = f"{bare[0].name} comes from an arbitrary row, since it is neither grouped nor aggregated."
            yield Finding("ungrouped", fact, "Add GROUP BY, or leave the column out.")
