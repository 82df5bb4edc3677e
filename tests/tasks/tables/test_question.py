"""Whole searches, through real HTTP and real kernels."""

import json

import pandas as pd
import pytest

from abs_agent import Agent, InputError, make_method
from abs_agent.errors import ContextOverflow
from abs_sandbox import Limits
from abs_tasks import SandboxOptions, TableQuestion, ask
from tests.scripts import WIDE, agent_for, py, script, sent
from tests.standin.provider import Provider

SALES = pd.DataFrame({"shop": ["Leeds", "York", "York"], "units": [1200, 34, 5], "price": [1.5, 2.0, 3.0]})
TOTAL = py("answer = df['units'].sum()")


async def solve(
    steps, judge=lambda shown: 0.9, *, table=SALES, question="How many units?", method="adaptive", **options
):
    method = make_method(method, WIDE if method == "adaptive" else {})
    with Provider(script(steps, judge)) as provider:
        result = await agent_for(provider, method=method).solve(TableQuestion(table, question, **options))
    return result, provider


async def test_the_verifier_sees_the_execution_result_after_the_generators_own_prompt():
    result, provider = await solve([py("print('rows', len(df))\nanswer = df['units'].sum()")], method="paper")
    assert (result.status, result.answer, type(result.answer)) == ("agreed", 1239, int)
    assert all("rows 3\nanswer = 1239" in shown for shown in sent(provider, verdicts=True))
    asked, judged = (body["messages"] for body in provider.requests[:2])
    assert judged[:-1] == asked[:-1]
    assert judged[-1]["content"].startswith(asked[-1]["content"])
    assert result.details["confinement"] in ("bubblewrap", "landlock+seccomp", "landlock", "none")


@pytest.mark.parametrize("method", ["paper", "adaptive"])
async def test_an_error_reaches_the_next_prompt_and_is_repaired(method):
    broken = py("df['units'] = 0\nanswer = df['sold'].sum()")
    result, provider = await solve(lambda last: [TOTAL] if "KeyError" in last else [broken], method=method)
    assert result.answer == 1239
    feedback = "This line failed: answer = df['sold'].sum()\nKeyError: 'sold'"
    second_round = sent(provider, verdicts=False)[1:3]  # Its two requests arrive in either order.
    assert any(feedback in prompt for prompt in second_round)


async def test_a_rejected_answer_reaches_the_next_prompt_and_is_repaired():
    def steps(last):
        return [TOTAL] if "answer = 1200" in last else [py("answer = df['units'].max()")]

    result, _ = await solve(steps, lambda shown: 0.9 if "1239" in shown else 0.1, method="paper")
    assert result.answer == 1239


async def test_a_minority_answer_wins_when_the_verifier_rejects_the_rest():
    steps = [py("answer = df['units'].max()")] * 3 + [TOTAL]
    result, _ = await solve(steps, lambda shown: 0.9 if "1239" in shown else 0.1)
    assert (result.answer, result.alternatives[0].answer) == (1239, 1200)


async def test_flat_trust_gives_a_wider_next_round_than_peaked_trust():
    def steps(last):
        return [TOTAL] if "Continue" in last else [py(f"print('look', {number})") for number in range(4)]

    flat, _ = await solve(steps, lambda shown: 0.5)
    peaked, _ = await solve(steps, lambda shown: 0.99 if "look 0" in shown else 0.0001)
    assert (flat.trace.rounds[1].samples, peaked.trace.rounds[1].samples) == (16, 4)


@pytest.mark.parametrize("backend", ["auto", "replay"])
async def test_state_carries_to_children_and_not_to_siblings(backend):
    def steps(last):
        if "Continue" in last:
            return [py("answer = df['units'].sum() + bonus")]
        return [py("bonus = 1\nprint('kept')"), py("df['units'] = 0\nbonus = 5\nprint('spoilt')")]

    judge = lambda shown: 0.0001 if "spoilt" in shown else 0.99  # noqa: E731
    result, _ = await solve(steps, judge, sandbox=SandboxOptions(backend=backend))
    assert (result.status, result.answer) == ("agreed", 1240)
    assert result.code == "bonus = 1\nprint('kept')\nanswer = df['units'].sum() + bonus"
    assert SALES["units"].sum() == 1239


