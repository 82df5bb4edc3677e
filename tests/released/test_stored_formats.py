"""What version 1 stored still opens. The fixtures are as it wrote them, and must never be written again."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from abs_agent import InputError, Message, Trace
from abs_agent.calibration.model import find_calibration
from abs_agent.calibration.signals import Setup
from abs_agent.models import Request, open_model
from abs_tasks.evaluation.store import read_run
from abs_tasks.frontends.cli.app import run
from tests.standin.provider import Provider
from tests.tasks.evaluation.shop import arguments, command, script, write_questions

FIXTURES = Path(__file__).parents[1] / "fixtures"
# Nothing listens here. The address is part of the cache's key.
STORED_ADDRESS = "http://127.0.0.1:9/v1"
STORED_REQUEST = Request((Message("user", "Name a colour."),), n=2, max_tokens=8)


def holds(now, stored):
    """Whether everything that was stored is still there. A later version may add to it."""
    if isinstance(stored, dict):
        return all(name in now and holds(now[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


def test_a_trace_opens_whole():
    trace = Trace.load(FIXTURES / "trace-v1.json")
    assert holds(json.loads(trace.model_dump_json()), json.loads((FIXTURES / "trace-v1.json").read_text()))
    winner = next(node for node in trace.nodes if node.id == trace.winner)
    assert (trace.result["answer"], winner.figures[0][:4]) == ([[3.0, 4.0]], b"\x89PNG")


async def test_a_cache_answers_without_a_call(tmp_path, monkeypatch):
    monkeypatch.setenv("ABS_CACHE_DIR", str(shutil.copytree(FIXTURES / "cache-v1", tmp_path / "cache")))
    reply = await open_model(Provider.model, api_base=STORED_ADDRESS).complete(STORED_REQUEST)
    assert [(each.text, each.tokens[0].logprob, each.reused) for each in reply.completions] == [
        ("red", -0.1, True),
        ("dark blue", -0.1, True),
    ]
    assert (reply.usage.reused_calls, reply.usage.output_tokens, reply.notes) == (1, 3, ())


def test_a_run_opens_whole_and_resumes(tmp_path, capsys):
    stored = [json.loads(line) for line in (FIXTURES / "run-v1" / "results.jsonl").read_text().splitlines()]
    records = read_run(FIXTURES / "run-v1").records
    assert len(stored) == 2 and all(
        holds(records[line["index"]].model_dump(mode="json"), line) for line in stored
    )
    folder = shutil.copytree(FIXTURES / "run-v1", tmp_path / "run")
    with Provider(script) as provider:
        asked = arguments(provider, write_questions(tmp_path, 3), folder, method="adaptive")
        code, _, refusal = command(capsys, asked)
        assert code == 2 and "set.samples was 4 and is now 2" in refusal
        as_then = ["--set", "samples=4", "--set", "temperature=0.7", "--set", "retry_samples=12"]
        code, summary, _ = command(capsys, [*asked, *as_then])
    assert (code, summary["total"], summary["right"], len(provider.requests)) == (0, 3, 2, 1)
    assert summary["notes"][-1].startswith("2 builds of abs-agent made these searches")


def test_a_newer_trace_or_run_says_to_upgrade(tmp_path, capsys):
    (tmp_path / "trace.json").write_text('{"format": "abs-agent trace", "version": 2, "nodes": {}}')
    (tmp_path / "run.json").write_text('{"format": 2}')
    assert run(["view", str(tmp_path / "trace.json")]) == 2
    assert "format version 2, and this abs-agent reads up to 1. Upgrade" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"has format 2, and this abs-agent reads 1\. Upgrade"):
        read_run(tmp_path)


async def test_a_newer_cache_is_left_alone_with_a_note(tmp_path, monkeypatch):
    monkeypatch.setenv("ABS_CACHE_DIR", str(shutil.copytree(FIXTURES / "cache-v1", tmp_path / "cache")))
    with closing(sqlite3.connect(tmp_path / "cache" / "responses.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with Provider(lambda messages, sample: "green") as provider:
        reply = await open_model(provider.model, api_base=provider.api_base).complete(STORED_REQUEST)
    assert (
        reply.completions[0].text == "green" and "a newer abs-agent wrote it, in format 2" in reply.notes[0]
    )


def test_a_trace_with_a_damaged_result_gets_a_message(tmp_path, capsys):
    Trace(result={"status": "agreed"}).save(tmp_path / "trace.json")
    assert run(["view", str(tmp_path / "trace.json")]) == 2
    assert "damaged" in capsys.readouterr().err


def test_a_calibration_is_found_under_its_name_and_opens_whole():
    stored = json.loads((FIXTURES / "calibration-v1.json").read_text()) | {"answers": 1}
    Path(os.environ["ABS_CALIBRATION_DIR"], "6d9ec53ecc12973a.json").write_text(json.dumps(stored))
    assert holds(find_calibration(Setup(**stored["setup"])).model_dump(mode="json"), stored)
