"""Programs written against the first release still run. The fixtures must never be edited."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from abs_tasks.evaluation.experiment import Experiment
from tests.scripts import py, script
from tests.standin.provider import Provider
from tests.test_examples import KETTLES, UNITS, steps

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROGRAMS = FIXTURES / "programs-v1"


def replies(last):
    if "dict called totals" in last:
        return [py("totals = df.groupby('customer')['amount'].sum().to_dict()")]
    return steps(last)


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        ("ask_a_table", f"agreed {KETTLES}\n"),
        ("own_task", "agreed ['double', 'increment', 'double', 'double', 'increment']\n"),
        ("own_verifier", f" {16 / 60 * 100}\n"),
        ("second_model", f"agreed {KETTLES}\n"),
        ("many_questions", "".join(f"{name} {UNITS[name]}\n" for name in ["North", "South", "East", "West"])),
        ("watch_and_cancel", f"agreed {KETTLES}\n"),
        ("solve_a_problem", "adaptive agreed 95"),
        ("branching_sandbox", "[1, 2, 3, 4] [1, 2, 3]\n"),
        ("write_code", "{'Ana': 50, 'Ben': 15}"),
    ],
)
def test_an_example(program, printed, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [program, "openai/judge"])
    with Provider(script(replies)) as provider:
        monkeypatch.setenv("ABS_MODEL", provider.model)
        monkeypatch.setenv("OPENAI_BASE_URL", provider.api_base)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        runpy.run_path(str(PROGRAMS / f"{program}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out


def test_the_ds1000_example_finds_what_it_imports():
    assert callable(runpy.run_path(str(PROGRAMS / "ds1000_choice.py"))["main"])


def test_an_exported_script_answers_from_another_file(tmp_path):
    shutil.copy(FIXTURES / "script-v1.txt", tmp_path / "exported.py")
    (tmp_path / "may.csv").write_text("product,revenue\nKettle,30.5\nToaster,99\nKettle,12\n")
    command = [sys.executable, "exported.py", "may.csv", "--save", "answer.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "42.5\n" and (tmp_path / "answer.csv").read_text().split() == ["answer", "42.5"]


def test_an_experiment_file_opens_whole():
    experiment = Experiment.load(FIXTURES / "experiment-v1.toml")
    assert experiment.benchmarks == ["gsm8k", "aqua", "commonsenseqa", "strategyqa"]
    methods = [variant.method for variant in experiment.variants([], {})]
    assert (len(methods), methods[0], methods[-1]) == (10, "greedy", "adaptive")
