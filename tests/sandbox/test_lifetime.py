"""Nothing outlives a sandbox, and misuse gets a clear error."""

import asyncio
import gc
import subprocess
import sys
import threading
import time

import anyio
import psutil
import pytest

from abs_sandbox import Limits, Sandbox, SandboxError
from abs_sandbox.config import store_files
from abs_sandbox.resources import is_alive, started_by
from tests.sandbox.faults import DAEMON, SETUP
from tests.sandbox.test_confinement import need
from tests.speed.sandbox_soak import soak

HANG = f"{DAEMON}; time.sleep(600)"
HOST = f"""
import asyncio, sys
from abs_sandbox import Sandbox
async def main():
    async with Sandbox(setup={SETUP!r}, backend=sys.argv[1], confinement=sys.argv[2]) as root:
        parent = await root.run("x = 1")
        child = await parent.run("x = 2")
        await parent.close()
        await child.run({HANG!r})
asyncio.run(main())
"""


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_hanging(host):
    try:
        return any(process.name() == "sleep" for process in started_by(host))
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def nothing_is_left(temporary_folder):
    before = set(started_by(psutil.Process()))
    yield
    assert set(started_by(psutil.Process())) <= before
    assert list(temporary_folder.iterdir()) == []


@pytest.mark.parametrize(
    ("backend", "level"), [("fork", "bubblewrap"), ("fork", "landlock"), ("fork", "none"), ("replay", "none")]
)
def test_everything_ends_when_the_host_is_killed(backend, level, temporary_folder):
    need(level)
    with psutil.Popen([sys.executable, "-c", HOST, backend, level]) as host:
        try:
            wait_until(lambda: is_hanging(host))
            family = started_by(host)
        finally:
            host.kill()
    wait_until(lambda: not any(map(is_alive, family)))
    assert list(temporary_folder.iterdir()) == []


@pytest.mark.parametrize("backend", ["fork", "replay"])
async def test_cancelling_a_step_ends_it_and_keeps_its_parent(backend, nothing_is_left):
    async with Sandbox(setup=SETUP, backend=backend) as root:
        step = asyncio.create_task(root.run(HANG))
        await asyncio.to_thread(wait_until, lambda: is_hanging(psutil.Process()))
        step.cancel()
        await asyncio.wait([step])
        assert not is_hanging(psutil.Process())
        assert (await root.run("1 + 1")).outcome.value == 2

        step = asyncio.create_task(root.run(HANG))
        await asyncio.to_thread(wait_until, lambda: is_hanging(psutil.Process()))
    with pytest.raises(SandboxError, match="sandbox is closed"):
        await step
    with pytest.raises(SandboxError, match="sandbox is closed"):
        await root.run("1")
    await root.close()


@pytest.mark.parametrize("backend", ["fork", "replay"])
@pytest.mark.parametrize("seconds", [0.002, 0.03, 0.3])
async def test_cancellation_at_any_moment_leaves_nothing(backend, seconds, nothing_is_left):
    async def use():
        async with Sandbox(setup=SETUP, backend=backend) as root:
            await root.run(HANG)

    with anyio.move_on_after(seconds) as scope:
        await use()
    assert scope.cancelled_caught
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(use(), seconds)


async def test_cancelling_while_inputs_are_copied_leaves_nothing(monkeypatch, nothing_is_left):
    began, ended = threading.Event(), threading.Event()

    def store_slowly(*arguments):
        began.set()
        time.sleep(0.3)
        store_files(*arguments)
        ended.set()

    monkeypatch.setattr("abs_sandbox.sandbox.store_files", store_slowly)
    entry = asyncio.create_task(Sandbox(files=[__file__]).__aenter__())
    await asyncio.to_thread(began.wait)
    entry.cancel()
    await asyncio.wait([entry])
    assert ended.is_set()


async def test_a_closed_branch_gives_up_its_process_and_files(temporary_folder, nothing_is_left):
    async with Sandbox() as root:
        processes = len(started_by(psutil.Process()))
        parent = await root.run("open('mark', 'w').close()")
        child = await parent.run("1")
        await parent.close()
        wait_until(lambda: len(started_by(psutil.Process())) == processes + 1)
        await child.close()
        wait_until(lambda: len(started_by(psutil.Process())) == processes)
        assert list(temporary_folder.rglob("mark")) == []


async def test_seeded_faults_leak_nothing(nothing_is_left):
    before, after = await soak(branches=80)
    assert after.descriptors <= before.descriptors
    assert after.processes == before.processes


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"backend": "docker"}, "Unknown back end"),
        ({"confinement": "some"}, "Unknown confinement"),
        ({"files": ["missing.csv"]}, "missing.csv is not a file"),
        ({"files": [__file__, f"{__file__}/../test_lifetime.py"]}, "Two input files"),
        ({"readable": ["missing"]}, "does not exist"),
        ({"variables": {"lock": threading.Lock()}}, "cannot be copied"),
        ({"environment": {"A": 1}}, "must be text"),
        ({"environment": {"PYTHONIOENCODING": "nonsense"}}, "did not start"),
    ],
)
async def test_bad_arguments_get_one_line(arguments, words, nothing_is_left):
    with pytest.raises(SandboxError, match=words) as caught:
        await Sandbox(**arguments).__aenter__()
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("limit", [{"seconds": 0}, {"seconds": float("nan")}, {"memory": -1}, {"disk": "1G"}])
def test_bad_limits_are_refused(limit):
    with pytest.raises(SandboxError, match=f"Limits.{next(iter(limit))} must be"):
        Limits(**limit)


def test_importing_the_package_is_light():
    code = (
        "import abs_sandbox, sys; print({'pandas', 'numpy', 'pyarrow', 'jupyter_client'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_variables_leave_no_file_once_a_fork_holds_them(temporary_folder):
    async with Sandbox(variables={"a": 1}, backend="fork") as root:
        branch = await root.run("a + b", variables={"b": 2})
        gc.collect()
        assert branch.outcome.value == 3 and not list(temporary_folder.rglob("variables-*"))
