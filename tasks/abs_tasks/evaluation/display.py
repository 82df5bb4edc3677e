"""A summary as text."""

from collections.abc import Sequence

from abs_agent.models.usage import Usage
from abs_tasks.evaluation.report.statistics import share
from abs_tasks.evaluation.summary import Spending, Summary, Tally

_INDICES_SHOWN = 8


def summary_text(summary: Summary) -> str:
    """Group names and reasons come from the user's files, so a terminal needs the text made inert."""
    counts = [f"{summary.total} scored"]
    counts += [f"{n} {word}" for n, word in ((summary.not_run, "not run"), (summary.pending, "pending")) if n]
    sections = [
        [f"{summary.benchmark}: {', '.join(counts)}"],
        _table(summary),
        _accuracies(summary),
        _spending(summary.usage) if summary.usage else [],
        [f"Not run ({_rows(indices)}): {reason}" for reason, indices in summary.not_run_reasons.items()],
        list(summary.notes),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def spent_text(usage: Usage) -> str:
    return f"{usage.input_tokens + usage.output_tokens:,} tokens, {_dollars(usage.cost)}"


def _table(summary: Summary) -> list[str]:
    if not summary.total:
        return []
    rows = [["", "rows", "score", "corrected", "right"], _cells("overall", summary)]
    for name, groups in {**summary.breakdowns, "status": summary.statuses}.items():
        if groups:
            rows.append([f"by {name}", "", "", "", ""])
            rows += [_cells(f"  {' '.join(group.split())}", tally) for group, tally in groups.items()]
    if summary.corrected_score is None:
        rows = [row[:3] + row[4:] for row in rows]
    return ["  ".join(row).rstrip() for row in padded(rows, [False, *[True] * (len(rows[0]) - 1)])]


def padded(rows: Sequence[Sequence[str]], on_right: Sequence[bool], least: int = 0) -> list[list[str]]:
    widths = [max(least, *map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'>' if right else '<'}{width}" for right, width in zip(on_right, widths, strict=True)]
    return [list(map(format, row, forms)) for row in rows]


def _accuracies(summary: Summary) -> list[str]:
    tallies = {"Accuracy": summary, "When agreed": summary.statuses.get("agreed")}
    return [
        f"{name}: {tally.right} of {tally.judged} right, {found.value:.0%} "
        f"(95% interval {found.low:.0%} to {found.high:.0%})"
        for name, tally in tallies.items()
        if tally and (found := share(tally.right, tally.judged))
    ]


def _cells(name: str, tally: Tally) -> list[str]:
    scores = ["-" if score is None else f"{score:.2f}" for score in (tally.score, tally.corrected_score)]
    return [name, str(tally.total), *scores, f"{tally.right}/{tally.judged}" if tally.judged else "-"]


def _spending(usage: Spending) -> list[str]:
    lines = [
        f"Tokens: {usage.fresh_input_tokens:,} fresh input, {usage.cached_tokens:,} cached input, "
        f"{usage.output_tokens:,} output, in {usage.calls:,} calls; {_dollars(usage.cost)}"
    ]
    if usage.seconds_per_question is not None:
        lines.append(f"Per question: {usage.seconds_per_question:.1f} s, mean width {usage.mean_width:.2f}")
    return lines


def _dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:.4f}"


def _rows(indices: Sequence[int]) -> str:
    more = f" and {len(indices) - _INDICES_SHOWN} more" if len(indices) > _INDICES_SHOWN else ""
    return f"index {', '.join(map(str, indices[:_INDICES_SHOWN]))}{more}"
