import gc
import io
import json
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from abs_agent import InputError
from abs_tasks import Conversation, ask
from abs_tasks.frontends.cli.app import run
from abs_tasks.tables.history import Turn, with_earlier
from abs_tasks.tables.prompting import Exchange
from abs_tasks.text.user_notes import read_notes
from tests.scripts import py, script, sent
from tests.standin.provider import Provider

SALES = pd.DataFrame({"region": ["Nordland", "Nordland", "Sudland"], "month": [1, 2, 1], "units": [3, 4, 50]})
STEPS = {
    "North?": ["df = df[df['region'] == 'Nordland']\nnorth = df\nanswer = north['units'].sum()"],
    "By month?": ["answer = north.groupby('month')['units'].sum()"],
    "In all?": ["answer = df['units'].sum()"],
    "Doubled?": ["answer = previous * 2"],
    "Profit?": ["answer = cannot_answer('No profit column.')"],
    "Either?": ["answer = df['units'].min()", "answer = df['units'].max()"],
    "At random?": ["answer = df['units'].sum() + np.random.default_rng().random()"],
}


def steps(last):
    return [py(code) for code in STEPS[last.rpartition("Question: ")[2].splitlines()[0]]]


def options(provider):
    return {"model": provider.model, "api_base": provider.api_base, "cache": False, "profile": "small"}


def kernels():
    return {
        child.pid
        for child in psutil.Process().children(recursive=True)
        if child.status() != psutil.STATUS_ZOMBIE
    }


@pytest.mark.own_kernel
def test_a_follow_up_builds_on_the_last_state_and_sees_the_whole_table_again():
    before = kernels()
    with Provider(script(steps)) as provider, Conversation(SALES, **options(provider)) as chat:
        north, by_month = chat.ask("North?"), chat.ask("By month?")
        history = str(provider.requests[-1]["messages"])
        total, refused, doubled = chat.ask("In all?"), chat.ask("Profit?"), chat.ask("Doubled?")
        exact, twice = chat.ask("At random?"), chat.ask("Doubled?")
        either, on_doubt = chat.ask("Either?"), chat.ask("Doubled?")
    assert (north.answer, by_month.answer.to_dict(), total.answer, doubled.answer) == (
        7,
        {1: 3, 2: 4},
        57,
        114,
    )
    assert {result.status for result in (north, by_month, total, doubled)} == {"agreed"}
    assert "Question: North?" in history and "north = df" in history and "answer = 7" in history
    assert refused.status == "unanswered" and twice.answer == 2 * exact.answer
    assert (either.status, on_doubt.status, on_doubt.objections) == (
        "contested",
        "contested",
        ("earlier_doubt",),
    )
    assert by_month.workings == ("A filter kept 2 of 3 rows: df = df[df['region'] == 'Nordland']",)
    assert total.code == STEPS["In all?"][0]
    names = {"tables": {"df": SALES}, "df": SALES, "pd": pd}
    exec(by_month.code, names)
    assert names["answer"].equals(by_month.answer) and len(names["df"]) == 3
    assert kernels() <= before


async def test_an_async_private_conversation_sends_no_cell_of_an_earlier_answer():
    with Provider(script(steps)) as provider:
        async with Conversation(SALES, private=True, **options(provider)) as chat:
            await chat.ask_async("In all?")
            assert (await chat.ask_async("Doubled?")).answer == 114
            with pytest.raises(InputError, match="another event loop"):
                chat.ask("In all?")
    sent_text = " ".join(m["content"] for request in provider.requests for m in request["messages"])
    assert "57" not in sent_text and "Sudland" not in sent_text


@pytest.mark.own_kernel
def test_a_conversation_that_is_dropped_ends_its_kernel():
    before = kernels()
    with Provider(script(steps)) as provider:
        Conversation(SALES, **options(provider)).ask("In all?")
    gc.collect()
    for _ in range(200):
        if kernels() <= before:
            break
        time.sleep(0.05)
    assert kernels() <= before


