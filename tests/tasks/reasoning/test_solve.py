import json
import re

import pytest

from abs_agent import Observation, Step, make_method
from abs_tasks import Calculation, Game24, Problem, solve
from abs_tasks.frontends.cli.app import run
from tests.scripts import py, reasoner, script, sent
from tests.standin.provider import Provider


class Deaf(Provider):
    """Takes stop sequences and ignores them."""

    def draw(self, messages, n=1, stop=None, max_tokens=None):
        return super().draw(messages, n, None, max_tokens)


def options(provider, profile="small"):
    return {"model": provider.model, "api_base": provider.api_base, "profile": profile}


def command(provider, *words):
    return run(["solve", *words, "--model", provider.model, "--api-base", provider.api_base])


@pytest.mark.parametrize(
    ("words", "said", "printed", "as_json"),
    [
        (["Who?"], "**Bo**.", "Bo", "Bo"),
        (["How many?", "--kind", "number"], "$1,200 in all", "1200", 1200),
        (["Can it?", "--kind", "yes-no"], "No.", "no", False),
        (["Which?", "--choice", "-3", "--choice", "red"], "red", "(B) red", "B"),
        (["Which? (A) red (B) blue"], "(a)", "(A) red", "A"),
        (["2, 3, 5, 6", "--kind", "game24", "--no-move-checks"], "(5-3)*2*6 = 24", "(5-3)*2*6", "(5-3)*2*6"),
    ],
)
def test_each_kind_of_answer(words, said, printed, as_json, capsys):
    with Provider(reasoner(said)) as provider:
        assert command(provider, *words) == 0
        assert capsys.readouterr().out == f"{printed}\n"
        assert command(provider, *words, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["answer"]) == ("agreed", as_json)
    assert {"confidence", "code", "alternatives", "notes", "usage"} < result.keys()


@pytest.mark.parametrize("kind", [Provider, Deaf])
def test_steps_are_cut_alike_whether_or_not_the_provider_stops(kind):
    with kind(reasoner("12")) as provider:
        result = solve("How many?", method="paper", **options(provider))
    assert {node.step for node in result.trace.nodes if node.round == 1} == {
        "Step 1: Think 0.",
        "Step 1: Think 1.",
    }
    assert (result.answer, len(result.trace.rounds)) == (12, 2)


def test_adaptive_takes_whole_chains_unless_told_to_go_step_by_step():
    with Provider(reasoner("12")) as provider:
        whole = solve("How many?", **options(provider))
        stepped = solve(
            "How many?", method=make_method("adaptive", {"whole_chains": False}), **options(provider)
        )
    assert (whole.usage.calls, len(whole.trace.rounds), len(stepped.trace.rounds)) == (1, 1, 2)
    assert whole.status == stepped.status == "agreed"


def test_an_answer_of_the_wrong_form_is_repaired():
    with Provider(
        script(lambda last: ["Answer: 4" if "must be followed by a number" in last else "Answer: 3 or 4"])
    ) as provider:
        assert solve("How many?", kind="number", **options(provider)).answer == 4


def test_a_solution_that_was_cut_off_gives_no_answer():
    with Provider(script(["Step 1: Answer: 12 " + "and " * 800])) as provider:
        result = solve("How many?", kind="number", method="greedy", max_reply_tokens=400, **options(provider))
    assert result.status == "unanswered" and "cut off" in result.reason


def test_code_steps_are_run_repaired_and_matched_to_a_choice():
    def steps(last):
        return [py("answer = (0.1 + 0.2) * 10" if "ZeroDivisionError" in last else "answer = 1 / 0")]

    with Provider(script(steps)) as provider:
        result = solve("How much?", choices=["$2", "$3"], code_steps=True, **options(provider))
    assert (result.answer, result.details["choice"], result.code) == ("B", "$3", "answer = (0.1 + 0.2) * 10")


def test_the_game_of_24_is_searched_past_an_illegal_move():
    moves = {"Left: 2 2 6": "2 * 2 = 4", "Left: 4 6": "4 * 6 = 24", "There is no 4": "5 - 3 = 2"}
    with Provider(
        script(lambda last: [next((m for cue, m in moves.items() if cue in last), "4 * 6 = 24")])
    ) as provider:
        result = solve("2 3 5 6", kind="game24", method="beam", **options(provider))
    assert result.answer == "(2 * (5 - 3)) * 6"


def test_notes_go_with_the_problem(tmp_path):
    (tmp_path / "notes.txt").write_text("A week has five working days.")
    with Provider(reasoner("10")) as provider:
        command(provider, "How many days are two weeks?", "--notes", str(tmp_path / "notes.txt"))
    assert "five working days" in sent(provider, verdicts=False)[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([" "], "problem is empty"),
        (["x" * 200_001], "The limit is 200,000"),
        (["Which?", "--kind", "choice"], "needs 2 to 26 choices"),
        (["Which?", "--kind", "number", "--choice", "a", "--choice", "b"], "Leave one of them out"),
        (["1 2 3", "--kind", "game24"], "four whole numbers"),
        (["Why?", "--no-move-checks"], "Only the Game of 24"),
        (["Why?", "--notes", "missing.txt"], "missing.txt"),
        (["Why?", "--code-steps", "--method", "tot"], "tot works only"),
    ],
)
def test_bad_input_is_named_before_any_call(words, cause, capsys):
    with Provider(reasoner("1")) as provider:
        assert command(provider, *words) == 2
    assert cause in capsys.readouterr().err and not provider.requests


@pytest.mark.parametrize(
    "task", [Problem("Who?"), Problem("Is it?", kind="yes-no"), Game24([1, 2, 3, 4]), Calculation("Sum?")]
)
def test_a_verdict_is_asked_after_examples_of_verdicts_only(task):
    messages = task.verifier_prompt([Step("First.", Observation())], Step("Second.", Observation()))
    assert {message.content for message in messages if message.role == "assistant"} == {"yes", "no"}
    assert re.search(rf"(?s){re.escape(task.statement)}.*First.*To review.*Second", messages[-1].content)
