"""False alarms and misses on right and wrong programs, each served as every reply of a scripted model.

python -m tests.speed.programs PROGRAMS.jsonl TABLES [small|strong]
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import anyio
import pandas as pd

from abs_tasks import TableQuestion
from abs_tasks.values import same_value, to_json
from tests.scripts import agent_for, py, script
from tests.standin.provider import Provider


def is_expected(answer, expected):
    if isinstance(expected, dict) and "values" in expected and isinstance(answer, pd.Series | pd.DataFrame):
        return same_value(to_json(answer.to_numpy().tolist()), expected["values"])
    return same_value(to_json(answer), expected)


def faults(case, result):
    is_agreed, is_right = result.status == "agreed", is_expected(result.answer, case["expected"])
    if case["right"]:
        return ["false alarm"] * (not is_agreed) + ["altered"] * (not is_right)
    if not is_agreed or is_right:
        return []
    return ["only noted" if any(re.search(case["tipoff"], note) for note in result.notes) else "miss"]


async def main(path, tables, profile="strong"):
    counts = Counter()
    for case in map(json.loads, (await anyio.Path(path).read_text()).splitlines()):
        beside = [Path(path).with_name(name) for name in case["files"]]
        files = [file if file.exists() else Path(tables, file.name) for file in beside]
        for program in case["programs"]:
            with Provider(script([py(program)])) as provider:
                result = await agent_for(provider, profile=profile).solve(
                    TableQuestion(files, case["question"])
                )
            found = faults(case, result)
            counts.update([case["right"], *found])
            if found:
                print(case["id"], *found, result.status, result.reason, *result.notes, flush=True)
    print(f"{counts[True]} right: {counts['false alarm']} false alarms, {counts['altered']} altered")
    print(f"{counts[False]} wrong: {counts['miss']} misses, {counts['only noted']} agreed with a note")


if __name__ == "__main__":
    anyio.run(main, *sys.argv[1:])
