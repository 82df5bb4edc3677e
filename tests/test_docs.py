"""The manual's examples work, its links lead somewhere, and its reference is complete."""

import ast
import asyncio
import inspect
import io
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from abs_agent import make_method
from abs_agent.methods import METHODS
from abs_tasks.benchmarks import make_benchmark
from abs_tasks.evaluation.experiment import Experiment
from abs_tasks.frontends.cli import app
from tests.scripts import is_verdict, py, reasoner
from tests.standin.provider import Provider
from tests.tasks.benchmarks.samples import TEXTS

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# Their commands need a real provider, a cluster, a benchmark's environment or public files.
ONLY_PARSED = {"providers", "evaluation", "ds1000", "results"}


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGES[page].read_text())


def model(messages, sample):
    if "Python" not in messages[0]["content"] or is_verdict(messages):
        return reasoner("(B)" if "letter of one option" in messages[0]["content"] else "95")(messages, sample)
    return py("answer = result = df.groupby('region')['units'].sum()")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder like a clone's, with a stand-in for any OpenAI model and a few rows for each download."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ABS_CACHE_DIR", str(tmp_path))
    for name, text in TEXTS.items():
        (folder := tmp_path / "benchmarks" / name).mkdir(parents=True)
        (folder / make_benchmark(name, None).download.filename).write_text(text)
    monkeypatch.setattr("sys.stdin", io.StringIO("How many units by region?\n"))
    with Provider(model) as provider:
        monkeypatch.setenv("ABS_MODEL", provider.model)
        monkeypatch.setenv("OPENAI_BASE_URL", provider.api_base)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield


def run_python(code):
    names = {}
    running = eval(compile(code, "<example>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(running):
        asyncio.run(running)
    assert all(value.status == "agreed" for name, value in names.items() if name in ("result", "by_month"))


def run_line(line, *, only_parse):
    words = shlex.split(line.rpartition("&& .venv/bin/")[2], comments=True)
    if words[:1] == ["abs-agent"] and only_parse:
        app._app().parse_args(words[1:], exit_on_error=False, print_error=False)
    elif words[:1] == ["abs-agent"]:
        assert app.run(words[1:]) == 0, line
    elif words[:1] == ["python"] and not only_parse:
        subprocess.run([sys.executable, *words[1:]], check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if {kind for kind, _ in blocks(page)} - {"text"}])
def test_examples(page, checkout):
    for language, code in blocks(page):
        if language == "python":
            run_python(code)
        elif language == "toml":
            Path("example.toml").write_text(code)
            assert Experiment.load(Path("example.toml")).variants([], {})
        elif language in ("bash", "sh"):
            for line in code.splitlines():
                run_line(line, only_parse=page in ONLY_PARSED)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", PAGES[page].read_text()):
        name, _, anchor = target.partition("#")
        path = PAGES[page].parent / name if name else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings
            ], target


@pytest.mark.parametrize("command", app._COMMANDS)
def test_the_reference_has_every_flag(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    app.run([command, "--help"])
    flags = set(re.findall(r"(?m)^│[ *]+(?:[A-Z]+ +)?(--[a-z-]+)", capsys.readouterr().out))
    commands, shared = PAGES["commands"].read_text().split("## Shared flags")
    (row,) = [line for line in commands.splitlines() if re.match(rf"\| `{command}\b", line)]
    own = set(re.findall(r"--[a-z-]+", row))
    assert own <= flags <= own | set(re.findall(r"--[a-z-]+", shared))


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_has_every_setting(method):
    rows = [
        line for line in PAGES["baselines"].read_text().splitlines() if line.startswith(f"| `{method}` |")
    ]
    text = rows[0] if rows else PAGES["search"].read_text()
    assert [name for name in make_method(method).settings.names() if f"`{name}`" not in text] == []