async def test_a_time_out_and_a_crash_are_outcomes():
    steps = [py("while True: pass"), py("import os; os._exit(1)"), TOTAL, TOTAL]
    result, _ = await solve(steps, sandbox=SandboxOptions(limits=Limits(seconds=3)))
    assert (result.status, result.answer) == ("agreed", 1239)
    assert [node.error is not None for node in result.trace.nodes[:4]] == [True, True, False, False]


async def test_a_reply_without_code_is_never_an_answer():
    result, provider = await solve(["The answer is 1239.", py("answer = df.sum")])
    assert (result.status, result.answer) == ("unanswered", None)
    repairs = "".join(sent(provider, verdicts=False))
    assert "held no code" in repairs
    assert "`answer` is not data" in repairs


async def test_the_answer_is_the_executed_value_whole():
    table = pd.DataFrame({"id": range(2**60, 2**60 + 5000), "day": pd.Timestamp("2024-03-01")})
    result, _ = await solve([f"It has 3 rows.\n{py('answer = df')}"], table=table)
    pd.testing.assert_frame_equal(result.answer, table)
    assert result.to_json()["answer"][-1] == {"id": 2**60 + 4999, "day": "2024-03-01"}


async def test_a_series_keeps_its_labels_in_json():
    result, _ = await solve([py("answer = df.groupby('shop')['units'].sum()")])
    assert (result.to_json()["answer"], result.details["labels"]) == ([1200, 39], ["Leeds", "York"])


async def test_the_rounding_that_the_question_asks_for_is_in_the_answer_and_the_code():
    codes = ["answer = df['price'].mean()", "answer = round(df['price'].mean(), 2)"]
    result, _ = await solve([*map(py, codes)], question="Mean price? Round to 2 decimals.")
    assert (result.status, result.answer, result.code) == ("agreed", 2.17, codes[1])


async def test_the_model_can_say_that_the_data_cannot_answer():
    result, _ = await solve([py("answer = cannot_answer('There is no cost column.')")])
    assert (result.status, result.answer, result.reason) == ("unanswered", None, "There is no cost column.")


async def test_a_value_that_no_row_has_is_unanswered():
    steps = [
        py("answer = df[df['shop'] == 'Hull']['units'].sum()"),
        py("answer = df[df.shop == 'Hull'].units.mean()"),
    ]
    result, provider = await solve(steps, question="How many units did Hull sell?")
    assert (result.status, len(provider.requests)) == ("unanswered", 1)
    assert result.reason == 'No row has "Hull" in the column "shop". Its values are "York", "Leeds".'


async def test_an_objection_that_survives_is_a_warning():
    result, _ = await solve([py("answer = 1239")])
    assert (result.status, result.answer, result.objections) == ("contested", 1239, ("tables_not_used",))
    assert "The answer was not computed from the tables." in result.notes


@pytest.mark.parametrize(
    ("code", "status"),
    [("df[df['Date'].dt.month == 4]['Paid'].sum()", "contested"), ("df['Paid'].sum()", "agreed")],
)
async def test_an_answer_that_depends_on_an_ambiguous_reading_is_never_agreed(code, status, tmp_path):
    path = tmp_path / "cash.csv"
    path.write_text("Date,Paid\n03/04/2024,10\n04/03/2024,25\n")
    result, provider = await solve([py(f"answer = {code}")], table=path)
    assert (result.status, len(provider.requests)) == (status, 1)
    assert any("--dates" in note for note in result.notes) == (status == "contested")


