import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from aiohttp import web

from abs_agent import Trace
from abs_agent.models.litellm import endpoint
from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider
from tests.tasks.evaluation.shop import arguments, command, number_asked, script, stored, write_questions
from tests.tasks.evaluation.sums import doubling, number_in, write_sums


class Faulty(Provider):
    """`fault(body)` gives a status and a message, or None to answer."""

    def __init__(self, fault):
        super().__init__(doubling)
        self.fault = fault

    async def respond(self, request, body):
        if fault := self.fault(body):
            return web.json_response({"error": {"message": fault[1]}}, status=fault[0])
        return await super().respond(request, body)


@pytest.fixture
def sums(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(endpoint, "_backoff", lambda state: 0)

    def evaluate(provider, *flags, numbers=range(11, 19), method="greedy"):
        flags = ("--data", write_sums(tmp_path, numbers), *flags)
        return command(capsys, arguments(provider, "sums", tmp_path / "out", *flags, method=method))

    return evaluate


def test_a_finished_run_is_summed_up_again_without_a_call(sums):
    with Provider(doubling) as provider:
        code, summary, progress = sums(provider, method="adaptive")
        calls = len(provider.requests)
        assert sums(provider, method="adaptive")[:2] == (code, summary) and len(provider.requests) == calls
    assert (code, summary["total"], summary["score"], summary["usage"]["calls"]) == (0, 8, 75, calls)
    assert (summary["statuses"]["agreed"]["right"], summary["statuses"]["agreed"]["judged"]) == (6, 8)
    assert "[8/8]" in progress and "tokens" in progress


def test_other_settings_are_refused_but_a_moved_server_is_not(sums):
    with Provider(doubling) as provider:
        sums(provider, "--total-tokens", 1)
        code, _, error = sums(provider, "--max-calls", 5)
        assert code == 2 and "max_calls was null and is now 5" in error
    with Provider(doubling) as moved:
        assert sums(moved, "--concurrency", 2)[1]["total"] == 8 and len(moved.requests) == 7


@pytest.mark.parametrize(("flags", "most"), [(("--concurrency", 1), 1), (("--max-concurrent-calls", 2), 2)])
def test_concurrency_is_bounded(sums, flags, most):
    with Provider(doubling, latency=0.05) as provider:
        assert sums(provider, *flags)[1]["total"] == 8
    assert provider.most_at_once <= most


def test_a_question_cut_short_by_the_total_stays_pending(sums):
    with Provider(doubling) as provider:
        # The paper's method asks for verdicts after the candidates, and those are refused.
        code, summary, error = sums(provider, "--total-tokens", 1, method="paper")
        assert (code, summary["total"], summary["pending"], summary["score"]) == (0, 0, 8, None)
        assert len(provider.requests) == 1 and "--total-tokens" in error
        assert sums(provider, method="paper")[1]["score"] == 75


@pytest.mark.parametrize("fault", [(503, "overloaded"), (401, "bad key")])
def test_an_outage_leaves_questions_pending_and_ends_the_run(sums, tmp_path, fault):
    with Faulty(lambda body: fault if len(provider.requests) > 3 else None) as provider:
        code, summary, _ = sums(provider, "--concurrency", 1, numbers=range(1, 41, 2))
        assert (code, summary["total"], summary["pending"], summary["score"]) == (1, 3, 17, 100)
        assert len({number_in(body["messages"]) for body in provider.requests}) <= 8
        provider.fault = lambda body: None
        code, summary, _ = sums(provider, numbers=range(1, 41, 2))
    assert (code, summary["score"]) == (0, 100)
    assert [record["index"] for record in stored(tmp_path / "out")] == list(range(20))


def test_a_search_that_lost_a_verdict_is_not_scored(sums):
    def fault(body):
        judging = body["messages"][-1]["content"].endswith("yes or no.")
        return (503, "overloaded") if judging and number_in(body["messages"]) == 12 else None

    with Faulty(fault) as provider:
        code, summary, _ = sums(provider, numbers=[11, 12, 13], method="paper")
    assert (code, summary["total"], summary["pending"], summary["score"]) == (1, 2, 1, 100)


def test_a_provider_that_hangs_until_the_timeout_leaves_the_question_pending(sums):
    with Provider(doubling, latency=600) as provider:
        code, summary, _ = sums(provider, "--timeout", 0.5, numbers=[1])
    assert (code, summary["pending"]) == (1, 1)


def test_a_prompt_that_is_too_long_counts_as_unanswered(sums):
    too_long = (400, "This model's maximum context length is 8 tokens. However, you requested 99 tokens.")
    with Faulty(lambda body: too_long) as provider:
        code, summary, _ = sums(provider, numbers=[1])
    assert (code, summary["score"], list(summary["statuses"])) == (0, 0, ["unanswered"])


def test_a_row_that_cannot_be_scored_costs_no_call_and_is_neither_right_nor_wrong(sums, tmp_path):
    with Provider(doubling) as provider:
        sums(provider, numbers=[1, -1])
        code, summary, _ = sums(provider, numbers=[1, -1])
    assert (code, summary["total"], summary["not_run"], summary["score"]) == (0, 1, 1, 100)
    assert summary["not_run_reasons"] == {"negative numbers need a library": [1]}
    assert len(provider.requests) == 1 and len(stored(tmp_path / "out")) == 2


def test_without_dask_the_cluster_flag_says_what_to_install(sums, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with Provider(doubling) as provider:
        code, _, error = sums(provider, "--cluster", "local")
    assert code == 2 and "[cluster]" in error


def test_own_questions_resume_after_a_kill_and_store_no_key_or_question(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    questions, out, reached = write_questions(tmp_path, 3), tmp_path / "out", threading.Event()

    def latency(body):
        if len(provider.requests) == 2:
            reached.set()
            return 600
        return 0

    with Provider(script, latency) as provider:
        words = arguments(provider, questions, out, "--concurrency", 1)
        program = Path(sys.executable).with_name("abs-agent")
        with subprocess.Popen([program, *words], stderr=subprocess.DEVNULL) as first:
            try:
                assert reached.wait(240)
                assert "Another run is writing" in command(capsys, words)[2]
            finally:
                first.send_signal(signal.SIGKILL)
        code, summary, _ = command(capsys, words)
    asked = [number_asked(body["messages"]) for body in provider.requests]
    assert len(asked) == 4 and asked[1] == asked[2]
    assert (code, summary["score"], summary["breakdowns"]["difficulty"]["hard"]["score"]) == (0, 66.67, 0)
    assert [record["output"] for record in stored(out)] == ["8", "21", "28"]
    assert Trace.load(out / "traces" / "1.json").statement == "What do 3 of everything cost?"
    assert not any("sk-made-up" in path.read_text() for path in out.rglob("*.json*"))
    assert not any("everything" in path.read_text() for path in out.glob("*.json*"))
    rescored = command(capsys, ["score", questions, "--predictions", out / "results.jsonl", "--json"])
    assert rescored[1]["score"] == 66.67


def test_a_missing_table_is_refused_before_any_call(tmp_path, capsys):
    questions = write_questions(tmp_path, 2)
    (tmp_path / "shop.csv").unlink()
    with Provider(script) as provider:
        code, _, error = command(capsys, arguments(provider, questions, tmp_path / "out"))
    assert code == 2 and "shop.csv" in error and "--data" in error and not provider.requests


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"index": 2, "output": "1"}', "rows are numbered 0 to 1"),
        ('{"index": -1, "output": "1"}', "rows are numbered 0 to 1"),
        ('{"index": 0, "output": "other"}', "different outputs for index 0"),
        ('{"index": 1, "output": null}', "line 2"),
        ('{"index": true, "output": "1"}', "line 2"),
        ('{"index": 1, "out', "line 2"),
    ],
)
def test_bad_predictions_are_refused(tmp_path, capsys, line, message):
    predictions = tmp_path / "predictions.jsonl"
    predictions.write_text(f'{{"index": 0, "output": "14"}}\n{line}\n')
    code, _, error = command(capsys, ["score", write_questions(tmp_path, 2), "--predictions", predictions])
    assert code == 2 and message in error and error.count("\n") == 1


def test_a_group_name_cannot_act_on_the_terminal(tmp_path, capsys):
    row = {"files": ["a.csv"], "question": "?", "expected": 1, "type": "\x1b[2J[red]"}
    (tmp_path / "q.jsonl").write_text(json.dumps(row))
    (tmp_path / "p.jsonl").write_text('{"index": 0, "output": "1"}')
    assert run(["score", str(tmp_path / "q.jsonl"), "--predictions", str(tmp_path / "p.jsonl")]) == 0
    assert "\\x1b[2J[red]" in capsys.readouterr().out
