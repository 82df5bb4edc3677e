"""A logistic model of the signals, and the file that keeps it."""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from abs_agent.calibration.signals import MEANINGS, Setup
from abs_agent.errors import InputError
from abs_agent.files import write_file

VERSION = 1
SHIPPED = Path(__file__).with_name("shipped")


class Term(BaseModel, frozen=True):
    weight: FiniteFloat
    """What one unit of the signal adds to the log-odds."""
    low: FiniteFloat
    high: FiniteFloat
    """The fit saw no value outside these, so none counts for more."""


class Logistic(BaseModel, frozen=True):
    intercept: FiniteFloat
    terms: dict[str, Term]

    def p_right(self, signals: Mapping[str, float]) -> float:
        log_odds = self.intercept + math.fsum(
            term.weight * min(max(signals[name], term.low), term.high) for name, term in self.terms.items()
        )
        return (1 + math.tanh(log_odds / 2)) / 2


class _Header(BaseModel, frozen=True):
    format: Literal["abs-agent calibration"] = "abs-agent calibration"
    version: int = VERSION


class Calibration(_Header, frozen=True):
    setup: Setup
    fit: Logistic
    answers: int
    """How many scored answers it was fitted on."""
    error_rate: float = Field(gt=0, lt=1)
    threshold: float | None = Field(ge=0, le=1)
    """The least `p_right` of an agreed answer. None when no threshold kept to the error rate."""

    def doubt(self, p_right: float) -> str | None:
        """Why an answer with this chance is not agreed."""
        if self.threshold is None:
            return (
                f"When it was calibrated, this model could not keep to {self.error_rate:.0%} wrong answers."
            )
        if p_right < self.threshold:
            return f"Its chance of being right is {p_right:.1%}, and agreed takes {self.threshold:.1%}."
        return None

    def save(self) -> Path:
        path = _path(self.setup)
        write_file(path, self.model_dump_json(indent=2) + "\n")
        return path


def find_calibration(setup: Setup) -> Calibration | None:
    """The user's own, or else one that comes with the package."""
    path = _path(setup)
    return _read(path) or _read(SHIPPED / path.name)


def _read(path: Path) -> Calibration | None:
    try:
        content = path.read_bytes()
        if (version := _Header.model_validate_json(content).version) > VERSION:
            raise InputError(f"{path} has version {version}, and this abs-agent reads {VERSION}. Upgrade it.")
        calibration = Calibration.model_validate_json(content)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValidationError):
        raise InputError(f"The calibration {path} cannot be read. Delete it, or calibrate again.") from None
    if unknown := ", ".join(sorted(calibration.fit.terms.keys() - MEANINGS.keys())):
        raise InputError(
            f"The calibration {path} weighs signals that this abs-agent does not measure: {unknown}. "
            "Delete it, or calibrate again."
        )
    return calibration


def _path(setup: Setup) -> Path:
    folder = os.environ.get("ABS_CALIBRATION_DIR") or user_data_path("abs-agent") / "calibrations"
    # What a later release adds to a setup must not rename the files of those that do not use it.
    given = {name: value for name, value in asdict(setup).items() if value is not None}
    digest = hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:16]
    return Path(folder).expanduser() / f"{digest}.json"
