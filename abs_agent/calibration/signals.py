"""What a finished search shows about its answer, as numbers that a calibration can weigh."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from abs_agent.search.entropy import normalised
from abs_agent.search.node import EVEN_ODDS
from abs_agent.search.vote import Tally


@dataclass(frozen=True, slots=True)
class Setup:
    """All that decides what the signals mean. A calibration holds for one setup."""

    model: str
    family: str
    """Of the task."""
    method: str
    """Its name, and the settings that differ from the defaults."""
    profile: str
    verifier: str
    options: str | None = None
    """The digest of the model's options."""
    escalated_from: str | None = None
    """A model that is asked second sees only hard questions."""


@dataclass(frozen=True, slots=True)
class Signals:
    setup: Setup
    values: dict[str, float]


MEANINGS = {
    "share": "the answer's share of the vote",
    "entropy": "how evenly the paths spread over answers",
    "support": "how many independent paths reached the answer",
    "log_p": "the model's own log-probability of the answer's steps",
    "surprise": "how unlikely the model found its whole program",
    "judged": "whether the verifier was asked",
    "verdict": "the verifier's verdict",
    "repaired": "whether only repairs reached the answer",
    "objected": "whether a check objects",
    "hinted": "whether a hint stands against it",
    "confirmed": "whether a program in the other language gave the same answer",
    "contradicted": "whether it gave another",
}
"""Stored calibrations weigh these by name, so none may be dropped or change its meaning."""


def measure(tallies: Sequence[Tally], *, is_objected: bool) -> dict[str, float]:
    leader = tallies[0]
    best, counts = leader.paths[0], [len(tally.paths) for tally in tallies]
    total = sum(counts)
    log_ps = [node.log_p for node in best.lineage if node.log_p is not None]
    tokens = [log_p for node in best.lineage for log_p in node.token_log_ps]
    return {
        "share": leader.share,
        "entropy": normalised("shannon", [count / total for count in counts], total),
        "support": math.log(len({node.origin for node in leader.paths})),
        "log_p": math.fsum(log_ps) / len(log_ps) if log_ps else 0.0,
        "surprise": math.log1p(max(0.0, -math.fsum(tokens))),
        "judged": float(best.verdict is not None),
        "verdict": best.p_correct if best.verdict else EVEN_ODDS,
        "repaired": float(all(any(step.repairs for step in node.lineage) for node in leader.paths)),
        "objected": float(is_objected),
        "hinted": float(bool(best.step.observation.hints)),
        "confirmed": float(leader.is_confirmed),
        "contradicted": float(leader.is_contradicted),
    }
