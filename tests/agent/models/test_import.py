import os
import subprocess
import sys

from tests.agent.models.asking import numbered
from tests.standin.wire_formats import Anthropic

SCRIPT = """
import asyncio, logging, os, sys
import abs_agent, abs_sandbox, abs_tasks
from abs_agent.models import Message, Request, open_model

def only_the_provider(event, arguments):
    place = arguments[1] if event == "socket.connect" else arguments if event == "socket.getaddrinfo" else ()
    if isinstance(place, tuple) and place and tuple(place[:2]) != ("127.0.0.1", int(sys.argv[2])):
        print("tried to reach", place)
        raise ConnectionRefusedError

sys.addaudithook(only_the_provider)
model = open_model("anthropic/claude-haiku-4-5", api_base=sys.argv[1])
before = set(os.environ), logging.root.level, list(logging.root.handlers)

async def main():
    print("litellm" in sys.modules)
    call, turns = asyncio.ensure_future(model.complete(Request((Message("user", "Hi"),)))), 0
    while not (call.done() or "openai.resources" in sys.modules):
        turns += "litellm" in sys.modules
        await asyncio.sleep(0.01)
    print(turns > 5 or sys.argv[3] == "repeat", (await call).completions[0].text)

asyncio.run(main())
print(sorted(set(os.environ) ^ before[0]), (logging.root.level, logging.root.handlers) == before[1:])
print("litellm" in sys.modules)
"""


def test_litellm_comes_late_beside_the_event_loop_and_not_at_all_for_a_cached_run(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("LITELLM", "TIKTOKEN"))}

    def run(which):
        command = [sys.executable, "-c", SCRIPT, server.api_base, str(server.port), which]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.stderr == ""
        return done.stdout.splitlines()

    with Anthropic(numbered) as server:
        first, repeat = run("first"), run("repeat")
    assert first[:2] == repeat[:2] == ["False", "True sample 0"]
    assert first[2] in (
        "['LITELLM_OFFLINE_MODE', 'TIKTOKEN_CACHE_DIR'] True",
        "['LITELLM_OFFLINE_MODE'] True",
    )
    assert repeat[2:] == ["[] True", "False"]
