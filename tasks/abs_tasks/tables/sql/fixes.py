"""Fixing a query that failed, without the model, where a wrong name has only one possible meaning."""

import re
from typing import TypeAlias

from sqlglot import exp

from abs_tasks.sources.source import ForeignKey
from abs_tasks.tables.sql.checks.links import links_of
from abs_tasks.tables.sql.parsed import Query, Relation, Twin

Fix: TypeAlias = tuple[str, str]
"""The new text, and a note for the user."""


def fix(text: str, query: Query) -> Fix | None:
    return _requalified(text, query) or _respelled(query) or _looked_up(query)


def _requalified(text: str, query: Query) -> Fix | None:
    """One column is given the only table that it can belong to."""
    for column in query.tree.find_all(exp.Column):
        relations = next(query.in_reach(column), [])
        having = [each for each in relations if each.has(column.name) is not False]
        if not having or not all(each.has(column.name) for each in having) or column.db:
            continue
        if column.table:
            owner = query.owner(column)
            is_astray = owner.has(column.name) is False if owner else _is_its_table(column, having)
            # Of another table's "name" or "id", the model may have meant one that this table calls otherwise.
            is_fixable = is_astray and not (owner and _resembling(column.name, owner))
        else:
            is_fixable = len(having) > 1 and query.owner(column) is not None
        if is_fixable and _are_one(query, column, having) and "start" in column.this.meta:
            start, end = column.parts[0].meta["start"], column.this.meta["start"]
            qualifier = query.sql(having[0].column(column.name).args["table"])
            note = f"Took {query.sql(column)} to be the column of {having[0].name}."
            return f"{text[:start]}{qualifier}.{text[end:]}", note
    return None


def _respelled(query: Query) -> Fix | None:
    """A name differs from one column's only in its spaces and underscores."""
    for column in _unknown(query):
        owner = query.owner(column)
        tables = [each.table for each in ([owner] if owner else next(query.in_reach(column))) if each.table]
        names = {
            each.name for table in tables for each in table.columns if _bare(each.name) == _bare(column.name)
        }
        if len(names) == 1:
            (name,) = names
            written = exp.to_identifier(name, quoted=query.database.quote(name) != name)
            alike = [each for each in _unknown(query) if each == column]
            return query.replacing(
                *((each.this, written.copy()) for each in alike)
            ), f"Took {column.name} to be {name}."
    return None


def _looked_up(query: Query) -> Fix | None:
    """A column is in the one table that a declared key points to. That join repeats and drops no row."""
    for column in _unknown(query):
        select, relations = column.find_ancestor(exp.Select), next(query.in_reach(column))
        if select is None or select.is_star:
            continue
        is_vague = any(_resembling(column.name, each) for each in relations)
        ways = [
            (relation, key)
            for relation in relations
            for key in (relation.table.foreign_keys if relation.table else ())
            if (target := query.database.tables.get(key.table))
            and (not is_vague or column.table.casefold() == key.table.casefold())
            and set(key.targets) == set(target.primary_key)
            and any(each.name.casefold() == column.name.casefold() for each in target.columns)
        ]
        if len(ways) == 1 and all(each.name != ways[0][1].table for each in relations):
            return _with_join(query, select, column, *ways[0])
    return None


def _with_join(
    query: Query, select: exp.Select, column: exp.Column, holder: Relation, key: ForeignKey
) -> Fix:
    database = query.database
    table = exp.to_table(database.table_name(key.table), dialect=database.dialect)
    target = Relation(table.name, table, database.tables[key.table], None)
    pairs = zip(key.columns, key.targets, strict=True)
    on = exp.and_(*(holder.column(own).eq(target.column(theirs)) for own, theirs in pairs))

    def join(twin: Twin) -> None:
        for each in query.tree.find_all(exp.Column):
            owner = target if each == column else query.owner(each)
            # A bare name must keep its meaning, now that the new table may have it too.
            if owner and each.find_ancestor(exp.Select) is select and target.has(each.name):
                twin(each).set("table", owner.column(each.name).args["table"])
        twin(select).join(table, on=on, join_type="left", copy=False)

    return query.changed(join), f"Took {column.name} from {key.table}, which {holder.name} points to."


def _unknown(query: Query) -> list[exp.Column]:
    aliases = {each.alias.casefold() for each in query.tree.find_all(exp.Alias)}
    return [
        column
        for column in query.tree.find_all(exp.Column)
        if not column.is_star and column.name.casefold() not in aliases and next(query.in_reach(column), None)
        if all(each.has(column.name) is False for relations in query.in_reach(column) for each in relations)
        # To SQLite, a quoted word on the right of a test is text.
        if not (
            query.text_of(column) and isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
        )
    ]


def _bare(name: str) -> str:
    return re.sub(r"[ _]", "", name.casefold())


def _is_its_table(column: exp.Column, having: list[Relation]) -> bool:
    """As in `SELECT singer.name FROM singer AS s`."""
    return len(having) == 1 and having[0].name.casefold() == column.table.casefold()


def _resembling(name: str, owner: Relation) -> bool:
    columns = owner.table.columns if owner.table else ()
    return any(name.casefold() in each.name.casefold() for each in columns)


def _are_one(query: Query, column: exp.Column, having: list[Relation]) -> bool:
    """Whether these relations' columns of that name are equal in every row."""
    select = column.find_ancestor(exp.Select)
    if len(having) == 1 or select is None:
        return len(having) == 1
    if any(join.side or join.method or join.args.get("using") for join in select.args.get("joins") or []):
        return False
    equal, name = {having[0]}, column.name.casefold()
    links = [each for each in links_of(query, select) if each.column == each.other_column == name]
    for _ in having:
        equal |= {link.relation for link in links if link.needs <= equal}
    return equal >= set(having) and column.find_ancestor(exp.Join) is None
