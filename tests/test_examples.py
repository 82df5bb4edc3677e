"""The examples run as written, against a stand-in that the environment names."""

import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.scripts import py, script
from tests.standin.provider import Provider

EXAMPLES = Path(__file__).parents[1] / "examples"
SALES = pd.read_csv(EXAMPLES / "sales.csv")
KETTLES = SALES.query("product == 'Kettle'")["revenue"].sum()
UNITS = SALES.groupby("region")["units"].sum()


def steps(last):
    if "Start from 3" in last:
        return [["double", "increment", "double", "double", "increment"][last.count("Now at")]]
    if "share of the orders" in last:
        return [py("answer = (df['region'] == 'North').mean()" + " * 100" * ("not a fraction" in last))]
    if "units were sold" in last:
        return [py(f"answer = df[df['region'] == '{last.split()[-1][:-1]}']['units'].sum()")]
    return [py("answer = df[df['product'] == 'Kettle']['revenue'].sum()")]


@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("ask_a_table", f"agreed {KETTLES}\n"),
        ("own_task", "agreed ['double', 'increment', 'double', 'double', 'increment']\n"),
        ("own_verifier", f"agreed {(SALES['region'] == 'North').mean() * 100}\n"),
        ("second_model", f"agreed {KETTLES}\nCalls to write: 1 and to judge: 1\n"),
        ("many_questions", "".join(f"{name} {UNITS[name]}\n" for name in ["North", "South", "East", "West"])),
        ("watch_and_cancel", f"Round 1: uncertainty 0.00, width 1\nagreed {KETTLES}\n"),
        ("branching_sandbox", "[1, 2, 3, 4] [1, 2, 3]\n"),
    ],
)
def test_example(example, printed, monkeypatch, capsys):
    with Provider(script(steps)) as provider:
        monkeypatch.setenv("ABS_MODEL", provider.model)
        monkeypatch.setenv("OPENAI_BASE_URL", provider.api_base)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setattr(sys, "argv", [example, "openai/judge"])
        runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith(printed)


@pytest.mark.parametrize("example", ["own_task", "own_verifier"])
def test_extending_the_search_takes_under_30_lines(example):
    assert len((EXAMPLES / f"{example}.py").read_text().splitlines()) < 30
