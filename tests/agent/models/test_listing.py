"""What the price list, earlier runs and stated costs tell us before a call is paid for."""

import asyncio
import json
from datetime import date, timedelta

import pytest

from abs_agent.errors import BudgetSpent, InputError, UnknownModel
from abs_agent.models import Budget, Message, Meter, Request, opening, probe
from abs_agent.models.litellm import library
from abs_agent.models.litellm.listing import find_listing
from abs_agent.recommended import RECOMMENDED_MODEL
from tests.agent.models.asking import ask, model_on, numbered
from tests.standin.catalogue import CASES
from tests.standin.quirks import Quirky, ignores, refusal
from tests.standin.wire_formats import Anthropic, Ollama

PREAMBLE = (Message("system", "Rule. " * 600), Message("user", "Example?"), Message("assistant", "Like so."))


def question(text):
    return Request((*PREAMBLE, Message("user", text)), max_tokens=16, preamble=len(PREAMBLE))


@pytest.fixture
async def prices():
    return (await library.load()).model_cost


async def test_the_recommended_model_is_listed_and_not_about_to_shut_down(prices):
    listing = find_listing(prices, *RECOMMENDED_MODEL.split("/"))
    assert listing.price.tiers
    assert listing.shutdown is None


@pytest.mark.parametrize(("days", "told"), [(200, None), (30, "shuts down"), (-5, "was due to shut down")])
async def test_a_near_or_past_shutdown_is_told_with_a_successor_that_lasts(days, told, prices, monkeypatch):
    day = date.today() + timedelta(days)
    entry = {"litellm_provider": "openai", "mode": "chat", "deprecation_date": str(day)}
    monkeypatch.setitem(prices, "ageing", entry | {"successor_model": "ageing-too"})
    monkeypatch.setitem(prices, "ageing-too", entry | {"successor_model": "gpt-6-luna"})
    with Quirky(numbered) as server:
        reply = await model_on(server, "openai/ageing").complete(ask())
    warning = f"openai/ageing {told} on {day}. Its successor is openai/gpt-6-luna."
    assert reply.notes == ((warning,) if told else ())


@pytest.mark.parametrize(
    ("status", "said", "told"),
    [
        (404, "The model `o3-mini` does not exist.", "was due to shut down on 2026-10-23. Its successor"),
        (404, "The model `o3-mini` has been deprecated.", "has been retired .* such as openai/"),
        (400, "The model `o3-mini` has been decommissioned.", "has been retired"),
        (410, "Gone.", "has been retired"),
    ],
)
async def test_a_retired_model_is_told_at_once_with_another_to_use(status, said, told):
    with (
        Quirky(numbered, rules=[lambda body: refusal(said, status)]) as server,
        pytest.raises(UnknownModel, match=told),
    ):
        await model_on(server, "openai/o3-mini").complete(ask())
    assert len(server.requests) == 1


async def test_a_listed_thinker_has_room_from_its_first_call_and_others_do_not():
    with Quirky(numbered, thinks="hidden") as openai, Anthropic(numbered) as claude:
        await model_on(openai, "openai/o3-mini").complete(ask(max_tokens=4))
        await model_on(claude, "anthropic/claude-haiku-4-5").complete(ask(max_tokens=4))
    assert [body["max_completion_tokens"] for body in openai.requests] == [4100]
    assert [body["max_tokens"] for body in claude.requests] == [4]


async def requests_in_a_new_process(server, seed, **options):
    opening._states.clear()
    before = len(server.requests)
    await model_on(server, **options).complete(ask(n=2, max_tokens=8, seed=seed))
    return len(server.requests) - before


async def test_what_was_learnt_serves_the_next_process_for_a_week(tmp_path, monkeypatch):
    monkeypatch.setenv("ABS_CACHE_DIR", str(tmp_path))
    with CASES["unlisted reasoning model"].server(numbered) as server:
        learning = await requests_in_a_new_process(server, 0)
        assert (learning, await requests_in_a_new_process(server, 1)) == (5, 1)
        assert await requests_in_a_new_process(server, 2, cache=False) == learning
        (file,) = (tmp_path / "endpoints").iterdir()
        record = json.loads(file.read_text())
        stale, newer = record | {"since": record["since"] - 8 * 86400}, record | {"version": 2}
        for seed, text in enumerate((json.dumps(stale), json.dumps(newer), "{"), start=3):
            file.write_text(text)
            assert await requests_in_a_new_process(server, seed) == learning


