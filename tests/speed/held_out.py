"""The results page's tables, from the runs on three benchmarks taken together. It calls no model.

python -m tests.speed.held_out FOLDER

FOLDER holds test-tablebench, test-databench and test-spider, each with a folder for each run.
"""

import sys
from pathlib import Path
from statistics import fmean

from abs_tasks.evaluation.report.statistics import (
    auroc,
    calibration_error,
    paired_difference,
    reliability,
    share,
)
from abs_tasks.evaluation.store import read_run
from abs_tasks.evaluation.summary import is_right

BENCHMARKS = ("TableBench", "DataBench", "Spider")
RUNS = {
    "adaptive": "`adaptive`, the default",
    "effort=low": "`--effort low`",
    "effort=high": "`--effort high`",
    "greedy": "One greedy sample",
    "samples=4": "4 votes",
    "self-consistency": "8 votes",
}


def records_in(folder):
    run = read_run(folder)
    return [run.records[index] for index in run.plan.indices]


def pooled(folder, run, benchmarks=BENCHMARKS):
    return [record for name in benchmarks for record in records_in(folder / f"test-{name.lower()}" / run)]


def marks(records, status=None):
    return [is_right(record.score) for record in records if status in (None, record.status)]


def interval(estimate, sign="", digits=1):
    value, low, high = (f"{100 * x:{sign}.{digits}f}" for x in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"


def method_cells(records, adaptive):
    right, agreed = marks(records), marks(records, "agreed")
    used = [record.usage for record in records]
    tokens = [(u.input_tokens - u.cached_tokens, u.cached_tokens, u.output_tokens) for u in used]
    return [
        sum(right),
        interval(share(sum(right), len(right))),
        "" if records == adaptive else interval(paired_difference(right, marks(adaptive)).estimate, "+"),
        f"{sum(agreed)} of {len(agreed)}" if agreed else "",
        f"{fmean(u.calls for u in used):.1f}",
        *(f"{fmean(kind):,.0f}" for kind in zip(*tokens, strict=True)),
    ]


def confidence_cells(records):
    agreed = marks(records, "agreed")
    answers = [record for record in records if record.status != "unanswered"]
    sides = [[record for record in answers if is_right(record.score) == mark] for mark in (True, False)]
    return [
        len(records),
        interval(share(len(agreed), len(records)), digits=0),
        interval(share(sum(agreed), len(agreed)), digits=0),
        f"{calibration_error([record.p_right for record in answers], marks(answers)):.3f}",
        f"{auroc(*([record.p_right for record in side] for side in sides)):.3f}",
        f"{auroc(*([record.confidence for record in side] for side in sides)):.3f}",
    ]


def reliability_cells(records):
    answers = [record for record in records if record.status != "unanswered"]
    bins = reliability([record.p_right for record in answers], marks(answers), bins=5)
    return [f"{each.right} of {each.total}" for each in bins]


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |".replace("  ", " ")


def tables(folder):
    adaptive = pooled(folder, "adaptive")
    each = [row(name, *confidence_cells(pooled(folder, "adaptive", [name]))) for name in BENCHMARKS]
    return {
        "confidence": [*each, row("All", *confidence_cells(adaptive))],
        "reliability": [row("Right", *reliability_cells(adaptive))],
        "methods": [row(label, *method_cells(pooled(folder, run), adaptive)) for run, label in RUNS.items()],
    }


if __name__ == "__main__":
    for title, rows in tables(Path(sys.argv[1])).items():
        print(title, *rows, "", sep="\n")
