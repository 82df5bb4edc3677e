"""The examples run as written, against a stand-in that the environment names."""

import runpy
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from tests.scripts import py, script
from tests.standin.provider import Provider

EXAMPLES = Path(__file__).parents[1] / "examples"
SALES = pd.read_csv(EXAMPLES / "sales.csv")
KETTLES = SALES.query("product == 'Kettle'")["revenue"].sum()
UNITS = SALES.groupby("region")["units"].sum()


def steps(last):
    if "A train leaves" in last:
        return ["Answer: 95"]
    if "Now by month" in last:
        return [py("answer = kettles.groupby(kettles['date'].dt.month)['revenue'].sum()")]
    if "Plot that" in last:
        return [py("previous.plot.bar()")]
    if "Start from 3" in last:
        return [["double", "increment", "double", "double", "increment"][last.count("Now at")]]
    if "share of the orders" in last:
        return [py("answer = (df['region'] == 'North').mean()" + " * 100" * ("not a fraction" in last))]
    if "units were sold" in last:
        return [py(f"answer = df[df['region'] == '{last.split()[-1][:-1]}']['units'].sum()")]
    return [py("kettles = df[df['product'] == 'Kettle']\nanswer = kettles['revenue'].sum()")]


@pytest.fixture
def named_provider(monkeypatch):
    with Provider(script(steps)) as provider:
        monkeypatch.setenv("ABS_MODEL", provider.model)
        monkeypatch.setenv("OPENAI_BASE_URL", provider.api_base)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield provider


@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("ask_a_table", f"agreed {KETTLES}\n"),
        ("own_task", "agreed ['double', 'increment', 'double', 'double', 'increment']\n"),
        ("own_verifier", f"agreed {(SALES['region'] == 'North').mean() * 100}\n"),
        ("second_model", f"agreed {KETTLES}\nCalls to write: 2 and to judge: 1\n"),
        ("many_questions", "".join(f"{name} {UNITS[name]}\n" for name in ["North", "South", "East", "West"])),
        ("watch_and_cancel", f"Round 1: uncertainty 0.00, width 1\nagreed {KETTLES}\n"),
        ("solve_a_problem", "greedy contested 95 (2 output tokens)\nadaptive agreed 95"),
        ("branching_sandbox", "[1, 2, 3, 4] [1, 2, 3]\n"),
    ],
)
def test_example(example, printed, named_provider, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [example, "openai/judge"])
    runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith(printed)


def test_the_notebook_shows_progress_then_rich_results(named_provider):
    progress = []

    class Watching(NotebookClient):
        def process_message(self, msg, cell, cell_index):
            if msg["msg_type"] == "update_display_data":
                progress.append(msg["content"]["data"]["text/plain"])
            return super().process_message(msg, cell, cell_index)

    notebook = nbformat.read(EXAMPLES / "conversation.ipynb", 4)
    Watching(notebook, resources={"metadata": {"path": str(EXAMPLES)}}).execute()
    total, by_month, chart = (
        cell.outputs[-1].data["text/html"] for cell in notebook.cells if cell.get("outputs")
    )
    assert f"<strong>{KETTLES}</strong>" in total and "Agreed" in total and "A filter kept" in total
    assert "<table" in by_month and 'src="data:image/png;base64,' in chart
    assert progress.count("Round 1: 2 of 2 steps run, 1 judged; uncertainty 0.00, kept 1") == 3
    assert progress[-1] == ""


@pytest.mark.parametrize("example", ["own_task", "own_verifier"])
def test_extending_the_search_takes_under_30_lines(example):
    assert len((EXAMPLES / f"{example}.py").read_text().splitlines()) < 30
