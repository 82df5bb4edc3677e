"""The rows before and after each filter and join of a step, in words."""

from abs_tasks.tables.pandas.checks.evidence import Facts
from abs_tasks.tables.pandas.kernel.log import MOST_ROW_COUNTS

_WHAT = {"filter": "A filter", "dropna": "Dropping missing values", "drop_duplicates": "Dropping duplicates"}


def row_counts(facts: Facts, code: str) -> tuple[str, ...]:
    lines = code.split("\n")
    told = []
    for kind, line, before, after in facts.rows[:MOST_ROW_COUNTS]:
        sizes = " and ".join(f"{size:,}" for size in before)
        if kind == "join":
            counted = f"A join of {sizes} rows gave {after:,}"
        else:
            counted = f"{_WHAT.get(kind, 'A filter')} kept {after:,} of {sizes} rows"
        source = lines[line - 1].strip() if 0 < line <= len(lines) else ""
        told.append(f"{counted}: {source[:70]}{'…' * (len(source) > 70)}" if source else f"{counted}.")
    more = ["Further filters and joins are not listed."] if len(facts.rows) > MOST_ROW_COUNTS else []
    return (*dict.fromkeys(told), *more)
