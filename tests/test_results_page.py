"""The manual's tables of results say what the records say. A failure prints the right row."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import pytest

from abs_tasks.evaluation.store import read_run
from abs_tasks.evaluation.summary import is_right
from tests.speed.held_out import marks, method_cells, pooled, records_in, row, tables

DOCS = Path(__file__).parents[1] / "docs"
PAGES = (DOCS / "results.md").read_text() + (DOCS / "reference" / "measurements.md").read_text()
ROWS = {
    path.removesuffix("/results.jsonl"): line
    for line, path in re.findall(r"(?m)^(\| \[[^\]]+\]\((?:\.\./)?(results/[^)]+)\) .*)$", PAGES)
}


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
    if path.startswith("results/analyst/"):
        return row(*tool_cells(DOCS / path))
    return row(*method_cells(records_in(DOCS / path), records_in((DOCS / path).with_name("adaptive"))))


@pytest.mark.parametrize("path", ROWS)
def test_a_row_holds_the_figures_of_its_records(path):
    assert ROWS[path].partition(") ")[2] == figures(path)


def test_every_finished_run_has_a_row():
    runs = [read_run(plan.parent) for plan in DOCS.glob("results/*/*/run.json")]
    finished = {run.folder for run in runs if len(run.records) == len(run.plan.indices)}
    assert finished and finished <= {DOCS / path for path in ROWS}


@pytest.mark.parametrize("table", ["confidence", "reliability", "methods"])
def test_a_table_of_all_three_benchmarks_holds_the_figures_of_the_records(table):
    assert "\n".join(tables(DOCS / "results")[table]) in PAGES


@pytest.mark.parametrize(
    ("label", "run"),
    [
        ("abs-agent's search", "adaptive"),
        ("One greedy sample", "greedy"),
        ("A vote of eight samples", "self-consistency"),
    ],
)
def test_the_readme_holds_the_figures_of_the_records(label, run):
    records = pooled(DOCS / "results", run)
    agreed = marks(records, "agreed")
    tokens = [fmean(r.usage.output_tokens for r in records), fmean(r.usage.input_tokens for r in records)]
    cells = sum(marks(records)), len(agreed) or "", agreed.count(False) if agreed else ""
    assert row(label, *cells, *(f"{mean:,.0f}" for mean in tokens)) in (DOCS.parent / "README.md").read_text()
