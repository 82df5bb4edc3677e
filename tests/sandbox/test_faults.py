"""The second half of the conformance suite: every fault is an outcome, on every back end."""

import psutil
import pytest
import pytest_asyncio

from abs_sandbox import Sandbox, SandboxError
from abs_sandbox.resources import started_by
from tests.sandbox.faults import DAEMON, FAULTS, LIMITS, SETUP

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=["fork", "replay"])
async def parent(request):
    async with Sandbox(setup=SETUP, limits=LIMITS, backend=request.param) as root:
        branch = await root.run("x = 1")
        sibling = await branch.run("x += 1")
        yield branch
        assert [(await each.run("x")).outcome.value for each in (branch, sibling)] == [1, 2]


def sleepers():
    return [found for found in started_by(psutil.Process()) if found.as_dict(["name"])["name"] == "sleep"]


@pytest.mark.parametrize("name", FAULTS)
async def test_a_fault_is_named(parent, name):
    code, fault, words = FAULTS[name]
    branch = await parent.run(f"print('so far')\n{code}", timeout=0.5 if fault == "timeout" else 60)
    assert (branch.outcome.ok, branch.outcome.fault, branch.outcome.stdout) == (False, fault, "so far\n")
    assert words in branch.outcome.error
    assert branch.outcome.seconds < 30
    assert not sleepers()
    with pytest.raises(SandboxError, match=f"fault .{fault}"):
        await branch.run("1")


async def test_floods_of_output_are_cut_and_the_step_goes_on(parent):
    code = "for _ in range(200): print('x' * 2**20)\nos.system('yes | head -c 2000000 >&2'); 'done'"
    outcome = (await parent.run(code)).outcome
    note = "\n[Output cut at the limit of 1,000 bytes.]\n"
    assert (outcome.value, outcome.stdout, outcome.stderr) == ("done", "x" * 1000 + note, "y\n" * 500 + note)


async def test_background_work_ends_with_its_step(parent):
    spin = "def spin():\n    while True: time.sleep(0.01)\n"
    spin += "thread = threading.Thread(target=spin); thread.start()"
    branch = await parent.run(f"import threading\n{DAEMON}\n{spin}")
    assert branch.outcome.ok
    assert "background process was stopped" in branch.outcome.stderr
    assert not sleepers()
    assert (await branch.run("thread.join(20); thread.is_alive()")).outcome.value is False


async def test_capture_is_under_the_time_limit(parent):
    branch = await parent.run("1", timeout=0.3, capture={"slow": "time.sleep(600)"})
    assert branch.outcome.fault == "timeout"


async def test_a_replay_that_ends_differently_is_a_fault(tmp_path):
    (tmp_path / "passing").touch()
    async with Sandbox(backend="replay", readable=[tmp_path]) as root:
        parent = await root.run(f"open({str(tmp_path / 'passing')!r}).close()")
        assert (await parent.run("1")).outcome.ok
        (tmp_path / "passing").unlink()
        outcome = (await parent.run("1")).outcome
    assert outcome.fault == "replay"
    assert "FileNotFoundError" in outcome.error
