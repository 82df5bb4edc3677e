"""Joins that repeat what is added up, and inner joins that lose rows."""

from collections.abc import AsyncIterator, Collection

from sqlglot import exp

from abs_tasks.tables.intent import asks_for_count_of
from abs_tasks.tables.pandas.checks.finding import Finding, Treatment
from abs_tasks.tables.sql.checks.links import conditions_of, reached
from abs_tasks.tables.sql.checks.run import Run
from abs_tasks.tables.sql.parsed import Node, Query, Relation, Twin, aggregates


async def check_repeats(run: Run) -> AsyncIterator[Finding]:
    query = run.query
    for select in (each for each in query.selects if each.args.get("joins")):
        relations = query.relations(select)
        for start, call in _added_up(run, select).items():
            once = await reached(query, select, start, run.queries)
            others = [each for each in relations if each not in once]
            if not others or await has_repeats(run, select, start) is False:
                continue
            names, cause = (" and ".join(sorted(each.name for each in group)) for group in (start, others))
            changed = _without(query, select, others)
            yield Finding(
                "join_repeats",
                f"The join to {cause} repeats rows of {names}, "
                f"so {query.sql(call)} takes them more than once.",
                f"Leave {cause} out of the join, test it with EXISTS, or aggregate it first.",
                other=Treatment("With each row once", changed, None) if changed else None,
            )


def _added_up(run: Run, select: exp.Select) -> dict[frozenset[Relation], Node]:
    """The relations whose rows each aggregate should take once."""
    relations, found = run.query.relations(select), {}
    for call in aggregates(select):
        owners = frozenset(run.query.owners(call)).intersection(relations)
        if isinstance(call, exp.Count):
            # A count of joined rows is mostly meant. It is not where the question counts one table's things.
            counted = [
                each for each in relations if asks_for_count_of(each.name.removesuffix("s"), run.wording)
            ]
            owners = frozenset(counted) if len(counted) == 1 and not select.args.get("group") else frozenset()
        if (
            owners
            and isinstance(call, exp.Sum | exp.Avg | exp.Count)
            and not call.find(exp.Distinct, exp.Case)
        ):
            found[owners] = call
    return found


async def has_repeats(run: Run, select: exp.Select, start: Collection[Relation]) -> bool | None:
    """Within one group. None where the rows have no key to tell them by."""
    if not all(each.table and each.table.primary_key for each in start):
        return None
    keys = [each.column(name) for each in start if each.table for name in each.table.primary_key]
    probe = run.query.bare(select).select("1 AS one").group_by(*run.query.group_keys(select), *keys)
    filled = (exp.not_(key.is_(exp.null())) for key in keys)
    rows = await run.queries.rows(run.query.alone(probe.where(*filled).having("COUNT(*) > 1").limit(1)))
    return None if rows is None else bool(rows)


def _without(query: Query, select: exp.Select, others: list[Relation]) -> str | None:
    """The query with these relations only tested by EXISTS. None if it shows or groups by their columns."""
    joins, relations = select.args["joins"], query.relations(select)
    clauses = [*select.expressions, *filter(None, map(select.args.get, ("group", "having", "order")))]
    if any(query.owners(each).intersection(others) for each in clauses) or any(
        j.args.get("using") or j.method for j in joins
    ):
        return None
    outer = {each for each, join in zip(relations[1:], joins, strict=True) if join.side}
    conditions = conditions_of(select)
    if outer:
        where = select.args.get("where")
        if not outer.issuperset(others) or (where and query.owners(where).intersection(others)):
            return None
        dropped = [join for each, join in zip(relations[1:], joins, strict=True) if each in others]
        return query.changed(lambda twin: [twin(join).pop() for join in dropped])
    theirs = [each for each in conditions if query.owners(each).intersection(others)]
    own = [each for each in conditions if not any(each is other for other in theirs)]
    exists = exp.Exists(this=_product(exp.select("1"), others).where(*theirs))
    made = select.copy()
    for clause in ("joins", "where"):
        made.set(clause, None)
    made = _product(made, [each for each in relations if each not in others]).where(*own, exists)
    return query.sql(made) if select is query.tree else query.replacing((select, made))


def _product(select: exp.Select, relations: list[Relation]) -> exp.Select:
    select = select.from_(relations[0].node.copy())
    select.set("joins", [exp.Join(this=each.node.copy()) for each in relations[1:]])
    return select


async def check_lost_rows(run: Run) -> AsyncIterator[Finding]:
    """A row that finds nothing to look up drops out of a total. One that has no details is often meant to."""
    query = run.query
    for select in query.selects:
        relations, joins = query.relations(select), select.args.get("joins") or []
        for place, join in enumerate(joins, 1):
            if join.side or not (join.args.get("on") or join.args.get("using")) or not aggregates(select):
                continue
            left, right = relations[:place], relations[place]
            if right in await reached(query, select, left, run.queries):
                yield _lost(run, join, "LEFT", left[-1] if place == 1 else None, right)
            elif place == 1 and left[0] in await reached(query, select, [right], run.queries):
                yield _lost(run, join, "RIGHT", right, left[0])


def _lost(run: Run, join: Node, side: str, losing: Relation | None, lookup: Relation) -> Finding:
    def keep_them(twin: Twin) -> None:
        twin(join).set("side", side)
        twin(join).set("kind", None)

    rows = f"rows of {losing.name}" if losing else "rows"
    return Finding(
        "join_loses_rows",
        f"The inner join leaves out the {rows} that have no match in {lookup.name}.",
        run.for_strong("If those rows count, use an outer join."),
        other=Treatment("With those rows", run.query.changed(keep_them), None, None),
    )
