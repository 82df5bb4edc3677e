"""A doubt about a file is tested by running the winning program on the other reading."""

import pytest

from abs_tasks import Conversation, TableQuestion, read_tables
from abs_tasks.tables import rereading
from tests.scripts import py, script, solve
from tests.standin.provider import Provider

VISITS = "day,visitors\n03/04/2024,10\n04/03/2024,7\n05/04/2024,20\n06/07/2024,1\n"
LOADS = "truck,load\nAda,120\nBea,300\nCy,80\n,500\n"
IN_APRIL = "answer = df[df['day'].dt.month == 4]['visitors'].sum()"


@pytest.fixture
def ask(tmp_path):
    async def ask(text, code, **options):
        (path := tmp_path / "log.csv").write_text(text)
        return await solve([py(code)], task=TableQuestion(path, "What is it?", **options))

    return ask


@pytest.mark.parametrize(
    ("text", "code", "answer"),
    [
        (VISITS, "answer = df[df['day'].dt.year == 2024]['visitors'].sum()", 38),
        (LOADS, "answer = df['load'].min()", 80),
    ],
)
async def test_an_answer_that_stays_is_agreed_and_nothing_is_said(text, code, answer, ask, tmp_path):
    result, _ = await ask(text, code)
    (doubt,) = read_tables(tmp_path / "log.csv").doubts
    assert (result.status, result.answer, result.alternatives) == ("agreed", answer, ())
    assert not any(doubt.text in note or "--" in note for note in result.notes)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize(
    ("text", "code", "values", "flag"),
    [(VISITS, IN_APRIL, {30, 7}, "--dates"), (LOADS, "answer = df['load'].sum()", {500, 1000}, "--totals")],
)
async def test_an_answer_that_moves_is_contested_with_both_values(text, code, values, flag, private, ask):
    result, provider = await ask(text, code, private=private)
    in_pandas = [body for body in provider.requests if "CREATE TABLE" not in body["messages"][-1]["content"]]
    assert (result.status, len(in_pandas)) == ("contested", 1)
    assert {result.answer, *(other.answer for other in result.alternatives)} == values
    assert flag in result.reason and all(f" {value} " in result.reason for value in values)


async def test_a_program_that_fails_on_the_other_reading_is_not_cleared(ask):
    # As read, one of the last day's two readings holds; the other has no such month.
    code = "months = df['day'].dt.month\nanswer = df['visitors'][months == {}].iloc[0]"
    results = [(await ask(VISITS, code.format(month)))[0] for month in (6, 7)]
    (answered,) = [result for result in results if result.answer == 1]
    assert answered.status == "contested" and any("the code fails on it" in note for note in answered.notes)


async def test_a_doubt_past_the_bound_is_said_to_be_untested(ask, monkeypatch):
    monkeypatch.setattr(rereading, "MOST_RERUNS", 0)
    result, _ = await ask(VISITS, "answer = df['visitors'].sum()")
    assert result.status == "contested" and any("went untested" in note for note in result.notes)


async def test_a_file_that_is_gone_leaves_its_doubt_untested(tmp_path):
    (path := tmp_path / "log.csv").write_text(VISITS)
    task = TableQuestion(path, "How many?")
    path.unlink()
    result, _ = await solve([py(IN_APRIL)], task=task)
    assert result.status == "contested" and any("went untested" in note for note in result.notes)


async def test_a_follow_up_is_rerun_with_the_code_that_it_builds_on(tmp_path):
    (path := tmp_path / "log.csv").write_text(VISITS)

    def steps(last):
        if "And in April" in last:
            return [py("answer = by_month[4]")]
        return [py("by_month = df.groupby(df['day'].dt.month)['visitors'].sum()\nanswer = by_month.sum()")]

    with Provider(script(steps)) as provider:
        async with Conversation(path, model=provider.model, api_base=provider.api_base) as talk:
            total, april = await talk.ask_async("How many?"), await talk.ask_async("And in April?")
    assert (total.status, total.answer, april.status) == ("agreed", 38, "contested")
    assert {april.answer, april.alternatives[0].answer} == {30, 7}
