"""Joins that give no column, and yet repeat or drop rows. The question may mean them, so these are hints."""

from collections.abc import AsyncIterator

from sqlglot import exp

from abs_tasks.sources.databases.words import terms
from abs_tasks.tables.pandas.checks.finding import Finding, Treatment
from abs_tasks.tables.sql.checks.joins import has_repeats
from abs_tasks.tables.sql.checks.run import Run
from abs_tasks.tables.sql.parsed import Query, Relation, aggregates
from abs_tasks.tables.sql.replies import fenced


async def check_unused_joins(run: Run) -> AsyncIterator[Finding]:
    query = run.query
    joins, names = [], []
    for select in query.selects:
        for relation in _unused(query, select, set(terms(run.wording))):
            joins.append(relation.node.parent)
            names.append(relation.name)
    if joins:
        changed = query.changed(lambda twin: [twin(join).pop() for join in joins])
        listed = " and ".join(dict.fromkeys(names))
        yield Finding(
            "unused_join",
            f"The join to {listed} gives no column, but it repeats or drops rows.",
            f"If the question does not call for it, the query is:\n{fenced(changed)}",
            level="hint",
            other=Treatment("Without it", changed, None, None),
        )


def _unused(query: Query, select: exp.Select, asked: set[str]) -> list[Relation]:
    relations, joins = query.relations(select), select.args.get("joins") or []
    if select.is_star or not all(_only_links(join) for join in joins):
        return []
    counts_groups = select.args.get("group") and any(call.find(exp.Star) for call in aggregates(select))
    unused: list[Relation] = []
    for relation, join in reversed(list(zip(relations[1:], joins, strict=True))):
        gone = [join, *(each.node.parent for each in unused)]
        is_used = any(
            query.owner(column) is relation and not any(column.find_ancestor(exp.Join) is j for j in gone)
            for column in select.find_all(exp.Column)
        )
        others = [each for each in relations if each is not relation and each not in unused]
        # COUNT(*) for each group counts the rows of what is joined.
        is_counted = counts_groups and len(others) == 1
        if relation.table and not (is_used or is_counted or _is_spoken_of(relation, others, asked)):
            unused.insert(0, relation)
    return unused


def _only_links(join: exp.Join) -> bool:
    on = join.args.get("on")
    return on is not None and not on.find(exp.Literal, exp.Select, exp.Is)


def _is_spoken_of(relation: Relation, others: list[Relation], asked: set[str]) -> bool:
    """By its name, or by that of a table which it links the others to."""
    keys = relation.table.foreign_keys if relation.table else ()
    own = " ".join([relation.name, *(key.table for key in keys)]).casefold()
    theirs = " ".join(each.name for each in others).casefold()
    return any(len(term) > 2 and term in own and term not in theirs for term in asked)


async def check_repeated_rows(run: Run) -> AsyncIterator[Finding]:
    select = run.query.tree
    if not isinstance(select, exp.Select) or not select.args.get("joins") or aggregates(select):
        return
    shown = set().union(*map(run.query.owners, select.expressions))
    if len(shown) != 1 or select.args.get("distinct") or not run.frame.astype(str).duplicated().any():
        return
    # Two payments of one amount are two rows. Only the join's repeats are in question.
    if await has_repeats(run, select, shown):
        changed = run.query.sql(select.distinct())
        yield Finding(
            "repeated_rows",
            "The join puts the same row in the result more than once.",
            f"If each should be there once, the query is:\n{fenced(changed)}",
            level="hint",
        )
