"""Measuring one's own model for a stated most cost, and what a run records of that model."""

import json
import re
import shutil
from pathlib import Path

import pytest

from abs_agent.recommended import RECOMMENDED_MODEL
from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider
from tests.tasks.evaluation.shop import arguments, command, script, write_questions
from tests.tasks.evaluation.sums import doubling, write_sums


class Billing(Provider):
    """Keeps its own bill at list price. Every reply is charged half of the room that it was given."""

    model = RECOMMENDED_MODEL
    bill = 0.0

    def completion(self, body):
        import litellm

        reply, prices = super().completion(body), litellm.model_cost[self.model.partition("/")[2]]
        usage, room = reply["usage"], body.get("max_completion_tokens") or body["max_tokens"]
        usage["completion_tokens"] = room * len(reply["choices"]) // 2
        self.bill += usage["prompt_tokens"] * prices["input_cost_per_token"]
        self.bill += usage["completion_tokens"] * prices["output_cost_per_token"]
        return reply


@pytest.fixture
def measure(tmp_path, capsys):
    def printed(provider, most, out="out"):
        words = ["eval", "sums", "--data", write_sums(tmp_path, range(1, 21)), "--out", tmp_path / out]
        model = ["--model", provider.model, "--api-base", provider.api_base, "--no-cache"]
        assert (
            run(
                [
                    *map(
                        str,
                        [*words, *model, "--max-reply-tokens", 500, "--concurrency", 3, "--total-cost", most],
                    )
                ]
            )
            == 0
        )
        return capsys.readouterr()

    return printed


def test_accuracy_agreement_and_cost_are_printed_and_the_most_cost_holds(measure):
    with Billing(doubling) as whole:
        text = measure(whole, 100, "whole").out
    assert "Accuracy: 15 of 20 right, 75% (95% interval 53% to 89%)" in text
    assert "When agreed: 15 of 20 right, 75%" in text
    assert f"${whole.bill:.4f}" in text and "cut short" not in text

    most = whole.bill / 2
    with Billing(doubling, latency=0.01) as provider:
        text, error = measure(provider, most)
        assert most / 3 < provider.bill <= most
        scored, pending = map(int, re.search(r"(\d+) scored, (\d+) pending", text).groups())
        assert scored > 0 and scored + pending == 20 and f"of {scored} right" in text
        assert re.search(rf"cut short.*unfinished questions: .* \${provider.bill:.4f}", text)
        assert f"would pass the --total-cost of ${most:g}. Pending: {pending}. Run the command again" in error

        # What is in the folder counts, so a total that it has used up buys nothing more.
        calls = len(provider.requests)
        assert f"{scored} scored" in measure(provider, scored * whole.bill / 20).out
        assert len(provider.requests) == calls
        assert "Accuracy: 15 of 20 right" in measure(provider, 100).out


def test_a_total_that_no_request_fits_in_costs_nothing(measure):
    with Billing(doubling) as provider:
        text, error = measure(provider, 1e-9)
    assert not provider.requests and "0 scored, 20 pending" in text and "The next request may cost $" in error


def test_a_run_records_its_profile_reply_limit_and_options_but_not_their_values(tmp_path, capsys):
    chosen = ["--max-reply-tokens", 99, "--model-option", 'extra_headers={"X-Key": "hidden"}']
    with Provider(doubling) as provider:
        words = arguments(provider, "sums", tmp_path / "out", "--data", write_sums(tmp_path, [1]))
        assert command(capsys, [*words, *chosen])[0] == command(capsys, [*words, *chosen])[0] == 0
        for other, refusal in [
            (chosen[2:], "max_reply_tokens was 99 and is now null"),
            (chosen[:2], "model_options was"),
            ([*chosen, "--profile", "small"], 'profile was "strong" and is now "small"'),
        ]:
            assert refusal in command(capsys, [*words, *other])[2]
    assert not any("hidden" in path.read_text() for path in (tmp_path / "out").rglob("*.json*"))


def test_a_run_from_before_profiles_resumes_with_the_small_one(tmp_path, capsys):
    out = tmp_path / "out"
    with Provider(script) as provider:
        words = arguments(provider, write_questions(tmp_path, 2), out, "--concurrency", 1)
        command(capsys, [*words, "--profile", "small", "--total-tokens", 1])
        plan = json.loads((out / "run.json").read_text())
        for name in ("profile", "max_reply_tokens", "model_options"):
            del plan["settings"][name]
        (out / "run.json").write_text(json.dumps(plan))
        assert 'was "small" and is now "strong"' in command(capsys, [*words, "--profile", "strong"])[2]
        assert command(capsys, words)[1]["total"] == 2
    first, second = (body["messages"] for body in provider.requests)
    assert first[:-1] == second[:-1] and len(first) > 2


def test_no_file_of_a_run_or_its_verdicts_replaces_an_input(tmp_path, capsys):
    questions = write_questions(tmp_path, 1)
    inside = Path(shutil.copy(questions, tmp_path / "results.jsonl"))
    (predictions := tmp_path / "p.jsonl").write_text('{"index": 0, "output": "1"}')
    with Provider(script) as provider:
        for words in (
            arguments(provider, inside, tmp_path),
            ["score", questions, "--predictions", predictions, "--rows", tmp_path / "shop.csv"],
            ["score", questions, "--predictions", predictions, "--rows", predictions],
        ):
            code, _, error = command(capsys, words)
            assert code == 2 and "would replace the input" in error
    assert inside.read_text() == questions.read_text() and "tea" in (tmp_path / "shop.csv").read_text()
