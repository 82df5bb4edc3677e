"""One program in the task's other language, written with no sight of the first ones."""

from collections.abc import Iterable
from dataclasses import replace

from abs_agent.events import RoundStarted, StepTaken
from abs_agent.search.node import Node
from abs_agent.search.runtime.draws import Draw, Sampling
from abs_agent.search.runtime.search import Search
from abs_agent.task import ModelFacts
from abs_agent.two_languages import TwoLanguageTask


async def cross_check(search: Search, answers: list[Node]) -> None:
    """Set `search.cross_check`, unless it cannot be had. That is no evidence, and does not end the search."""
    assert isinstance(search.task, TwoLanguageTask)
    async with search.task.in_other_language([node.path for node in answers]) as other:
        if other is None:
            return
        aside = Search(
            other.for_search(ModelFacts(search.model.name, search.profile)),
            search.model,
            search.verifier,
            seed=search.seed,
            profile=search.profile,
            ordered=search.ordered,
            self_judged=search.self_judged,
            listeners=(),
        )
        async with aside.task:
            await aside.states.start()
            await aside.expand([Draw(None, 1)], Sampling(temperature=0))
            await aside.states.keep_only(())
    search.calls.lost += aside.calls.lost
    for text in aside.notes:
        search.note(text)
    for node in aside.nodes:
        search.round += 1
        number = search.take_id()
        search.cross_check = replace(node, id=number, origin=number, round=search.round, fate="cross-check")
        search.emit(RoundStarted(search.round, 1))
        search.emit(StepTaken(search.cross_check))


def mark_confirmed(search: Search, proposals: Iterable[Node]) -> None:
    """A program that a check objects to, or that fell back on the first language, is no evidence."""
    check = search.cross_check
    seen = check.step.observation if check and not check.fault else None
    if not (seen and seen.answer and isinstance(search.task, TwoLanguageTask)):
        return
    for node in proposals:
        ours = node.step.observation
        if ours.answer and ours.language != seen.language:
            node.is_confirmed = search.task.same_across_languages(ours.answer.value, seen.answer.value)
