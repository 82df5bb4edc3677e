"""How much `adaptive` may spend, as presets of its settings."""

from typing import Literal

Effort = Literal["low", "medium", "high"]

EFFORTS: dict[Effort, dict[str, object]] = {
    "low": {"retry_samples": 0, "review": False, "check_entropy": 1.0},
    "medium": {},
    "high": {"retry_samples": 8, "check_entropy": 0.0},
}
STOPPING_SETTINGS = {"retry_samples", "review", "check_entropy", "sample_entropy"}
"""They decide how much evidence is gathered, and not what it means, so they share one calibration."""
