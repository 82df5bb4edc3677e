"""What each profile asks of a model for a table question."""

import anyio
import pandas as pd

from abs_tasks import TableQuestion
from tests.scripts import agent_for, is_verdict, py, script, sent, solve
from tests.standin.provider import Provider

SALES = pd.DataFrame({"shop": ["Leeds", "York", "York"], "units": [1200, 34, 5]})
TOTAL = py("answer = df['units'].sum()")


async def test_an_easy_question_takes_two_approaches_and_a_review_with_no_worked_example():
    code = "york = df[df['shop'] == 'York']\nanswer = york['units'].sum()"
    result, provider = await solve([py(code)], task=TableQuestion(SALES, "How many in York?"), profile="auto")
    assert (result.status, result.answer, len(provider.requests)) == ("agreed", 39, 3)
    first, second, review = (body["messages"] for body in provider.requests)
    assert [message["role"] for message in first] == ["system", "user"] and first[0] == second[0] == review[0]
    assert "short" not in first[0]["content"] and "scipy" in first[0]["content"]
    assert first[1] != second[1] and first[1]["content"].endswith("Question: How many in York?")
    assert is_verdict(review) and all(
        part in review[1]["content"] for part in ("How many in York?", code, "39")
    )


async def test_a_strong_model_may_look_several_times_and_write_a_long_program():
    def reply(messages, sample):
        if is_verdict(messages):
            return "yes"
        if len(messages) < 2 + 2 * 4:
            return py(f"print(df.head({len(messages)}), {len(messages)})")
        return py("total = df['units'].sum()\n" + "total = total + 0\n" * 150 + "answer = total")

    with Provider(reply) as provider:
        result = await agent_for(provider, profile="strong").solve(TableQuestion(SALES, "How many units?"))
    assert (result.status, result.answer, len(result.trace.rounds)) == ("agreed", 1239, 5)
    assert len(sent(provider, verdicts=True)) == 1


async def test_one_question_serves_two_searches_at_once_under_their_own_profiles():
    question, results = TableQuestion(SALES, "How many units?"), {}

    async def search(profile):
        with Provider(script([TOTAL])) as provider:
            result = await agent_for(provider, profile=profile).solve(question)
        results[profile] = result.status, result.answer, len(provider.requests[0]["messages"]) > 2

    async with anyio.create_task_group() as group:
        group.start_soon(search, "small")
        group.start_soon(search, "strong")
    assert results == {"small": ("agreed", 1239, True), "strong": ("agreed", 1239, False)}


async def test_a_share_in_two_units_is_one_answer_with_one_review():
    def steps(last):
        return [py("answer = (df['shop'] == 'York').mean()" + " * 100" * ("most direct" in last))]

    question = TableQuestion(SALES, "What share of the rows is York's?")
    passed, provider = await solve(steps, task=question, profile="strong")
    assert (passed.status, passed.alternatives, len(provider.requests)) == ("agreed", (), 3)
    rejected, _ = await solve(steps, lambda shown: 0.1, task=question, profile="strong")
    assert rejected.status == "contested"


async def test_a_chart_that_is_never_drawn_is_asked_for_again_and_then_noted():
    steps = [py("answer = df.groupby('shop')['units'].sum()")]
    result, provider = await solve(steps, task=TableQuestion(SALES, "Plot units by shop"), profile="strong")
    assert "Draw it with plt" in sent(provider, verdicts=False)[-1]
    assert result.status == "agreed" and "A chart was asked for, and none was drawn." in result.notes
