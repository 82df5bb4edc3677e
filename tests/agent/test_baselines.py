"""What makes each baseline itself, and what every method owes its caller."""

import math
import random
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from abs_agent import Budget, InputError, Trace, make_method
from abs_agent.baselines.adaptive_consistency import chance_of_leading
from abs_agent.baselines.self_eval_beam import sample_beam
from abs_agent.methods import METHODS
from abs_tasks import CodeRequest, Problem, TableQuestion
from tests.scripts import Riddle, agent_for, py, reasoner, script, sent
from tests.standin.provider import Provider, Say

PROSE_ONLY = ["tot", "dbs", "dcot", "adot"]


async def solve(method, steps, judge=lambda shown: 0.9, *, task=None, seed=0, **settings):
    with Provider(script(steps, judge)) as provider:
        agent = agent_for(provider, method=make_method(method, settings), seed=seed)
        return await agent.solve(task or Problem("How many?", kind="number")), provider


def fates(result, round):
    return {node.step: node.fate for node in result.trace.nodes if node.round == round}


@pytest.mark.parametrize("logprobs", [True, False])
@pytest.mark.parametrize("method", METHODS)
async def test_every_method_answers_accounts_traces_and_repeats_from_the_cache(method, logprobs, tmp_path):
    with Provider(reasoner("12"), logprobs=logprobs) as provider:
        agent = agent_for(provider, method=method, cache=True)
        first = await agent.solve(Problem("How many?", kind="number"), trace=tmp_path / "trace.json")
        calls = len(provider.requests)
        again = await agent.solve(Problem("How many?", kind="number"))
    assert (first.answer, first.trace.method) == (12, method)
    assert first.usage.calls - first.usage.reused_calls == calls == len(provider.requests)
    assert first.usage.generation.output_tokens > 0 and first.usage.mean_width >= 1
    assert (again.answer, again.status, again.code) == (first.answer, first.status, first.code)
    assert again.usage.reused_calls == again.usage.calls == first.usage.calls
    assert Trace.load(tmp_path / "trace.json") == first.trace
    assert all(node.fate != "open" for node in first.trace.nodes)
    least, most = make_method(method).expected_calls(steps=2)
    assert least <= first.usage.calls <= most or not logprobs


@pytest.mark.parametrize("method", METHODS)
async def test_every_method_keeps_its_budget_and_ends_when_no_step_answers(method):
    endless = lambda messages, sample: f"Step 1: {len(str(messages))} and {sample % 2}."  # noqa: E731
    task = Problem("How many?")
    task.max_steps = 2
    with Provider(endless) as provider:
        cut = await agent_for(provider, method=method, budget=Budget(max_calls=1)).solve(task)
        assert len(provider.requests) == 1
        ended = await agent_for(provider, method=method).solve(task)
    assert (cut.status, ended.status) == ("unanswered", "unanswered")
    assert "call budget" in cut.reason and "No step gave an answer" in ended.reason


@pytest.mark.parametrize("method", METHODS)
def test_every_method_names_a_setting_that_it_lacks(method):
    with pytest.raises(InputError, match="colour=red: there is no such setting"):
        make_method(method, {"colour": "red"})


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("adaptive", "paper", "greedy")])
async def test_a_baseline_runs_on_tables_and_code_or_refuses_before_any_call(method):
    frame = pd.DataFrame({"units": [3, 4]})
    with Provider(script([py("answer = result = int(df['units'].sum())")])) as provider:
        agent = agent_for(provider, method=method)
        # Kernels are slow to start, so each method gets one of the two.
        on_code = method in ("self-consistency", "self-eval-beam", "dbs", "adot")
        task = (
            CodeRequest("Add the units.", frame, outputs="result")
            if on_code
            else TableQuestion(frame, "Sum?")
        )
        if method in PROSE_ONLY:
            with pytest.raises(InputError, match=f"{method} works only on problems solved in steps of prose"):
                await agent.solve(task)
            assert not provider.requests
        else:
            assert (await agent.solve(task)).answer == 7


