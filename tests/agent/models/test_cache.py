import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from abs_agent.models import open_model
from abs_agent.models.sampling import cache
from tests.agent.models.asking import ask, model_on, numbered
from tests.standin.provider import Provider
from tests.standin.quirks import Quirky, ignores


@pytest.fixture
def server():
    with Provider(numbered) as running:
        yield running


@pytest.fixture
def file():
    return Path(os.environ["ABS_CACHE_DIR"]) / "responses.sqlite"


def texts(reply):
    return [completion.text for completion in reply.completions]


def execute(file, statement):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(statement).fetchall()


@pytest.mark.parametrize("rules", [[], [ignores("n")]])
@pytest.mark.parametrize("batches", [[(0, 2), (2, 2)], [(0, 1), (0, 6)], [(1, 2), (0, 4), (0, 4)]])
async def test_other_batch_sizes_share_samples_and_count_as_if_sent(rules, batches):
    with Quirky(numbered, rules=rules) as server:
        first = await model_on(server).complete(ask(n=4))
        for start, n in batches:
            request = ask(first_sample=start, n=n)
            reply = await model_on(server).complete(request)
            assert texts(reply)[: 4 - start] == texts(first)[start : start + n]
            assert len(set(texts(reply))) == n
            assert [c.reused for c in reply.completions] == [start + i < 4 for i in range(n)]
            fresh = await model_on(server, cache=False).complete(request)
            assert replace(reply.usage, reused_calls=0) == fresh.usage


@pytest.mark.parametrize(
    "change",
    [
        {"text": "Other?"},
        {"seed": 1},
        {"temperature": 0.1},
        {"max_tokens": 9},
        {"stop": ("x",)},
        {"top_logprobs": 2},
    ],
)
async def test_every_setting_is_part_of_the_key(server, change):
    await model_on(server).complete(ask())
    assert (await model_on(server).complete(ask(**change))).usage.reused_calls == 0


async def test_models_and_endpoints_are_kept_apart_also_when_the_environment_names_them(server, monkeypatch):
    await model_on(server).complete(ask())
    assert (await model_on(server, "openai/other").complete(ask())).usage.reused_calls == 0
    with Provider(lambda messages, sample: "elsewhere") as second:
        assert texts(await model_on(second).complete(ask())) == ["elsewhere"]
        for place, start in ((server, "sample"), (second, "elsewhere")):
            monkeypatch.setenv("OPENAI_API_BASE", place.api_base)
            assert texts(await open_model(place.model).complete(ask()))[0].startswith(start)


async def test_without_the_cache_nothing_is_written(server, file):
    await model_on(server, cache=False).complete(ask())
    assert not file.exists()


async def test_racing_searches_agree_with_their_repeat():
    with Provider(numbered, latency=0.2) as server:
        replies = await asyncio.gather(*(model_on(server).complete(ask(n=2)) for _ in range(3)))
        again = await model_on(server).complete(ask(n=2))
    assert [texts(reply) for reply in replies] == [texts(again)] * 3


@pytest.mark.parametrize("damage", ["not a database", "a file for a folder", "newer", "full"])
async def test_an_unusable_cache_costs_a_note_and_no_reply(server, file, monkeypatch, damage):
    if damage == "a file for a folder":
        file.touch()
        monkeypatch.setenv("ABS_CACHE_DIR", str(file / "inside"))
    model = model_on(server)
    if damage == "not a database":
        file.write_text("Not a database at all. " * 100)
    elif damage == "newer":
        execute(file, "PRAGMA user_version = 99")
    elif damage == "full":
        await model.complete(ask("first"))
        model.cache._connection.execute("PRAGMA max_page_count = 1")
    reply = await model.complete(ask(n=40))
    assert len(reply.completions) == 40
    (note,) = reply.notes
    assert "ABS_CACHE_DIR" in note
    assert {"newer": "a newer abs-agent", "full": "is full"}.get(damage, "could not be used") in note


async def test_a_lock_that_is_never_given_up_is_waited_for_once(server, file, monkeypatch):
    monkeypatch.setattr(cache, "_LOCK_SECONDS", 1)
    model = model_on(server)
    await model.complete(ask("first"))
    attempts = []
    model.cache._connection.set_trace_callback(attempts.append)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        replies = await asyncio.gather(*(model_on(server).complete(ask(str(i))) for i in range(5)))
    assert all(reply.completions and "locked" in reply.notes[0] for reply in replies)
    assert attempts.count("BEGIN IMMEDIATE") == 1


async def test_a_damaged_row_is_drawn_again_and_mended(server, file):
    await model_on(server).complete(ask(n=3))
    execute(file, "UPDATE samples SET sample = '{' WHERE number = 1")
    for _ in range(2):
        assert texts(await model_on(server).complete(ask(n=3))) == ["sample 0", "sample 3", "sample 2"]
    assert len(server.requests) == 2


async def test_text_that_is_not_valid_unicode_is_stored_all_the_same():
    with Provider(lambda messages, sample: "half \ud83d é") as server:
        replies = [await model_on(server).complete(ask()) for _ in range(2)]
    assert texts(replies[0]) == texts(replies[1]) == ["half ? é"]
    assert replies[1].completions[0].reused


WRITER = """
import anyio, sys
from abs_agent.models import Completion, Usage
from abs_agent.models.sampling.cache import open_cache
from abs_agent.models.sampling.samples import Sample
async def main():
    cache, mine = open_cache(), Sample(Completion(sys.argv[1]), Usage(), Usage(), Usage(), (0, 1), 1)
    for key in range(100):
        print((await cache.write(str(key), {0: mine}))[0].completion.text)
anyio.run(main)
"""


def test_processes_that_write_at_once_agree_on_every_row(file):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name], stdout=subprocess.PIPE) for name in "abc"
    ]
    seen = [writer.communicate()[0].split() for writer in writers]
    assert len(seen[0]) == 100
    assert seen[0] == seen[1] == seen[2]
    assert file.stat().st_mode & 0o077 == 0
