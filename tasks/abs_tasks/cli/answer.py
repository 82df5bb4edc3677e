"""A result as people read it: the answer on stdout, and what stands behind it on stderr."""

import sys
import textwrap

import pandas as pd

from abs_agent.result import Result, SearchUsage
from abs_tasks.cli.terminal import inert
from abs_tasks.values import has_labels, preview, to_json, with_labels

_ROWS = 50
_RUNNERS_UP = 3


def print_result(result: Result) -> None:
    print(inert(_answer(result)), flush=True)
    print(inert("\n".join(_grounds(result))), file=sys.stderr)


def _answer(result: Result) -> str:
    if result.status == "unanswered":
        return f"No answer. {result.reason}"
    return "\n\n".join(filter(None, [_shown(result.answer), result.explanation]))


def _shown(value: object) -> str:
    if isinstance(value, pd.DataFrame) or (isinstance(value, pd.Series) and has_labels(value)):
        table = with_labels(value)
        # A terminal gets a readable part; a pipe gets the answer whole.
        cut = sys.stdout.isatty() and len(table) > _ROWS
        text = (table.head(_ROWS) if cut else table).to_string(index=False, float_format=_number)
        return f"{text}\n… {len(table):,} rows in all; --json gives every one." if cut else text
    data = to_json(value)
    if isinstance(data, list):
        return "\n".join(map(_cell, data))
    if isinstance(data, dict):
        return "\n".join(f"{key}: {_cell(item)}" for key, item in data.items())
    return _cell(data)


def _cell(data: object) -> str:
    return _number(data) if isinstance(data, float) else str(data)


def _number(number: float) -> str:
    """Fifteen digits are all that a float holds; the rest is the noise of its arithmetic."""
    return repr(float(f"{number:.15g}"))


def _grounds(result: Result) -> list[str]:
    share = f"{result.confidence:.0%} of the vote"
    lines = {
        "agreed": ["", f"Agreed: independent paths reached this answer ({share})."],
        "contested": ["", f"CONTESTED ({share}). {result.reason} Check it before you rely on it."],
        "unanswered": [],
    }[result.status]
    if result.code:
        lines += ["", _indented(result.code)]
    if result.status != "agreed":
        for other in result.alternatives[:_RUNNERS_UP]:
            value = "no answer" if other.answer is None else preview(other.answer)
            standing = f"{other.confidence:.0%} of the vote" if other.confidence else "rejected"
            lines += ["", f"Also proposed ({standing}): {value}", _indented(other.code)]
    if notes := [note for note in result.notes if note != result.reason]:
        lines += ["", *(f"Note: {note}" for note in notes)]
    return [*lines, "", _usage(result.usage)]


def _indented(code: str) -> str:
    return textwrap.indent(code, "    ")


def _usage(usage: SearchUsage) -> str:
    reused = f" ({usage.reused_calls} from the cache)" if usage.reused_calls else ""
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}" if usage.cost else "free"
    tokens = f"{usage.input_tokens:,} tokens in ({usage.cached_tokens:,} cached), {usage.output_tokens:,} out"
    return f"{usage.calls} call{'s' * (usage.calls != 1)}{reused}, {tokens}, {cost}, {usage.seconds:.1f} s"
