"""A whole command against an instant provider, beside importing LiteLLM: python -m tests.speed.startup [RUNS]

The commands take turns, and each figure is the median of its runs. Processor time is that of the command's
own process and the children it waited for.
"""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from abs_agent.recommended import RECOMMENDED_MODEL
from tests.scripts import is_verdict, py
from tests.standin.provider import Provider

ROOT = Path(__file__).parents[2]
BASELINE = "import litellm"


def script(messages, sample):
    if is_verdict(messages):
        return "yes"
    return "Answer: 4" if "2+2" in messages[-1]["content"] else py("answer = len(df)")


def timed(command):
    """Seconds on the clock and on the processor, with an empty response cache."""
    with tempfile.TemporaryDirectory() as folder:
        # Left online, LiteLLM's import would also wait for a download, which would flatter us.
        settings = {"ABS_CACHE_DIR": folder, "LITELLM_OFFLINE_MODE": "true", "OPENAI_API_KEY": "none"}
        began, before = time.perf_counter(), os.times()
        subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


def main(runs):
    # An installed package has its bytecode, as LiteLLM does here.
    for package in ("abs_agent", "sandbox", "tasks"):
        compileall.compile_dir(ROOT / package, quiet=1)
    program = Path(sys.executable).with_name("abs-agent")
    with Provider(script) as server:
        model = ["--model", RECOMMENDED_MODEL, "--api-base", server.api_base]
        commands = {
            BASELINE: [sys.executable, "-c", BASELINE],
            "solve": [program, "solve", "What is 2+2?", *model],
            "ask": [program, "ask", ROOT / "examples" / "sales.csv", "How many rows are there?", *model],
        }
        rounds = [{name: timed(command) for name, command in commands.items()} for _ in range(runs)]
    medians = {
        name: [statistics.median(times) for times in zip(*(each[name] for each in rounds), strict=True)]
        for name in commands
    }
    for name, (clock, processor) in medians.items():
        ratios = clock / medians[BASELINE][0], processor / medians[BASELINE][1]
        print(f"{name:15} {clock:5.1f} s ({ratios[0]:.2f}), processor {processor:5.1f} s ({ratios[1]:.2f})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
