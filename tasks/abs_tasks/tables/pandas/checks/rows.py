"""The account of a step's rows: every check that needs only the probe's report."""

from collections.abc import Iterator

from abs_tasks.tables.pandas.checks import dates, filters, joins, missing, order
from abs_tasks.tables.pandas.checks.evidence import Evidence
from abs_tasks.tables.pandas.checks.finding import Finding

_CHECKS = (
    filters.check_matches,
    filters.check_labels,
    filters.check_tests,
    joins.check_joins,
    missing.check_missing,
    dates.check_dates,
    order.check_text_order,
    order.check_ties,
    filters.check_emptiness,
)


def account_for_rows(run: Evidence) -> Iterator[Finding]:
    for check in _CHECKS:
        yield from check(run)
