"""No output replaces an input."""

import io
import shutil
from pathlib import Path

import pytest

from abs_agent import InputError
from abs_tasks import CodeRequest, Problem, TableQuestion, ask, read_tables, save_answer, solve, write_code
from abs_tasks.frontends.cli.app import run
from tests.released.test_stored_formats import FIXTURES
from tests.scripts import agent_for, py, script
from tests.standin.provider import Provider


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def provider(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "s.csv": "a,b\n1,2\n3,4\n",
        "n": "Be exact.",
        "x.py": "x = 1; assert x",
        "raw.bin": "raw",
    }.items():
        Path(name).write_text(text)
    shutil.copytree(FIXTURES / "run-v1", "run")
    Path("soft.csv").symlink_to("s.csv")
    Path("hard.csv").hardlink_to("s.csv")
    Path("notes.csv").symlink_to("n")
    Path("run/traces/1.html").symlink_to("1.json")
    Path("r-questions/1-1").mkdir(parents=True)
    Path("r-questions/1-1/0.html").symlink_to("../../run/run.json")
    before = contents()
    with Provider(script([py("answer = len(df)")])) as provider:
        yield provider
    assert contents() == before


def flags(provider):
    return ["--model", provider.model, "--api-base", provider.api_base]


@pytest.mark.parametrize(
    "command",
    [
        "ask s.csv Q --save hard.csv",
        "ask soft.csv Q --notebook run/../s.csv",
        "ask s.csv Q --notes n --trace n",
        "ask s.csv Q --notes n --save notes.csv",
        "ask s.csv Q --trace new --script ./new",
        "code s.csv R --trace s.csv",
        "code raw.bin R --trace raw.bin",
        "code R --setup x.py --trace x.py",
        "code R --check x.py --trace x.py",
        "code R --notes n --trace n",
        "solve P --notes n --trace n",
        "solve P --notes n --code-steps --trace n",
        "view run/traces/0.json --html run/traces/0.json",
        "view run/traces/1.json",
        "report run --csv run/results.jsonl",
        "report run --markdown run/run.json",
        "report run --html run/traces/0.json",
        "report run --html r.html",
        "report run --csv new --markdown new",
    ],
)
def test_a_command_refuses_before_it_calls_a_model(command, provider, capsys):
    words = command.split()
    assert run(words if words[0] in ("view", "report") else [*words, *flags(provider)]) == 2
    assert "already an input" in capsys.readouterr().err and provider.requests == []


@pytest.mark.parametrize("line", ["/script n", "/trace hard.csv"])
def test_a_chat_refuses_too(line, provider, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"How many?\n{line}\n"))
    assert run(["chat", "s.csv", "--notes", "n", *flags(provider)]) == 2
    assert "would replace the input" in capsys.readouterr().err


async def test_python_calls_refuse_too(provider, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    agent = agent_for(provider)
    result = ask("s.csv", "How many?", notes="n", model=agent.model)
    for call in [
        lambda: ask("~/s.csv", "Q", save="s.csv", model=agent.model),
        lambda: ask({"t": read_tables("s.csv")}, "Q", save="s.csv", model=agent.model),
        lambda: write_code("R", {"t": "s.csv"}, trace="s.csv", model=agent.model),
        lambda: solve("P", notes=Path("~/n"), trace="n", model=agent.model),
        lambda: save_answer(result, "soft.csv"),
        lambda: result.trace.save("n"),
    ]:
        with pytest.raises(InputError, match="would replace the input"):
            call()
    for task in (TableQuestion("s.csv", "Q"), CodeRequest("R", "s.csv"), Problem("P", notes="s.csv")):
        with pytest.raises(InputError, match="would replace the input"):
            await agent.solve(task, trace="hard.csv")
