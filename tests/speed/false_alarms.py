"""How often a check objects to a model's program whose answer is right.

python -m tests.speed.false_alarms QUESTIONS.jsonl RUN_FOLDER...
"""

import json
import sys
from pathlib import Path

from abs_agent import Trace
from abs_tasks.benchmarks.questions import matches


def main(questions, *runs):
    expected = [json.loads(line)["expected"] for line in Path(questions).read_text().splitlines()]
    right = {}
    for path in (path for run in runs for path in Path(run, "traces").glob("*.json")):
        nodes = {node.id: node for node in Trace.load(path).nodes}
        for node in nodes.values():
            answer = nodes[node.merged_into or node.id].answer
            if answer is not None and matches(expected[int(path.stem)], answer):
                right[path.stem, node.step] = node.objections
    alarms = {program: objections for program, objections in right.items() if objections}
    print(f"{len(alarms)} of {len(right)} distinct programs with the right answer were objected to")
    for (index, step), objections in alarms.items():
        print(f"\nQuestion {index}: {objections[0].warning}\n{step}")


if __name__ == "__main__":
    main(*sys.argv[1:])
