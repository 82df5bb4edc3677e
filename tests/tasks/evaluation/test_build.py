import shutil
from pathlib import Path

import pytest

import abs_tasks
from abs_tasks.evaluation.build import digest_of, this_build
from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider
from tests.tasks.evaluation.shop import arguments, command, script, write_questions

PACKAGE = Path(abs_tasks.__path__[0])


@pytest.mark.parametrize(
    "name", ["tables/prompts/examples.jinja", "reasoning/prompts/facts.toml", "tables/prompting.py"]
)
def test_a_build_is_known_by_its_words_and_not_its_place(tmp_path, name):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    text = (copy / name).read_bytes().replace(b"\r\n", b"\n")
    (copy / name).write_bytes(text.replace(b"\n", b"\r\n"))
    assert digest_of(copy) == digest_of(PACKAGE)
    (copy / name).write_bytes(text + b"# One more line.")
    assert digest_of(copy) != digest_of(PACKAGE)


@pytest.mark.parametrize("name", ["a/b/prompts/c/step.txt", "prompts/step.md", "a/step.jinja"])
def test_a_prompt_counts_wherever_it_lies(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).with_name(".DS_Store").write_text("Not ours.")
    assert digest_of(tmp_path) == digest_of()
    (tmp_path / name).write_text("Think.")
    assert digest_of(tmp_path) != digest_of()


def test_a_report_says_when_it_compares_runs_of_two_builds(tmp_path, capsys):
    now, old = tmp_path / "now", tmp_path / "old"
    with Provider(script) as provider:
        _, summary, _ = command(capsys, arguments(provider, write_questions(tmp_path, 2), now))
    assert not any("builds" in note for note in summary["notes"])
    results = shutil.copytree(now, old) / "results.jsonl"
    assert run(["report", str(now), str(old)]) == 0 and "builds" not in capsys.readouterr().out
    results.write_text(results.read_text().replace(this_build(), "0" * 12))
    assert run(["report", str(now), str(old)]) == 0 and "2 builds of abs-agent" in capsys.readouterr().out
