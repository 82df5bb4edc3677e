"""What each choice of a response used, and what the user should know about it."""

import math

from abs_agent.models.limits.allowance import Call
from abs_agent.models.limits.prices import UNKNOWN, Price, stated_price
from abs_agent.models.litellm.replies import Choice
from abs_agent.models.litellm.sending import Response
from abs_agent.models.protocol import Request
from abs_agent.models.usage import Usage

FILTERED = "The content filter of {name} stopped a reply."


def shares(response: Response, request: Request, call: Call, price: Price) -> tuple[Usage, list[Usage]]:
    """The call's prompt, and each choice's part of its output."""
    read = response.input_tokens or sum(4 + len(message.content) // 4 for message in request.messages)
    sizes = [min(c.scored or math.ceil(c.length / 4), call.max_tokens) for c in response.choices]
    # llama.cpp reports the output of one choice only, so tokens that we can count ourselves are a floor.
    counted = sum(min(choice.scored, call.max_tokens) for choice in response.choices)
    written = max(response.output_tokens, counted) if response.output_tokens else sum(sizes)
    if response.cost is not None:
        price = stated_price(response.cost, read, written)
    elif price.estimated:
        price = UNKNOWN
    weights = sizes if any(sizes) else [1] * len(sizes)
    marks = [written * sum(weights[:end]) // sum(weights) for end in range(len(weights) + 1)]
    writings = [price.writing(read, marks[i + 1] - marks[i]) for i in range(len(weights))]
    return price.reading(read, response.cached_tokens, response.cache_write_tokens), writings


def notes_on(choice: Choice, response: Response, request: Request, name: str) -> list[str]:
    notes, completion = [], choice.completion
    if completion.text and not completion.tokens:
        notes.append(f"{name} gave no log-probabilities.")
    elif request.top_logprobs and completion.tokens and not completion.tokens[0].alternatives:
        notes.append(f"{name} gave no log-probabilities for tokens that it did not choose.")
    if choice.filtered:
        notes.append(FILTERED.format(name=name))
    elif completion.cut_off and not completion.text:
        notes.append(f"{name} ran out of tokens before it had begun a reply.")
    if not response.input_tokens:
        notes.append(f"{name} reported no usage, so its tokens are estimates.")
    return notes
