"""Running one workflow's steps under a recorder."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from labtrust.errors import InputError
from labtrust.evidence.facts import is_userml
from labtrust.pipeline.llm import ModelStep
from labtrust.pipeline.spec import PipelineStep, ScriptedReview
from labtrust.recorder.artifacts import Artifact
from labtrust.recorder.clock import SimulatedClock
from labtrust.recorder.content import as_json, content_bytes
from labtrust.recorder.journal import DECISION
from labtrust.recorder.recorder import Recorder
from labtrust.recorder.steps import Review, Step
from labtrust.rules.oversight import Verdicts
from labtrust.user_code import Blame

FREE_FORM = {"@model": "free-form"}
"""Stands in the payload for a reply that is not UserML. Its text could hold anything."""


@dataclass(frozen=True)
class StepMetrics:
    step: str
    agent: str
    artifact_id: str
    content_size_bytes: int
    started_at: str
    ended_at: str
    persist_ms: float = 0


@dataclass
class Stage:
    """What all of a pipeline's workflows share."""

    scenario: str
    clock: SimulatedClock
    functions: Mapping[str, Callable[..., Any]]
    """By step name, as are `models`."""
    models: Mapping[str, ModelStep]
    verdicts: Verdicts
    artifacts: dict[str, Artifact[Any]] = field(default_factory=dict)
    _free_form: set[str] = field(default_factory=set)
    _approved: dict[str, str] = field(default_factory=dict)
    """For each review that approved, the output that then stands."""
    _passed_on: dict[str, list[str]] = field(default_factory=dict)
    """For each step that gave nothing to act on, what it was given."""
    _stopped: set[str] = field(default_factory=set)
    """The reviews that rejected, and the steps that did not run because of one."""

    def inputs_for(self, step: PipelineStep, named: list[str]) -> list[str]:
        """A second action follows the verdict, and not the first action."""
        if step.acts is None:
            return named
        return [it for name in named for it in self._passed_on.get(name, [name])]

    def is_stopped(self, step: PipelineStep, inputs: list[str]) -> bool:
        """An action does not run after a rejection, and nor does a step that needs its output."""
        needed = (name for name in inputs if step.acts or name not in self.artifacts)
        if not self._stopped.isdisjoint(needed):
            self._stopped.add(step.name)
        return step.name in self._stopped

    def run(self, recorder: Recorder, step: PipelineStep, inputs: list[str]) -> StepMetrics:
        advice = "".join(
            f"; the model's reply in step {name!r} was not UserML, so it passed on no facts"
            for name in inputs
            if name in self._free_form
        )
        block = self._block(recorder, step)
        with Blame(f"scenario {self.scenario}: step {step.name!r}", advice), block:
            if isinstance(block, Step):
                artifact = self._work(recorder, block, step, inputs)
            else:
                assert step.review
                artifact = self._review(block, step, step.review)
            size = len(content_bytes(artifact.value))
        self.artifacts[step.name] = artifact
        done = block.activity
        times = (done.start.isoformat(), (done.end or done.start).isoformat())
        return StepMetrics(step.name, done.agent, artifact.id, size, *times)

    def _block(self, recorder: Recorder, step: PipelineStep) -> Step | Review:
        if step.review:
            reviewed = self.artifacts[step.review.of]
            return recorder.review(reviewed, reviewer=step.agent or "", name=step.name)
        model = self.models[step.name].endpoint.name if step.prompt else None
        role = DECISION if step.decides else None
        return recorder.step(step.name, agent=step.agent, role=role, model=model, acts=step.acts)

    def _work(
        self, recorder: Recorder, block: Step, step: PipelineStep, inputs: list[str]
    ) -> Artifact[Any]:
        given = [block.use(self.artifacts[name]) for name in inputs]
        for position, name in enumerate(inputs if step.acts else ()):
            if name in self._approved:  # an action gets whichever output stands
                given[position] = block.use(self.artifacts[self._approved[name]])
        if settings := step.prompt or step.options:
            name = f"{step.name[:90]}-config"
            block.use(recorder.source(name, {step.name: settings}, type="config"))
        if not step.prompt:
            if (result := self._call(step, given) if step.call else None) is None:
                self._passed_on[step.name], result = inputs, {"done": step.name}
            return block.output(result, type=step.type)
        reply = self.models[step.name].ask(dict(zip(inputs, given, strict=True)))
        if is_userml(reply):
            return block.output(reply, type=step.type)
        self._free_form.add(step.name)
        return block.output(reply, FREE_FORM, type=step.type or "token_sequence")

    def _review(self, block: Review, step: PipelineStep, script: ScriptedReview) -> Artifact[Any]:
        opened = []
        for name, seconds in script.opens.items():
            opened.append(block.open(self.artifacts[name]))
            self.clock.advance(seconds)
        reviewed = block.open(self.artifacts[script.of])
        self.clock.advance(script.seconds)
        outcome = self._call(step, [reviewed, *opened]) if step.call else script.verdict
        if script.verdict == "compare" and _agree(outcome, self.artifacts[script.of]):
            outcome = "approved"
        elif script.verdict in ("compare", "overridden"):
            return block.override(outcome, type=step.type)
        kind = self.verdicts.kind_of(outcome) if isinstance(outcome, str) else None
        if kind == "rejected" or (kind == "approved" and script.of in self._stopped):
            self._stopped.add(step.name)  # to approve a rejection is to uphold it
        elif kind == "approved":
            self._approved[step.name] = self._approved.get(script.of, script.of)
        elif outcome is None:
            self._passed_on[step.name] = [script.of]
        return block.output("reviewed" if outcome is None else outcome, type=step.type)

    def _call(self, step: PipelineStep, given: list[Any]) -> object:
        result = self.functions[step.name](*given, **as_json(step.options))
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        if result is None and step.acts is None:
            raise InputError(f"{step.call} returned None; a step returns its output")
        return result


def _agree(own: object, reviewed: Artifact[Any]) -> bool:
    """Whether the reviewed output states each of the person's own facts."""
    if not isinstance(own, Mapping) or not own:
        raise InputError("with `verdict: compare`, the call returns the person's own Facts")
    return bool(as_json(own).items() <= reviewed.facts.items())
