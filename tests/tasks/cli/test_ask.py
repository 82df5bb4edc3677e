import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from abs_agent import Trace
from abs_tasks.frontends.cli.app import run
from tests.scripts import py, script
from tests.standin.provider import Provider

SALES = str(Path(__file__).parents[3] / "examples" / "sales.csv")


def ask(steps, *flags, file=SALES):
    with Provider(script([py(step) for step in steps])) as provider:
        model = ["--model", provider.model, "--api-base", provider.api_base, "--profile", "small"]
        return run(["ask", file, "How many?", *model, *flags])


def test_the_answer_goes_to_stdout_and_the_rest_to_stderr(capsys):
    assert ask(["answer = len(df)"]) == 0
    out, err = capsys.readouterr()
    assert out == "60\n"
    for part in ("Round 1: 2 of 2 steps run", "Agreed", "    answer = len(df)", "1 call, "):
        assert part in err


def test_json_is_one_object_with_the_fixed_keys(capsys):
    assert (
        ask(["answer = df.head(1)[['date', 'units']]"], "--json", "--set", "samples=2", "--set", "lambda=0.2")
        == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], list(result["answer"][0])) == ("agreed", ["date", "units"])
    assert result["answer"][0]["date"] == "2025-01-10"
    assert {"confidence", "code", "alternatives", "notes"} < result.keys()
    assert {
        "calls",
        "input_tokens",
        "cached_tokens",
        "output_tokens",
        "cost",
        "seconds",
        "mean_width",
    } < result["usage"].keys()


def test_a_contested_answer_shows_the_runner_up_and_its_code(capsys):
    assert ask(["answer = len(df)", "answer = df['region'].nunique()"]) == 0
    err = capsys.readouterr().err
    assert "CONTESTED. The paths reached different answers. This one has 60% of the vote." in err
    assert "Also proposed (40% of the vote): 4\n    answer = df['region'].nunique()" in err


def test_an_answer_that_moves_under_another_reading_shows_both_values_and_the_flag(capsys, tmp_path):
    (tmp_path / "v.csv").write_text("day,n\n03/04/2024,10\n04/03/2024,7\n05/04/2024,20\n06/07/2024,1\n")
    step = "late = df[df['day'].dt.month > 3]\nanswer = late.groupby(late['day'].dt.month)['n'].sum()"
    assert ask([step], "--script", str(tmp_path / "a.py"), file=str(tmp_path / "v.csv")) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["day", "n", "4", "7", "5", "20", "6", "1"]
    assert "Taken the other way:\n  4  30\n  7   1\n" in err and "with --dates day-first" in err
    assert (err.count("late.groupby"), err.count("was assumed"), err.count("of the vote")) == (1, 1, 0)
    exported = (tmp_path / "a.py").read_text()
    assert "# Taken the other way: 4: 30; 7: 1\n" in exported and "kept 3 of 4 rows" in exported


def test_no_answer_exits_with_3(capsys):
    assert ask(["answer = cannot_answer('No profit column.')"]) == 3
    assert capsys.readouterr().out == "No answer. No profit column.\n"


def test_escapes_in_a_cell_do_not_reach_the_terminal(capsys, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("id,note\n1,\x1b[2J[bold]hi\n2,plain\n")
    assert ask(["answer = df['note'][0]  # \x1b[31m"], file=str(path)) == 0
    out, err = capsys.readouterr()
    assert out == "\\x1b[2J[bold]hi\n"
    assert "\x1b" not in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv", "Why?"], "missing.csv"),
        (["empty.csv", "Why?"], "empty.csv"),
        ([SALES], "then a question"),
        ([SALES, SALES], "question is missing"),
        ([SALES, "Why?", "--model", "nonsense"], "nonsense"),
        ([SALES, "Why?", "--model", "local/missing.gguf"], "missing.gguf"),
        ([SALES, "Why?", "--method", "best"], "no method 'best'"),
        ([SALES, "Why?", "--set", "theta=7"], "theta=7"),
        ([SALES, "Why?", "--set", "theta"], "NAME=VALUE"),
        ([SALES, "Why?", "--max-tokens", "-1"], "max_tokens"),
        ([SALES, "Why?", "--step-timeout", "0"], "--step-timeout"),
        ([SALES, "Why?", "--python", "no/python"], "--python"),
        ([SALES, "Why?", "--trace", "no/folder/trace.json"], "Cannot write the trace"),
        ([SALES, "Why?", "--colour"], "--colour"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty.csv").write_text("a,b\n")
    assert run(["ask", *arguments]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_a_provider_that_is_down_exits_with_1(capsys):
    with Provider(script([])) as provider:
        address = provider.api_base
    assert run(["ask", SALES, "Why?", "--model", provider.model, "--api-base", address]) == 1
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("logprobs", [True, False])
def test_doctor_reports_the_mode_and_the_confinement(logprobs, capsys):
    with Provider(script(["yes"]), logprobs=logprobs) as provider:
        assert (
            run(
                [
                    "doctor",
                    "--json",
                    "--confinement",
                    "none",
                    "--model",
                    provider.model,
                    "--api-base",
                    provider.api_base,
                ]
            )
            == 0
        )
    found = json.loads(capsys.readouterr().out)
    assert found["model"]["generation_scoring"] == ("logprobs" if logprobs else "sample share")
    assert (found["sandbox"]["confinement"], len(found["sandbox"]["notes"])) == ("none", 1)


def test_help_and_importing_leave_litellm_alone():
    program = (
        "import sys; from abs_tasks.frontends.cli.app import run; run(['--help']); run(['ask', '--help'])\n"
        "assert 'pandas' not in sys.modules\n"
        "from abs_agent import *; from abs_tasks import *; from abs_sandbox import *; Agent('openai/x')\n"
        "assert 'litellm' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "--api-base" in done.stdout


def test_ctrl_c_leaves_no_process_behind_and_keeps_the_trace(tmp_path):
    with Provider(script([py("import time; time.sleep(200)"), py("answer = len(df)")])) as provider:
        flags = [
            "--model",
            provider.model,
            "--api-base",
            provider.api_base,
            "--trace",
            str(tmp_path / "t.json"),
        ]
        command = [sys.executable, "-m", "abs_tasks.frontends.cli", "ask", SALES, "Why?", *flags]
        restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
            while not provider.requests and process.poll() is None:
                time.sleep(0.1)
            time.sleep(2)
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == "abs-agent: Interrupted.\n"
    assert process.returncode == 130
    assert children
    left = psutil.wait_procs(children, timeout=10)[1]
    assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []
    assert Trace.load(tmp_path / "t.json").failure == "interrupted"


def test_every_command_that_runs_code_says_when_it_is_unconfined(capsys, tmp_path):
    questions, predictions = tmp_path / "questions.jsonl", tmp_path / "run" / "results.jsonl"
    questions.write_text(json.dumps({"files": [SALES], "question": "How many?", "expected": 60}))
    with Provider(script([py("answer = len(df)")])) as provider:
        model = ["--model", provider.model, "--api-base", provider.api_base]
        for command in (
            ["ask", SALES, "How many?", *model],
            ["code", SALES, "Count the rows.", *model],
            ["eval", str(questions), "--out", str(predictions.parent), *model],
            ["score", str(questions), "--predictions", str(predictions)],
        ):
            assert run([*command, "--confinement", "none"]) == 0
            assert "Steps run unconfined" in capsys.readouterr().err, command[0]
