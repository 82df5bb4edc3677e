"""`abs-agent report`: compare runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_tasks.writing import check_targets, write_file

if TYPE_CHECKING:
    from abs_tasks.evaluation.report.comparison import Comparison


def report(
    *folders: Annotated[Path, Parameter(name="DIR...")],
    html: Path | None = None,
    csv: Path | None = None,
    markdown: Path | None = None,
) -> int:
    """Compare runs over the same questions, and print the report as Markdown.

    Parameters
    ----------
    folders
        The folders of runs, or one that holds several, such as an experiment's.
    html
        Also write a page with plots to this file, and the questions' pages beside it.
    csv
        Also write every figure to this file.
    markdown
        Also write the printed report to this file.
    """
    if not folders:
        raise InputError("Name one or more runs: abs-agent report runs/greedy runs/adaptive")
    check_targets([html, csv, markdown])

    from abs_tasks.evaluation.report.comparison import compare_folders

    publish(compare_folders(folders), html, csv, markdown)
    return 0


def publish(
    comparisons: Sequence[Comparison], html: Path | None, csv: Path | None, markdown: Path | None
) -> None:
    from abs_tasks.evaluation.report.text import as_csv, as_markdown

    text = as_markdown(comparisons)
    if markdown:
        write_file(markdown, text)
    if csv:
        write_file(csv, as_csv(comparisons))
    if html:
        from abs_tasks.evaluation.report.page import write_page

        write_page(comparisons, html)
    print(text, end="")