@pytest.mark.parametrize(
    ("earlier", "code", "needed"),
    [
        (["a = 1", "b = 2"], "answer = a", ["a = 1"]),
        (["a = 1", "a = 2"], "answer = a", ["a = 2"]),
        (["a = 1", "b = a"], "answer = b", ["a = 1", "b = a"]),
        (["a = 1"], "a = 2\nanswer = a", []),
        (["a = 1"], "a += 1", ["a = 1"]),
        (["a = 1"], "answer = [a for a in df]", []),
        (["a = [1]", "a.append(2)"], "answer = a", ["a = [1]", "a.append(2)"]),
        (["answer = 1", "answer = 2"], "answer = previous", ["answer = 2"]),
        (
            ["answer = 1", "answer = previous + 1"],
            "answer = previous",
            ["answer = 1", "answer = previous + 1"],
        ),
        (["answer = 1", "df.plot()"], "answer = previous", ["answer = 1"]),
        (["import math"], "answer = math.pi", ["import math"]),
    ],
)
def test_an_answers_code_takes_in_just_the_earlier_code_that_it_needs(earlier, code, needed):
    program = with_earlier(code, [Turn(Exchange("", text, ""), True, ()) for text in earlier])
    assert [line for line in program.splitlines() if line in earlier] == needed


def test_chat_reads_questions_and_commands_from_a_pipe(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SALES.to_csv("sales.csv", index=False)
    Path("notes.txt").write_text("„North“ heißt Nordland, nicht Südland.", encoding="utf-16")
    lines = "North?\n\nBy month?\n/save months.csv\n/script months.py\n"
    lines += "/trace months.html\n/new\nIn all?\n/quit\nNorth?\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(lines))
    with Provider(script(steps)) as provider:
        flags = ["--model", provider.model, "--api-base", provider.api_base, "--notes", "notes.txt", "--json"]
        assert run(["chat", "sales.csv", "--profile", "small", *flags]) == 0
    assert [json.loads(line)["answer"] for line in capsys.readouterr().out.splitlines()] == [7, [3, 4], 57]
    assert Path("months.csv").read_text() == "month,units\n1,3\n2,4\n"
    assert "north = df" in Path("months.py").read_text() and "By month?" in Path("months.html").read_text()
    prompts = sent(provider, verdicts=False)
    first, _, afresh = (prompt for prompt in prompts if "CREATE TABLE" not in prompt)
    checked = next(prompt for prompt in prompts if "CREATE TABLE" in prompt)
    assert all("heißt Nordland" in prompt for prompt in (first, afresh, checked)) and "previous" not in afresh


def test_rows_are_counted_before_and_after_filters_and_joins_and_shown_to_the_verifier():
    code = "big = df.loc[df['units'] > 3]\n"
    code += "both = big.merge(df.query('month == 1'), on='region').dropna()\nanswer = len(both)"
    with Provider(script([py(code)])) as provider:
        result = ask(SALES, "How many?", method="paper", notes="Big means over 3.", **options(provider))
    assert [line.partition(":")[0] for line in result.workings] == [
        "A filter kept 2 of 3 rows",
        "A filter kept 2 of 3 rows",
        "A join of 2 and 2 rows gave 2",
        "Dropping missing values kept 2 of 2 rows",
    ]
    shown = sent(provider, verdicts=True)[0]
    assert "Big means over 3." in shown and "A join of 2 and 2 rows gave 2" in shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_notes_read_alike_as_any_editor_saves_them(encoding, tmp_path):
    text = "Der Umsatz heißt hier: Erlöse abzüglich Rückzahlungen.\nEin Jahr läuft ab März."
    (tmp_path / "n.txt").write_text(f"{text}\n", encoding=encoding, newline="\r\n")
    assert read_notes(tmp_path / "n.txt") == read_notes(str(tmp_path / "n.txt")) == read_notes(text) == text


@pytest.mark.parametrize(
    ("notes", "cause"),
    [("notse.txt", "Cannot read"), ("x " * 5000, "limit of 8,000"), (["a"], "not list")],
    ids=range(3),
)
def test_bad_notes_are_refused(notes, cause):
    with pytest.raises(InputError, match=cause):
        read_notes(notes)
