"""A provider that fails a share of its calls, in every way that a network and a server can."""

import asyncio
import random
from collections import Counter

from aiohttp import web

from tests.standin.quirks import Quirky, refusal

FAULTS = (
    "429",
    "500",
    "502",
    "503",
    "529",
    "hang",
    "trickle",
    "drop",
    "cut",
    "garbage",
    "no choices",
    "error 200",
)


class Faulty(Quirky):
    """Fails with each of `first` in turn, and after that at random with probability `rate`."""

    def __init__(self, script, rate=0.0, first=(), **options):
        super().__init__(script, **options)
        self.rate, self.first = rate, list(first)
        self.faults = Counter()
        self._random = random.Random(0)

    async def respond(self, request, body):
        if self.first:
            fault = self.first.pop(0)
        elif self._random.random() < self.rate:
            fault = self._random.choice(FAULTS)
        else:
            fault = None
        if fault is None:
            return await super().respond(request, body)
        self.faults[fault] += 1
        if fault.isdigit():
            return refusal("Try again.", int(fault), {"Retry-After": "0.1"} if fault == "429" else None)
        bodies = {
            "garbage": "<html>Bad gateway</html>",
            "no choices": '{"id": "0", "choices": []}',
            "error 200": '{"error": {"message": "Upstream failed", "code": 502}}',
        }
        if fault in bodies:
            return web.Response(text=bodies[fault], content_type="application/json")
        return await self._break_off(request, fault)

    async def _break_off(self, request, fault):
        response = web.StreamResponse(
            headers={"Content-Type": "application/json", "Content-Length": "100000"}
        )
        if fault == "hang":
            await asyncio.Event().wait()
        if fault != "drop":
            await response.prepare(request)
            await response.write(b'{"choices": [')
        while fault == "trickle":
            await response.write(b" ")
            await asyncio.sleep(0.1)
        request.transport.abort()
        return response
