import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import anyio
import pytest

from abs_agent.errors import InputError, ProviderError
from abs_agent.models.embedded import EmbeddedModel
from tests.agent.embedded.calls import is_alive, post, until, workers

MODEL = EmbeddedModel("maker/tiny")
HOST = """
import anyio
from abs_agent.models.embedded import EmbeddedModel
anyio.run(EmbeddedModel("maker/tiny").server)
print("serving", flush=True)
input()
"""


@contextmanager
def host():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A test run in the background inherits an ignored Ctrl-C.
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){HOST}"
    with subprocess.Popen([sys.executable, "-c", code], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_import_is_light():
    heavy = {"numpy", "gguf", "huggingface_hub", "xllamacpp", "litellm"}
    code = f"import sys, abs_agent.models.embedded; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_threads_and_loops_share_one_server(hub):
    with ThreadPoolExecutor(4) as pool:
        servers = list(pool.map(lambda _: anyio.run(EmbeddedModel("maker/tiny").server), range(4)))
    assert servers == [anyio.run(MODEL.server)] * 4
    (worker,) = workers()
    assert servers[0].api_key not in repr((servers[0], worker.cmdline(), worker.environ()))
    assert {socket.laddr.ip for socket in worker.net_connections()} == {"127.0.0.1"}


async def test_server_that_died_is_started_again(hub):
    first = await MODEL.server()
    (worker,) = workers()
    worker.kill()
    await anyio.to_thread.run_sync(worker.wait)
    second = await MODEL.server()
    assert second.api_key != first.api_key
    assert (await post(second, "/tokenize", content="ab")).json() == {"tokens": [256]}


async def test_start_goes_on_while_anyone_waits_and_ends_when_nobody_does(hub):
    await MODEL.fingerprint()
    with anyio.move_on_after(0):
        await MODEL.server()
    assert workers() == []
    async with anyio.create_task_group() as group:
        group.start_soon(MODEL.server)
        await until(workers)
        started = workers()
        with anyio.move_on_after(0):
            await MODEL.server()
    assert workers() == started


@pytest.mark.parametrize("ending", ["exit", signal.SIGINT, signal.SIGKILL])
async def test_server_ends_with_its_host(hub, ending):
    with host() as process:
        assert process.stdout.readline() == "serving\n"
        (worker,) = workers(process.pid)
        if ending == "exit":
            print(file=process.stdin, flush=True)
        else:
            process.send_signal(ending)
        await until(lambda: not is_alive(worker))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
async def test_download_ends_with_its_host(hub, ending):
    hub.fault = "stall"
    with host() as process:
        await until(lambda: any(name.endswith(".safetensors") for name, _ in hub.downloads))
        (worker,) = workers(process.pid)
        process.send_signal(ending)
        await until(lambda: not is_alive(worker) and process.poll() is not None)


async def test_two_processes_download_once(hub):
    with host() as one, host() as other:
        assert one.stdout.readline() == other.stdout.readline() == "serving\n"
    assert sorted(hub.downloads) == sorted((name, 0) for name in hub.repositories["maker/tiny"])


async def test_model_that_will_not_load_is_one_line_with_the_cause(hub, folder, tmp_path):
    await MODEL.fingerprint()
    odd = tmp_path / "odd.gguf"
    odd.write_bytes((folder / "model.gguf").read_bytes().replace(b"llama", b"alien"))
    with pytest.raises(ProviderError, match=r"^Could not start [^\n]*architecture[^\n]*alien[^\n]*$"):
        await EmbeddedModel(str(odd)).server()
    assert workers() == []


@pytest.mark.parametrize("threads", ["0", "-1", "two", "1.5", "9999"])
async def test_bad_thread_count_is_refused_before_the_download(hub, monkeypatch, threads):
    monkeypatch.setenv("ABS_THREADS", threads)
    with pytest.raises(InputError, match="ABS_THREADS"):
        await MODEL.server()
    assert hub.requests == 0
