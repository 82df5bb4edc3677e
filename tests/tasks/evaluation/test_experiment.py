import itertools
import sys
from pathlib import Path

import pytest

from abs_tasks.evaluation.experiment import Experiment
from abs_tasks.evaluation.store import read_run, runs_under
from abs_tasks.frontends.cli.app import run
from abs_tasks.frontends.cli.run_command import RunCommand
from tests.scripts import is_verdict, py, reasoner
from tests.standin.provider import Provider
from tests.tasks.benchmarks.samples import right_answer, write_sample

FILES = sorted((Path(__file__).parents[3] / "examples" / "experiments").glob("*.toml"))
SWEEP = 'format = 1\ntitle = "A sweep"\nbenchmarks = ["gsm8k"]\n[[run]]\nmethod = "self-consistency"\n'


def solver(messages, sample):
    if "Python" in messages[0]["content"] and not is_verdict(messages):
        return py("answer = df['units'].sum()" if "pandas" in messages[0]["content"] else "result = sum(xs)")
    return reasoner(right_answer)(messages, sample)


def experiment(provider, file, folder, *flags):
    names = Experiment.load(file).benchmarks
    data = [word for name in names for word in ("--data", f"{name}={write_sample(folder, name)}")]
    model = ["--model", provider.model, "--api-base", provider.api_base]
    return run(["experiment", str(file), "--out", str(folder / "out"), *data, *model, *map(str, flags)])


@pytest.fixture
def sweep(tmp_path):
    (tmp_path / "sweep.toml").write_text(SWEEP + "set = { samples = [1, 3], temperature = [0.5, 1] }")
    return tmp_path / "sweep.toml"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_every_experiment_runs_to_its_report(file, tmp_path, capsys):
    plan = Experiment.load(file)
    with Provider(solver) as provider:
        assert experiment(provider, file, tmp_path, "--limit", 1, "--python", sys.executable) == 0
    runs = [read_run(folder) for folder in runs_under(tmp_path / "out")]
    assert len(runs) == len(plan.benchmarks) * len(plan.variants(["model"], {}))
    assert [record.score.official for each in runs for record in each.records.values()] == [1] * len(runs)
    assert capsys.readouterr().out == (tmp_path / "out" / "report.md").read_text()
    assert "<img" in (tmp_path / "out" / "report.html").read_text()


def test_an_estimate_calls_no_model_and_counts_only_what_is_left(sweep, tmp_path, capsys):
    with Provider(solver) as provider:
        assert experiment(provider, sweep, tmp_path, "--estimate") == 0
        before = capsys.readouterr().out
        assert not provider.requests and not (tmp_path / "out").exists()
        assert experiment(provider, sweep, tmp_path, "--no-cache") == 0
        assert len(provider.requests) == 12
        assert experiment(provider, sweep, tmp_path, "--no-cache") == 0
        assert len(provider.requests) == 12
    assert "gsm8k/self-consistency,samples=3,temperature=0.5: 3 to ask, 3 to 12 calls" in before
    assert "about 12 to 36 calls" in before and "about 0 to 0 calls" in capsys.readouterr().err


def test_the_total_holds_for_all_runs_together_and_the_rest_resumes(sweep, tmp_path, capsys):
    with Provider(solver) as provider:
        limited = ["--total-tokens", 1200, "--concurrency", 1, "--profile", "small"]
        assert experiment(provider, sweep, tmp_path, "--no-cache", *limited) == 0
        # No run needs that many tokens alone.
        assert 3 < len(provider.requests) < 12 and "with a higher total" in capsys.readouterr().err
        assert experiment(provider, sweep, tmp_path, "--no-cache") == 0
    assert len(provider.requests) == 12
    # Runs that had not begun follow the others, so that they can be compared.
    assert {read_run(folder).plan.settings["profile"] for folder in runs_under(tmp_path / "out")} == {"small"}


def test_several_models_each_get_their_runs(sweep, tmp_path):
    with Provider(solver) as provider:
        experiment(provider, sweep, tmp_path, "--models", "openai/larger", "--limit", 1)
    assert {request["model"] for request in provider.requests} == {"stand-in", "larger"}
    assert len(runs_under(tmp_path / "out")) == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SWEEP + "set = { samples = [4, 0] }", "samples=0"),
        (SWEEP + "set = { samples = [] }", "from 1 to 1000 runs"),
        (SWEEP + "sett = 1", "`run.0.sett`"),
        (
            SWEEP + '[[run]]\nmethod = "self-consistency"',
            "2 runs of the experiment are called self-consistency",
        ),
        (SWEEP.replace("format = 1", "format = 2"), "has format 2"),
        (SWEEP.replace("self-consistency", "best"), "no method 'best'"),
        ("title =", "not a TOML file"),
    ],
)
def test_a_faulty_file_is_refused_before_any_run(text, cause, tmp_path, capsys):
    (tmp_path / "bad.toml").write_text(text)
    words = [
        "experiment",
        tmp_path / "bad.toml",
        "--out",
        tmp_path / "out",
        "--data",
        write_sample(tmp_path, "gsm8k"),
    ]
    assert run(list(map(str, words))) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_an_embedded_model_takes_each_question_in_every_run_before_the_next(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(RunCommand, "is_embedded", True)
    with Provider(solver) as provider:
        assert experiment(provider, sweep, tmp_path, "--no-cache") == 0
    asked = [request["messages"][-1]["content"] for request in provider.requests]
    assert [len(list(turn)) for _, turn in itertools.groupby(asked)] == [4, 4, 4]


def test_an_effort_goes_to_the_adaptive_runs_alone(tmp_path):
    (tmp_path / "two.toml").write_text(SWEEP + '[[run]]\nmethod = "adaptive"')
    with Provider(solver) as provider:
        assert experiment(provider, tmp_path / "two.toml", tmp_path, "--set", "effort=high") == 0
    drawn = {run.name: read_run(run).plan.settings["set"] for run in runs_under(tmp_path / "out")}
    assert (drawn["adaptive"]["retry_samples"], drawn["self-consistency"]["samples"]) == (8, 8)