async def test_greedy_takes_a_whole_chain_in_one_call_at_temperature_zero():
    result, provider = await solve("greedy", ["Step 1: 3 * 4 = 12.\nStep 2: 12 - 2 = 10.\nAnswer: 10"])
    (request,) = provider.requests
    assert (result.answer, result.status, request["temperature"], request.get("stop")) == (
        10,
        "contested",
        0,
        None,
    )


async def test_self_consistency_counts_eight_chains_alike_however_likely_they_are():
    chains = [Say("Answer: 1", logprob=-0.001)] * 3 + [Say("Answer: 2", logprob=-5)] * 5
    result, provider = await solve("self-consistency", chains)
    assert (result.answer, result.confidence) == (2, pytest.approx(5 / 8))
    assert [request["n"] for request in provider.requests] == [8]


async def test_a_chain_goes_on_after_a_look_and_is_not_repaired_after_a_failure():
    def steps(last):
        return ["answer 7"] if "look" in last else ["look", "fail"]

    result, provider = await solve("self-consistency", steps, task=Riddle(), samples=4)
    assert [node.step for node in result.trace.nodes[4:]] == ["answer 7", "answer 7"]
    assert not sent(provider, verdicts=True)


@pytest.mark.parametrize(
    ("answers", "drawn"),
    [("1111111111", 4), ("1112111111", 7), ("2111111111", 7), ("1122111111", 10), ("12", 12)],
)
async def test_adaptive_consistency_stops_at_4_0_and_6_1_and_not_at_3_0(answers, drawn):
    result, _ = await solve("adaptive-consistency", [f"Answer: {digit}" for digit in answers], samples=12)
    assert (len(result.trace.nodes), result.answer) == (drawn, 1)


async def test_a_failed_chain_is_no_vote_for_adaptive_consistency():
    result, _ = await solve(
        "adaptive-consistency", ["answer 1"] * 3 + ["fail"] + ["answer 1"] * 4, task=Riddle()
    )
    assert [item.samples for item in result.trace.rounds] == [4, 1]


@given(st.integers(0, 60), st.integers(0, 60))
def test_the_chance_of_leading_is_the_beta_tail(leader, other):
    assert chance_of_leading(leader, other) == pytest.approx(stats.beta.sf(0.5, leader + 1, other + 1))


@pytest.mark.parametrize("p_yes", [lambda shown: 0.6, lambda shown: 0.99 if "think 0" in shown else 0.5])
async def test_beam_keeps_two_however_trust_is_spread(p_yes):
    result, _ = await solve("beam", [f"think {n}" for n in range(4)], p_yes, task=Riddle())
    assert [item.width for item in result.trace.rounds] == [2, 2, 2]


async def test_beam_with_lambda_one_ranks_by_p_and_asks_no_verdict():
    steps = [Say(f"answer {n}", logprob=-abs(n - 2) - 0.1) for n in range(4)]
    result, provider = await solve("beam", steps, task=Riddle(), **{"lambda": 1})
    assert (result.answer, sent(provider, verdicts=True)) == ("2", [])


def test_the_stochastic_beam_follows_the_softmax_and_never_repeats():
    lots = random.Random(0)
    beams = [sample_beam([0, -0.5, -2], 2, 0.5, lots) for _ in range(4000)]
    weights = [math.exp(score / 0.5) for score in (0, -0.5, -2)]
    firsts = Counter(beam[0] for beam in beams)
    assert [firsts[n] / 4000 for n in range(3)] == pytest.approx(
        [w / sum(weights) for w in weights], abs=0.02
    )
    assert all(len(set(beam)) == 2 for beam in beams)


async def test_self_eval_beam_leaves_the_first_round_to_chance_and_not_the_next():
    def steps(last):
        return [f"answer {n}" for n in range(4)] if "think" in last else [f"think {n}" for n in range(4)]

    def judge(shown):
        return 0.2 + 0.2 * int(shown.partition("Step to judge: ")[2].split()[1])

    settings = {"task": Riddle(), "width": 1, "beam_temperature": 50, "decay": 0}
    results = [(await solve("self-eval-beam", steps, judge, seed=seed, **settings))[0] for seed in range(5)]
    assert len({result.code.split("\n")[0] for result in results}) > 1
    assert {result.answer for result in results} == {"3"}


