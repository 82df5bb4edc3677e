"""What `adaptive` spends at each effort."""

import itertools

import pytest

from abs_agent import Agent, BeamSearch, make_method
from abs_agent.errors import InputError
from tests.scripts import Riddle, agent_for, script, sent, solve
from tests.standin.provider import Provider


@pytest.mark.parametrize(("effort", "drawn"), [("low", 2), (None, 2), ("high", 2)])
async def test_an_easy_question_takes_one_call(effort, drawn):
    result, provider = await solve(["answer 7"], effort=effort)
    assert [(body["temperature"], body["n"]) for body in provider.requests] == [(0.4, drawn)]
    assert result.status == "agreed"


@pytest.mark.parametrize(("effort", "samples"), [("low", 2), ("medium", 5), ("high", 10)])
async def test_a_hard_question_takes_the_whole_allowance(effort, samples):
    numbers, task = itertools.count(), Riddle()
    task.max_steps = 9
    result, _ = await solve(lambda last: [f"answer {next(numbers)}"], task=task, effort=effort)
    assert (result.status, len(result.trace.nodes)) == ("contested", samples)


@pytest.mark.parametrize(("p_yes", "status"), [(0.35, "agreed"), (0.25, "contested")])
async def test_only_a_clear_no_of_its_own_rejects_a_step(p_yes, status):
    result, _ = await solve(["answer 1", "answer 7", "answer 7", "answer 7"], lambda shown: p_yes)
    assert (result.answer, result.status) == ("7", status)


async def test_the_default_effort_repairs_an_error_that_every_sample_makes():
    result, _ = await solve(lambda last: ["answer 7"] if "It broke." in last else ["fail"])
    assert (result.answer, result.status) == ("7", "contested")


async def test_any_other_verifier_must_give_even_odds():
    result, _ = await solve(["answer 7"], verifier=lambda node: 0.35)
    assert result.status == "contested"


async def test_fresh_samples_follow_first_samples_that_all_failed():
    result, _ = await solve(lambda last: ["fail"] if "It broke." in last else ["fail"] * 2 + ["answer 7"] * 2)
    assert (result.status, result.answer) == ("agreed", "7")


async def test_an_answer_reached_again_by_other_words_is_not_judged_again():
    _, provider = await solve(["answer 1", "answer 2", "answer 1 again", "answer 1 too"])
    assert len(sent(provider, verdicts=True)) == 2


async def test_a_baseline_that_shares_its_samples_is_charged_as_if_alone():
    voting = make_method("self-consistency", {"temperature": 0.4})
    with Provider(script(["answer 7"])) as provider:
        await agent_for(provider, cache=True).solve(Riddle())
        shared = await agent_for(provider, method=voting, cache=True).solve(Riddle())
        alone = await agent_for(provider, method=voting).solve(Riddle())
    assert sum(node.reused for node in shared.trace.nodes) == 2
    assert (shared.usage.calls, shared.usage.input_tokens) == (1, alone.usage.input_tokens)


async def test_repairs_can_be_switched_off():
    result, _ = await solve(["fail"], method=make_method("adaptive", {"repair_samples": 0}))
    assert [node.repairs for node in result.trace.nodes] == [None] * 5


def test_a_setting_overrides_the_efforts():
    settings = make_method("adaptive", {"effort": "high", "samples": 3}).settings
    assert (settings.samples, settings.retry_samples) == (3, 8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effort": "most"}, "low, medium, high"),
        ({"effort": "low", "method": "greedy"}, "Only the method adaptive"),
        ({"effort": "low", "method": BeamSearch()}, "has its settings already"),
    ],
)
def test_an_effort_that_cannot_apply_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Agent("openai/any", **options)
