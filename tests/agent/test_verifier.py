import math
import re

import pytest

from abs_agent.models import Completion, Request, Token
from abs_agent.verifier import ask_model


def token(text, p=0.5, **others):
    alternatives = others.get("among", {})
    return Token(text, math.log(p), tuple((word, math.log(share)) for word, share in alternatives.items()))


SPELLINGS = token("Yes", 0.3, among={"Yes": 0.3, " yes": 0.2, "ĠYES": 0.1, "No": 0.2, "Not": 0.1})


@pytest.mark.parametrize(
    ("tokens", "relative", "expected"),
    [
        ([SPELLINGS], True, 0.75),
        ([SPELLINGS], False, 0.6),
        ([token("**"), SPELLINGS], True, 0.75),
        ([token("Answer"), token(":"), SPELLINGS], True, 0.75),
        ([token("```", among={"```": 0.5, "No": 0.3, "Yes": 0.1}), token("python")], True, 0.25),
        ([token("no", 0.8)], True, 0.2),
        ([token("The", 0.6, among={"The": 0.6, "yes": 0.1, "no": 0.3})], True, 0.25),
        ([token("no", 0.9, among={"no": 0.9, "not": 0.1})], True, 0.0),
    ],
)
async def test_e_is_read_from_the_token_that_gives_the_verdict(tokens, relative, expected):
    async def complete(request):
        return [Completion("".join(item.text for item in tokens), tuple(tokens))]

    reading = await ask_model(complete, Request(()), relative=relative, matters=True)
    assert (reading.p_correct, reading.written) == (pytest.approx(expected), False)


@pytest.mark.parametrize(
    ("replies", "matters", "expected"),
    [
        (["Yes."], False, 0.75),
        (["yes", "No, it", "**no**"], True, 0.375),
        (["yes", "yes", "no"], True, 2.5 / 3),
        (["No errors found", "Yes", "Yes"], True, 0.75),
        (["Nothing", "eyes", ""], True, None),
    ],
)
async def test_written_verdicts_are_counted(replies, matters, expected):
    async def complete(request):
        return [Completion(text) for text in replies[request.first_sample :][: request.n]]

    reading = await ask_model(complete, Request(()), relative=True, matters=matters)
    assert (reading.p_correct, reading.written) == (expected, True)


@pytest.mark.parametrize("has_logprobs", [True, False])
@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("No errors found.", None),
        ("There is no problem here, so yes.", True),
        ("No-one could object", None),
        ("You ask for yes or no", None),
        ("```python\nanswer = (df['paid'] == 'no').sum()  # yes, unpaid\n```", None),
        ("Yes it is", True),
        ("**Yes**, and no rows are lost.", True),
        ("no", False),
        ("**No** - the join repeats rows.", False),
        ("No it is not.", False),
        ("Verdict: no\nIt sums the gross amounts.", False),
    ],
)
async def test_only_a_free_standing_word_is_a_verdict(reply, passes, has_logprobs):
    tokens = tuple(token(text, 0.9) for text in re.findall(r"\s*\w+|\W", reply)) if has_logprobs else None

    async def complete(request):
        return [Completion(reply, tokens)]

    reading = await ask_model(complete, Request(()), relative=True, matters=False)
    assert (reading.p_correct and reading.p_correct > 0.5) is passes


@pytest.mark.parametrize(
    ("replies", "pass_mark", "calls"),
    [
        (["yes"], 0.3, 1),
        (["no", "yes"], 0.3, 2),
        (["no", "no", "no"], 0.3, 3),
        (["no", "no"], 0.5, 2),
        (["No. It sums the gross amounts."], 0.3, 1),
    ],
)
async def test_a_written_verdict_is_asked_again_only_while_that_could_change_it(replies, pass_mark, calls):
    asked = []

    async def complete(request):
        asked.append(request)
        return [Completion(replies[request.first_sample])]

    await ask_model(complete, Request(()), relative=True, matters=True, pass_mark=pass_mark)
    assert [request.n for request in asked] == [1] * calls
