"""Agreement has to be earned: reviews, different approaches, hints, and a last check of the winner."""

from dataclasses import replace

import anyio
import pytest

from abs_agent import Agent, Answer, BeamSearch, Budget, EntropyBeam, Objection
from abs_agent.errors import CallFailed
from abs_agent.models import Completion, Reply, Usage
from abs_agent.search.policy import Cut
from tests.scripts import VERIFIER_LINE, Riddle

REASON = "It counts the cancelled orders too."


class Scripted:
    """`write` and `judge` take the last message. A reply of None never comes, and an error is raised."""

    name = "scripted"

    def __init__(self, write, judge=lambda shown: "yes"):
        self.write, self.judge, self.written, self.judged = write, judge, [], []

    async def complete(self, request):
        last = request.messages[-1].content
        is_verdict = last.endswith(VERIFIER_LINE)
        (self.judged if is_verdict else self.written).append(last)
        replies = [self.judge(last)] if is_verdict else self.write(last)
        numbers = range(request.first_sample, request.first_sample + request.n)
        texts = [replies[number % len(replies)] for number in numbers]
        if None in texts:
            await anyio.sleep_forever()
        if isinstance(texts[0], Exception):
            raise texts[0]
        return Reply(tuple(map(Completion, texts)), Usage(calls=1))


class Varied(Riddle):
    approaches = ("Go forwards.", "Go backwards.")
    max_steps = 6


class Observed(Riddle):
    """A step that ends with "hastily" draws a hint."""

    async def apply(self, state, step):
        state, seen = await super().apply(state, step)
        return state, replace(
            seen, facts=("3 of 9 rows were left out.",), hints=("Slow down.",) * ("hastily" in step)
        )


async def test_an_easy_question_takes_two_approaches_and_one_review():
    model = Scripted(lambda last: ["answer 7"])
    result = await Agent(model).solve(Varied())
    assert (result.status, result.usage.calls, len(result.trace.rounds)) == ("agreed", 3, 1)
    assert [text.splitlines()[0] for text in model.written] == list(Varied.approaches)


@pytest.mark.parametrize("options", [{"effort": "low"}, {"profile": "small"}])
async def test_low_effort_and_the_small_profile_skip_the_review(options):
    model = Scripted(lambda last: ["answer 7"], lambda shown: "no")
    assert (await Agent(model, **options).solve(Riddle())).status == "agreed"
    assert model.judged == []


async def test_a_rejections_reason_drives_a_repair_that_is_reviewed_in_turn():
    model = Scripted(
        lambda last: ["answer 8"] if REASON in last else ["answer 7"],
        lambda shown: f"No. {REASON}" if "answer 7" in shown else "Yes.",
    )
    result = await Agent(model).solve(Varied())
    assert (result.status, result.answer, [other.answer for other in result.alternatives]) == (
        "agreed",
        "8",
        ["7"],
    )
    assert (len(model.written), len(model.judged)) == (4, 2)


@pytest.mark.parametrize("repair", ["answer 7", "answer 7 truly", "answer 8", "fail"])
@pytest.mark.parametrize("effort", ["medium", "high"])
async def test_a_doubt_that_stands_after_one_repair_is_contested(repair, effort):
    model = Scripted(lambda last: [repair] if REASON in last else ["answer 7"], lambda shown: f"No. {REASON}")
    result = await Agent(model, effort=effort).solve(Varied())
    assert (result.status, len(result.trace.rounds)) == ("contested", 2)
    assert REASON in result.reason and result.reason in result.notes


async def test_a_mistake_that_both_approaches_make_is_repaired_by_each():
    model = Scripted(lambda last: ["answer 7"] if "It broke." in last else ["fail"])
    result = await Agent(model).solve(Varied())
    assert (result.status, result.answer, len(model.judged)) == ("agreed", "7", 1)


async def test_a_review_that_was_lost_does_not_pass():
    model = Scripted(lambda last: ["answer 7"], lambda shown: CallFailed("The line dropped."))
    result = await Agent(model).solve(Riddle())
    assert (result.status, result.reason) == ("contested", "The call to review this answer failed.")
    assert not any("even odds" in note for note in result.notes)


