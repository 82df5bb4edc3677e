"""Findings about dates and durations."""

import calendar
from collections.abc import Iterator

from abs_tasks.tables import intent
from abs_tasks.tables.pandas.checks.evidence import Event, Evidence
from abs_tasks.tables.pandas.checks.finding import Finding, Treatment

_WEEKEND = {5, 6}
_NUMBERING = "pandas numbers the days from Monday, 0, to Sunday, 6."
_MOST_YEARS = 4
"""Months that are pooled over more years than this are taken for a study of seasons."""


def check_dates(run: Evidence) -> Iterator[Finding]:
    for event in run.events("day_cut_off"):
        yield Finding(
            "day_cut_off",
            f"A bound on {run.named(event)} stops at midnight, before {event.share} later on its last day.",
            "Compare with < the next day, or use .dt.normalize() first.",
            other=Treatment("With the whole of that day", event),
        )
    for event in run.events("day_let_in"):
        fact = f"A test for dates after a day starts at its midnight, so {event.share} of that same day pass."
        yield Finding(
            "day_let_in", fact, level="note", other=Treatment("Without them", event, if_failed="note")
        )
    for event in run.events("years_merged", "month_of_any_year"):
        yield _pooled(run, event)
    for event in run.events("days_lost") if not run.events("days_taken") else ():
        fact = f".dt.seconds drops the whole days of a duration, which {event.share} have."
        yield Finding("days_lost", fact, "Use .dt.total_seconds().", other=Treatment("With the days", event))
    for event in run.events("no_such_weekday"):
        fact = f"No row has the weekday 7: {_NUMBERING}"
        other = Treatment("With Monday as 1", event)
        yield Finding("never_true", fact, "Saturday is 5 and Sunday is 6.", other=other)
    for event in run.events("weekdays"):
        yield from _weekdays(run, event)


def _pooled(run: Evidence, event: Event) -> Finding:
    fact = (
        f"The same months or weeks of {event.rows} different years in {run.named(event)} were put together."
    )
    if event.kind == "month_of_any_year":
        return Finding("years_merged", fact, level="fact" if run.uses("year", "to_period") else "note")
    if event.rows > _MOST_YEARS or intent.speaks_of_seasons(run.wording):
        return Finding("years_merged", fact, level="note")
    advice = "Unless a month of any year is meant, group by .dt.to_period('M')."
    return Finding("years_merged", fact, advice, other=Treatment("With the years kept apart", event))


def _weekdays(run: Evidence, event: Event) -> Iterator[Finding]:
    days = set(event.places)
    names = ", ".join(calendar.day_name[day] for day in event.places) or "no day"
    fact = f"A test of the weekday picks {names}: {_NUMBERING}"
    is_usual = days in (_WEEKEND, set(range(5)))
    yield Finding("weekdays", fact, level="fact" if is_usual else "note")
    if intent.speaks_of_weekend(run.wording) and not is_usual and days != {5}:
        yield Finding("weekdays", fact, "The weekend is 5 and 6.", level="hint")
