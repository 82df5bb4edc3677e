"""From a finished or interrupted search to its result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from abs_agent.calibration.model import Calibration
from abs_agent.calibration.signals import Setup, Signals, measure
from abs_agent.result import Alternative, Result, Scoring, SearchUsage, Status
from abs_agent.search.runtime.search import NOT_ANSWERED, Search
from abs_agent.search.vote import CLEAR_MAJORITY, Tally
from abs_agent.task import Answer, Objection, Observation, Task


def conclude(
    search: Search,
    tallies: Sequence[Tally],
    rechecked: Sequence[Objection],
    usage: SearchUsage,
    explanation: str | None,
    setup: Setup,
    calibration: Calibration | None,
) -> Result:
    task = search.task
    objections = [*tallies[0].objections, *rechecked] if tallies else []
    signals, p_right = None, None
    if tallies and tallies[0].paths[0].step.observation.answer:
        signals = Signals(setup, measure(tallies, is_objected=bool(objections)))
        if calibration:
            p_right = calibration.fit.p_right(signals.values)
    status, reason = _status(search, tallies, objections)
    if calibration and p_right is not None and not _is_barred(search, tallies[0], objections):
        doubt = calibration.doubt(p_right)
        status, reason = ("contested", " ".join(filter(None, [reason, doubt]))) if doubt else ("agreed", None)
    ranked = [_of_tally(task, tally) for tally in tallies]
    leader = ranked[0] if ranked else Alternative(None, 0.0, "", 0)
    others = [*_other_treatments(task, tallies, objections, leader.code), *ranked[1:]]
    answered = status != "unanswered"
    seen = [step.observation for step in tallies[0].paths[0].path] if answered else []
    last = tallies[0].paths[0].step.observation if tallies else Observation()
    notes = [*task.notes(), *(note for observation in seen for note in observation.notes)]
    notes += [*(objection.warning for objection in objections), *sorted(search.notes)]
    if answered and (told := _cross_check_told(search, tallies[0])):
        notes.append(told)
    if search.calls.stopped:
        notes.append(f"The search stopped early: {search.calls.stopped}.")
    if search.calls.lost:
        notes.append(f"{len(search.calls.lost)} of the calls to the model failed: {search.calls.lost[0]}")
    if reason and (not answered or not (objections or tallies[0].paths[0].is_accepted)):
        notes.append(reason)
    return Result(
        status=status,
        answer=leader.answer,
        answer_json=leader.answer_json,
        confidence=leader.confidence if answered else 0.0,
        code=leader.code,
        alternatives=tuple(_labelled(task, other) for other in others),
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
        p_right=p_right,
        signals=signals,
        language=last.language,
        answered_by=search.model.name,
        computed=task.computed(tallies[0].paths[0].path) if answered else None,
        clarification=last.clarification,
        assumptions=tuple(dict.fromkeys(line for observation in seen for line in observation.assumptions)),
        files={name: content for observation in seen for name, content in observation.files.items()},
    )


def _status(
    search: Search, tallies: Sequence[Tally], objections: Sequence[Objection]
) -> tuple[Status, str | None]:
    if not tallies:
        return "unanswered", _why_no_proposal(search)
    leader = tallies[0]
    seen = leader.paths[0].step.observation
    if seen.answer is None:
        return "unanswered", seen.refusal
    best = leader.paths[0]
    moved = " ".join(dict.fromkeys(each.warning for each in objections if each.alternative))
    said = best.verdict.feedback if best.verdict else None
    doubts = [
        (bool(objections), moved or "A check objects to this answer."),
        (not best.is_accepted, " ".join(filter(None, ["The verifier rejected every answer.", said]))),
        (search.calls.stopped is not None, f"The search stopped early: {search.calls.stopped}."),
        (
            search.profile == "strong" and best.verdict is NOT_ANSWERED,
            "The call to review this answer failed.",
        ),
        (leader.share < CLEAR_MAJORITY and not leader.is_settled, "The paths reached different answers."),
        (leader.is_contradicted, _cross_check_told(search, leader)),
        (not leader.is_settled, "No independent path confirms this answer."),
    ]
    reason = next((text for holds, text in doubts if holds), None)
    return ("contested" if reason else "agreed"), reason


def _cross_check_told(search: Search, leader: Tally) -> str:
    check = search.cross_check
    if check is None or not (leader.is_confirmed or leader.is_contradicted):
        return ""
    language = "SQL" if check.step.observation.language == "sql" else "Python"
    return f"A second program, in {language}, gave {'the same' if leader.is_confirmed else 'another'} answer."


def _is_barred(search: Search, leader: Tally, objections: Sequence[Objection]) -> bool:
    """What no chance outweighs: a known fault, or a search that did not finish."""
    best = leader.paths[0]
    return bool(objections or search.calls.stopped) or not best.is_accepted or best.verdict is NOT_ANSWERED


def _why_no_proposal(search: Search) -> str:
    if search.calls.stopped:
        return f"No answer was found before {search.calls.stopped}."
    if search.calls.lost:
        return f"No answer was found, and calls to the model failed: {search.calls.lost[0]}"
    errors = [error for node in search.nodes if (error := node.step.observation.error)]
    if errors:
        return f"No step gave an answer. The last error was: {' '.join(errors[-1].split())}"
    return f"No step gave an answer in {search.round} rounds."


def _of_tally(task: Task[Any], tally: Tally) -> Alternative:
    best = tally.paths[0]
    return _alternative(
        task, best.step.observation.answer, tally.share, task.code(best.path), len(tally.paths)
    )


def _alternative(task: Task[Any], answer: Answer | None, share: float, code: str, paths: int) -> Alternative:
    if answer is None:
        return Alternative(None, share, code, paths)
    return Alternative(task.answer_object(answer.value), share, code, paths, task.answer_json(answer.value))


def _labelled(task: Task[Any], other: Alternative) -> Alternative:
    """The winner needs no labels of its own: they are in the result's details."""
    return other if other.answer is None else replace(other, labels=task.details(other.answer).get("labels"))


def _other_treatments(
    task: Task[Any], tallies: Sequence[Tally], objections: Sequence[Objection], code: str
) -> list[Alternative]:
    """What the winner's code gives under another reading or treatment, unless a path reached that too."""
    known = [answer.value for tally in tallies if (answer := tally.paths[0].step.observation.answer)]
    found = []
    for value in (each.alternative.value for each in objections if each.alternative):
        if not any(task.same_answer(value, other) for other in known):
            known.append(value)
            found.append(_alternative(task, Answer(value), 0.0, code, 0))
    return found


def _scoring(search: Search) -> Scoring:
    if not search.nodes:
        return Scoring()
    has_logprobs = any(node.log_p is not None for node in search.nodes)
    return Scoring("logprobs" if has_logprobs else "sample share", search.verdict_source)
