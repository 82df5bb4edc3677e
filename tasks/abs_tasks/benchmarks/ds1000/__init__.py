"""DS-1000 (Lai et al., 2023): a thousand data-science problems, each with a hidden test."""

from abs_tasks.benchmarks.ds1000.benchmark import DS1000

__all__ = ["DS1000"]