async def test_a_chart_is_an_answer_and_prose_is_written_from_it():
    def steps(last):
        return (
            ["Leeds leads."]
            if "write no code" in last
            else [py("plt.bar(df['shop'], df['units'])\nplt.show()")]
        )

    result, provider = await solve(steps, prose=True)
    assert (result.status, result.answer, result.explanation) == ("agreed", [[1200, 34, 5]], "Leeds leads.")
    assert result.figures[0].startswith(b"\x89PNG")
    assert "1200" in sent(provider, verdicts=False)[-1]


async def test_a_prompt_that_overflows_is_shortened_and_the_result_says_so():
    wide = pd.DataFrame(
        {f"measure number {number}": [number, 1] for number in range(300)} | {"units": [3, 4]}
    )
    with Provider(script([TOTAL])) as provider:
        model = agent_for(provider).model

        class Small:
            name = "small"

            async def complete(self, request):
                if sum(len(message.content) for message in request.messages) > 2500:
                    raise ContextOverflow("Too long.")
                return await model.complete(request)

        result = await Agent(Small()).solve(TableQuestion(wide, "How many units?"))
    assert result.answer == 7
    assert any("shortened" in note for note in result.notes)
    assert '"units"' in sent(provider, verdicts=False)[0]


async def test_no_cell_value_reaches_the_provider_when_private(tmp_path):
    path = tmp_path / "pay.csv"
    path.write_text(
        "Confidential Zq payroll\n\nname,city,pay,hired,bonus\n"
        "Zqanna,Zqparis,77123,03/04/2091,77001\nZqbert,zqparis ,77456,04/05/2091,Zqpending\n"
        "Zqcleo,Zqlyon,77789,05/06/2091,77002\nTotal,,232368,,\n"
    )
    leaks = [
        "print(df)\ndf",
        "import sys; sys.stderr.write(df.name[0]); df.pivot(index='name', columns='city', values='pay')",
        "int(df['name'][0])",
        "df[df['name'][0]]",
        "raise type(df['name'][0], (Exception,), {})(df['pay'][0])",
        "answer = type(df['name'][0], (), {})()",
        "answer = cannot_answer(df['name'][1])",
        "answer = df[df['city'] == df['city'][0]]['pay'].sum()",
        "answer = df[df['city'] == df['city'][0][:-1]]['pay'].sum()",
        "answer = df.groupby('city')['pay'].sum()",
        "answer = df[df['hired'].dt.month == 4]['pay'].mean()",
        "import os; print(df); os._exit(int(df['pay'][0]) % 100)",
    ]
    with Provider(script([py(code) for code in leaks], lambda shown: 0.4)) as provider:
        task = TableQuestion(path, "Who earns most?", private=True)
        task.max_steps = 2
        settings = {"samples": len(leaks), "b_min": len(leaks), "b_max": len(leaks), "repair_samples": 1}
        await agent_for(provider, method=make_method("paper", settings)).solve(task)
    everything = json.dumps([body["messages"] for body in provider.requests]).lower()
    assert [
        cell for cell in ("zq", "771", "774", "777", "770", "2091", "232368", "232,368") if cell in everything
    ] == []
    for allowed in ('\\"pay\\" (int)', "valueerror", "missed_spellings", "<dataframe of shape (3, 5)>"):
        assert allowed in everything


async def test_ask_works_inside_a_running_event_loop():
    with Provider(script([py("answer = len(tables['b']) + len(df)")])) as provider:
        result = ask(
            {"a": SALES, "b": SALES.head(1)}, "Rows?", model=provider.model, api_base=provider.api_base
        )
    assert result.answer == 4


def test_an_empty_question_is_refused():
    with pytest.raises(InputError, match="question is empty"):
        TableQuestion(SALES, " ")


async def test_steps_that_leave_the_same_state_and_output_merge():
    def steps(last):
        first = [
            "york = df[df.shop == 'York']",
            "york = df.query('units < 99')",
            "york = df",
            "df.drop(0, inplace=True)",
        ]
        return [TOTAL] if "Continue" in last else [py(code) for code in first]

    result, _ = await solve(steps)
    assert [node.merged_into for node in result.trace.nodes[:4]] == [None, 1, None, None]
