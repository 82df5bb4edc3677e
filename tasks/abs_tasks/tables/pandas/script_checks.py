"""The checks for an exported script, which runs its steps once and in its own process."""

import ast

from abs_tasks.sources.files import Tables
from abs_tasks.tables.pandas.checks.evidence import Evidence, Facts, read_facts
from abs_tasks.tables.pandas.checks.rows import account_for_rows
from abs_tasks.tables.pandas.kernel.charts import chart_drawings, chart_values
from abs_tasks.tables.pandas.kernel.probe import Probe

__all__ = ["ScriptChecks", "chart_drawings", "chart_values"]

_NEED_THE_QUESTION = ("first_of_many", "years_merged", "open_ended")


class ScriptChecks:
    """Watches pandas from now on. `tables` must stay as they were read."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._probe = tables, Probe(dict(tables))
        self._probe.install()

    def warnings(self, answer: object) -> list[str]:
        """No other treatment is run, so these say what happened and not whether it matters."""
        run = Evidence(read_facts(self._probe.report()) or Facts(), ast.Module([], []), answer, self._tables)
        return [
            finding.problem
            for finding in account_for_rows(run)
            if finding.level == "doubt"
            and finding.check not in _NEED_THE_QUESTION
            and (finding.other is None or finding.other.if_failed is not None)
        ]
