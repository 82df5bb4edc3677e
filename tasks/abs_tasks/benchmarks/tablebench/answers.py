"""The form that each subtype's answer must take, and a computed answer as text. Neither sees a reference."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

_FORMS = {
    "ImpactAnalysis": (
        "If asked which factors matter, give a list of their column names. If asked what the impact is, "
        'or if no factor matters, give "Positive impact", "Negative impact" or "No clear impact".'
    ),
    "CorrelationAnalysis": (
        "Give a list of a label and the correlation coefficient r. "
        'The label is "No correlation" if abs(r) < 0.3, '
        '"Weak positive correlation" or "Weak negative correlation" if abs(r) < 0.7, '
        'and otherwise "Strong positive correlation" or "Strong negative correlation".'
    ),
    "TrendForecasting": (
        "If asked for a forecast, give only the number, or a list if several are asked for. "
        'If asked for the direction, give "Increasing trend", "Decreasing trend" or "No clear trend".'
    ),
    "AnomalyDetection": (
        "Say how many anomalies there are, then name each with its column, its value and why it is unusual. "
        'If there are none, say "No anomalies are detected in the table."'
    ),
    "CausalAnalysis": (
        "In one sentence, give the conclusion first, then the correlation coefficients that support it."
    ),
    "DescriptiveAnalysis": (
        "In a few sentences, say what the table presents, what its main columns hold and what stands out."
    ),
    "ChartGeneration": "Draw one matplotlib chart on one set of axes, with only the series asked for.",
}


def form_of(subtype: str) -> str | None:
    return _FORMS.get(subtype)


def answer_text(value: object, subtype: str) -> str:
    """JSON data on one line, written the way the benchmark's instructions ask."""
    match value:
        case None:
            return ""
        case bool():
            return "Yes" if value else "No"
        case int() | float() if subtype == "CorrelationAnalysis":
            return f"{value:z.2f}"
        case float() if math.isfinite(value):
            return _number_text(value)
        case list():
            return ", ".join(answer_text(item, subtype) for item in value)
        case dict():
            return answer_text(list(value.values()), subtype)
        case _:
            return " ".join(str(value).removesuffix("T00:00:00").split())


def _number_text(value: float) -> str:
    wide = Context(prec=400, rounding=ROUND_HALF_UP)
    # Fourteen digits drop the noise of binary arithmetic, as in 0.1 + 0.2.
    number = Decimal(int(value)) if value.is_integer() else Decimal(f"{value:.14g}")
    # Three decimals or fewer are likely to be a cell, or a rounding that the question asked for.
    if number != number.quantize(Decimal("0.001"), context=wide):
        places = 2 if abs(number) >= Decimal("0.01") else 1 - number.adjusted()
        number = number.quantize(Decimal(1).scaleb(-places), context=wide)
    return f"{number.normalize(wide):f}"
