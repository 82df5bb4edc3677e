import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from abs_sandbox import Sandbox, SandboxError
from abs_sandbox.confinement import bubblewrap, choose, landlock

NOBODY = 65534
SCRIPT = Path(__file__).with_name("canaries.py")


def need(level):
    if level == "bubblewrap" and not bubblewrap.works():
        pytest.skip("bubblewrap is not installed or may not run here")
    if level == "landlock" and not (landlock.version() >= 6 and landlock.seccomp_filter()):
        pytest.skip("needs Landlock 6 (Linux 6.12) and libseccomp")


def as_ordinary_user():
    """A command prefix. Where Python is installed in root's home, the user sees that installation alone."""
    if os.getuid() != 0:
        return []
    need("bubblewrap")
    view = ["bwrap", "--dev-bind", "/", "/", "--cap-add", "ALL", "--tmpfs", str(Path.home())]
    for needed in map(Path, (sys.base_prefix, sys.prefix, SCRIPT.parents[2])):
        if needed.is_relative_to(Path.home()):
            view += ["--dir", str(needed), "--ro-bind", str(needed), str(needed)]
    return [*view, "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def canaries(level, backend, user, folder):
    if user == "root" and os.getuid() != 0:
        pytest.skip("the tests are not running as root")
    need(level)
    folder.chmod(0o777)
    command = [*(as_ordinary_user() if user == "ordinary" else []), sys.executable, SCRIPT, level, backend]
    run = subprocess.run(command, env={**os.environ, "CANARY_KEY": "canary"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert (result["user"] == 0) == (user == "root")
    assert list(folder.iterdir()) == []
    return result


@pytest.mark.parametrize(
    ("backend", "user"), [("fork", "root"), ("fork", "ordinary"), ("replay", "ordinary")]
)
@pytest.mark.parametrize("level", ["bubblewrap", "landlock"])
def test_a_confined_step_reaches_no_canary(level, backend, user, temporary_folder):
    result = canaries(level, backend, user, temporary_folder)
    assert result["level"] == {"landlock": "landlock+seccomp"}.get(level, level)
    assert [name for name, reached in result["reached"].items() if reached] == []
    assert result["warnings"] == []


def test_an_unconfined_step_reaches_the_canaries_and_the_user_is_told(temporary_folder):
    result = canaries("none", "fork", "ordinary", temporary_folder)
    assert [name for name, reached in result["reached"].items() if not reached] == ["own environment"]
    assert "unconfined" in result["warnings"][0]


@pytest.mark.parametrize("level", ["bubblewrap", "landlock"])
async def test_a_branch_cannot_write_to_or_signal_its_relatives(level):
    need(level)
    need("landlock")
    mark = "import os; open('a', 'w').write('mine'); path = os.path.abspath('a'); path, os.getpid()"
    async with Sandbox(confinement=level) as root:
        parent = await root.run(mark)
        sibling = await parent.run(mark)
        for path, process in (parent.outcome.value, sibling.outcome.value):
            for code in (f"open({path!r}, 'w')", f"os.kill({process}, 0)"):
                assert (await parent.run(code)).outcome.error_type == "PermissionError"
        assert (await sibling.run("open('a').read()")).outcome.value == "mine"
        project = await root.run(f"open({__file__!r})")
        assert project.outcome.error_type in ("PermissionError", "FileNotFoundError")


async def test_a_path_deeper_than_landlock_stacks_still_runs():
    async with Sandbox(setup="depth = 0") as branch:
        for _ in range(40):
            parent, branch = branch, await branch.run("depth += 1; open('log', 'a').write('.'); depth")
            await parent.close()
    assert (branch.outcome.value, branch.outcome.files) == (40, {"log": b"." * 40})


async def test_unconfined_steps_change_neither_an_input_nor_their_siblings_copy(tmp_path):
    (tmp_path / "a.csv").write_text("original")
    async with Sandbox(files=[tmp_path / "a.csv"], confinement="none") as root:
        assert (await root.run("open('a.csv', 'w').write('spoilt')")).outcome.ok
        assert (await root.run("open('a.csv').read()")).outcome.value == "original"
    assert (tmp_path / "a.csv").read_text() == "original"


async def test_each_missing_mechanism_lowers_the_level_or_is_refused(monkeypatch):
    need("landlock")
    monkeypatch.setattr(bubblewrap, "works", lambda: False)
    assert choose("auto") == choose("required") == "landlock+seccomp"
    with pytest.raises(SandboxError, match="bubblewrap is not installed"):
        choose("bubblewrap")

    monkeypatch.setattr(landlock, "seccomp_filter", lambda: b"")
    sandbox = Sandbox()
    async with sandbox as root:
        assert (await root.run(f"open({__file__!r})")).outcome.error_type == "PermissionError"
    assert sandbox.confinement == "landlock"
    assert "partly confined" in sandbox.warnings[0]
    with pytest.raises(SandboxError, match="Confinement is required"):
        choose("required")

    monkeypatch.setattr(landlock, "version", lambda: 0)
    assert choose("auto") == "none"
    with pytest.raises(SandboxError, match="Confinement is required"):
        await Sandbox(confinement="required").__aenter__()
