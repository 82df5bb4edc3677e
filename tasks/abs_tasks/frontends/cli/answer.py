"""A result as people read it: the answer on stdout, and what stands behind it on stderr."""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import asdict

from rich.console import Console
from rich.text import Text

from abs_agent.result import Result
from abs_agent.wording import standing, status_text, usage_text
from abs_tasks.text.escaping import inert
from abs_tasks.values import preview
from abs_tasks.values.showing import print_value

_RUNNERS_UP = 3
_STATUSES = {"agreed": ("Agreed.", "green"), "contested": ("CONTESTED.", "bold yellow")}


def print_result(result: Result) -> None:
    print_value(f"No answer. {result.reason}" if result.status == "unanswered" else result.answer)
    if result.explanation:
        print(f"\n{inert(result.explanation)}", flush=True)
    console = Console(file=sys.stderr, highlight=False, soft_wrap=True)
    for text, style in _grounds(result):
        console.print(Text(f"\n{inert(text)}", style))


def _grounds(result: Result) -> Iterator[tuple[str, str]]:
    """Paragraphs, each with the style that a terminal shows it in."""
    if result.status in _STATUSES:
        name, style = _STATUSES[result.status]
        yield f"{name} {status_text(result.to_json())}", style
    if result.code:
        yield _indented(result.code), "cyan"
    if result.workings:
        yield "\n".join(result.workings), ""
    for other in result.alternatives[: _RUNNERS_UP if result.status != "agreed" else 0]:
        value = "no answer" if other.answer is None else preview(other.answer)
        yield f"Also proposed ({standing(other.confidence)}): {value}\n{_indented(other.code)}", ""
    if notes := [f"Note: {note}" for note in result.notes if note != result.reason]:
        yield "\n".join(notes), "yellow"
    yield usage_text(asdict(result.usage)), "dim"


def _indented(code: str) -> str:
    return textwrap.indent(code, "    ")