@pytest.mark.parametrize("looks", [{"forwards": 3, "backwards": 3}, {"forwards": 0, "backwards": 2}])
@pytest.mark.parametrize("alike", [True, False])
async def test_each_approach_may_look_for_several_rounds_and_still_counts_apart(looks, alike):
    def write(last):
        way = last.split()[1].rstrip(".")
        return ["answer 7" if last.count("look") == looks[way] else "look" if alike else f"look {way}"]

    model = Scripted(write)
    result = await Agent(model).solve(Varied())
    assert (result.status, len(model.written), len(model.judged)) == ("agreed", sum(looks.values()) + 2, 1)


@pytest.mark.parametrize("profile", ["small", "strong"])
async def test_the_verifier_and_the_repair_are_told_what_the_step_did(profile):
    model = Scripted(lambda last: ["answer 1", "answer 2"], lambda shown: "no")
    await Agent(model, profile=profile).solve(Observed())
    assert all("3 of 9 rows were left out." in shown for shown in model.judged)
    assert "3 of 9 rows were left out." in model.written[-1] and model.judged


@pytest.mark.parametrize("profile", ["small", "strong"])
@pytest.mark.parametrize(
    ("told", "answer", "code"),
    [
        ("answer 7 hastily", "7", "answer 7 hastily"),
        ("fail", "7", "answer 7 hastily"),
        ("answer 7", "7", "answer 7"),
        ("answer 8", "8", "answer 8"),
    ],
)
async def test_a_hint_draws_a_verdict_and_one_repair_and_lowers_no_status(profile, told, answer, code):
    model = Scripted(lambda last: [told] if "Slow down." in last else ["answer 7 hastily"])
    result = await Agent(model, profile=profile).solve(Observed())
    assert (result.status, result.answer, result.code, result.notes) == ("agreed", answer, code, ())
    assert len(model.written) == 2 and "Slow down." in model.judged[0]


async def test_only_the_winner_is_rechecked_and_its_other_value_is_an_alternative():
    checked = []

    class Rechecked(Riddle):
        async def recheck(self, path):
            checked.append(path[-1].text)
            return [Objection("reading", "Read the other way, it is 9.", alternative=Answer("9"))]

    result = await Agent(Scripted(lambda last: ["answer 7"])).solve(Rechecked())
    assert (result.status, result.reason, checked) == (
        "contested",
        "Read the other way, it is 9.",
        ["answer 7"],
    )
    assert [(other.answer, other.paths) for other in result.alternatives] == [("9", 0)]


@pytest.mark.parametrize("method", ["adaptive", "paper"])
async def test_at_a_time_out_a_rejected_answer_does_not_beat_an_accepted_one(method):
    def judge(shown):
        if "answer 3" in shown or "answer 1 too" in shown:
            return None
        return "No. It is one too few." if "answer 1" in shown else "yes"

    steps = ["answer 1", "answer 1 too", "answer 1 too", "answer 2", "answer 3"]
    options = {"method": BeamSearch(samples=5)} if method == "adaptive" else {"method": method}
    result = await Agent(Scripted(lambda last: steps, judge), budget=Budget(timeout=0.5), **options).solve(
        Riddle()
    )
    assert (result.status, result.answer) == ("contested", "2")


async def test_the_time_limit_is_not_spent_on_start_up():
    class SlowToStart(Riddle):
        async def first_state(self):
            await anyio.sleep(1.2)
            return ()

    result = await Agent(Scripted(lambda last: ["answer 7"]), budget=Budget(timeout=1)).solve(SlowToStart())
    assert (result.status, result.answer) == ("agreed", "7")


class OneMore(EntropyBeam):
    extra: int = 1

    def width(self, trust):
        return super().width(trust) + self.extra


class Worst(EntropyBeam):
    def cut(self, candidates):
        return Cut(0.25, (len(candidates) - 1,))


@pytest.mark.parametrize(
    ("policy", "settings", "fates"),
    [
        (OneMore(b_min=1, b_max=1), {}, "kept kept pruned pruned"),
        (OneMore(b_min=1, b_max=1), {"b_min": 2, "b_max": 2}, "kept kept kept pruned"),
        (Worst(), {}, "pruned pruned pruned kept"),
    ],
)
async def test_a_subclass_of_the_policy_is_obeyed(policy, settings, fates):
    model = Scripted(lambda last: [f"think {number}" for number in range(4)])
    result = await Agent(model, method=BeamSearch(policy, samples=4, **settings)).solve(Riddle())
    assert [node.fate for node in result.trace.nodes[:4]] == fates.split()
