"""Choose among several models' published DS-1000 answers by running and merging them. Calls no model.

    python examples/ds1000_choice.py ds1000.jsonl.gz answers/*.jsonl.gz --notes choice.jsonl --python PYTHON

Each Pandas and Numpy problem is one round of the search, with the answers as its samples. The choice sees the
public prompt and the answers' code; the hidden test is run only to score it.
"""

import argparse
import gzip
import itertools
import json
import math
import statistics
from pathlib import Path

import anyio

from abs_agent import Answer, Node, Objection, Observation, Step, vote
from abs_tasks import SandboxOptions
from abs_tasks.benchmarks import make_benchmark
from abs_tasks.benchmarks.protocol import Score

VERSION = 1
DS1000 = make_benchmark("ds1000", None)


def published(path):
    """A model's answers, in the order of the problems."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        codes = [json.loads(line)["code"] for line in file if line.strip()]
    return [code if isinstance(code, str) else code[0] for code in codes]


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
    task, steps = DS1000.task(prompt, options), [DS1000.step(prompt, output) for output in outputs]
    state = await task.start_from(root)
    seen = {step: (await task.apply(state, step))[1] for step in dict.fromkeys(steps)}
    await task.release(state)
    answered = [
        Node(n, 1, Step(step, seen[step]), origin=n) for n, step in enumerate(seen) if seen[step].answer
    ]
    alike = vote(answered, task.same_answer)
    numbers = {node.step.text: number for number, tally in enumerate(alike) for node in tally.paths}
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

    contents = DS1000.task(rows[0].question, options).sandbox_contents()
    async with (
        DS1000.scorer(options) as scorer,
        options.sandbox(setup="import numpy, pandas", **contents) as root,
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
    parser.add_argument("--python", type=Path, required=True, help="as `abs-agent prepare ds1000` prints it")
    parser.add_argument("--split", choices=["dev", "test", "all"], default="all")
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()

    rows = [row for row in DS1000.load(given.data) if row.groups["library"] in ("Pandas", "Numpy")]
    rows = [row for row in rows if given.split in ("all", row.split)][: given.limit]
    answers = {path.name.partition("-answers")[0]: published(path) for path in given.answers}
    notes = Notes(given.notes)
    anyio.run(run, rows, answers, notes, SandboxOptions(python=given.python))
    for split in ("all", "dev", "test") if given.split == "all" else (given.split,):
        report(split, [row for row in rows if split in ("all", row.split)], list(answers), notes)


if __name__ == "__main__":
    main()
