"""How much `adaptive` may spend, as presets of its settings."""

from typing import Literal

Effort = Literal["low", "medium", "high"]

EFFORTS: dict[Effort, dict[str, object]] = {
    "low": {"retry_samples": 0, "review": False},
    "medium": {},
    "high": {"samples": 4, "retry_samples": 12},
}
