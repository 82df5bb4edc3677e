"""Row accounting for SQL. A check reads a query's tree, probes the tables, and writes the other treatment."""

from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.tables.sql.checks import form, joins, keys, limits, literals, nulls, numbers, unused
from abs_tasks.tables.sql.checks.run import Run

_CHECKS = (
    form.check_contradictions,
    form.check_form,
    literals.check_matches,
    literals.check_last_days,
    keys.check_keys,
    joins.check_repeats,
    joins.check_lost_rows,
    unused.check_unused_joins,
    unused.check_repeated_rows,
    nulls.check_not_in,
    nulls.check_comparisons,
    nulls.check_sums,
    numbers.check_division,
    limits.check_limits,
)


async def account_for_rows(run: Run) -> list[Finding]:
    return [finding for check in _CHECKS async for finding in check(run)]