async def test_self_eval_beam_ranks_by_the_whole_path():
    def steps(last):
        return (
            ["answer good" if "think well" in last else "answer late"]
            if "think" in last
            else ["think well", "think ill"]
        )

    odds = {"think well": 0.9, "think ill": 0.1, "answer good": 0.6, "answer late": 0.9}
    judge = lambda shown: odds[shown.partition("Step to judge: ")[2].splitlines()[0]]  # noqa: E731
    result, _ = await solve("self-eval-beam", steps, judge, task=Riddle(), beam_temperature=0)
    assert result.answer == "good"


async def test_tot_proposes_in_one_reply_rates_each_state_thrice_and_keeps_the_best():
    ratings = {
        "Add.": ["likely"] * 3,
        "Halve.": ["impossible", "impossible", "sure"],
        "Guess.": ["I am not sure. impossible"],
    }

    def steps(last):
        if "Rate this" in last:
            return ratings.get(last.splitlines()[3], ["sure"])
        return [
            "Option 1: Answer: 5"
            if "step 2" in last
            else "Option 1: Add.\nOption 2: Halve.\nOption 3: Guess."
        ]

    result, provider = await solve("tot", steps, width=1)
    assert fates(result, 1) == {"Add.": "pruned", "Halve.": "kept", "Guess.": "pruned"}
    assert [request.get("n", 1) for request in provider.requests] == [1, 3, 3, 3, 1, 3]
    assert (result.answer, result.code) == (5, "Halve.\nAnswer: 5")


async def test_dbs_shows_the_verifier_only_the_premises_that_a_step_names_and_ranks_by_that():
    def reply(messages, sample):
        last = messages[-1]["content"]
        if last.endswith("yes or no."):
            return Say("yes", p_yes=0.1 if "leap" in last else 0.9)
        so_far = last.partition("So far:")[2].partition("\n\n")[0]
        if "Step 2" in so_far:
            return [
                Say("Step 3: From step 2, a leap.\nAnswer: 1", -0.01),
                Say("Step 3: From step 2, so.\nAnswer: 2", -3),
            ][sample]
        return "Step 2: From step 1, beta." if so_far else "Step 1: From the problem, alpha."

    with Provider(reply) as provider:
        method = make_method("dbs", {"width": 1, "samples": 2})
        result = await agent_for(provider, method=method).solve(Problem("How many?", kind="number"))
    last = sent(provider, verdicts=True)[-1]
    assert result.answer == 2 and "beta" in last and "alpha" not in last


async def test_dcot_asks_for_several_chains_in_one_reply_and_takes_the_last_answer():
    result, provider = await solve(
        "dcot", ["Way 1: x\nAnswer: 3\nWay 2: y\nAnswer: 4\nFinal answer: 4"], chains=2
    )
    assert (result.answer, len(provider.requests)) == (4, 1)
    assert "Solve it 2 times" in sent(provider, verdicts=False)[0]


@pytest.mark.parametrize(
    ("words", "shown", "absent"), [(1, "stickers", "A tank"), (90, "A tank", "stickers")]
)
async def test_adot_picks_demonstrations_as_hard_as_its_draft_and_discards_the_draft(words, shown, absent):
    def reply(messages, sample):
        return (
            f"Step 1: {' '.join(f'w{n}' for n in range(words))}\nAnswer: 1"
            if len(messages) == 2
            else "Answer: 2"
        )

    with Provider(reply) as provider:
        result = await agent_for(provider, method="adot").solve(Problem("How many?", kind="number"))
    prompt = str(provider.requests[1]["messages"])
    assert (result.answer, result.alternatives) == (2, ()) and shown in prompt and absent not in prompt
