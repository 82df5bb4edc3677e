"""Running one search from the command line."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from abs_agent.agent import Agent
from abs_agent.files import unused_name
from abs_agent.result import Result
from abs_agent.task import Task
from abs_tasks.conversation.blocking import run_blocking
from abs_tasks.conversation.outputs import Outputs
from abs_tasks.frontends.cli.answer import print_result
from abs_tasks.frontends.cli.progress import showing_progress

NO_ANSWER = 3


def solve(agent: Agent, task: Task[Any], trace: Path | None) -> Result:
    with showing_progress() as listener:
        return run_blocking(partial(agent.solve, task, on_event=listener, trace=trace))


def keeping_chart(outputs: Outputs, result: Result) -> Outputs:
    """A terminal cannot show a chart, so one that no file was named for goes into the working folder."""
    is_kept = any(path.suffix.lower() in (".png", ".svg") for path in outputs.save)
    if is_kept or not result.figures:
        return outputs
    return replace(outputs, save=(*outputs.save, unused_name(Path("chart.png"))))


def report(result: Result, *, as_json: bool) -> int:
    """Print the result, and give the exit code."""
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        print_result(result)
    return NO_ANSWER if result.status == "unanswered" else 0
