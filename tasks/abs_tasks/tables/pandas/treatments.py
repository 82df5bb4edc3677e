"""Testing a finding: the program runs again under the other treatment, and the answers are compared."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from abs_agent.task import Answer
from abs_tasks.tables.pandas.checks.finding import Finding, Level, Treatment
from abs_tasks.values import brief, has_labels, unwrap
from abs_tasks.values.meaning import same_meaning

Rerun = Callable[[Treatment | None, int], Awaitable[Answer | str]]
"""Runs the program under a treatment, or as it is. The number says which of the tied rows comes first."""

_MOST_TESTS = 6
_MOST_TIED = 20


@dataclass(frozen=True, slots=True)
class Trial:
    answer: object
    rerun: Rerun
    is_large: bool
    """On large tables, only a doubt is worth a rerun."""
    is_ordered: bool
    """Whether the same items in another order are another answer."""

    async def test(self, findings: Sequence[Finding], *, may_vary: bool) -> list[Finding]:
        """`may_vary` says that the code uses chance or the clock, and so may never give one answer twice."""
        worth = [each for each in findings if each.other and (each.level == "doubt" or not self.is_large)]
        worth = sorted(worth, key=lambda each: each.level != "doubt")[:_MOST_TESTS]
        if worth and may_vary and not self._stays(await self.rerun(None, 0)):
            worth = []
        results = []
        for finding in findings:
            if finding.other is None:
                results.append(finding)
            elif any(finding is each for each in worth):
                results += await self._test(finding, finding.other)
            else:
                results += _at(finding, finding.other.if_failed)
        return results

    async def _test(self, finding: Finding, treatment: Treatment) -> list[Finding]:
        other = await self.rerun(treatment, 0)
        if isinstance(other, str):
            return _at(finding, treatment.if_failed)
        turns = (
            range(1, treatment.tied - 1) if treatment.tied <= (2 if self.is_large else _MOST_TIED) else None
        )
        others = [*[await self.rerun(treatment, turn) for turn in turns or ()], other]
        # Rows that tie have no order of their own.
        if all(self._stays(each, in_order=self.is_ordered and finding.check != "tie") for each in others):
            return _at(finding, treatment.if_same)
        if treatment.tied and turns is not None:
            answers = [self.answer, *(each.value for each in others if isinstance(each, Answer))]
            moved = f"The tied answers are: {'; '.join(map(brief, answers))}."
            return [replace(finding, moved=moved, alternative=Answer(_together(answers)))]
        if not treatment.words:
            return [finding]
        moved = f"{treatment.words}, the answer is {brief(other.value)}, not {brief(self.answer)}."
        return [replace(finding, moved=moved, alternative=other)]

    def _stays(self, other: Answer | str, *, in_order: bool = False) -> bool:
        if isinstance(other, str):
            return False
        pair = self.answer, other.value
        return same_meaning(*pair, ordered=in_order) or (
            not in_order and same_meaning(*map(_in_any_order, pair))
        )


def _at(finding: Finding, level: Level | None) -> list[Finding]:
    return [replace(finding, level=level)] if level else []


def _in_any_order(value: object) -> object:
    is_list = isinstance(value, list | pd.Index | pd.Series) and not has_labels(value)
    return sorted(value, key=str) if is_list else value  # type: ignore[call-overload]


def _together(answers: list[object]) -> object:
    tables = [each for each in answers if isinstance(each, pd.DataFrame | pd.Series) and len(each) == 1]
    if len(tables) == len(answers):
        return pd.concat(tables)
    rows = [each for each in answers if isinstance(each, pd.Series)]
    return pd.DataFrame(rows) if len(rows) == len(answers) else [unwrap(each) for each in answers]
