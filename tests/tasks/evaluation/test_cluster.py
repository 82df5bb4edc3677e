import asyncio
import socket
import time

import psutil
import pytest

pytest.importorskip("distributed")

from abs_tasks.evaluation.cluster import client
from tests.standin.provider import Provider
from tests.tasks.evaluation.dask_processes import DaskProcesses
from tests.tasks.evaluation.shop import arguments, command, script, stored, write_questions
from tests.tasks.evaluation.sums import doubling, write_sums


def share_the_limit_on_calls_and_the_total(dask, folder, capsys):
    data = write_sums(folder, range(10, 50))
    with Provider(doubling, latency=0.2) as provider:
        words = arguments(provider, "sums", folder / "limited", "--data", data, "--cluster", dask.address)
        _, summary, _ = command(capsys, [*words, "--max-concurrent-calls", 3])
        assert summary["total"] == 40 and 1 < provider.most_at_once <= 3

        each = (summary["usage"]["input_tokens"] + summary["usage"]["output_tokens"]) // 40
        provider.requests.clear()
        code, summary, _ = command(
            capsys, [*words[:3], folder / "total", *words[4:], "--total-tokens", 5 * each]
        )
        assert (code, summary["total"], summary["pending"], len(provider.requests)) == (0, 5, 35, 5)


def lose_a_worker_half_way(dask, folder, capsys):
    questions = write_questions(folder, 4)
    with Provider(script) as provider:
        command(capsys, arguments(provider, questions, folder / "alone"))

    # Each worker has one question at a time, so while two calls are held, each worker has one of them.
    class Killing(Provider):
        held = 0

        async def respond(self, request, body):
            if len(self.requests) > 2 and dask.workers[0].poll() is None:
                self.held += 1
                if self.held == 2:
                    dask.workers[0].kill()
                await asyncio.to_thread(dask.workers[0].wait)
            return await super().respond(request, body)

    with Killing(script) as provider:
        flags = ["--cluster", dask.address, "--concurrency", 1]
        code, summary, _ = command(capsys, arguments(provider, questions, folder / "shared", *flags))
    assert (code, summary["total"], len(provider.requests)) == (0, 4, 5)
    assert stored(folder / "shared") == stored(folder / "alone")
    assert len(list((folder / "shared" / "traces").iterdir())) == 4


def runs_still_held(dask):
    def on_scheduler(dask_scheduler):
        names = [*dask_scheduler.plugins, *dask_scheduler.worker_plugins, *dask_scheduler.handlers]
        return [name for name in names if name.startswith("abs_agent")]

    with dask.client() as client:
        return client.run_on_scheduler(on_scheduler)


def test_two_workers_share_limits_survive_a_kill_and_are_left_clean(tmp_path, capsys):
    # One test, because starting workers is most of its cost.
    with DaskProcesses(tmp_path) as dask:
        dask.grow_to(2)
        share_the_limit_on_calls_and_the_total(dask, tmp_path, capsys)
        lose_a_worker_half_way(dask, tmp_path, capsys)
        deadline = time.monotonic() + 60
        while runs_still_held(dask):
            assert time.monotonic() < deadline
            time.sleep(0.2)


def test_a_local_cluster_listens_on_loopback_only_and_ends_with_the_run(tmp_path, capsys):
    before, listening, started = set(psutil.Process().children(recursive=True)), set(), []

    def look_around(messages, sample):
        new = set(psutil.Process().children(recursive=True)) - before
        started.extend(process for process in new if "resource_tracker" not in " ".join(process.cmdline()))
        for process in (psutil.Process(), *new):
            listening.update(each.laddr for each in process.net_connections() if each.status == "LISTEN")
        return doubling(messages, sample)

    with Provider(look_around) as provider:
        flags = ["--data", write_sums(tmp_path, [1]), "--cluster", "local", "--workers", 1]
        code, summary, _ = command(capsys, arguments(provider, "sums", tmp_path / "out", *flags))
    assert (code, summary["score"]) == (0, 100)
    assert len(listening) > 2 and {address.ip for address in listening} == {"127.0.0.1"}
    assert started and not psutil.wait_procs(started, timeout=60)[1]


def test_a_scheduler_that_is_not_there_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf, Provider(doubling) as provider:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        flags = ["--data", write_sums(tmp_path, [1]), "--cluster", address]
        code, _, error = command(capsys, arguments(provider, "sums", tmp_path / "out", *flags))
    assert code == 2 and f"Cannot reach a Dask scheduler at {address}" in error
