"""`view` of a trace with a million-row answer: python -m tests.speed.viewer [ROWS]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

TRACE = Path(__file__).parents[1] / "fixtures" / "trace-v1.json"
SHAPES = {
    "numbers": lambda row: row * 7919,
    "records": lambda row: {"id": row, "city": f"Köln {row % 300}", "day": "2025-01-31", "amount": row / 8},
}
# VmHWM, unlike ru_maxrss, does not count the process that this one was forked from.
MEASURED = """
import re, sys, time
from abs_tasks.frontends.cli.app import run
assert run(["view", sys.argv[1], "--html", sys.argv[1] + ".html"]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], time.process_time())
"""


def viewed(path):
    done = subprocess.run([sys.executable, "-c", MEASURED, path], capture_output=True, text=True, check=True)
    kilobytes, seconds = done.stdout.split()[-2:]
    return int(kilobytes) * 1024, float(seconds)


def main(rows=1_000_000):
    trace = json.loads(TRACE.read_text())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        path.write_text(json.dumps(trace))
        idle, _ = viewed(path)
        print(f"A small trace: {idle / 1e6:.0f} MB")
        for name, shape in SHAPES.items():
            trace["result"]["answer"] = [shape(row) for row in range(rows)]
            path.write_text(json.dumps(trace, separators=(",", ":"), ensure_ascii=False), encoding="utf-8")
            size, (peak, seconds) = path.stat().st_size, viewed(path)
            print(
                f"{rows:,} {name}, {size / 1e6:.0f} MB: peak {peak / 1e6:.0f} MB, {peak / size:.1f} times "
                f"the file ({(peak - idle) / size:.2f} above a small trace's), {seconds:.1f} s of CPU"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
