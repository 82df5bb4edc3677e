import json

import anyio
import pytest

from abs_agent import Agent, Budget, InputError, ProviderError, Result, Trace, Verdict, make_method
from abs_agent.errors import CallFailed
from abs_agent.events import RoundEnded, RoundStarted, StepTaken
from tests.scripts import Riddle, agent_for, script, sent
from tests.standin.provider import Provider

SPLIT = ["answer 1", "answer 2"]


class Failing:
    """Passes calls on, but for those whose last message holds `trigger`."""

    name = "failing"

    def __init__(self, provider, trigger, error):
        self.model, self.trigger, self.error = agent_for(provider).model, trigger, error

    async def complete(self, request):
        if self.trigger in request.messages[-1].content:
            if self.error is None:
                await anyio.sleep_forever()
            raise self.error
        return await self.model.complete(request)


async def test_another_model_can_be_the_verifier():
    with (
        Provider(script(SPLIT)) as writer,
        Provider(script([], lambda shown: 0.9 if "answer 2" in shown else 0.1)) as judge,
    ):
        result = await agent_for(writer, verifier=agent_for(judge).model).solve(Riddle())
    assert result.answer == "2"
    assert not sent(writer, verdicts=True)
    assert result.usage.verification.calls == len(judge.requests) > 0


async def test_a_key_is_not_shared_with_a_verifier_of_another_provider(monkeypatch):
    opened = {}

    def open_model(name, **options):
        opened[name] = options["api_key"]
        return type("Named", (), {"name": name})()

    monkeypatch.setattr("abs_agent.agent.open_model", open_model)
    Agent("openai/a", verifier="openai/b", api_key="secret")
    Agent("openai/a", verifier="anthropic/c", api_key="secret")
    assert opened == {"openai/a": "secret", "openai/b": "secret", "anthropic/c": None}


async def test_a_plain_function_can_be_the_verifier_and_give_feedback():
    def even(node):
        return node.step.observation.answer.value == "2" or Verdict(0.0, "It must be even.")

    with Provider(script(lambda last: ["answer 2"] if "must be even" in last else ["answer 1"])) as provider:
        result = await agent_for(provider, verifier=even).solve(Riddle())
    assert (result.answer, result.scoring.verification) == ("2", "function")
    assert not sent(provider, verdicts=True)


@pytest.mark.parametrize("judgement", [None, "yes", 3])
async def test_a_verifier_that_returns_nonsense_is_named(judgement):
    with Provider(script(SPLIT)) as provider, pytest.raises(InputError, match="A verifier must"):
        await agent_for(provider, verifier=lambda node: judgement).solve(Riddle())


async def test_a_lost_call_does_not_end_the_search():
    steps = lambda last: ["answer 7"] if "think" in last else ["think a", "think b"]  # noqa: E731
    with Provider(script(steps)) as provider:
        result = await Agent(Failing(provider, "think b", CallFailed("The line dropped."))).solve(Riddle())
    assert (result.answer, result.lost_calls) == ("7", 2)
    assert any("The line dropped." in note for note in result.notes)


@pytest.mark.parametrize(
    ("trigger", "error"), [("riddle", CallFailed("Down.")), ("judge", ProviderError("Quota."))]
)
async def test_a_provider_that_cannot_serve_raises_and_leaves_a_trace(trigger, error, tmp_path):
    with Provider(script(SPLIT)) as provider, pytest.raises(ProviderError) as raised:
        await Agent(Failing(provider, trigger, error)).solve(Riddle(), trace=tmp_path / "trace.json")
    assert raised.value is error
    assert Trace.load(tmp_path / "trace.json").failure == str(error)


async def test_the_time_limit_returns_the_best_answer_so_far():
    with Provider(script(["answer 1", "answer 1", "answer 1", "answer 2"])) as provider:
        await agent_for(provider, method="greedy").solve(Riddle())  # LiteLLM loads outside the limit.
        agent = Agent(Failing(provider, "judge", None), effort="high", budget=Budget(timeout=3))
        result = await agent.solve(Riddle())
    assert (result.status, result.answer) == ("contested", "1")
    assert "time limit of 3 s" in result.reason


@pytest.mark.parametrize(
    ("budget", "status"), [(Budget(max_calls=1), "contested"), (Budget(max_tokens=5), "unanswered")]
)
async def test_a_spent_budget_is_the_stated_reason(budget, status):
    with Provider(script(SPLIT)) as provider:
        result = await agent_for(provider, budget=budget).solve(Riddle())
    assert result.status == status
    assert "budget" in result.reason


async def test_a_repeated_run_is_free_and_identical_and_methods_share_samples():
    with Provider(script(SPLIT)) as provider:
        first = await agent_for(provider, cache=True).solve(Riddle())
        calls = len(provider.requests)
        second = await agent_for(provider, cache=True).solve(Riddle())
        voting = make_method("self-consistency", {"samples": 3, "temperature": 0.4})
        await agent_for(provider, cache=True, method=voting).solve(Riddle())
    assert len(provider.requests) == calls == second.usage.reused_calls
    assert (second.answer, second.confidence) == (first.answer, first.confidence)
    assert second.usage.output_tokens == first.usage.output_tokens
    assert all(node.reused for node in second.trace.nodes)


async def test_many_tasks_keep_their_order_and_one_failure_loses_no_other():
    tasks = [Riddle() for _ in range(5)]
    for number, task in enumerate(tasks):
        task.statement = f"riddle {number}"
    with Provider(script(lambda last: [f"answer {last[-1]}"])) as provider:
        results = await Agent(Failing(provider, "riddle 2", CallFailed("Lost."))).solve_all(tasks, at_once=2)
    assert [getattr(result, "answer", str(result)) for result in results] == ["0", "1", "Lost.", "3", "4"]


async def test_the_stream_ends_with_the_result():
    with Provider(script(["answer 7"])) as provider:
        async with agent_for(provider).stream(Riddle()) as events:
            kinds = [type(event) async for event in events]
    assert kinds == [RoundStarted, StepTaken, StepTaken, RoundEnded, Result]


async def test_leaving_the_stream_cancels_the_search():
    left = []

    class Watched(Riddle):
        async def __aexit__(self, kind, *rest):
            left.append(kind)

    with Provider(script(SPLIT)) as provider:
        async with Agent(Failing(provider, "judge", None)).stream(Watched()) as events:
            async for event in events:
                if isinstance(event, StepTaken):
                    break
    assert left == [anyio.get_cancelled_exc_class()]


async def test_a_trace_opens_whole_and_a_newer_one_is_refused(tmp_path):
    path = tmp_path / "trace.json"
    with Provider(script(SPLIT)) as provider:
        result = await agent_for(provider).solve(Riddle(), trace=path)
    trace = Trace.load(path)
    assert trace == result.trace
    first_prompt = [
        {"role": item.role, "content": item.content} for item in trace.prompts[trace.nodes[0].prompt]
    ]
    assert first_prompt == provider.requests[0]["messages"]

    path.write_text(json.dumps({**json.loads(path.read_text()), "version": 2}))
    with pytest.raises(InputError, match="Upgrade abs-agent"):
        Trace.load(path)
    path.write_text("[]")
    with pytest.raises(InputError, match="not a trace"):
        Trace.load(path)
