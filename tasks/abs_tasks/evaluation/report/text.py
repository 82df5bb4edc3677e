"""A report as Markdown and as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence

from abs_tasks.evaluation.display import padded
from abs_tasks.evaluation.report.comparison import Comparison
from abs_tasks.evaluation.report.statistics import Estimate
from abs_tasks.evaluation.report.tables import Table, remarks, tables_of
from abs_tasks.text.escaping import markdown_text, spreadsheet_text


def as_markdown(comparisons: Sequence[Comparison]) -> str:
    blocks = []
    for comparison in comparisons:
        blocks += [f"# {markdown_text(comparison.benchmark)}", markdown_text(" ".join(remarks(comparison)))]
        for table in tables_of(comparison):
            blocks += [f"## {markdown_text(table.title)}", table.caption, _grid(table)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def as_csv(comparisons: Sequence[Comparison]) -> str:
    """One row for each figure, unrounded, which any plotting tool can take."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["benchmark", "table", "run", "group", "measure", "value", "low", "high"])
    for comparison in comparisons:
        for table in tables_of(comparison):
            for *labels, figures in _figures(table):
                writer.writerow(
                    [*map(spreadsheet_text, [comparison.benchmark, table.title, *labels]), *figures]
                )
    return text.getvalue()


def _figures(table: Table) -> Iterator[tuple[str, str, str, Sequence[object]]]:
    for row in table.rows:
        cells = dict(zip(table.columns, row, strict=True))
        group = str(cells.get("Group") or cells.get("Against") or cells.get("Signal") or "")
        for name, cell in cells.items():
            if isinstance(cell, Estimate):
                yield str(cells["Run"]), group, name, [100 * cell.value, 100 * cell.low, 100 * cell.high]
            elif isinstance(cell, int | float):
                yield str(cells["Run"]), group, name, [cell, "", ""]


def _grid(table: Table) -> str:
    rows = [list(table.columns), *([markdown_text(cell) for cell in row] for row in table.texts())]
    is_figure = [bool(form) for form in table.columns.values()]
    head, *body = padded(rows, is_figure, least=3)
    rule = ["-" * (len(cell) - right) + ":" * right for cell, right in zip(head, is_figure, strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
