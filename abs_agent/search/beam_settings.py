"""The settings of the beam search. The defaults are those of `adaptive`."""

from typing import Any, Literal

from pydantic import Field

from abs_agent.search.policy import EntropyBeam
from abs_agent.task import Task


class BeamSettings(EntropyBeam):
    b_min: int = Field(default=1, ge=1)
    """The fewest candidates that a round keeps."""
    samples: int = Field(default=2, ge=1, le=128)
    """K: how many next steps are drawn for each kept node."""
    temperature: float = Field(default=0.4, ge=0, le=2)
    """The temperature at which steps are sampled."""
    trust_lambda: float | None = Field(default=None, ge=0, le=1, alias="lambda")
    """The weight of log P in trust; None takes the task's."""
    log_p: Literal["mean", "sum"] = "mean"
    """Whether a step's log P is the mean or the sum over its tokens."""
    merge: bool = True
    """Whether candidates of the same meaning become one node."""
    free_verdicts: bool = True
    """Whether an error or a failed check rejects a step without a call to the verifier."""
    early_agreement: bool = True
    """Whether every proposal votes and a settled vote ends the search, in place of two finished paths."""
    pass_mark: float = Field(default=0.3, ge=0, le=1)
    """The least E with which the model accepts a step of its own. Any other verifier's is a half."""
    fresh_samples: bool = True
    """Whether the root is sampled again while the proposals leave the vote unsettled."""
    relative_verdicts: bool = True
    """Whether E is P(yes) / (P(yes) + P(no)), in place of P(yes)."""
    whole_chains: bool = True
    """Whether a sample of a problem in prose runs on to its answer, in place of ending after one step."""
    review: bool = True
    """Whether, under the strong profile, an answer that all samples share is reviewed once."""
    varied_approaches: bool = True
    """Whether samples are asked for different approaches, where the task names some."""
    follow_hints: bool = True
    """Whether a leading answer with a hint against it is drawn once more, with the hint as feedback."""
    entropy_spending: bool = True
    """Whether, for a question about tables, the entropy of belief decides what is spent after each round."""
    check_entropy: float | None = Field(default=None, ge=0, le=1)
    """The entropy above which an answer is cross-checked in the other language; None takes the profile's."""
    sample_entropy: float = Field(default=0.7, ge=0, le=1)
    """The entropy above which a small model draws more samples."""
    repair_samples: int | None = Field(default=2, ge=0, le=128)
    """How many repairs are drawn for a rejected node; None takes `samples`."""
    retry_samples: int | None = Field(default=3, ge=0)
    """The most samples that a search spends on repairs and fresh samples together; None for no limit."""

    @property
    def has_additions(self) -> bool:
        return any(getattr(self, name) != off for name, off in _ADDITIONS_OFF.items())

    def weight(self, task: Task[Any]) -> float:
        return task.trust_lambda if self.trust_lambda is None else self.trust_lambda

    def expected_calls(self, steps: int) -> tuple[int, int]:
        per_node = 1 + (self.samples if self.trust_lambda != 1 else 0)
        retries = 2 * (self.retry_samples or 0)
        if self.whole_chains:
            return 1 if self.early_agreement else per_node, per_node + (retries or per_node * self.b_max)
        # The dearest case also takes one more round, of repairs.
        widths = [min(self.b_max, self.samples**depth) for depth in range(steps + 1)]
        least = steps if self.merge else per_node * sum(min(width, self.b_min) for width in widths[:-1])
        return least, per_node * sum(widths) + retries


_ADDITIONS_OFF: dict[str, object] = {
    "pass_mark": 0.5,
    "merge": False,
    "free_verdicts": False,
    "early_agreement": False,
    "fresh_samples": False,
    "relative_verdicts": False,
    "whole_chains": False,
    "review": False,
    "varied_approaches": False,
    "follow_hints": False,
    "entropy_spending": False,
    "repair_samples": None,
    "retry_samples": None,
}
PAPER: dict[str, object] = {"b_min": 2, "samples": 4, "temperature": 0.7, **_ADDITIONS_OFF}
"""The paper's rule and nothing else."""
