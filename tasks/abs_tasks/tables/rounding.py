"""The rounding that a question asks for."""

import pandas as pd


def needs_rounding(value: object, decimals: int | None) -> bool:
    """Whether Python's round() takes this value, and would change it."""
    if decimals is None:
        return False
    if isinstance(value, pd.DataFrame) or (isinstance(value, pd.Series) and value.dtype.kind == "f"):
        return not value.round(decimals).equals(value)  # type: ignore[arg-type]
    return isinstance(value, float) and value == value and round(value, decimals) != value
