"""Independent chains, each followed to its end with no verifier and no repair."""

from abs_agent.events import RoundEnded
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.search import Search


async def follow_chains(search: Search, first: Draw, temperature: float, *, per_reply: int = 1) -> None:
    """A solution in prose takes one call; code goes on step by step."""
    sampling = Sampling(temperature, run_once=True, chains=per_reply)
    draws = [first]
    for _ in range(search.task.max_steps):
        if not draws or search.calls.stopped:
            break
        nodes = await search.expand(draws, sampling)
        for node in nodes:
            node.fate = "kept"
        if nodes:
            search.emit(RoundEnded(search.round, uncertainty=None, width=len(nodes)))
        draws = [Draw(node, 1) for node in nodes if not (node.is_proposal or node.fault)]