async def test_the_probe_learns_afresh_and_later_runs_go_by_it():
    with Quirky(numbered, rules=[ignores("n")]) as server:
        assert await requests_in_a_new_process(server, 0) == 2
        server.rules = []
        opening._states.clear()
        assert (await probe(model_on(server))).n
        assert await requests_in_a_new_process(server, 1) == 1


async def test_questions_share_the_preamble_and_pay_to_write_it_once():
    with Anthropic(numbered) as server:
        model = model_on(server, "anthropic/claude-sonnet-5-5")
        first, second = [(await model.complete(question(text))).usage for text in ("One?", "Two?")]
    assert (first.cached_tokens, second.cached_tokens, second.input_tokens) == (0, 916, 921)
    assert first.cost == pytest.approx((916 * 2.5 + 5 * 2 + 2 * 10) / 1e6)
    assert second.cost == pytest.approx((916 * 0.1 + 5 * 2 + 2 * 10) / 1e6)


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("openai/gpt-6-luna", [1]),
        ("openrouter/anthropic/claude-sonnet-5.5", [2]),
        ("openai/stand-in", []),
        ("groq/stand-in", []),
    ],
)
async def test_the_preamble_is_marked_only_for_providers_that_need_it(name, marked):
    with Quirky(numbered) as server:
        await model_on(server, name).complete(question("One?"))
    sent = server.requests[-1]["messages"]
    assert [place for place, message in enumerate(sent) if "cache_" in json.dumps(message)] == marked


async def test_a_cost_limit_holds_when_every_prompt_is_written_to_the_cache():
    def all_written(reply):
        reply["usage"]["prompt_tokens_details"] = {"cache_write_tokens": reply["usage"]["prompt_tokens"]}

    with Quirky(numbered, edits=[all_written]) as server:
        meter = Meter(Budget(max_cost=0.003))
        metered = meter.watch(model_on(server, "openai/gpt-6-luna", cache=False))
        with pytest.raises(BudgetSpent):
            for _ in range(99):
                await metered.complete(ask("word " * 4000, max_tokens=16))
    billed = sum(used["prompt_tokens"] * 0.125 + used["completion_tokens"] * 0.5 for used in server.answered)
    assert 0.0024 < billed / 1e6 == pytest.approx(meter.generation.cost)
    assert meter.generation.cost <= 0.003


def costing(**fields):
    def edit(reply):
        usage = reply["usage"]
        usage.update(cost=(usage["prompt_tokens"] * 3 + usage["completion_tokens"] * 15) / 1e6, **fields)

    return edit


@pytest.mark.parametrize(
    ("fields", "more"), [({}, 0), ({"is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5)]
)
async def test_a_stated_cost_is_reported(fields, more):
    with Quirky(numbered, edits=[costing(**fields)]) as server:
        reply = await model_on(server, "openrouter/some/model").complete(ask(n=2))
    assert reply.usage.cost == pytest.approx((5 * 3 + 4 * 15) / 1e6 + more)


async def test_stated_costs_keep_a_cost_limit_though_the_model_is_not_listed():
    with Quirky(lambda messages, sample: "word " * 99, rules=[ignores("n")], edits=[costing()]) as server:
        model = model_on(server, "openrouter/some/model")
        with pytest.raises(InputError, match="is unknown"):
            await Meter(Budget(max_cost=0)).watch(model).complete(ask())
        meter = Meter(Budget(max_cost=0.02))
        asked = (meter.watch(model).complete(ask(f"{i} " * 400, n=2, max_tokens=80)) for i in range(12))
        outcomes = await asyncio.gather(*asked, return_exceptions=True)
    assert isinstance(outcomes[-1], BudgetSpent)
    assert any("no listed price" in note for note in outcomes[0].notes)
    billed = sum(used["prompt_tokens"] * 3 + used["completion_tokens"] * 15 for used in server.answered)
    assert 0.01 < billed / 1e6 == pytest.approx(meter.generation.cost)
    assert meter.generation.cost <= 0.02


@pytest.mark.parametrize("name", ["ollama_chat/stand-in", "ollama/stand-in"])
async def test_ollama_is_given_a_steady_context_that_holds_the_prompt(name):
    with Ollama(lambda messages, sample: str("START" in messages[-1]["content"])) as server:
        model = model_on(server, name)
        for words in (10, 900, 2000, 6000, 10):
            reply = await model.complete(ask("START " + "word " * words, seed=len(server.requests)))
            assert reply.completions[0].text == "True"
    contexts = [body["options"]["num_ctx"] for body in server.requests if "options" in body]
    assert contexts == [16384] * 3 + [65536] * 2
    assert server.requests[-1]["truncate"] is False
