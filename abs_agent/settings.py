"""Validated settings whose errors are one readable line."""

from pydantic import BaseModel, ConfigDict, ValidationError

from abs_agent.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, populate_by_name=True)

    def __init__(self, **values: object) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            name = ".".join(map(str, problem["loc"]))
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                cause = f"there is no such setting. The settings are {', '.join(self.names()) or 'none'}"
            where = f" {name}={problem['input']}" if name else ""
            raise InputError(f"Bad setting{where}: {cause[0].lower()}{cause[1:]}.") from None

    @classmethod
    def names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]
