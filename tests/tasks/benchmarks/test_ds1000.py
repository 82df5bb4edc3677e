import gzip
import json
import os
import sys
from collections import Counter

import pytest

from abs_agent import Agent
from abs_agent.errors import InputError
from abs_tasks import SandboxOptions
from abs_tasks.benchmarks.ds1000 import DS1000
from abs_tasks.benchmarks.ds1000.answers import extract_solution
from abs_tasks.benchmarks.ds1000.request import PromptRequest, submission
from abs_tasks.benchmarks.ds1000.shapes import parse_prompt
from abs_tasks.benchmarks.protocol import NotRun, Score
from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider

HERE = SandboxOptions(python=sys.executable)

TOP_LEVEL = """Problem:
Double every number.

A:
<code>
xs = {}
</code>
result = ... # put solution in this variable
BEGIN SOLUTION
<code>
"""
FUNCTION = """Problem:
Double every number.

A:
<code>
example_xs = [1, 2]
def f(xs=example_xs):
    # return the solution in this function
    # result = f(xs)
    ### BEGIN SOLUTION"""
SCRIPT = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\n# Call it Sales\n# SOLUTION START\n"


def hidden_test(template="xs = test_input\n[insert]", extra=""):
    return f"""{extra}
def test_execution(solution):
    scope = {{"test_input": [70001, 5]}}  # SECRET_TEST
    exec({template!r}.replace("[insert]", solution), scope)
    assert scope["result"] == [140002, 10]
"""


def rows_of(folder, *problems):
    metadata = {
        "problem_id": 0,
        "library": "Numpy",
        "perturbation_type": "Origin",
        "perturbation_origin_id": 0,
    }
    lines = [
        json.dumps({"prompt": p, "code_context": c, "reference_code": "SECRET_ANSWER", "metadata": metadata})
        for p, c in problems
    ]
    (folder / "rows.jsonl").write_text("\n".join(lines))
    return DS1000().load(folder / "rows.jsonl")


def published(path):
    with gzip.open(path, "rt") as file:
        return [json.loads(line) for line in file]


@pytest.fixture
def pinned():
    """An interpreter with the benchmark's Python, pandas and NumPy."""
    return os.environ.get("ABS_TEST_OLD_PYTHON") or pytest.skip(
        "needs ABS_TEST_OLD_PYTHON, with pandas 1.5.3"
    )


@pytest.mark.parametrize(
    ("output", "solution"),
    [
        ("    return 1\n</code>\nx", "    return 1\n"),
        ("```python\nx = 1\n```\nThat is all.", "\nx = 1\n"),
        ("<code>x = 1\nEND SOLUTION\ny", "x = 1"),
    ],
)
def test_the_solution_is_cut_out_with_its_whitespace(output, solution):
    assert extract_solution(output) == solution


@pytest.mark.parametrize(
    ("prompt", "template", "reply"),
    [
        (
            TOP_LEVEL.format("[1, 2]"),
            "xs = test_input\n[insert]",
            "xs = [1, 2]\nresult = [2 * x for x in xs]",
        ),
        (
            TOP_LEVEL.format("load_data()"),
            "xs = test_input\n[insert]",
            "xs = [4]\nresult = [2 * x for x in xs]",
        ),
        (
            FUNCTION,
            "def f(xs):\n[insert]\nresult = f(test_input)",
            "import operator\ndef f(xs=example_xs):\n  return [operator.mul(2, x) for x in xs]\nprint(f())",
        ),
        (FUNCTION, "def f(xs):\n[insert]\nresult = f(test_input)", "    return [2 * x for x in xs]"),
        (
            SCRIPT,
            "import matplotlib.pyplot as plt\n[insert]\nresult = plt.gca().get_title() and [140002, 10]",
            "plt.title('Sales')",
        ),
    ],
    ids=["top level", "no inputs", "whole function", "function body", "script"],
)
async def test_every_shape_is_solved_and_nothing_hidden_reaches_the_search(tmp_path, prompt, template, reply):
    benchmark, (row,) = DS1000(), rows_of(tmp_path, (prompt, hidden_test(template)))

    def script(messages, _):
        return "yes" if messages[-1]["content"].endswith("yes or no.") else f"```python\n{reply}\n```"

    with Provider(script) as provider:
        agent = Agent(provider.model, api_base=provider.api_base)
        result = await agent.solve(benchmark.task(row.question, HERE), trace=tmp_path / "trace.json")
    assert result.status == "agreed"
    assert any("made up" in note for note in result.notes) == ("load_data" in prompt)
    # The task is made from this text alone, so neither its prompts nor its kernel can hold more.
    assert row.question == prompt
    seen = json.dumps(provider.requests) + (tmp_path / "trace.json").read_text()
    assert "SECRET" not in seen and "140002" not in seen
    async with benchmark.scorer(HERE) as scorer:
        assert await scorer.score(row, benchmark.output(row.question, result)) == Score(1.0)


