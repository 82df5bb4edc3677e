"""Escalation on Spider, to a stand-in that replays GPT-4's published queries and calls no hosted model.

python -m tests.speed.escalation SPIDER_FOLDER OUT [flags of eval that choose the questions]

The stand-in sends DAIL-SQL's query (Gao et al., arXiv:2308.15363) whatever else it is told, and it always
judges yes. So this shows which questions are passed on, and not what a strong model makes of the attempts.
"""

import json
import sys
from pathlib import Path

from abs_tasks.benchmarks import find_benchmark
from abs_tasks.evaluation.store import read_run
from abs_tasks.frontends.cli.app import run
from tests.scripts import is_verdict
from tests.standin.provider import Provider, Say
from tests.tasks.sql.asking import sql

REPLAY = "openai/gpt-4-replay"


def main(folder, out, *flags):
    benchmark, path = find_benchmark("spider", Path(folder))
    lines = map(json.loads, path.with_name("gpt4_queries.jsonl").read_text().splitlines())
    published = {line["id"]: line["sql"] for line in lines}
    queries = {f"Question: {row.question.text.strip()}": published[row.id] for row in benchmark.load(path)}

    def replay(messages, sample):
        if is_verdict(messages):
            return Say("yes", p_yes=0.99)
        return sql(queries[max((asked for asked in queries if asked in messages[-1]["content"]), key=len)])

    with Provider(replay) as provider:
        alone = ["--model", REPLAY, "--api-base", provider.api_base, "--method", "greedy"]
        escalating = ["--escalate", REPLAY, "--escalate-api-base", provider.api_base]
        for name, model in (("gpt-4-replay", alone), ("escalating", escalating)):
            if code := run(["eval", "spider", "--data", folder, "--out", f"{out}/{name}", *flags, *model]):
                sys.exit(code)
    records = read_run(Path(out, "escalating")).records.values()
    print(
        f"{sum(record.answered_by == REPLAY for record in records)} of {len(records)} answered by the replay"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
