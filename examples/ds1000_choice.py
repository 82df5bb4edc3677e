"""Choose among several models' published DS-1000 answers by running and merging them. Calls no model.

    python examples/ds1000_choice.py ds1000.jsonl.gz answers/*.jsonl.gz --notes choice.jsonl

Each Pandas and Numpy problem is one round of the search, with the answers as its samples. The choice sees the
public prompt and the answers' code; the hidden test is run only to score it.
"""

import argparse
import itertools
import json
import math
import statistics
from pathlib import Path

import anyio
from pydantic import BaseModel

from abs_agent.search.merging import group
from abs_agent.search.node import Node
from abs_agent.search.vote import vote
from abs_agent.task import Answer, Objection, Observation, Step
from abs_tasks import SandboxOptions
from abs_tasks.benchmarks.ds1000 import DS1000
from abs_tasks.benchmarks.ds1000.answers import extract_solution
from abs_tasks.benchmarks.ds1000.environment import find_python, surroundings
from abs_tasks.benchmarks.ds1000.request import PromptRequest
from abs_tasks.benchmarks.ds1000.shapes import parse_prompt
from abs_tasks.benchmarks.json_lines import read_json_lines
from abs_tasks.benchmarks.protocol import Score

VERSION = 1


class Published(BaseModel):
    code: str | list[str]


class Notes(dict):
    """What has been run so far, kept in a file so that a second run goes on where the first stopped."""

    def __init__(self, path):
        self.path = path
        for line in map(json.loads, path.read_text().splitlines() if path.exists() else ()):
            if line["version"] != VERSION:
                raise SystemExit(f"{path} was written by another version. Name a new file.")
            self[line["key"]] = line["value"]

    def add(self, key, value):
        self[key] = value
        with self.path.open("a") as file:
            print(json.dumps({"version": VERSION, "key": key, "value": value}), file=file)


async def observe(prompt, outputs, root, options):
    """Run each output as a candidate. Those that behave alike get the same `answer` number."""
    task, function = PromptRequest(prompt, options), parse_prompt(prompt).function
    steps = [(f"{function.opening}\n" if function else "") + extract_solution(output) for output in outputs]
    state = await task.start_from(root)
    seen = {step: (await task.apply(state, step))[1] for step in dict.fromkeys(steps)}
    await task.release(state)
    answered = [step for step in seen if seen[step].answer]
    alike = group(answered, lambda a, b: task.same_answer(seen[a].answer.value, seen[b].answer.value))
    numbers = {step: number for number, members in enumerate(alike) for step in members}
    return [
        {
            "answer": numbers.get(step),
            "text": seen[step].text,
            "objections": [[item.check, item.warning, item.feedback] for item in seen[step].objections],
        }
        for step in steps
    ]


def choices(observed):
    """The vote's pick under every order of the samples, so that no model is favoured in a tie."""
    steps = [
        Step("", Observation(answer=Answer(o["answer"]), objections=[Objection(*x) for x in o["objections"]]))
        for o in observed
    ]
    for order in itertools.permutations(range(len(steps))):
        nodes = [
            Node(n, 1, steps[at], origin=n)
            for n, at in enumerate(order)
            if observed[at]["answer"] is not None
        ]
        tallies = vote(nodes, lambda first, second: first == second)
        yield order[tallies[0].paths[0].id] if tallies else order[0]


async def run(rows, answers, notes, options):
    waiting = iter(rows)

    async def work():
        for row in waiting:
            for model, outputs in answers.items():
                if (key := f"passed {row.index} {model}") not in notes:
                    verdict = await scorer.score(row, outputs[row.index])
                    notes.add(key, verdict.official if isinstance(verdict, Score) else None)
            if (key := f"observed {row.index} {' '.join(answers)}") not in notes:
                outputs = [outputs[row.index] for outputs in answers.values()]
                notes.add(key, await observe(row.question, outputs, root, options))

    async with (
        DS1000().scorer(options) as scorer,
        options.sandbox(setup="import numpy, pandas", **surroundings(options.python)) as root,
        anyio.create_task_group() as workers,
    ):
        workers.start_soon(work)
        workers.start_soon(work)


def report(name, rows, models, notes):
    passed = {row.index: [notes[f"passed {row.index} {model}"] for model in models] for row in rows}
    rows = [row for row in rows if None not in passed[row.index]]
    if len(rows) < 2:
        return
    table = [passed[row.index] for row in rows]
    chosen = [
        statistics.fmean(
            verdicts[pick] for pick in choices(notes[f"observed {row.index} {' '.join(models)}"])
        )
        for row, verdicts in zip(rows, table, strict=True)
    ]
    best = max(range(len(models)), key=lambda at: sum(verdicts[at] for verdicts in table))
    print(f"{name}: {len(rows)} problems, {len(passed) - len(rows)} not run")
    for label, scores in {
        "a random pick": map(statistics.fmean, table),
        f"the best single model ({models[best]})": (verdicts[best] for verdicts in table),
        "chosen by execution and merging": chosen,
        "the best possible pick": map(max, table),
    }.items():
        print(f"  {100 * sum(scores) / len(rows):5.1f}  {label}")
    gains = [score - verdicts[best] for score, verdicts in zip(chosen, table, strict=True)]
    error = statistics.stdev(gains) / math.sqrt(len(gains))
    print(f"  {100 * statistics.fmean(gains):+5.1f}  over the best model, standard error {100 * error:.1f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("answers", type=Path, nargs="+")
    parser.add_argument("--notes", type=Path, required=True)
    parser.add_argument("--python", type=Path)
    parser.add_argument("--split", choices=["dev", "test", "all"], default="all")
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()

    rows = [row for row in DS1000().load(given.data) if row.groups["library"] in ("Pandas", "Numpy")]
    rows = [row for row in rows if given.split in ("all", row.split)][: given.limit]
    answers = {
        path.name.partition("-answers")[0]: [
            line.code if isinstance(line.code, str) else line.code[0]
            for line in read_json_lines(path, Published, "a published answer")
        ]
        for path in given.answers
    }
    notes = Notes(given.notes)
    anyio.run(run, rows, answers, notes, SandboxOptions(python=find_python(given.python)))
    for split in ("all", "dev", "test") if given.split == "all" else (given.split,):
        report(split, [row for row in rows if split in ("all", row.split)], list(answers), notes)


if __name__ == "__main__":
    main()
