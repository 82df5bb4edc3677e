import math
import random

import pytest

from abs_agent import Agent, BeamSearch, Budget, EntropyBeam, make_method
from abs_agent.models import Completion, Reply, Usage
from tests import scripts
from tests.scripts import Riddle, sent
from tests.standin.provider import Say


async def solve(*arguments, **options):
    if options.get("method", "adaptive") == "adaptive":
        options["method"] = make_method("adaptive", scripts.WIDE)
    return await scripts.solve(*arguments, **options)


def judged(shown):
    return shown.partition("Step to judge: ")[2].splitlines()[0]


async def test_unanimous_samples_need_no_verdict_and_run_once():
    task = Riddle()
    result, provider = await solve(["answer 7"], task=task)
    assert (result.status, result.answer, result.confidence) == ("agreed", "7", 1)
    assert len(provider.requests) == len(task.applied) == 1


async def test_paper_judges_every_candidate_and_stops_at_two_finished_paths():
    result, provider = await solve(["answer 7"], method="paper")
    assert len(sent(provider, verdicts=True)) == 4
    assert [(item.uncertainty, item.width) for item in result.trace.rounds] == [(pytest.approx(1), 2)]
    assert result.trace.nodes[0].trust == pytest.approx(0.4 * -0.1 + 0.6 * math.log(0.9))
    assert (result.status, result.usage.verification.calls) == ("agreed", 4)


@pytest.mark.parametrize("method", ["paper", "adaptive"])
async def test_a_minority_answer_wins_when_the_verifier_rejects_the_rest(method):
    steps = ["answer 1", "answer 1", "answer 1", "answer 2"]
    result, _ = await solve(steps, lambda shown: 0.9 if judged(shown) == "answer 2" else 0.1, method=method)
    assert result.answer == "2"
    assert [(other.answer, other.confidence) for other in result.alternatives] == [("1", 0)]


@pytest.mark.parametrize("method", ["paper", "adaptive"])
async def test_flat_trust_gives_a_wider_next_round_than_peaked_trust(method):
    async def second_round(judge):
        result, _ = await solve([f"think {number}" for number in range(4)], judge, method=method)
        return result.trace.rounds[1].samples

    flat = await second_round(lambda shown: 0.5)
    peaked = await second_round(lambda shown: 0.99 if judged(shown) == "think 0" else 0.0001)
    assert (flat, peaked) == (16, 8 if method == "paper" else 4)


async def test_a_repair_starts_from_the_failed_steps_parent_and_never_outranks_it():
    def steps(last):
        if "It broke." in last:
            return [Say("answer 7", logprob=-0.01)]
        return [Say("fail now", logprob=-0.3)] if "think" in last else ["think"]

    task = Riddle()
    result, provider = await solve(steps, task=task)
    assert task.applied == [((), "think"), (("think",), "fail now"), (("think",), "answer 7")]
    assert (result.answer, result.code) == ("7", "think\nanswer 7")
    assert result.trace.nodes[-1].log_p == pytest.approx(-0.3)
    assert [judged(shown) for shown in sent(provider, verdicts=True)] == ["think", "answer 7"]


async def test_two_survivors_among_many_failures_are_not_agreed_unjudged():
    def steps(last):
        return ["answer 0"] if "It broke." in last else ["fail"]

    result, _ = await solve(steps, lambda shown: 0.2)
    assert (result.status, result.answer) == ("contested", "0")


async def test_repairs_of_one_root_sample_do_not_confirm_each_other():
    method = make_method("paper", {"samples": 1, "repair_samples": 4})
    result, _ = await solve(lambda last: ["answer 7"] if "It broke." in last else ["fail"], method=method)
    assert (result.status, result.answer, result.confidence) == ("contested", "7", 1)


async def test_a_repair_that_repeats_its_parent_is_dropped():
    result, _ = await solve(["fail"])
    assert {node.fate for node in result.trace.nodes if node.repairs} == {"dropped"}
    assert (result.status, result.answer) == ("unanswered", None)
    assert "It broke." in result.reason


async def test_disagreement_draws_fresh_samples_and_stays_contested():
    result, provider = await solve(["answer 1", "answer 2"])
    assert [(item.samples, item.width) for item in result.trace.rounds] == [(4, 2), (2, 1), (2, 1)]
    assert (result.status, result.confidence) == ("contested", pytest.approx(0.5))
    assert [other.code for other in result.alternatives] == ["answer 2"]
    assert len(sent(provider, verdicts=True)) == 2


