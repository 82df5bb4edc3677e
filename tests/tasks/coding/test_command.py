import ast
import json

import pandas as pd
import pytest

from abs_tasks import write_code
from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider


def replying(first, repair=None):
    def script(messages, sample):
        text = messages[-1]["content"]
        if text.endswith("Answer yes or no."):
            return "yes"
        code = repair if "was rejected" in text and repair else first[sample % len(first)]
        return f"```python\n{code}\n```"

    return Provider(script)


def code(provider, *arguments):
    return run(["code", *map(str, arguments), "--model", provider.model, "--api-base", provider.api_base])


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "sales.csv").write_text("item,sold\ntea,4\njam,6\n")
    return tmp_path / "sales.csv"


def test_the_python_call_gives_the_object_that_different_programs_agree_on():
    programs = ["result = df[df.sold > 4]", "df.query('sold > 4')"]
    with replying(programs) as provider:
        frame = pd.DataFrame({"sold": [4, 6]})
        result = write_code("Keep the good sellers.", frame, model=provider.model, api_base=provider.api_base)
    assert (result.status, result.confidence) == ("agreed", 1)
    assert result.code in programs
    pd.testing.assert_frame_equal(result.answer, frame[1:])


def test_a_failed_check_is_repaired_without_a_verifier(tmp_path, sales, capsys):
    (tmp_path / "setup.py").write_text("bonus = 1")
    (tmp_path / "check.py").write_text("assert total == 11")
    files = ["--setup", tmp_path / "setup.py", "--check", tmp_path / "check.py"]
    with replying(["total = df.sold.sum()"], repair="total = df.sold.sum() + bonus") as provider:
        assert code(provider, sales, "Total the sales and the bonus.", *files, "--json") == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed.keys() >= {"status", "answer", "confidence", "code", "alternatives", "notes", "usage"}
    assert (printed["answer"], printed["code"]) == (11, "total = df.sold.sum() + bonus")
    assert printed["usage"]["verification"]["calls"] == 0


def test_stdout_is_python_whatever_the_code_printed(tmp_path, capsys):
    program = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nprint('a\\rimport os\\n\\x1b[2J')"
    (tmp_path / "figure-1.png").write_text("mine")
    with replying([program]) as provider:
        assert code(provider, "Draw a line.", "--figures", tmp_path) == 0
    out, err = capsys.readouterr()
    assert ast.dump(ast.parse(out)) == ast.dump(ast.parse(program))
    assert "# import os" in out and "\x1b" not in out
    assert "examples that the model made up" in err
    assert (tmp_path / "figure-1.png").read_text() == "mine"
    assert (tmp_path / "figure-2.png").read_bytes().startswith(b"\x89PNG")


def test_code_that_never_meets_the_expectation_is_no_answer(capsys):
    with replying(["result = sum(range(4))"]) as provider:
        assert code(provider, "Sum the numbers to four.", "--expected", "10") == 3
    assert "did not give the expected output" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what the code should do"),
        (["absent.csv", "Total the sales."], "absent.csv is not a file"),
        (["Total the sales.", "--check", "absent.py"], "Cannot read absent.py"),
    ],
)
def test_bad_usage_gets_one_line(arguments, message, capsys):
    assert run(["code", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
