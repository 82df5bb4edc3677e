"""Another tool on the embedded model and the analyst questions. Run it again to resume.

python -m examples.rivals pandasai|smolagents ITS_PYTHON TABLES OUT.jsonl

These tools run the model's code on this computer, outside our sandbox.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import anyio

from abs_agent.models.embedded import DEFAULT_MODEL, EmbeddedModel
from examples.rivals.marking import holds

QUESTIONS = Path(__file__).parents[2] / "tests" / "tasks" / "tables" / "analyst.jsonl"
MODEL = os.environ.get("ABS_MODEL", DEFAULT_MODEL).removeprefix("local/")
MOST_SECONDS = 3600
OFFLINE = {"DO_NOT_TRACK": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def ask(rival, python, job):
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [python, Path(__file__).with_name(f"with_{rival}.py")],
                input=json.dumps(job).encode(),
                stdout=sys.stderr,
                cwd=folder,
                env=OFFLINE | {"HOME": folder, "PATH": os.environ["PATH"]},
                timeout=MOST_SECONDS,
                check=False,
            )
        reports = lines_of(Path(folder, "report.jsonl"))
    calls = [report for report in reports if "input_tokens" in report]
    kinds = ("input_tokens", "cached_tokens", "output_tokens")
    return {
        **next((report for report in reports if "answer" in report), {"answer": None, "warned": True}),
        "usage": {"calls": len(calls)} | {kind: sum(call[kind] for call in calls) for kind in kinds},
        "seconds": round(time.monotonic() - began),
    }


def main(rival, python, tables, out):
    out = Path(out)
    done = {record["id"] for record in lines_of(out)}
    for asked in lines_of(QUESTIONS):
        if asked["id"] in done:
            continue
        server = anyio.run(EmbeddedModel(MODEL).server)
        job = {"question": asked["question"], "file": str(Path(tables, *asked["files"]).resolve())}
        got = ask(rival, python, job | {"api_base": server.api_base, "api_key": server.api_key})
        if not got["usage"]["calls"] and got["seconds"] < MOST_SECONDS:
            sys.exit(f"{rival} never reached the model. Its error is above.")
        record = {"format": 1, "id": asked["id"], "right": holds(asked["expected"], got["answer"]), **got}
        with out.open("a") as file:
            print(json.dumps(record), file=file)
    records = lines_of(out)
    silent = sum(not (r["right"] or r["warned"] or r["answer"] is None) for r in records)
    print(f"{sum(r['right'] for r in records)} right of {len(records)}; {silent} wrong without a warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