async def test_an_answer_that_the_verifier_rejects_is_never_agreed():
    result, _ = await solve(["answer 1"], lambda shown: 0.2, method="paper")
    assert (result.status, result.answer) == ("contested", "1")
    assert "rejected" in result.reason


async def test_repairs_and_fresh_samples_keep_to_their_allowance():
    numbers = iter(range(1000))
    task = Riddle()
    task.max_steps = 9
    result, _ = await solve(lambda last: [f"answer {next(numbers)}"], lambda shown: 0.2, task=task)
    assert len(result.trace.nodes) == 4 + 12


async def test_every_state_but_the_last_beams_is_released():
    task = Riddle()
    steps = lambda last: ["answer 7"] if "think" in last else [f"think {number}" for number in range(4)]  # noqa: E731
    await solve(steps, lambda shown: 0.99 if judged(shown) == "think 0" else 0.0001, task=task)
    assert sorted(task.released) == [("think 0", "answer 7"), ("think 1",), ("think 2",), ("think 3",)]


async def test_greedy_follows_one_chain_at_temperature_zero():
    result, provider = await solve(
        lambda last: ["answer 7"] if "think" in last else ["think"], method="greedy"
    )
    assert (result.status, result.answer) == ("contested", "7")
    assert [(body["temperature"], body.get("n", 1)) for body in provider.requests] == [(0, 1), (0, 1)]


async def test_a_policy_object_sets_the_width():
    method = BeamSearch(policy=EntropyBeam(b_min=3, b_max=3), samples=4)
    result, _ = await solve([f"think {number}" for number in range(4)], method=method)
    assert result.usage.mean_width == 3


async def test_without_logprobs_p_is_the_share_of_samples_counted_once():
    result, provider = await solve(["answer 1", "answer 1", "answer 1", "answer 2"], logprobs=False)
    assert (result.scoring.generation, result.scoring.verification) == ("sample share", "written")
    assert result.trace.nodes[0].trust == pytest.approx(0.4 * math.log(3 / 4) + 0.6 * math.log(1.5 / 2))
    assert (result.status, result.confidence) == ("agreed", pytest.approx(0.75))
    assert sum(body.get("n", 1) for body in provider.requests) == 4 + 2


async def test_a_step_that_was_cut_off_is_not_taken():
    task = Riddle()
    task.max_step_tokens = 2
    result, _ = await solve(["answer 7 thousand"], task=task, method="greedy", max_reply_tokens=2)
    assert (result.status, task.applied) == ("unanswered", [])
    assert "cut off" in result.reason


@pytest.mark.parametrize("budget", [Budget(), Budget(max_calls=9)])
@pytest.mark.parametrize("method", ["paper", "adaptive"])
async def test_the_order_in_which_calls_finish_changes_nothing(method, budget):
    def steps(last):
        depth = last.count("think")
        return (
            [f"answer {len(last) % 3}", f"answer {len(last) % 2}"]
            if depth
            else ["think", "think on", "think hard", "think well"]
        )

    async def nodes(seed):
        delays = random.Random(seed)
        judge = lambda shown: 0.35 + len(shown) % 7 / 11  # noqa: E731
        result, _ = await solve(
            steps, judge, method=method, budget=budget, latency=lambda body: delays.random() / 30
        )
        return result.answer, result.trace.nodes

    assert await nodes(1) == await nodes(2)


async def test_calls_of_a_round_run_at_once_under_the_limit():
    _, provider = await solve(["answer 7"], method="paper", concurrency=3, latency=0.5)
    assert provider.most_at_once == 3


async def test_only_a_tasks_preamble_is_marked_as_fit_to_keep():
    class Prefaced(Riddle):
        def preamble(self):
            return self.prompt([], None)[:1]

    marked = []

    class Spy:
        name = "spy"

        async def complete(self, request):
            marked.append((request.purpose, request.preamble))
            text = "yes" if request.purpose == "verification" else "answer 7"
            return Reply((Completion(text),) * request.n, Usage())

    await Agent(Spy(), method="paper").solve(Prefaced())
    assert set(marked) == {("generation", 1), ("verification", 0)}
