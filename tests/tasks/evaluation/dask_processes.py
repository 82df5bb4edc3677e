"""A Dask scheduler and its workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from distributed import Client

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskProcesses:
    def __init__(self, folder):
        self._folder, self._started, self.workers = Path(folder), [], []

    def __enter__(self):
        file = self._folder / "scheduler.json"
        scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None, (self._folder / "dask.log").read_text()
            time.sleep(0.1)
        self.address = json.loads(file.read_text())["address"]
        return self

    def __exit__(self, *exception):
        for process in self._started:
            process.kill()
            process.wait()

    def grow_to(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            flags = [
                "--no-nanny",
                "--nthreads",
                "1",
                "--memory-limit",
                "0",
                "--local-directory",
                self._folder,
            ]
            self.workers.append(self._start("dask_worker", self.address, *flags))
        with self.client() as client:
            client.wait_for_workers(count, timeout=240)

    def client(self):
        return Client(self.address, set_as_default=False)

    def _start(self, program, *flags):
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[3])}
        words = [sys.executable, "-m", f"distributed.cli.{program}", *map(str, flags), *_LOOPBACK]
        with (self._folder / "dask.log").open("a") as log:
            process = subprocess.Popen(words, cwd=self._folder, env=environment, stdout=log, stderr=log)
        self._started.append(process)
        return process
