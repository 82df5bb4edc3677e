"""Requests for code and problems in words under each profile, and one task in two searches at once."""

import asyncio

import pytest

from abs_agent.task import ModelFacts
from abs_tasks import Calculation, CodeRequest, Problem
from tests.scripts import agent_for, is_verdict, py, script
from tests.standin.provider import Provider

LONG_CODE = "".join(f"step_{n} = len(xs) + {n}\n" for n in range(250))
LONG_PROSE = "Step 1: " + "We think. " * 500
TASKS = {
    "code": (
        lambda: CodeRequest("Add.", setup="xs = [1, 2]"),
        LONG_CODE,
        lambda n: f"result = sum(xs) * {n}",
    ),
    "calculation": (lambda: Calculation("Add."), f"xs = []\n{LONG_CODE}", lambda n: f"answer = 3 * {n}"),
    "prose": (lambda: Problem("Add.", kind="number"), LONG_PROSE, lambda n: f"\nAnswer: {3 * n}"),
}


@pytest.mark.parametrize("kind", TASKS)
async def test_one_task_serves_a_small_and_a_strong_model_at_once(kind):
    make, long_start, ending = TASKS[kind]
    task, reply = make(), str if kind == "prose" else py
    with (
        Provider(script([reply(ending(1))]), latency=0.05) as small,
        Provider(script([reply(long_start + ending(2))]), latency=0.3) as strong,
    ):
        agents = agent_for(small), agent_for(strong, profile="strong")
        results = await asyncio.gather(*(agent.solve(task) for agent in agents))
    assert [(result.status, result.answer) for result in results] == [("agreed", 3), ("agreed", 6)]
    assert all("assistant" in str(body["messages"]) for body in small.requests)
    shown = [body["messages"] for body in strong.requests]
    assert [[message["role"] for message in messages] for messages in shown] == [["system", "user"]] * 3
    first, second = (messages for messages in shown if not is_verdict(messages))
    assert first[0] == second[0] and first[1] != second[1] and "short" not in first[0]["content"]
    assert ("statsmodels" in first[1]["content"]) == (kind == "code")


@pytest.mark.parametrize("make", [lambda: CodeRequest("Add.", setup="x = 1\n" * 3000), TASKS["prose"][0]])
def test_shortening_one_searchs_prompts_leaves_the_next_whole(make):
    task = make()
    whole, used = task.prompt([], None), task.for_search(ModelFacts("a", "small"))
    assert used.shorten() and used.prompt([], None) != whole
    assert task.for_search(ModelFacts("a", "small")).prompt([], None) == whole


def test_a_reply_limit_that_the_user_set_stays():
    task = CodeRequest("Add.")
    task.max_step_tokens = 50
    assert task.for_search(ModelFacts("a", "strong")).max_step_tokens == 50


@pytest.mark.parametrize("kind", [CodeRequest, Calculation, Problem])
def test_the_notes_are_an_input_that_no_output_may_replace(kind, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Sums are net.")
    assert [*kind("Add.", notes=notes).input_files()] == [notes]
    assert not kind("Add.", notes="Sums are net.").input_files()
