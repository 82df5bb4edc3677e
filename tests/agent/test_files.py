import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from abs_agent import InputError, Trace
from abs_agent.files import check_outputs, unused_name, write_file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/in.csv").write_text("mine")
    Path("soft").symlink_to("data/in.csv")
    Path("linked").symlink_to("data")
    Path("hard").hardlink_to("data/in.csv")
    Path("dangling").symlink_to("data/new")
    Path("loop").symlink_to("loop")


@pytest.mark.parametrize("name", ["data/in.csv", "soft", "hard", "linked/in.csv", "absent/../data/in.csv"])
def test_an_input_is_refused_under_any_of_its_names(name):
    with pytest.raises(InputError, match="would replace the input"):
        check_outputs([Path(name)], [Path("data/in.csv").absolute()])
    with pytest.raises(InputError, match="would replace the input"):
        check_outputs([Path("data/in.csv")], [Path(name)])


@pytest.mark.parametrize("names", [("data/new", "linked/new"), ("data/new", "dangling"), ("soft", "hard")])
def test_two_outputs_cannot_be_one_file(names):
    with pytest.raises(InputError, match="named twice"):
        check_outputs(map(Path, names))


def test_other_files_and_a_device_named_twice_are_allowed():
    Path("copy.csv").write_text("mine")
    check_outputs(map(Path, ["copy.csv", "in.csv", "new/in.csv", os.devnull, os.devnull]), [Path("soft")])


@pytest.mark.parametrize("name", ["data", "soft/inside", "loop", "x" * 300], ids=range(4))
def test_a_name_that_cannot_be_a_file_is_refused(name):
    with pytest.raises(InputError, match="Cannot write"):
        check_outputs([Path(name)])


@pytest.mark.parametrize("write", [lambda path: write_file(path, "{}"), Trace().save], ids=["file", "trace"])
class TestEveryWriter:
    @pytest.mark.parametrize("mode", [0o600, 0o755])
    def test_a_file_keeps_its_mode_and_a_link_its_target(self, write, mode):
        Path("data/in.csv").chmod(mode)
        write(Path("soft"))
        assert Path("soft").is_symlink() and Path("data/in.csv").read_text().startswith("{")
        assert stat.S_IMODE(Path("soft").stat().st_mode) == mode and len(list(Path("data").iterdir())) == 1

    def test_a_new_file_gets_the_usual_mode(self, write):
        write(Path("new"))
        assert Path("new").stat().st_mode == Path("data/in.csv").stat().st_mode

    def test_a_named_pipe_is_written_into(self, write):
        os.mkfifo("pipe")
        received = []
        reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
        reader.start()
        write(Path("pipe"))
        reader.join(10)
        assert received[0].startswith("{") and Path("pipe").is_fifo()


def python(code, **options):
    start = "from pathlib import Path; from abs_agent.files import write_file\n"
    return subprocess.run([sys.executable, "-c", start + code], stderr=subprocess.PIPE, text=True, **options)


def test_stdout_that_goes_to_a_file_keeps_what_came_before_and_after():
    with Path("data/in.csv").open("a") as log:
        python("print(1); write_file(Path('/dev/stdout'), '2'); print(3)", stdout=log)
    assert Path("data/in.csv").read_text() == "mine1\n23\n"


def test_a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    done = python(limit + "write_file(Path('soft'), 'x' * 1000)")
    assert "Cannot write soft: File too large." in done.stderr
    assert {path.name: path.read_text() for path in Path("data").iterdir()} == {"in.csv": "mine"}


def test_a_link_to_nothing_is_not_an_unused_name():
    assert unused_name(Path("dangling")) == Path("dangling-2")
