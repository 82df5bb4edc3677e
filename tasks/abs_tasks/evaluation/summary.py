"""The figures of a set of records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from pydantic import BaseModel

from abs_agent.models.usage import Usage
from abs_tasks.benchmarks.protocol import Score
from abs_tasks.evaluation.build import mixed_builds
from abs_tasks.evaluation.records import Record


class Tally(BaseModel, frozen=True):
    total: int
    """Rows scored."""
    score: float | None
    """From 0 to 100, by the authors' rules; None when no row was scored."""
    corrected_score: float | None
    right: int
    """Rows with full marks, under the corrected score where there is one."""
    judged: int
    """Rows that are either right or not, which leaves out those scored by similarity."""
    not_run: int


class Spending(BaseModel, frozen=True):
    calls: int
    input_tokens: int
    """Fresh and cached together."""
    fresh_input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None
    seconds_per_question: float | None
    mean_width: float | None


class Summary(Tally, frozen=True):
    benchmark: str
    pending: int
    breakdowns: dict[str, dict[str, Tally]]
    statuses: dict[str, Tally]
    """Empty for predictions made elsewhere."""
    usage: Spending | None
    not_run_reasons: dict[str, list[int]]
    """The indices of the rows that each reason kept from being scored."""
    notes: tuple[str, ...]


def summarise(benchmark: str, records: Iterable[Record], pending: int, notes: tuple[str, ...]) -> Summary:
    ordered = sorted(records, key=lambda record: record.index)
    breakdowns = dict.fromkeys(name for record in ordered for name in record.groups)
    reasons = _grouped(ordered, lambda record: record.not_run)
    return Summary(
        **_tally(ordered, lambda score: score.official * score.scale).model_dump(),
        benchmark=benchmark,
        pending=pending,
        breakdowns={name: _breakdown(ordered, name) for name in breakdowns},
        statuses={name: _tally(group) for name, group in _grouped(ordered, lambda r: r.status).items()},
        usage=_spending(ordered),
        not_run_reasons={reason: [record.index for record in group] for reason, group in reasons.items()},
        notes=(*notes, *mixed_builds(ordered)),
    )


def is_right(score: Score) -> bool:
    return not score.similarity and (score.official if score.corrected is None else score.corrected) == 1


def total_usage(records: Iterable[Record]) -> Usage:
    return sum((record.usage for record in records if record.usage), Usage())


def _breakdown(records: Sequence[Record], name: str) -> dict[str, Tally]:
    return {
        group: _tally(members) for group, members in _grouped(records, lambda r: r.groups.get(name)).items()
    }


def _tally(records: Sequence[Record], official: Callable[[Score], float] = lambda s: s.official) -> Tally:
    scores = [record.score for record in records if record.score]
    return Tally(
        total=len(scores),
        score=_mean(100 * official(score) for score in scores),
        corrected_score=_mean(100 * score.corrected for score in scores if score.corrected is not None),
        right=sum(map(is_right, scores)),
        judged=sum(not score.similarity for score in scores),
        not_run=len(records) - len(scores),
    )


def _spending(records: Sequence[Record]) -> Spending | None:
    if not any(record.usage for record in records):
        return None
    usage = total_usage(records)
    return Spending(
        calls=usage.calls,
        input_tokens=usage.input_tokens,
        fresh_input_tokens=usage.input_tokens - usage.cached_tokens,
        cached_tokens=usage.cached_tokens,
        output_tokens=usage.output_tokens,
        cost=usage.cost,
        seconds_per_question=_mean(record.seconds for record in records),
        mean_width=_mean(record.mean_width for record in records),
    )


def _grouped(records: Sequence[Record], key: Callable[[Record], str | None]) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        if (name := key(record)) is not None:
            groups[name].append(record)
    return dict(sorted(groups.items()))


def known_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _mean(values: Iterable[float | None]) -> float | None:
    return None if (mean := known_mean(values)) is None else round(mean, 2)
