"""A small file of questions, and a scripted model that gets every third one wrong."""

import json
import re

from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider, Say


def write_questions(folder, count):
    (folder / "shop.csv").write_text("item,price\ntea,3\njam,4\n")
    lines = [
        {
            "id": f"q{n}",
            "files": ["shop.csv"],
            "question": f"What do {n + 2} of everything cost?",
            "expected": 7 * (n + 2),
            "difficulty": "hard" if n % 3 == 0 else "easy",
        }
        for n in range(count)
    ]
    (folder / "questions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder / "questions.jsonl"


def number_asked(messages):
    return int(re.findall(r"What do (\d+) of", " ".join(message["content"] for message in messages))[-1]) - 2


def script(messages, sample):
    if messages[-1]["content"].endswith("Answer yes or no."):
        return Say("yes", p_yes=0.95)
    n = number_asked(messages)
    return f"```python\nanswer = df['price'].{'max' if n % 3 == 0 else 'sum'}() * {n + 2}\n```"


def arguments(provider, questions, out, *flags, method="greedy"):
    model = ["--model", Provider.model, "--api-base", provider.api_base, "--method", method, "--no-cache"]
    return ["eval", str(questions), "--out", str(out), "--json", *model, *map(str, flags)]


def command(capsys, words):
    """The exit code, the printed JSON and stderr."""
    code = run([str(word) for word in words])
    printed = capsys.readouterr()
    return code, json.loads(printed.out or "null"), printed.err


def stored(out):
    """Every line of a run's results in index order, without the timing."""
    records = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    return sorted(({**record, "seconds": None} for record in records), key=lambda record: record["index"])
