import resource
import signal
from contextlib import contextmanager

import pytest

from abs_agent.errors import InputError
from abs_tasks.benchmarks.protocol import Score
from abs_tasks.evaluation.records import Record, RunPlan
from abs_tasks.evaluation.sampling import Sample
from abs_tasks.evaluation.store import open_run, read_run


def plan(data_sha256="0", **settings):
    return RunPlan(
        benchmark="b", data_sha256=data_sha256, sample=Sample(split="all"), settings=settings, indices=(0, 1)
    )


def record(index):
    return Record(index=index, id="é", groups={}, output="déjà\u2028vu\x85", score=Score(1.0))


def write(folder, *indices, **settings):
    with open_run(folder, plan(**settings)) as writer:
        for index in indices:
            writer.add(record(index), "{}")


@contextmanager
def files_limited_to(size):
    """The kernel writes what fits and then refuses, as it does on a full disk."""
    handler, before = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_run_torn_at_any_byte_resumes(tmp_path):
    write(tmp_path, 0, 1)
    results = tmp_path / "results.jsonl"
    whole = results.read_bytes()
    for cut in range(len(whole) // 2 - 3, len(whole), 3):
        results.write_bytes(whole[:cut])
        assert len(read_run(tmp_path).records) == (cut + 1) // (len(whole) // 2)
        write(tmp_path, 0, 1)
        assert results.read_bytes() == whole


def test_a_full_disk_leaves_no_half_record(tmp_path):
    write(tmp_path, 0)
    before = (tmp_path / "results.jsonl").read_bytes()
    with pytest.raises(InputError, match="Finished questions are kept"), files_limited_to(len(before) + 20):
        write(tmp_path, 1)
    assert (tmp_path / "results.jsonl").read_bytes() == before
    write(tmp_path, 1)
    assert read_run(tmp_path).records == {0: record(0), 1: record(1)}


def test_other_settings_are_refused_by_name(tmp_path):
    write(tmp_path, 0, method={"theta": 0.9})
    with pytest.raises(InputError, match=r"method\.theta was 0\.9 and is now 0\.5"):
        write(tmp_path, 1, method={"theta": 0.5})
    with pytest.raises(InputError, match="the data has changed"):
        write(tmp_path, 1, method={"theta": 0.9}, data_sha256="1")
    assert list(read_run(tmp_path).records) == [0]


def test_a_run_that_finished_nothing_gives_way_to_new_settings(tmp_path):
    write(tmp_path, model="mistyped")
    write(tmp_path, 0, model="right")
    assert read_run(tmp_path).plan.settings == {"model": "right"}


def test_two_runs_at_once_are_refused(tmp_path):
    with open_run(tmp_path, plan()), pytest.raises(InputError, match="Another run is writing"):
        write(tmp_path, 0)


def test_somebody_elses_results_are_left_alone(tmp_path):
    (tmp_path / "results.jsonl").write_text("mine")
    with pytest.raises(InputError, match=r"holds results but no run\.json"):
        write(tmp_path, 0)
    assert (tmp_path / "results.jsonl").read_text() == "mine"


@pytest.mark.parametrize("name", ["run.json", "results.jsonl"])
def test_a_newer_format_says_to_upgrade(tmp_path, name):
    write(tmp_path, 0)
    path = tmp_path / name
    path.write_bytes(path.read_bytes().replace(b'"format":1', b'"format":2'))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        write(tmp_path, 1)


def test_damage_before_the_last_line_is_named_and_not_dropped(tmp_path):
    write(tmp_path, 0, 1)
    results = tmp_path / "results.jsonl"
    results.write_bytes(damaged := results.read_bytes()[5:])
    with pytest.raises(InputError, match="line 1, is damaged"):
        write(tmp_path, 0)
    assert results.read_bytes() == damaged
