"""An experiment file: benchmarks, and the methods and settings to sweep on each."""

import itertools
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from abs_agent.errors import InputError
from abs_agent.methods import setting_names
from abs_tasks.benchmarks.protocol import Split

FORMAT = 1
_MOST_VARIANTS = 1000

Value = bool | int | float | str


@dataclass(frozen=True, slots=True)
class Variant:
    """One run on each benchmark."""

    name: str
    """Fit to name a folder."""
    model: str | None
    method: str
    settings: Mapping[str, Value | None]


class Sweep(BaseModel, extra="forbid"):
    method: str
    name: str | None = None
    set: dict[str, Value | list[Value]] = {}
    """A list is swept, and several lists in every combination."""

    def combinations(self) -> Iterator[tuple[str, dict[str, Value]]]:
        options = [value if isinstance(value, list) else [value] for value in self.set.values()]
        for values in itertools.product(*options):
            settings = dict(zip(self.set, values, strict=True))
            swept = [f"{name}={settings[name]}" for name in self.set if isinstance(self.set[name], list)]
            yield ",".join([self.name or self.method, *swept]), settings


class Experiment(BaseModel, extra="forbid"):
    format: int
    title: str
    benchmarks: list[str] = Field(min_length=1)
    split: Split | None = None
    only: tuple[str, ...] = ()
    limit: int | None = None
    models: list[str] = []
    code_steps: bool = False
    no_move_checks: bool = False
    run: list[Sweep] = Field(min_length=1)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if isinstance(version := fields.get("format"), int) and version > FORMAT:
                raise InputError(
                    f"{path} has format {version}, and this abs-agent reads {FORMAT}. Upgrade it."
                )
            return cls.model_validate(fields)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not a TOML file in UTF-8: {error}.") from None
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{path}, `{'.'.join(map(str, first['loc']))}`: {first['msg']}.") from None

    @property
    def switches(self) -> list[str]:
        return [name for name in ("code_steps", "no_move_checks") if getattr(self, name)]

    def variants(self, models: Sequence[str], overrides: Mapping[str, Value | None]) -> list[Variant]:
        """`models` replace the file's. `overrides` apply to every method that has such a setting."""
        chosen: Sequence[str | None] = models or self.models or [None]
        variants = list(itertools.islice(self._variants(chosen, overrides), _MOST_VARIANTS + 1))
        if not 0 < len(variants) <= _MOST_VARIANTS:
            raise InputError(f"An experiment must have from 1 to {_MOST_VARIANTS} runs. Change its lists.")
        if unused := overrides.keys() - {name for variant in variants for name in variant.settings}:
            raise InputError(f"No method of this experiment has the setting {min(unused)}. Leave it out.")
        name, count = Counter(variant.name.casefold() for variant in variants).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} runs of the experiment are called {name}. Give each its own `name`.")
        return variants

    def _variants(
        self, models: Sequence[str | None], overrides: Mapping[str, Value | None]
    ) -> Iterator[Variant]:
        for model, sweep in itertools.product(models, self.run):
            known = setting_names(sweep.method)
            given = {name: value for name, value in overrides.items() if name in known}
            if fixed := given.keys() & sweep.set.keys():
                raise InputError(f"The experiment itself sets {min(fixed)}. Change it in the file.")
            for name, settings in sweep.combinations():
                full = f"{model},{name}" if len(models) > 1 else name
                values = {key: None if value == "none" else value for key, value in settings.items()}
                yield Variant(folder_name(full), model, sweep.method, {**values, **given})


def folder_name(text: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "-", text).strip(".-")[-120:] or "run"
