import json
from collections import Counter

import pytest

from abs_agent import InputError
from abs_tasks import SandboxOptions
from abs_tasks.benchmarks import make_benchmark
from abs_tasks.benchmarks.game24 import score_output
from tests.scripts import py, reasoner, script
from tests.standin.provider import Provider
from tests.tasks.benchmarks.samples import right_answer, write_sample
from tests.tasks.evaluation.shop import arguments, command

NAMES = ["gsm8k", "aqua", "commonsenseqa", "strategyqa", "date", "game24"]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def verdicts(capsys, tmp_path, name, data, outputs):
    """By the `score` command: the summary, and whether each row is right."""
    predictions, rows = tmp_path / "predictions.jsonl", tmp_path / "rows.jsonl"
    predictions.write_text(
        "".join(json.dumps({"index": n, "output": text}) + "\n" for n, text in enumerate(outputs))
    )
    words = ["score", name, "--data", data, "--predictions", predictions, "--rows", rows, "--json"]
    return command(capsys, words)[1], [row["score"]["official"] == 1 for row in lines(rows)]


@pytest.mark.parametrize(
    ("model", "right"),
    [("6b_finetuning", 286), ("6b_verification", 515), ("175b_finetuning", 458), ("175b_verification", 742)],
)
def test_gsm8k_gives_the_recorded_verdicts(shared, model, right, capsys, tmp_path):
    recorded = [line[model] for line in lines(shared / "data/gsm8k/example_model_solutions.jsonl")]
    outputs = [each["solution"] for each in recorded]
    summary, found = verdicts(capsys, tmp_path, "gsm8k", shared / "data/gsm8k/test.jsonl", outputs)
    assert found == [each["is_correct"] for each in recorded]
    assert (summary["right"], summary["total"]) == (right, 1319)


@pytest.mark.parametrize(("prompt", "right"), [("cot", 218), ("direct", 159)])
def test_date_understanding_gives_the_published_verdicts(shared, prompt, right, capsys, tmp_path):
    folder = shared / "data/date_understanding"
    recorded = json.loads((folder / f"bbh_codex_{prompt}_outputs.json").read_text())["outputs"]
    outputs = [each["prediction"] for each in recorded]
    summary, found = verdicts(capsys, tmp_path, "date", folder / "bbh_date_understanding.json", outputs)
    assert found == [each["prediction"].strip().rstrip(".").endswith(each["target"]) for each in recorded]
    assert (summary["right"], summary["total"]) == (right, 250)


def test_game24_gives_all_20500_recorded_verdicts(shared):
    rows = {row.id: row for row in make_benchmark("game24", None).load(shared / "data/game24/24.csv")}
    pairs = [
        (score_output(rows[str(line["rank"])], answer).official, correct)
        for method in ("tot", "cot", "direct")
        for line in lines(shared / f"data/game24/gpt4_{method}_answers.jsonl")
        for answer, correct in zip(line["answers"], line["correct"], strict=True)
    ]
    assert Counter(pairs) == {(1, 1): 119 + 403 + 734, (0, 0): 20_500 - 1256}
    assert [int(row.id) for row in rows.values() if row.split == "test"] == list(range(901, 1001))


@pytest.mark.parametrize(
    ("name", "file", "size"),
    [
        ("gsm8k", "gsm8k/test.jsonl", 1319),
        ("aqua", "aqua/test.json", 254),
        ("commonsenseqa", "commonsenseqa/dev_rand_split.jsonl", 1221),
        ("strategyqa", "strategyqa/dev.json", 229),
        ("date", "date_understanding/bbh_date_understanding.json", 250),
        ("date", "date_understanding/bigbench_task.json", 369),
    ],
)
async def test_each_published_reference_passes_from_a_step_to_its_score(shared, name, file, size):
    benchmark = make_benchmark(name, None)
    rows = benchmark.load(shared / "data" / file)
    assert len(rows) == size
    for row in rows:
        _, seen = await benchmark.task(row.question, SandboxOptions()).apply((), f"Answer: {row.reference}")
        result = type("Result", (), {"answer": seen.answer.value})
        assert benchmark.score_output(row, benchmark.output(row.question, result)).official == 1, row.index


def test_big_benchs_options_are_shuffled_and_keep_their_answer(shared):
    path = shared / "data/date_understanding/bigbench_task.json"
    rows, examples = make_benchmark("date", None).load(path), json.loads(path.read_text())["examples"]
    assert max(Counter(row.reference for row in rows).values()) < 90
    for row, example in zip(rows, examples, strict=True):
        assert example["target_scores"][row.question.choices[ord(row.reference) - ord("A")]] == 1


@pytest.mark.parametrize(
    ("name", "outputs", "right"),
    [
        (
            "gsm8k",
            ["The answer is $12.00.", "12", "5 + 7 = 12 and then", "#### 13"],
            [True, True, False, False],
        ),
        ("aqua", ["Not (A). So the answer is (B).\nThanks!", "The answer is A."], [True, False]),
        (
            "strategyqa",
            ["No doubt. So the answer is yes.", "Yes, it may seem so.\nAnswer: no"],
            [True, False],
        ),
    ],
)
def test_outputs_made_elsewhere_are_read_after_their_cue(name, outputs, right, capsys, tmp_path):
    assert verdicts(capsys, tmp_path, name, write_sample(tmp_path, name), outputs)[1] == right


@pytest.mark.parametrize("name", NAMES)
def test_eval_runs_it_and_shows_the_model_no_annotation(name, capsys, tmp_path):
    with Provider(reasoner(right_answer)) as provider:
        words = arguments(
            provider, name, tmp_path / "out", "--data", write_sample(tmp_path, name), "--limit", 1
        )
        code, summary, _ = command(capsys, words)
    assert (code, summary["total"], summary["score"]) == (0, 1, 100)
    assert "SECRET" not in str(provider.requests)


def test_code_steps_are_a_setting_of_the_run(capsys, tmp_path):
    with Provider(script([py("answer = 5 + 7")])) as provider:
        words = arguments(
            provider, "gsm8k", tmp_path / "out", "--data", write_sample(tmp_path, "gsm8k"), "--limit", 1
        )
        assert command(capsys, [*words, "--code-steps"])[1]["score"] == 100
        assert "code_steps was true and is now null" in command(capsys, words)[2]
        assert "--no-move-checks does not apply to gsm8k" in command(capsys, [*words, "--no-move-checks"])[2]


@pytest.mark.parametrize(
    ("name", "weight"), [("gsm8k", 0.4), ("aqua", 0.2), ("strategyqa", 0.9), ("date", 0.2)]
)
def test_lambda_is_the_papers_where_it_gives_one(name, weight, tmp_path):
    benchmark = make_benchmark(name, None)
    row = benchmark.load(write_sample(tmp_path, name))[0]
    assert benchmark.task(row.question, SandboxOptions()).trust_lambda == weight


@pytest.mark.parametrize("name", NAMES)
def test_another_benchmarks_file_is_refused_by_name(name, tmp_path):
    with pytest.raises(InputError, match=r"tablebench\.data.* is not"):
        make_benchmark(name, None).load(write_sample(tmp_path, "tablebench"))
