"""What a rival's script is given on stdin, and what it reports, a line at a time in case it is stopped."""

import json
import sys
from pathlib import Path

# The model's best setting for a single sample. Left to itself, the server would use 0.8.
SAMPLING = {"temperature": 0, "max_tokens": 800, "timeout": 3600}
# What PandasAI's five tries can write. smolagents would go on for twenty.
MOST_OUTPUT = 4000
job = json.load(sys.stdin)


def counted(call):
    written = 0

    def counting(*arguments, **options):
        nonlocal written
        if written >= MOST_OUTPUT:
            sys.exit(f"Stopped after {written} output tokens.")
        reply = call(*arguments, **options)
        usage = reply.usage
        written += usage.completion_tokens
        cached = usage.prompt_tokens_details.cached_tokens
        _report(input_tokens=usage.prompt_tokens, cached_tokens=cached, output_tokens=usage.completion_tokens)
        return reply

    return counting


def finish(answer, *, warned=False):
    _report(answer=answer, warned=warned)


def _report(**fields):
    with Path("report.jsonl").open("a") as file:
        print(json.dumps(fields, default=_plain), file=file)


def _plain(value):
    if hasattr(value, "to_numpy"):
        labels = list(value.index) if getattr(value, "ndim", 1) == 1 and hasattr(value, "index") else []
        cells = value.to_numpy().tolist()
        named = labels and isinstance(labels[0], str)
        return [list(pair) for pair in zip(labels, cells, strict=True)] if named else cells
    return value.tolist() if hasattr(value, "tolist") else str(value)
