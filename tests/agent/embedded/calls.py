import anyio
import httpx
import psutil

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


async def post(server, route, **body):
    async with httpx.AsyncClient(timeout=None, trust_env=False) as client:
        url = server.api_base.removesuffix("/v1") + route
        return await client.post(url, json=body, headers={"Authorization": f"Bearer {server.api_key}"})


async def chat(server, text, **fields):
    body = {"messages": [{"role": "user", "content": text}], "max_tokens": 1} | server.extra_body | fields
    return await post(server, "/v1/chat/completions", **body)


def workers(pid=None):
    children = [child for child in psutil.Process(pid).children() if is_alive(child)]
    return [child for child in children if "abs_agent.models.embedded.worker" in child.cmdline()]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    with anyio.fail_after(120):
        while not condition():  # noqa: ASYNC110
            await anyio.sleep(0.02)