async def test_code_that_could_not_be_run_is_objected_to():
    for setup, is_repairable in (("load_data()", True), ("open('absent.csv')", False)):
        async with PromptRequest(TOP_LEVEL.format(setup), HERE) as task:
            _, seen = await task.apply(await task.first_state(), "result = [2 * x for x in xs]")
        (objection,) = seen.objections
        assert (objection.check, objection.feedback is not None) == ("not run", is_repairable)


async def test_a_function_must_work_on_its_arguments():
    async with PromptRequest(FUNCTION, HERE) as task:
        state = await task.first_state()
        for body in ("xs = [1, 2]\nreturn xs * 2", "return example_xs * 2", "xs * 2"):
            assert (await task.apply(state, body))[1].error, body


def test_example_inputs_stay_out_of_the_answer():
    step = "import math\nxs = [1]\nxs.append(2)\nscale = 2\n# Solution\nresult = [scale * x for x in xs]"
    expected = "import math\nscale = 2\n# Solution\nresult = [scale * x for x in xs]\n"
    assert submission(TOP_LEVEL.format("load_data()"), step) == expected


async def test_verdicts(tmp_path, monkeypatch):
    monkeypatch.setenv("SEABORN_DATA", str(tmp_path / "none"))
    no_loops = "def test_string(solution):\n    assert 'for' not in solution"
    plain, strict, needs_library, needs_data = rows_of(
        tmp_path,
        *[("", hidden_test(extra=e)) for e in ("", no_loops, "import gensim", "load_dataset('tips')")],
    )
    right = "result = [2 * x for x in xs]"
    async with DS1000().scorer(HERE) as scorer:
        assert await scorer.score(plain, right) == Score(1.0)
        assert await scorer.score(strict, right) == Score(0.0, detail="AssertionError")
        for wrong in (
            "",
            "exit(0)",
            "import os; os._exit(0)",
            "import no_such_module",
            f"xs = [1, 2]\n{right}",
        ):
            assert (await scorer.score(plain, wrong)).official == 0, wrong
        assert await scorer.score(needs_library, right) == NotRun("gensim is not installed")
        assert await scorer.score(plain, f"import gensim\n{right}") == NotRun("gensim is not installed")
        assert await scorer.obstacle(needs_data) == NotRun("the data set tips is missing")
        scorer.time_limit = 0.2
        assert await scorer.score(plain, "while True: pass") == Score(0.0, detail="timeout")


def test_without_an_environment_the_user_is_told_how_to_build_one(tmp_path, monkeypatch):
    monkeypatch.setattr("abs_tasks.benchmarks.ds1000.environment.user_cache_path", lambda _: tmp_path)
    with pytest.raises(InputError, match="abs-agent prepare ds1000"):
        DS1000().scorer(SandboxOptions())


def test_every_published_prompt_makes_a_task(shared):
    rows = DS1000().load(shared / "data/ds1000/ds1000.jsonl.gz")
    problems = [parse_prompt(row.question) for row in rows]
    assert Counter(row.split for row in rows) == {"dev": 279, "test": 721}
    assert sum(problem.function is not None for problem in problems) == 71
    made_up = [any("made up" in note for note in PromptRequest(row.question, HERE).notes()) for row in rows]
    lacking = [row.index for row in rows if "= load_data()" in row.question and not made_up[row.index]]
    # This one's setup ends on a bare `def`, so it cannot run whatever the inputs.
    assert lacking == [978]


def test_published_answers_are_scored_under_the_pinned_libraries(shared, pinned, tmp_path, capsys):
    folder = shared / "data/ds1000"
    rows = published(folder / "ds1000.jsonl.gz")
    answers = published(folder / "answers/gpt-4-0613-answers.jsonl.gz")

    def score(outputs):
        lines = [json.dumps({"index": index, "output": text}) for index, text in outputs.items()]
        (tmp_path / "outputs.jsonl").write_text("\n".join(lines))
        files = ["--predictions", str(tmp_path / "outputs.jsonl"), "--data", str(folder / "ds1000.jsonl.gz")]
        assert run(["score", "ds1000", *files, "--python", pinned, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["score"]

    assert score({index: rows[index]["reference_code"] for index in (0, 12, 72, 291, 330)}) == 100
    assert score({index: answers[index]["code"][0] for index in range(10)}) == 50
