"""A reply that was cut off is drawn again with more room, where that can help."""

import pytest

from abs_agent import Agent, Budget, Task
from abs_agent.errors import ContextOverflow
from abs_agent.models import Completion, Reply, Usage
from abs_agent.models.room import FixedRoom, GrowingRoom
from abs_agent.task import Answer, Observation
from tests.agent.models.asking import ask, model_on, tokens, tokens_served
from tests.standin.quirks import Quirky, caps, context_of, each_choice
from tests.standin.wire_formats import Anthropic, Gemini


class LastWord(Task):
    """Half a reply gives a wrong answer."""

    statement = "Count."
    max_step_tokens = 400

    async def apply(self, state, step):
        return state, Observation(answer=Answer(step.split()[-1]))


def of_length(length):
    return lambda messages, sample: "word " * (length - 1) + "end"


def rooms(server):
    return [body["max_tokens"] for body in server.requests]


async def solve(server, name=None, **settings):
    return await Agent(model_on(server, name), method="greedy", **settings).solve(LastWord())


@pytest.mark.parametrize(
    ("length", "expected"), [(400, [400]), (900, [400, 2048]), (3000, [400, 2048, 8192])]
)
async def test_a_long_reply_gets_its_room_and_a_rerun_is_free(length, expected):
    with Quirky(of_length(length), logprobs=False) as server:
        first, again = await solve(server), await solve(server)
    assert first.answer == again.answer == "end"
    assert rooms(server) == expected
    assert tokens(first.usage) == tokens(again.usage) == tokens_served(server)


async def test_a_cached_cut_off_reply_is_not_final():
    with Anthropic(of_length(900)) as server:
        model = model_on(server, "anthropic/claude-haiku-4-5")
        assert (await model.complete(ask(max_tokens=400))).completions[0].cut_off
        reply = await GrowingRoom(model, redraws=2).complete(ask(max_tokens=400))
    assert reply.completions[0].text.endswith("end")
    assert rooms(server) == [400, 2048]


async def test_only_the_unfinished_samples_are_drawn_again():
    replies = ["short", "```python\nx = 1\n```\n" + "why " * 50, "```python\n" + "x " * 50 + "\n```", "whole"]
    with Quirky(lambda messages, sample: replies[sample]) as server:
        reply = await GrowingRoom(model_on(server), redraws=2).complete(ask(n=3, max_tokens=20))
    assert [completion.text[:11] for completion in reply.completions] == ["short", "```python\nx", "whole"]
    assert [body.get("n") for body in server.requests] == [3, None]


async def test_a_verdict_is_drawn_again_only_if_thinking_left_it_no_room():
    verdict = ask(max_tokens=4, purpose="verification")
    with Quirky(of_length(50)) as server:
        await GrowingRoom(model_on(server), redraws=2).complete(verdict)
    assert rooms(server) == [4]
    with Gemini(lambda messages, sample: "yes", thinking=5000) as server:
        reply = await GrowingRoom(model_on(server, "gemini/gemini-3.5-flash"), redraws=2).complete(verdict)
    assert reply.completions[0].text == "yes"


@pytest.mark.parametrize("limit", [700, 1500, 2500])
async def test_more_room_comes_out_of_the_budget(limit):
    with Quirky(of_length(900), logprobs=False) as server:
        result = await solve(server, budget=Budget(max_tokens=limit))
    assert tokens(result.usage) == tokens_served(server) <= limit
    assert result.answer == ("end" if limit >= 1500 else None)


async def test_a_model_that_can_write_no_more_is_asked_again_only_once():
    with Quirky(of_length(900), rules=[caps("max_tokens", 400)], logprobs=False) as server:
        reply = await GrowingRoom(model_on(server), redraws=2).complete(ask(max_tokens=400))
    assert reply.completions[0].cut_off
    assert rooms(server) == [400, 2048]


@pytest.mark.parametrize(("limit", "answer"), [(100, None), (1000, "end")])
async def test_the_users_limit_is_the_room_and_includes_thinking(limit, answer):
    with Quirky(of_length(900), thinks="field", logprobs=False) as server:
        result = await solve(server, max_reply_tokens=limit)
    assert (result.answer, set(rooms(server))) == (answer, {limit})
    assert any("--max-reply-tokens" in note for note in result.notes) == (answer is None)


async def test_a_reply_cut_at_the_users_limit_is_paid_for_once():
    with Quirky(of_length(900), thinks="field") as server:
        await FixedRoom(model_on(server), 100).complete(ask())
    assert rooms(server) == [100]


@pytest.mark.parametrize(("profile", "most"), [("small", 400), ("strong", 2048)])
async def test_an_embedded_model_gets_more_room_only_under_the_strong_profile(profile, most):
    asked = []

    class Rambler:
        name = "local/some/model"

        async def complete(self, request):
            asked.append(request.max_tokens)
            return Reply((Completion("on " * request.max_tokens, cut_off=True),), Usage(calls=1))

    await Agent(Rambler(), method="greedy", profile=profile).solve(LastWord())
    assert max(asked) == most


async def test_a_fragment_that_a_filter_left_is_no_answer():
    filtered = each_choice(lambda choice: choice.update(finish_reason="content_filter"))
    with (
        Quirky(of_length(9), edits=[filtered]) as openai,
        Anthropic(of_length(9), stop_reason="refusal") as claude,
    ):
        results = [await solve(openai), await solve(claude, "anthropic/claude-haiku-4-5")]
    for result in results:
        assert result.status == "unanswered"
        assert any("content filter" in note for note in result.notes)


VLLM = [
    "This model's maximum context length is {limit} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {asked} in the completion). Please reduce the length of the messages.",
    "'max_tokens' or 'max_completion_tokens' is too large: {asked}. This model's maximum context length is "
    "{limit} tokens and your request has {prompt} input tokens ({asked} > {limit} - {prompt}).",
    "This model's maximum context length is {limit} tokens. However, you requested {asked} output tokens and "
    "your prompt contains at least {counted} input tokens, for a total of at least {limit} tokens.",
]


@pytest.mark.parametrize("message", VLLM)
async def test_the_reply_is_shortened_before_the_prompt_is_called_too_long(message):
    with Quirky(of_length(3), rules=[context_of(4096, message)], thinks="inline") as server:
        model = model_on(server, "hosted_vllm/stand-in")
        reply = await model.complete(ask("word " * 190, max_tokens=4))
        assert reply.completions[0].text == "word word end"
        assert 2000 < rooms(server)[-1] <= 4096 - 241
        with pytest.raises(ContextOverflow):
            await model.complete(ask("word " * 3200, max_tokens=400))
    assert len(server.requests) < 12
