"""Builds a trace from a search's events."""

import statistics
from collections.abc import Sized
from dataclasses import replace
from typing import Any

from abs_agent.events import Event, RoundEnded, RoundStarted, StepTaken
from abs_agent.models.protocol import Message
from abs_agent.search.node import Node
from abs_agent.task import Task
from abs_agent.trace.record import NodeRecord, RoundRecord, Trace


class Recorder:
    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self._nodes: list[Node] = []
        self._rounds: list[RoundRecord] = []
        self._prompts: dict[tuple[Message, ...], int] = {}

    def __call__(self, event: Event) -> None:
        match event:
            case RoundStarted():
                self._rounds.append(RoundRecord(round=event.round, samples=event.samples))
            case StepTaken():
                self._nodes.append(event.node)
            case RoundEnded():
                self._rounds[-1].uncertainty = event.uncertainty
                self._rounds[-1].width = event.width

    @property
    def mean_width(self) -> float:
        return statistics.fmean([record.width for record in self._rounds if record.width] or [0])

    def trace(self, **fields: Any) -> Trace:
        leaders = {twin: node.id for node in self._nodes for twin in node.twins}
        ordered = sorted(self._nodes, key=lambda node: node.id)
        nodes = [self._record(node, leaders.get(node)) for node in ordered]
        prompts = [list(prompt) for prompt in self._prompts]
        trace = Trace(
            statement=self._task.statement, prompts=prompts, nodes=nodes, rounds=self._rounds, **fields
        )
        trace.input_files = self._task.input_files()
        return trace

    def _record(self, node: Node, merged_into: int | None) -> NodeRecord:
        seen = node.step.observation
        return NodeRecord(
            id=node.id,
            round=node.round,
            parent=node.parent.id if node.parent else None,
            repairs=node.repairs.id if node.repairs else None,
            origin=node.origin,
            merged_into=merged_into,
            fate=node.fate,
            prompt=self._position(node.prompt),
            reply=node.reply,
            reused=node.reused,
            step=node.step.text,
            observation=seen.text,
            is_proposal=node.is_proposal,
            answer=self._task.answer_json(seen.answer.value)
            if seen.answer and _is_small(seen.answer.value)
            else None,
            refusal=seen.refusal,
            error=seen.error,
            # An alternative may be any object. The result holds the winner's as JSON.
            objections=[replace(objection, alternative=None) for objection in seen.objections],
            figures=list(seen.figures),
            verifier_prompt=self._position(node.verifier_prompt) if node.verifier_prompt else None,
            log_p=node.log_p,
            p_correct=node.verdict.p_correct if node.verdict else None,
            trust=node.trust,
            feedback=node.feedback.message if node.feedback else None,
            verifier_replies=node.verifier_replies,
            workings=list(seen.workings),
            hints=list(seen.hints),
            notes=list(seen.notes),
            approach=node.approach,
        )

    def _position(self, prompt: tuple[Message, ...]) -> int:
        return self._prompts.setdefault(prompt, len(self._prompts))


def _is_small(value: object) -> bool:
    # An array of no dimensions claims a length and has none.
    return not isinstance(value, Sized) or getattr(value, "ndim", 1) == 0 or len(value) <= 1000
