"""A lenient mark: the answer may be unrounded, or stand in a sentence or a table."""

import json
import re
from decimal import ROUND_HALF_UP, Decimal

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_MOST_NUMBERS = 6


def holds(expected, answer):
    text = json.dumps(answer, ensure_ascii=False).casefold()
    numbers = [Decimal(found.replace(",", "")) for found in _NUMBER.findall(text)]
    # A whole column holds the right value too.
    if answer is None or len(numbers) > _MOST_NUMBERS:
        return False
    if isinstance(expected, int | float):
        wanted = Decimal(str(expected))
        exact = isinstance(expected, int)
        return any((n if exact else n.quantize(wanted, ROUND_HALF_UP)) == wanted for n in numbers if n < 1e20)
    places = [text.find(item.casefold()) for item in (expected if isinstance(expected, list) else [expected])]
    return min(places) >= 0 and places == sorted(places)
