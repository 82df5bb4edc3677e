"""A benchmark that needs no sandbox, for what does not depend on one. Its file holds one number a line."""

from abs_agent import Answer, Observation, Task
from abs_tasks.benchmarks.protocol import Benchmark, NotRun, Row, Score, Scorer, split_by_position
from tests.standin.provider import Say


class Doubling(Task):
    def __init__(self, number):
        self.statement = f"Double <{number}>."

    async def apply(self, state, step):
        return state, Observation(answer=Answer(step), key=step)


class Exact(Scorer):
    async def obstacle(self, row):
        return NotRun("negative numbers need a library") if row.question < 0 else None

    async def score(self, row, output):
        return Score(float(output == row.reference))


class Sums(Benchmark):
    name = "sums"
    default_split = "all"

    def load(self, path):
        numbers = map(int, path.read_text().split())
        return [Row(i, str(n), split_by_position(i), {}, n, str(2 * n)) for i, n in enumerate(numbers)]

    def task(self, question, sandbox):
        return Doubling(question)

    def output(self, question, result):
        return result.answer or ""

    def scorer(self, sandbox):
        return Exact()


def write_sums(folder, numbers):
    (folder / "sums.txt").write_text("\n".join(map(str, numbers)))
    return folder / "sums.txt"


def number_in(messages):
    return int(messages[-1]["content"].partition("<")[2].partition(">")[0])


def doubling(messages, sample):
    """Wrong for multiples of 4."""
    if messages[-1]["content"].endswith("Answer yes or no."):
        return Say("yes", p_yes=0.95)
    number = number_in(messages)
    return str(2 * number + (number % 4 == 0))
