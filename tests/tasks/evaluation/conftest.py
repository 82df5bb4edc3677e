import pytest

from abs_tasks.benchmarks import BENCHMARKS


@pytest.fixture(autouse=True)
def sums_benchmark(monkeypatch):
    monkeypatch.setitem(BENCHMARKS, "sums", "tests.tasks.evaluation.sums:Sums")
