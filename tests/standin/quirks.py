"""Providers that speak OpenAI's wire format, each in its own way."""

from aiohttp import web

from tests.standin.provider import Provider, Said, prompt_tokens, words

THOUGHT = "Let me think about this for a good while before I say anything at all."


def refusal(message, status=400, headers=None, **fields):
    error = {"message": message, "type": "invalid_request_error", **fields}
    return web.json_response({"error": error}, status=status, headers=headers)


def refuses(name, message, when=lambda value: True):
    """A rule that answers 400 to a request whose parameter `name` meets `when`."""
    return lambda body: refusal(message) if name in body and when(body[name]) else None


def ignores(name):
    def rule(body):
        body.pop(name, None)

    return rule


def caps(name, most):
    def rule(body):
        if name in body:
            body[name] = min(body[name], most)

    return rule


def context_of(limit, message):
    """A rule that refuses, as vLLM does, when the prompt and the longest reply pass `limit` together."""

    def rule(body):
        prompt, asked = prompt_tokens(body["messages"]), body["max_tokens"]
        numbers = {"limit": limit, "prompt": prompt, "asked": asked, "total": prompt + asked}
        counted = max(1, limit + 1 - asked)
        return refusal(message.format(**numbers, counted=counted)) if prompt + asked > limit else None

    return rule


def each_choice(change):
    def edit(reply):
        for choice in reply["choices"]:
            change(choice)

    return edit


def each_token(change):
    """An edit of every scored token and its alternatives."""

    def edit(choice):
        for entry in choice["logprobs"]["content"]:
            for scored in (entry, *entry["top_logprobs"]):
                change(scored)

    return each_choice(edit)


@each_choice
def legacy_logprobs(choice):
    content = choice["logprobs"]["content"]
    choice["logprobs"] = {
        "tokens": [entry["token"] for entry in content],
        "token_logprobs": [entry["logprob"] for entry in content],
        "top_logprobs": [{o["token"]: o["logprob"] for o in entry["top_logprobs"]} for entry in content],
    }


@each_choice
def placeholder_logprobs(choice):
    for entry in choice["logprobs"]["content"]:
        others = [{**entry, "logprob": 0.0}, {"token": "x", "logprob": -9999.0, "bytes": None}]
        entry.update(logprob=0.0, top_logprobs=[{**other, "top_logprobs": None} for other in others])


def one_choice_counted(reply):
    reply["usage"]["completion_tokens"] = len(words(reply["choices"][0]["message"]["content"]))


def together_logprobs(body):
    if isinstance(body.get("logprobs"), bool) or "top_logprobs" in body:
        return refusal("Input validation error: expected an integer")
    body["top_logprobs"] = body.get("logprobs")
    return None


class Quirky(Provider):
    """`rules` see each request first, and may change or answer it. `edits` change the reply.

    `thinks` puts thinking, which counts against max_tokens, "inline" in tags, in a "field", or "hidden".
    """

    def __init__(self, script, rules=(), edits=(), thinks=None, **options):
        super().__init__(script, **options)
        self.rules, self.edits, self.thinks = rules, edits, thinks
        self.headers = []
        self.answered = []
        """The usage of each request that got a reply."""

    async def respond(self, request, body):
        self.headers.append(request.headers)
        body = dict(body)
        for rule in self.rules:
            if (response := rule(body)) is not None:
                return response
        reply = self.completion(body)
        if self.thinks == "hidden":
            thinking = sum(choice.pop("thinking") for choice in reply["choices"])
            reply["usage"]["completion_tokens_details"] = {"reasoning_tokens": thinking}
        self.answered.append(dict(reply["usage"]))
        for edit in self.edits:
            edit(reply)
        return web.json_response(reply)

    def draw(self, messages, n=1, stop=None, max_tokens=None):
        if not self.thinks:
            return super().draw(messages, n, stop, max_tokens)
        thought = ["<think>", *words(THOUGHT), "</think>", "\n\n"]
        whole = [(said.say, thought + said.tokens) for said in super().draw(messages, n, stop)]
        return [
            Said(say, tokens[:max_tokens], len(tokens) > max_tokens, len(thought)) for say, tokens in whole
        ]

    def choice(self, body, index, said):
        choice = super().choice(body, index, said)
        if self.thinks in ("field", "hidden"):
            choice["message"]["content"] = "".join(said.tokens[said.thinking :])
        if self.thinks == "field":
            choice["message"]["reasoning_content"] = "".join(
                said.tokens[1 : said.thinking][: len(words(THOUGHT))]
            )
        if self.thinks == "hidden":
            choice["thinking"] = len(said.tokens[: said.thinking])
        return choice
