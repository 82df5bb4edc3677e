"""The user's options reach the provider as given, and nowhere else."""

import traceback

import pytest

from abs_agent import Agent
from abs_agent.errors import BudgetSpent, CallFailed, InputError
from abs_agent.models import Budget, Meter
from abs_agent.models.sampling.cache import cache_key
from abs_tasks.frontends.cli.flags import SearchFlags
from tests.agent.models.asking import Sum, ask, model_on, numbered, sum_script
from tests.standin.quirks import Quirky, refusal, refuses
from tests.standin.wire_formats import Anthropic, Ollama

SECRET = "opaque-team-pass"
HEADERS = {"extra_headers": {"X-Team": f"Token {SECRET}"}}


async def test_flags_reach_the_provider_and_no_secret_is_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("ABS_CACHE_DIR", str(tmp_path))
    given = ('extra_headers={"X-Team": "Token opaque-team-pass"}', "top_p=0.5", 'extra_body={"top_k": 7}')
    with Quirky(sum_script) as server:
        flags = SearchFlags(
            model=server.model,
            api_base=server.api_base,
            model_option=given,
            profile="small",
            max_reply_tokens=90,
        )
        agent = flags.agent()
        result = await agent.solve(Sum(1), trace=tmp_path / "trace.json")
    assert (result.answer, agent.profile) == (2, "small")
    assert {(body["top_p"], body["top_k"]) for body in server.requests} == {(0.5, 7)}
    assert {body["max_tokens"] for body in server.requests} == {90, 4}
    assert {headers["X-Team"] for headers in server.headers} == {f"Token {SECRET}"}
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET not in stored.decode(errors="replace") + repr(flags) + agent.options_digest


async def test_thinking_that_was_asked_for_is_never_switched_off():
    with Quirky(numbered, thinks="hidden") as server:
        await model_on(server, "openai/gpt-6-luna").complete(ask())
        thinking = model_on(server, "openai/gpt-6-luna", model_options={"reasoning_effort": "high"})
        reply = await thinking.complete(ask(max_tokens=4))
    assert [body["reasoning_effort"] for body in server.requests] == ["none", "high"]
    assert server.requests[1]["max_completion_tokens"] == 4 + 16384
    assert reply.completions[0].text == "sample 1"


async def test_a_thinking_budget_fits_inside_the_reply():
    options = {"thinking": {"type": "enabled", "budget_tokens": 9000}}
    with Anthropic(numbered) as server:
        model = model_on(server, "anthropic/claude-haiku-4-5", model_options=options)
        await model.complete(ask())
        with pytest.raises(BudgetSpent):
            await Meter(Budget(max_tokens=5000)).watch(model).complete(ask("Another?"))
    assert [body["max_tokens"] for body in server.requests] == [9000 + 512]


async def test_an_option_wins_over_our_own_value():
    with Ollama(numbered) as server:
        options = {"num_ctx": 5000, "temperature": 0.9}
        await model_on(server, "ollama_chat/stand-in", model_options=options).complete(ask())
    assert options.items() <= server.requests[-1]["options"].items()


async def test_options_are_part_of_the_cache_key_in_any_order():
    with Quirky(numbered) as server:
        for options in (None, {}, {"top_p": 0.5, "user": "a"}, {"user": "a", "top_p": 0.5}, {"top_p": 0.6}):
            await model_on(server, model_options=options).complete(ask())
    assert [body.get("top_p") for body in server.requests] == [None, 0.5, 0.6]


def test_a_request_without_new_settings_keeps_the_released_cache_key():
    assert (
        cache_key("source", ask(preamble=1))
        == "80438448be0dbba346aaf3070b7f1ca76bfc376ba960c6864fbf3055def2006c"
    )
    assert cache_key("source", ask(token_limit=512)) != cache_key("source", ask())


async def test_a_refused_option_is_named_and_not_dropped():
    rule = refuses("top_k", "Unknown parameter: 'top_k'.")
    with Quirky(numbered, rules=[rule]) as server, pytest.raises(InputError, match="model option top_k"):
        await model_on(server, model_options={"extra_body": {"top_k": 7}}).complete(ask())
    assert len(server.requests) == 1


async def test_an_error_that_quotes_an_option_hides_its_value():
    rule = lambda body: refusal(f"Team {SECRET} is unknown.")  # noqa: E731
    with (
        Quirky(numbered, rules=[rule]) as server,
        pytest.raises(CallFailed, match="--model-option") as caught,
    ):
        await model_on(server, model_options=HEADERS).complete(ask())
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_options_stay_with_their_provider(monkeypatch):
    opened = {}

    def open_model(name, **settings):
        opened[name] = settings.get("model_options")
        return type("Named", (), {"name": name})()

    monkeypatch.setattr("abs_agent.agent.open_model", open_model)
    Agent("openai/a", verifier="openai/b", model_options=HEADERS)
    Agent("openai/a", verifier="anthropic/c", model_options=HEADERS)
    assert opened == {"openai/a": HEADERS, "openai/b": HEADERS, "anthropic/c": None}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"model_option": (SECRET,)}, "takes KEY=VALUE"),
        ({"model_option": (f"Authorization: {SECRET}=",)}, "takes KEY=VALUE"),
        ({"model_option": (f"extra_headers={{X: {SECRET}}}",)}, "not valid JSON"),
        ({"model_option": (f"extra_headers={SECRET}",)}, "takes a JSON object"),
        ({"model_option": (f"api_key={SECRET}",)}, "in the environment"),
        ({"model_option": ("max_tokens=9",)}, "Use --max-reply-tokens"),
        ({"model_option": ('extra_body={"n": 9}',)}, "n cannot be a model option"),
        ({"model_option": ("seed=1",)}, "Use --seed"),
        ({"max_reply_tokens": 0}, "above 0"),
    ],
)
def test_a_bad_option_is_refused_without_its_value(flags, message):
    with pytest.raises(InputError, match=message) as caught:
        SearchFlags(model="openai/x", **flags).agent()
    assert SECRET not in str(caught.value)
