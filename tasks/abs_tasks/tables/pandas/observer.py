"""From a step's outcome to an observation: its answer, and what the checks say of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from abs_agent.task import Answer, Observation
from abs_sandbox import Opaque, Outcome
from abs_tasks.sources.files import Tables
from abs_tasks.tables.pandas.checks.ambiguity import check_ambiguity
from abs_tasks.tables.pandas.checks.behaviour import (
    Facts,
    check_behaviour,
    check_filters,
    is_empty,
    no_such_rows,
    read_facts,
)
from abs_tasks.tables.pandas.checks.conditions import Conditions
from abs_tasks.tables.pandas.checks.finding import Finding
from abs_tasks.tables.pandas.checks.form import check_form
from abs_tasks.tables.pandas.checks.provenance import check_provenance
from abs_tasks.tables.pandas.checks.unused import check_unused
from abs_tasks.tables.pandas.reports import FullReport, PrivateReport, Report
from abs_tasks.tables.pandas.workings import row_counts
from abs_tasks.text.code_blocks import parse
from abs_tasks.values import unwrap

CAPTURE = {
    "answer": "answer",
    "facts": "_abs_probe.report()",
    "drawings": "_abs['chart_drawings']()",
    "chart": "_abs['chart_values']()",
    "state": "None if 'answer' in globals() else _abs['state_digest'](globals(), _abs_given)",
}

_NO_CHART = Finding(
    "no_chart", "A chart was asked for, and none was drawn.", "Draw it with plt, and leave it open."
)


@dataclass(frozen=True, slots=True)
class Observer:
    tables: Tables
    question: str
    private: bool
    conditions: Conditions
    wants_chart: bool = False

    @property
    def _report(self) -> Report:
        return PrivateReport() if self.private else FullReport()

    def observe(self, steps: Sequence[str], outcome: Outcome) -> Observation:
        """`steps` is the whole path, since an answer inherits the faults of the steps before it."""
        facts = read_facts(outcome.captured.get("facts"))
        drawings = outcome.captured.get("drawings")
        return replace(
            self._observe(steps, outcome, facts),
            workings=row_counts(facts, steps[-1]) if facts else (),
            svg_figures=tuple(map(str, drawings)) if isinstance(drawings, list) else (),
        )

    def _observe(self, steps: Sequence[str], outcome: Outcome, facts: Facts | None) -> Observation:
        report = self._report
        output = report.output(outcome)
        if not outcome.ok:
            return self._failure(steps[-1], outcome, facts or Facts())
        value = outcome.captured.get("answer")
        is_chart = bool(outcome.figures) and (value is None or isinstance(unwrap(value), Opaque))
        if facts is None:
            error = "The step changed names that begin with _abs, or its answer could not be read."
        elif facts.refusal is not None and (value is None or isinstance(value, Opaque)):
            reason = facts.refusal.strip() or "The model found that the data cannot answer this."
            return Observation(_lines(output, report.refusal(reason)), refusal=reason)
        elif is_chart:
            seen = self._proposal(steps, outcome.captured.get("chart", []), facts, is_chart=True)
            return replace(
                seen, text=_lines(output, "A chart was drawn.", seen.text), figures=outcome.figures
            )
        elif "answer" not in outcome.captured:
            state = outcome.captured.get("state")
            key = (state, outcome.stdout, outcome.value_text) if isinstance(state, str) else None
            return Observation(output or "(no output)", key=key)
        elif isinstance(unwrap(value), Opaque):
            error = "`answer` is not data. Set it to a number, text, date, list, Series or DataFrame."
        else:
            seen = self._proposal(steps, value, facts, is_chart=False)
            if self.wants_chart and seen.answer and not outcome.figures:
                seen = replace(seen, objections=(*seen.objections, _NO_CHART.objection(private=self.private)))
            return replace(seen, text=_lines(output, seen.text), figures=outcome.figures)
        return Observation(_lines(output, error), error=error)

    def _failure(self, step: str, outcome: Outcome, facts: Facts) -> Observation:
        causes: list[str] = []
        # Taking the first or the largest of no rows raises an error that says nothing of the filter.
        if facts.selected_nothing and outcome.error_type in ("IndexError", "ValueError"):
            if reason := no_such_rows(facts, None, self.tables, self.question):
                return Observation(self._report.refusal(reason), refusal=reason)
            found = check_filters(facts, None, self.tables)
            causes = [finding.objection(private=self.private).feedback or "" for finding in found]
        error = _lines(self._report.error(step, outcome, self.tables), *causes)
        return Observation(_lines(self._report.output(outcome), error), error=error)

    def _proposal(self, steps: Sequence[str], value: object, facts: Facts, *, is_chart: bool) -> Observation:
        text = self._report.answer(value)
        if reason := no_such_rows(facts, value, self.tables, self.question):
            return Observation(self._report.refusal(reason), refusal=reason)
        program = parse("\n".join(steps))
        findings: list[Finding] = [
            *(check_provenance(program, self.question, is_chart=is_chart) if program else ()),
            *check_behaviour(facts, value, self.tables),
            *check_form(program, facts, value, self.question, self.tables),
            *(check_unused(last) if (last := parse(steps[-1])) else ()),
            *(self.conditions.check(program, FullReport().answer(value)) if program else ()),
            *check_ambiguity(program, value, self.tables),
        ]
        objections = tuple(finding.objection(private=self.private) for finding in findings)
        if is_empty(value):
            return Observation(text, refusal=findings[0].problem, objections=objections)
        return Observation(text, answer=Answer(value), objections=objections)


def _lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))
