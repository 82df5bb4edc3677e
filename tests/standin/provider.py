"""A scripted provider that speaks the OpenAI wire format."""

import asyncio
import json
import math
import re
from collections import Counter
from dataclasses import dataclass

from aiohttp import web

from tests.standin.server import Loopback


@dataclass(frozen=True)
class Say:
    text: str
    logprob: float = -0.1
    """The log-probability of each token."""
    p_yes: float | None = None
    """Makes the first token's alternatives "yes" with this probability and "no" with the rest."""


@dataclass(frozen=True)
class Said:
    """A scripted reply after stop sequences and the token limit. A token is a word."""

    say: Say
    tokens: list[str]
    cut_off: bool
    thinking: int = 0
    """How many of the tokens come before the reply."""

    @property
    def text(self):
        return "".join(self.tokens)

    def scored(self, top):
        """(token, log-probability, alternatives) for each token."""
        for position, token in enumerate(self.tokens):
            logprob, alternatives = self.say.logprob, [(token, self.say.logprob)]
            if position == self.thinking and self.say.p_yes is not None:
                odds = {"yes": self.say.p_yes, "no": 1 - self.say.p_yes}
                logs = {word: math.log(max(p, 1e-12)) for word, p in odds.items()}
                logprob = logs.get(token.strip(" .,").lower(), logprob)
                alternatives = sorted(logs.items(), key=lambda pair: -pair[1])
            yield token, logprob, alternatives[:top]


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def prompt_tokens(messages):
    return sum(4 + len(message["content"]) // 4 for message in messages)


class Provider(Loopback):
    """`script(messages, sample)` gives each choice, as text or a `Say`.

    `sample` counts the choices drawn so far for the same messages, from 0.
    """

    model = "openai/stand-in"

    def __init__(self, script, latency=0.0, logprobs=True):
        self.script, self.latency, self.logprobs = script, latency, logprobs
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._drawn = Counter()

    @property
    def api_base(self):
        return f"{self.url}/v1"

    async def handle(self, request):
        if request.method != "POST":
            raise web.HTTPNotFound
        body = await request.json()
        self.requests.append(body)
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            # The script runs on arrival, so that samples are numbered in the order of the requests.
            response = await self.respond(request, body)
            await asyncio.sleep(self.latency(body) if callable(self.latency) else self.latency)
        finally:
            self._at_once -= 1
        return response

    async def respond(self, request, body):
        return web.json_response(self.completion(body))

    def draw(self, messages, n=1, stop=None, max_tokens=None):
        key = hash(json.dumps(messages))
        drawn = []
        for _ in range(n):
            say = self.script(messages, self._drawn[key])
            self._drawn[key] += 1
            say = Say(say) if isinstance(say, str) else say
            text = say.text
            for sequence in [stop] if isinstance(stop, str) else stop or ():
                text = text.partition(sequence)[0]
            tokens = words(text)
            drawn.append(Said(say, tokens[:max_tokens], len(tokens[:max_tokens]) < len(tokens)))
        return drawn

    def completion(self, body):
        limit = body.get("max_tokens") or body.get("max_completion_tokens")
        drawn = self.draw(body["messages"], body.get("n") or 1, body.get("stop"), limit)
        read, written = prompt_tokens(body["messages"]), sum(len(said.tokens) for said in drawn)
        return {
            "id": "chatcmpl-0",
            "object": "chat.completion",
            "created": 0,
            "model": body.get("model", "stand-in"),
            "choices": [self.choice(body, index, said) for index, said in enumerate(drawn)],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }

    def choice(self, body, index, said):
        content = [
            {**_entry(token, logprob), "top_logprobs": [_entry(*other) for other in others]}
            for token, logprob, others in said.scored(body.get("top_logprobs") or 0)
        ]
        return {
            "index": index,
            "message": {"role": "assistant", "content": said.text},
            "finish_reason": "length" if said.cut_off else "stop",
            "logprobs": {"content": content} if self.logprobs and body.get("logprobs") else None,
        }


def _entry(token, logprob):
    return {"token": token, "logprob": logprob, "bytes": None}
