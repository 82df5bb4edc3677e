"""How often the checks object to a model's program whose answer is right. The programs are run again.

python -m tests.speed.false_alarms QUESTIONS.jsonl TABLES RUN_FOLDER...
"""

import json
import sys
from pathlib import Path

import anyio

from abs_agent import Trace
from abs_tasks import TableQuestion
from abs_tasks.benchmarks.questions import matches


def right_programs(path, expected):
    """Each as the steps of its path."""
    nodes = {node.id: node for node in Trace.load(path).nodes}
    for node in nodes.values():
        answer = nodes[node.merged_into or node.id].answer
        if answer is not None and matches(expected, answer):
            steps = [node]
            while steps[0].parent:
                steps.insert(0, nodes[steps[0].parent])
            yield tuple(step.step for step in steps)


async def main(questions, tables, *runs):
    programs = alarms = 0
    for index, row in enumerate(map(json.loads, (await anyio.Path(questions).read_text()).splitlines())):
        traces = [Path(run, "traces", f"{index}.json") for run in runs]
        right = {steps for path in traces for steps in right_programs(path, row["expected"])}
        async with TableQuestion([Path(tables, name) for name in row["files"]], row["question"]) as task:
            for steps in right:
                state = await task.first_state()
                for step in steps:
                    state, seen = await task.apply(state, step)
                programs += 1
                if seen.objections:
                    alarms += 1
                    print(f"Question {index}: {seen.objections[0].warning}\n{steps[-1]}\n")
    print(f"{alarms} of {programs} distinct programs with the right answer were objected to")


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
