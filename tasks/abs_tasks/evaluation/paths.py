"""Scoring every path of a search that reached an end, and not only the winner."""

import math
import statistics
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from abs_agent import Node, Result, Task
from abs_tasks.evaluation.records import PathRecord


async def score_paths(
    nodes: Sequence[Node], task: Task[Any], result: Result, is_right: Callable[[Result], Awaitable[bool]]
) -> tuple[PathRecord, ...]:
    """`is_right` is given the result as it would be had each path won. A failed step is a wrong path."""
    paths = []
    for node in sorted((node for node in nodes if node.fate != "cross-check"), key=lambda node: node.id):
        if node.is_proposal:
            paths.append(_record(node, await is_right(_had_it_won(node, task, result))))
        elif node.step.observation.error is not None:
            paths.append(PathRecord(right=False, failed=True))
    return tuple(paths)


def _had_it_won(node: Node, task: Task[Any], result: Result) -> Result:
    seen = node.step.observation
    return replace(
        result,
        status="contested" if seen.answer else "unanswered",
        answer=task.answer_object(seen.answer.value) if seen.answer else None,
        answer_json=task.answer_json(seen.answer.value) if seen.answer else None,
        code=task.code(node.path),
        objections=tuple(objection.check for objection in seen.objections),
        explanation=None,
    )


def _record(node: Node, right: bool) -> PathRecord:
    """Each figure is a geometric mean over the path's steps, as the vote's weight is."""
    log_p = [step.log_p for step in node.lineage if step.log_p is not None]
    judged = [step.verdict.p_correct for step in node.lineage if step.verdict]
    return PathRecord(
        right=right,
        p=_probability(log_p),
        e=_probability([math.log(max(p, 1e-6)) for p in judged]),
        trust=_probability([step.trust for step in node.lineage]) if judged else None,
    )


def _probability(logs: Sequence[float]) -> float | None:
    return float(f"{math.exp(statistics.fmean(logs)):.4g}") if logs else None
