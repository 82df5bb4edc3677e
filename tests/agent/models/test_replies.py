import pytest
from hypothesis import given
from hypothesis import strategies as st

from abs_agent.models.litellm.refusals import after_refusal
from abs_agent.models.litellm.replies import read_choices
from abs_agent.models.litellm.traits import Traits
from tests.agent.models.asking import ask


def read(text, scored, finish="stop", **settings):
    content = [{"token": token, "logprob": logprob} for token, logprob in scored]
    choice = {"message": {"content": text}, "finish_reason": finish, "logprobs": {"content": content}}
    return read_choices([choice], None, ask(**settings))[0].completion


@given(
    st.lists(st.text("ab \n", min_size=1, max_size=4), max_size=12),
    st.text("ab\n", min_size=1, max_size=3),
    st.booleans(),
)
def test_tokens_spell_the_text_whatever_the_stop_and_the_thinking(pieces, stop, thinks):
    pieces = ["x", *pieces]
    written = ["<think>", "x", *pieces, "</think>", "\n"] * thinks + pieces
    completion = read("".join(written), [(piece, -1.0) for piece in written], stop=(stop,))
    assert completion.text == "".join(pieces).partition(stop)[0]
    assert "".join(token.text for token in completion.tokens) == completion.text


def test_a_placeholder_does_not_swamp_the_mean_and_a_null_does_not_move_it():
    assert [t.logprob for t in read("ab", [("a", -1.0), ("b", -9999.0)]).tokens] == [-1.0, -20.0]
    assert [t.logprob for t in read("ab", [("a", -1.0), ("b", None)]).tokens] == [-1.0, -1.0]


def test_a_sure_word_is_believed_but_a_page_of_zeros_is_not():
    assert read("yes", [("yes", 0.0)]).tokens
    assert read("a" * 50, [("a", 0.0)] * 50).tokens is None


def test_a_marker_that_the_text_really_holds_stays():
    assert read("Ġużè", [("Ġ", -1.0), ("użè", -1.0)]).tokens[0].text == "Ġ"


def test_the_end_of_text_token_and_half_a_fence_are_left_out():
    completion = read("x = 1\n``", [("x = 1", -1.0), ("\n``", -1.0), ("", -1.0)], stop=("```",))
    assert completion.text == "".join(token.text for token in completion.tokens) == "x = 1\n"
    assert len(completion.tokens) == 2


def test_a_reply_that_passed_its_stop_is_not_cut_off():
    assert not read("a END b", [], "length", stop=("END",)).cut_off
    assert read("a b", [], "length", stop=("END",)).cut_off


def test_unfinished_thinking_is_no_reply():
    assert read("<think>The answer may be 4", [], "length").text == ""


@pytest.mark.parametrize(
    ("message", "change"),
    [
        (
            "max_tokens is too large: 9000. This model supports at most 4096 completion tokens",
            {"most_tokens": 4096},
        ),
        ("max_tokens: 9000 > 8192, the maximum allowed for claude-3-5-haiku-20241022", {"most_tokens": 8192}),
        ("Requested sample logprobs of 10, which is greater than max allowed: 5", {"top_logprobs": 5}),
        ("temperature: range: 0..1", {"max_temperature": 1.0}),
        ("Error code: 400 - 'n' is not supported by llama-3.2-3b", {"per_call": 1}),
        ('Invalid JSON payload received. Unknown name "seed"', {"refused": frozenset({"seed"})}),
        ('{\\n  "error": "I don\'t like it"\\n}', None),
    ],
)
def test_a_refusal_changes_only_what_it_names(message, change):
    request = ask(temperature=1.5, top_logprobs=10, stop=("END",))
    sent = Traits().parameters(request, n=4, max_tokens=9000, seed=1)
    assert after_refusal(Traits(), sent, message) == (change and Traits(**change))
