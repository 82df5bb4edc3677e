"""The tables of a question, as the other language needs them."""

from collections.abc import Sequence

from abs_tasks.sources.databases import Database
from abs_tasks.sources.files import Tables


def for_sql(tables: Tables) -> Database:
    """It blocks. Close the database when you are done with it."""
    from abs_tasks.sources.databases.with_files import with_files

    # A file's name may be no name in SQL, and one table needs none.
    frames = {"data": next(iter(tables.values()))} if len(tables) == 1 else dict(tables)
    return with_files(Tables(frames), None)


def for_pandas(database: Database, queries: Sequence[str]) -> Tables | None:
    """The tables that the queries read, if each is so small that its sample holds it whole."""
    from abs_tasks.tables.sql.parsed import Query

    parsed = filter(None, (Query.parse(text, database) for text in queries))
    used = {table.name: table for query in parsed for table in query.tables}
    samples = {name: database.contents.sample(used[name]) for name in sorted(used)}
    if not samples or not all(sample.is_whole for sample in samples.values()):
        return None
    return Tables({name: sample.frame for name, sample in samples.items()})
