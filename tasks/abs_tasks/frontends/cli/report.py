"""`abs-agent report`: compare runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from abs_agent.errors import InputError
from abs_agent.files import check_outputs, write_file

if TYPE_CHECKING:
    from abs_tasks.evaluation.report.comparison import Comparison


def report(
    *folders: Annotated[Path, Parameter(name="DIR...")],
    html: Path | None = None,
    csv: Path | None = None,
    markdown: Path | None = None,
    plots: Path | None = None,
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
    plots
        Also write each plot as an SVG file in this folder.
    """
    if not folders:
        raise InputError("Name one or more runs: abs-agent report runs/greedy runs/adaptive")
    check_outputs([html, csv, markdown, plots and plots / "plot.svg"])

    from abs_tasks.evaluation.report.comparison import compare_folders

    comparisons = compare_folders(folders)
    if plots:
        _save_plots(comparisons, plots)
    publish(comparisons, html, csv, markdown)
    return 0


def _save_plots(comparisons: Sequence[Comparison], folder: Path) -> None:
    from abs_tasks.evaluation.experiment import folder_name
    from abs_tasks.evaluation.report.plots import plots_of

    for number, comparison in enumerate(comparisons, 1):
        for plot in plots_of(comparison):
            write_file(folder / f"{number}-{folder_name(plot.description).lower()}.svg", plot.svg)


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
