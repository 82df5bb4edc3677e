"""TableBench's text metrics: as the authors' scorer computes them, and with numbers read as numbers."""

import re
import string
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from abs_tasks.benchmarks.protocol import Score

_WITHIN_A_TENTH = {"CorrelationAnalysis", "TrendForecasting", "StatisticalAnalysis"}
PROSE = {"AnomalyDetection", "CausalAnalysis", "DescriptiveAnalysis"}

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_NUMBER = re.compile(r"([-+]?)[$€£]?([0-9]{1,60}(?:\.[0-9]{1,60})?|\.[0-9]{1,60}) ?(%?)\.?")
_GROUPED_DIGITS = re.compile(r"(?<![0-9.])[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])")
_WIDE = Context(prec=200, rounding=ROUND_HALF_UP)


def score_text(subtype: str, reference: str, answer: str) -> Score:
    if subtype in PROSE:
        overlap = rouge_l(reference, answer)
        return Score(overlap, overlap, similarity=True)
    tolerance = Decimal("0.1") if subtype in _WITHIN_A_TENTH else Decimal(0)
    return Score(
        official_match(reference, answer, tolerance),
        corrected_match(reference, answer, tolerance),
        detail="" if answer else "no final answer",
    )


def final_answer(text: str) -> str:
    found = re.search("Final Answer: (.*)", text)
    return found[1].strip() if found else ""


def normalised(text: str) -> str:
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split())


def official_match(reference: str, answer: str, tolerance: Decimal) -> float:
    """Punctuation goes before numbers are read, so 10.6 equals 106 and no answer has parts."""
    wanted, given = normalised(reference), normalised(answer)
    if wanted.isdecimal() and given.isdecimal() and len(given) < _WIDE.prec:
        return float(abs(int(given) - int(wanted)) <= tolerance * int(wanted))
    return float(wanted == given)


def corrected_match(reference: str, answer: str, tolerance: Decimal) -> float:
    """The share of comma-separated parts that agree, position by position."""
    # "100,200" is one number or two, and neither side says which.
    readings: tuple[Callable[[str], str], ...] = (str, _ungrouped)
    return max(_share(read(reference).split(","), read(answer).split(","), tolerance) for read in readings)


def read_number(text: str) -> tuple[Decimal, bool] | None:
    """A number as written, and whether a percent sign follows it."""
    found = _NUMBER.fullmatch(_ungrouped(text).strip().replace("−", "-"))
    return (Decimal(found[1] + found[2]), bool(found[3])) if found else None


def rouge_l(reference: str, answer: str) -> float:
    wanted, given = (re.findall("[a-z0-9]+", normalised(text)) for text in (reference, answer))
    if not wanted or not given:
        return 0.0
    lengths = [0] * (len(wanted) + 1)
    for word in given:
        above = lengths[:]
        for column, other in enumerate(wanted):
            lengths[column + 1] = (
                above[column] + 1 if word == other else max(above[column + 1], lengths[column])
            )
    return 2 * lengths[-1] / (len(wanted) + len(given))


def _ungrouped(text: str) -> str:
    return _GROUPED_DIGITS.sub(lambda digits: digits[0].replace(",", ""), text)


def _share(wanted: Sequence[str], given: Sequence[str], tolerance: Decimal) -> float:
    agreeing = sum(_agrees(one, other, tolerance) for one, other in zip(wanted, given, strict=False))
    # Surplus parts count against the answer, or listing a whole column would pass for its first cell.
    return agreeing / max(len(wanted), len(given))


def _agrees(reference: str, answer: str, tolerance: Decimal) -> bool:
    wanted, given = read_number(reference), read_number(answer)
    if wanted is None:
        # A grade of "A" normalises to nothing, as does no answer at all.
        return (normalised(reference) or reference.strip().lower()) == (
            normalised(answer) or answer.strip().lower()
        )
    if given is None:
        return False
    (target, target_is_percent), (value, value_is_percent) = wanted, given
    values = [value]
    if target_is_percent != value_is_percent:
        converted = value * 100 if target_is_percent else value / 100
        # Rounded to a whole number, any small percentage would equal 0.
        if target_is_percent or converted == target or target != target.to_integral_value():
            values.append(converted)
    if tolerance:
        return any(abs(each - target) <= tolerance * abs(target) for each in values)
    return any(each.quantize(target, context=_WIDE) == target for each in values)
