"""`beam.py` is the paper's algorithm, and `adaptive.py` with its additions off is the same search."""

import random
from pathlib import Path

import pytest

from abs_agent import Agent, Budget, make_method
from abs_agent.models import Completion, Reply, Token, Usage
from abs_agent.search import beam
from abs_agent.search.adaptive import AdaptiveBeam
from tests.scripts import Riddle


class RandomModel:
    """Its replies depend only on the seed, the prompt and the sample's number."""

    name = "random"

    def __init__(self, seed):
        self.seed = seed

    async def complete(self, request):
        numbers = range(request.first_sample, request.first_sample + request.n)
        return Reply(tuple(self.sample(request, number) for number in numbers), Usage(calls=1))

    def sample(self, request, number):
        lots = random.Random(f"{self.seed} {request.messages} {number}")
        steps = ["think a", "think b", "think c", "fail", "answer 1", "answer 2"]
        text = lots.choice(["yes", "yes", "no"] if request.purpose == "verification" else steps)
        return Completion(text, (Token(text, -lots.random() / 2),) if self.seed % 3 else None)


class AdditionsOff:
    name = "paper"
    settings = make_method("paper").settings

    async def run(self, search):
        return await AdaptiveBeam(search, self.settings, self.settings).run()


@pytest.mark.parametrize("seed", range(24))
async def test_with_the_additions_off_both_give_equal_traces(seed, monkeypatch):
    async def trace(method):
        budget = Budget(max_calls=12 if seed % 4 == 0 else None)
        profile = "strong" if seed % 2 else "small"
        found = (
            await Agent(RandomModel(seed), method=method, budget=budget, profile=profile).solve(Riddle())
        ).trace
        found.result["usage"].pop("seconds")
        return found

    adaptive = await trace(AdditionsOff())
    monkeypatch.delattr("abs_agent.search.adaptive.AdaptiveBeam")
    assert await trace("paper") == adaptive
    assert len(adaptive.nodes) >= 4


def test_the_algorithm_fits_in_90_lines_and_reads_no_setting():
    source = Path(beam.__file__).read_text()
    assert len(source.splitlines()) <= 90 and "settings" not in source
