import base64
import dataclasses
import json
import subprocess
import sys

import anyio
import pandas as pd
import pytest

from abs_agent import InputError, ProviderError
from abs_agent.events import RoundEnded, RoundStarted, StepTaken
from abs_tasks import Conversation, TableQuestion, ask, solve, solve_async, write_code
from tests.scripts import agent_for, py, script
from tests.standin.provider import Provider

SALES = pd.DataFrame({"region": ["North", "North", "South"], "units": [3, 4, 50]})


def options(provider):
    return {"model": provider.model, "api_base": provider.api_base, "cache": False, "profile": "small"}


def kinds(updates):
    return list(dict.fromkeys(update.type for update in updates))


def test_a_conversation_tells_all_that_a_front_end_shows_as_frozen_json(tmp_path):
    (tmp_path / "s.csv").write_text("day,region,units\n03/04/2024,North,7\n05/04/2024,South,50\n")
    first, second, own = [], [], []

    def steps(last):
        return [
            py("previous.plot.bar()" if "Plot" in last else "answer = df.groupby('region')['units'].sum()")
        ]

    with Provider(script(steps)) as provider, Conversation(tmp_path / "s.csv", **options(provider)) as chat:
        files = [tmp_path / "a.csv", tmp_path / "a.png"]
        result = chat.ask("Units by region?", save=files, on_update=first.append, on_event=own.append)
        chart = chat.ask("Plot that", on_update=second.append)
    assert kinds(first) == ["source_read", "round", "step", "saved", "answer"]
    assert kinds(second) == ["round", "step", "answer"]
    assert {type(event) for event in own} >= {RoundStarted, StepTaken, RoundEnded}

    source, *_, ended, table, image, answer = [
        json.loads(json.dumps(update.to_json(), allow_nan=False)) for update in first
    ]
    assert source["tables"] == [{"name": "s", "rows": 2, "columns": ["day", "region", "units"]}]
    assert "--dates" in source["doubts"][0] and {source["version"], answer["version"]} == {1}
    assert (ended["taken"], ended["width"], table["is_written"], image["is_written"]) == (2, 1, True, False)
    assert answer["result"] == result.to_json() and table["text"] in result.notes
    assert answer["records"] == [{"region": "North", "units": 7}, {"region": "South", "units": 50}]
    assert tuple(map(base64.b64decode, second[-1].figures)) == chart.figures != ()
    with pytest.raises(dataclasses.FrozenInstanceError):
        first[0].notes = ()


async def test_ask_sends_the_prompt_of_a_lone_question():
    with Provider(script([py("answer = len(df)")])) as provider:
        await agent_for(provider).solve(TableQuestion(SALES, "How many?", notes="Count rows."))
        await anyio.to_thread.run_sync(
            lambda: ask(SALES, "How many?", notes="Count rows.", **options(provider))
        )
    alone, asked = provider.requests
    assert alone == asked


def test_code_and_problems_send_the_same_events():
    code, problem = [], []
    with Provider(script(lambda last: ["Answer: 4" if "2+2" in last else py("result = 4")])) as provider:
        write_code("Give four.", on_update=code.append, **options(provider))
        solve("What is 2+2?", kind="number", on_update=problem.append, **options(provider))
    assert kinds(code) == kinds(problem) == ["round", "step", "answer"]
    assert code[-1].result["answer"] == problem[-1].result["answer"] == 4


async def test_a_turn_that_fails_ends_with_its_cause():
    updates = []
    with Provider(script(["Answer: 4"]), latency=5) as provider:
        slow = options(provider)
        with pytest.raises(InputError):
            ask("absent.csv", "Why?", on_update=updates.append, **slow)
        assert [(each.cause, "absent.csv" in each.text) for each in updates] == [("input", True)]
        with anyio.move_on_after(0.5):
            await solve_async("Why?", on_update=updates.append, **slow)
        assert updates[-1].cause == "interrupted"
    with pytest.raises(ProviderError):
        await solve_async("Why?", on_update=updates.append, **slow)
    assert updates[-1].cause == "provider" and "answer" not in kinds(updates)


def test_a_private_script_knows_the_columns_by_the_names_that_the_model_was_given(tmp_path):
    rows = [f"Zorvath{n},z{n}@example.com,active" for n in "abcdefghij"]
    (tmp_path / "s.csv").write_text("\n".join(rows))
    with Provider(script([py("answer = df['column_1'].iloc[-1]")])) as provider:
        result = ask(
            tmp_path / "s.csv", "Who is last?", private=True, script=tmp_path / "a.py", **options(provider)
        )
    assert result.answer == "Zorvathj" and "Zorvath" not in str(provider.requests)
    assert subprocess.check_output([sys.executable, tmp_path / "a.py"], text=True) == "Zorvathj\n"


def test_a_problem_in_words_does_not_import_pandas():
    program = "import sys; from abs_tasks.frontends.cli.app import run\n"
    program += "run(sys.argv[1:]); print('pandas' in sys.modules)"
    with Provider(script(["Answer: 4"])) as provider:
        flags = ["--model", provider.model, "--api-base", provider.api_base]
        printed = subprocess.check_output([sys.executable, "-c", program, "solve", "2+2?", *flags], text=True)
    assert printed == "4\nFalse\n"
