import copy
import json

import pytest

from abs_agent import InputError, Trace
from abs_agent.trace.excerpt import load_excerpt
from abs_agent.trace.page import trace_page
from abs_tasks.frontends.cli.app import run
from tests.released.test_stored_formats import FIXTURES

STORED = json.loads((FIXTURES / "trace-v1.json").read_text())


def places(value, path=()):
    items = (
        value.items() if isinstance(value, dict) else enumerate(value[:1] if isinstance(value, list) else ())
    )
    for key, item in items:
        yield (*path, key)
        yield from places(item, (*path, key))


def changed(trace, place, value):
    trace = inner = copy.deepcopy(trace)
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    return trace


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (changed(STORED, ["version"], "1.x"), "damaged at 'version'"),
        (changed(STORED, ["version"], float("inf")), "damaged"),
        (changed(STORED, ["nodes", 0, "trust"], "high"), "damaged at 'nodes.0.trust'"),
        (changed(STORED, ["nodes", 0, "prompt"], 99), "step 1 names a round or prompt"),
        (changed(STORED, ["result", "confidence"], "all"), "result is damaged"),
        (json.dumps(STORED)[:-50].encode(), "damaged"),
        (json.dumps(STORED).encode() * 2, "damaged"),
        (b"[" * 100_000, "not a trace"),
        (b'{"version": ' + b"9" * 5000 + b"}", "not a trace"),
        (b'{"a": "\xff"}', "not a trace"),
        (b"", "not a trace"),
    ],
    ids=range(11),
)
def test_view_names_the_damage_in_one_line(content, cause, tmp_path, capsys):
    path = tmp_path / "t.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    assert run(["view", str(path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not path.with_suffix(".html").exists()
    with pytest.raises(InputError):
        trace_page(Trace.load(path))


def test_any_field_with_any_wrong_value_gives_a_page_or_a_message(tmp_path):
    other = {"answer": [1], "confidence": 0.2, "code": "", "paths": 1, "labels": ["a"]}
    trace = {**STORED, "nodes": [{**STORED["nodes"][0], "figures": []}], "prompts": [[]]}
    trace["result"] = {**trace["result"], "status": "contested", "alternatives": [other]}
    outcomes = []
    for place in places(trace):
        for value in (None, "1.x", -1, 10**400, [{}], {"a": []}):
            (tmp_path / "t.json").write_text(json.dumps(changed(trace, place, value)))
            try:
                outcomes.append(trace_page(load_excerpt(tmp_path / "t.json"))[:15])
            except InputError:
                outcomes.append("message")
    assert set(outcomes) == {"<!doctype html>", "message"}


def test_an_excerpt_is_the_trace_but_for_the_tails_of_long_answers(tmp_path):
    assert load_excerpt(FIXTURES / "trace-v1.json") == Trace.load(FIXTURES / "trace-v1.json")
    rows = [{"answer": [10**30 + row, {"x": 0.1}]} for row in range(2500)]
    others = [{"answer": dict.fromkeys(map(str, range(1001)), 1), "confidence": 0, "code": "", "paths": 1}]
    result = {**STORED["result"], "answer": rows, "alternatives": others}
    Trace(result=result, failure="after the answer").save(tmp_path / "t.json")
    excerpt = load_excerpt(tmp_path / "t.json")
    (other,) = excerpt.result["alternatives"]
    assert (excerpt.result["answer"], excerpt.failure) == (rows[:1000], "after the answer")
    assert (len(other["answer"]), other["answer_size"]) == (1000, 1001)
    assert "of 2,500 rows" in trace_page(excerpt)
