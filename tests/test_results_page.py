"""The manual's tables of results say what the records say. A failure prints the right row."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import pytest

from abs_tasks.evaluation.report.statistics import paired_difference, share
from abs_tasks.evaluation.store import read_run
from abs_tasks.evaluation.summary import is_right

DOCS = Path(__file__).parents[1] / "docs"
PAGES = (DOCS / "results.md").read_text() + (DOCS / "reference" / "measurements.md").read_text()
ROWS = {
    path.removesuffix("/results.jsonl"): row
    for row, path in re.findall(r"(?m)^(\| \[[^\]]+\]\((?:\.\./)?(results/[^)]+)\) .*)$", PAGES)
}


def interval(estimate, sign=""):
    value, low, high = (f"{100 * x:{sign}.1f}" for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"


def records_in(folder):
    run = read_run(folder)
    return [run.records[index] for index in run.plan.indices]


def method_cells(folder):
    records = records_in(folder)
    marks = [is_right(record.score) for record in records]
    ours = [is_right(record.score) for record in records_in(folder.with_name("adaptive"))]
    agreed = [mark for mark, record in zip(marks, records, strict=True) if record.status == "agreed"]
    used = [record.usage for record in records]
    tokens = [(u.input_tokens - u.cached_tokens, u.cached_tokens, u.output_tokens) for u in used]
    return [
        sum(marks),
        interval(share(sum(marks), len(marks))),
        "" if folder.name == "adaptive" else interval(paired_difference(marks, ours).estimate, "+"),
        f"{sum(agreed)} of {len(agreed)}" if agreed else "",
        f"{fmean(u.calls for u in used):.1f}",
        *(f"{fmean(kind):,.0f}" for kind in zip(*tokens, strict=True)),
    ]


def tool_cells(path):
    if path.is_dir():
        answers = [
            (is_right(r.score), r.status != "unanswered", r.status != "agreed", asdict(r.usage))
            for r in records_in(path)
        ]
    else:
        lines = map(json.loads, path.read_text().splitlines())
        answers = [(r["right"], r["answer"] is not None, r["warned"], r["usage"]) for r in lines]
    assert len(answers) == 20
    wrong = [warned for right, answered, warned, _ in answers if answered and not right]
    used = [usage for *_, usage in answers]
    return [
        sum(right for right, *_ in answers),
        wrong.count(False),
        wrong.count(True),
        sum(not answered for _, answered, *_ in answers),
        f"{fmean(u['calls'] for u in used):.1f}",
        *(f"{fmean(u[kind] for u in used):,.0f}" for kind in ("input_tokens", "output_tokens")),
    ]


def figures(path):
    cells = tool_cells if path.startswith("results/analyst/") else method_cells
    return " | ".join(map(str, cells(DOCS / path))).replace("  ", " ")


@pytest.mark.parametrize("path", ROWS)
def test_a_row_holds_the_figures_of_its_records(path):
    assert ROWS[path].partition(") | ")[2] == f"{figures(path)} |"


def test_every_finished_run_has_a_row():
    runs = [read_run(plan.parent) for plan in DOCS.glob("results/*/*/run.json")]
    finished = {run.folder for run in runs if len(run.records) == len(run.plan.indices)}
    assert finished and finished <= {DOCS / path for path in ROWS}


@pytest.mark.parametrize(
    ("label", "run"),
    [
        ("abs-agent's search", "adaptive"),
        ("One greedy sample", "greedy"),
        ("A vote of eight samples", "self-consistency"),
        ("The paper's search, without our additions", "paper"),
    ],
)
def test_the_readme_holds_the_figures_of_the_records(label, run):
    records = records_in(DOCS / "results" / "tables" / run)
    right = sum(is_right(record.score) for record in records)
    written = fmean(record.usage.output_tokens for record in records)
    read = fmean(record.usage.input_tokens for record in records)
    row = f"| {label} | {right} | {written:,.0f} | {read + written:,.0f} |"
    assert row in (DOCS.parent / "README.md").read_text()
