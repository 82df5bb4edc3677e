"""From a finished or interrupted search to its result."""

from collections.abc import Sequence
from typing import Any

from abs_agent.result import Alternative, Result, Scoring, SearchUsage, Status
from abs_agent.search.runtime.search import Search
from abs_agent.search.vote import CLEAR_MAJORITY, Tally
from abs_agent.task import Task


def conclude(search: Search, tallies: Sequence[Tally], usage: SearchUsage, explanation: str | None) -> Result:
    task = search.task
    status, reason = _status(search, tallies)
    ranked = [_alternative(task, tally) for tally in tallies]
    leader = ranked[0] if ranked else Alternative(None, 0.0, "", 0)
    answered = status != "unanswered"
    seen = [step.observation for step in tallies[0].paths[0].path] if answered else []
    objections = tallies[0].objections if tallies else []
    notes = [*task.notes(), *(objection.warning for objection in objections), *sorted(search.notes)]
    if search.calls.stopped:
        notes.append(f"The search stopped early: {search.calls.stopped}.")
    if search.calls.lost:
        notes.append(f"{len(search.calls.lost)} of the calls to the model failed: {search.calls.lost[0]}")
    if not answered and reason:
        notes.append(reason)
    return Result(
        status=status,
        answer=leader.answer,
        answer_json=leader.answer_json,
        confidence=leader.confidence if answered else 0.0,
        code=leader.code,
        alternatives=tuple(ranked[1:]),
        notes=tuple(dict.fromkeys(notes)),
        usage=usage,
        reason=reason,
        objections=tuple(dict.fromkeys(objection.check for objection in objections)),
        explanation=explanation,
        scoring=_scoring(search),
        lost_calls=len(search.calls.lost),
        details=dict(task.details(leader.answer)),
        figures=seen[-1].figures if seen else (),
        svg_figures=seen[-1].svg_figures if seen else (),
        workings=tuple(line for observation in seen for line in observation.workings),
    )


def _status(search: Search, tallies: Sequence[Tally]) -> tuple[Status, str | None]:
    if not tallies:
        return "unanswered", _why_no_proposal(search)
    leader = tallies[0]
    seen = leader.paths[0].step.observation
    if seen.answer is None:
        return "unanswered", seen.refusal
    doubts = [
        (bool(leader.objections), "A check objects to this answer."),
        (not leader.paths[0].is_accepted, "The verifier rejected every answer."),
        (search.calls.stopped is not None, f"The search stopped early: {search.calls.stopped}."),
        (leader.share < CLEAR_MAJORITY and not leader.is_settled, "The paths reached different answers."),
        (not leader.is_settled, "No independent path confirms this answer."),
    ]
    reason = next((text for holds, text in doubts if holds), None)
    return ("contested" if reason else "agreed"), reason


def _why_no_proposal(search: Search) -> str:
    if search.calls.stopped:
        return f"No answer was found before {search.calls.stopped}."
    if search.calls.lost:
        return f"No answer was found, and calls to the model failed: {search.calls.lost[0]}"
    errors = [error for node in search.nodes if (error := node.step.observation.error)]
    if errors:
        return f"No step gave an answer. The last error was: {' '.join(errors[-1].split())}"
    return f"No step gave an answer in {search.round} rounds."


def _alternative(task: Task[Any], tally: Tally) -> Alternative:
    best = tally.paths[0]
    answer = best.step.observation.answer
    return Alternative(
        answer=task.answer_object(answer.value) if answer else None,
        answer_json=task.answer_json(answer.value) if answer else None,
        confidence=tally.share,
        code=task.code(best.path),
        paths=len(tally.paths),
    )


def _scoring(search: Search) -> Scoring:
    if not search.nodes:
        return Scoring()
    has_logprobs = any(node.log_p is not None for node in search.nodes)
    return Scoring("logprobs" if has_logprobs else "sample share", search.verdict_source)
