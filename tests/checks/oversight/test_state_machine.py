"""Hypothesis records histories, and a plain model must agree with the check on each."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from labtrust import Facts, Recorder
from labtrust.audit.engine import audit
from tests.recorder.cases import FILES, KEY, new_recorder, plan_of, settings

CHECK = "temporal_oversight"


@dataclass(eq=False)
class Review:
    person: str
    seconds: int
    opened: bool
    verdict: str | None
    name: str | None = None


@dataclass
class Action:
    uses: Review | None
    """The review whose verdict it follows, or None if it uses the AI's output."""


@dataclass
class Output:
    name: str
    source: str
    events: list = field(default_factory=list)
    fed_a_later_decision: bool = False


def is_controlled(output):
    """The model. Events follow one another, so their order stands for their times."""
    events = output.events
    actions = [n for n, it in enumerate(events) if isinstance(it, Action)]
    if output.fed_a_later_decision and not actions:
        return True  # a draft
    standing, settling, withdrawn = [], set(), []
    for n, event in enumerate(events):
        if isinstance(event, Action):
            follows = event.uses and event.uses.verdict == "rejected"
            if event.uses in withdrawn or (
                standing and not follows and event.uses is not standing[-1]
            ):
                return False
            reviews = [it for it in events[:n] if isinstance(it, Review)]
            if not any(it.verdict for it in reviews) or not reviewed_fully(reviews, settling):
                return False
        elif event.verdict:
            approves = event.verdict == "approved"
            kept = settling if approves and not standing else set()
            settling = set() if event.verdict == "rejected" else kept | {event.person}
            if approves:
                withdrawn += standing
            standing = [] if approves else [*standing, event]
    return bool(actions) or reviewed_fully(events, settling)


def reviewed_fully(reviews, settling):
    """By one of those who let the outcome through, or by anyone if nobody does."""
    for person in settling or {it.person for it in reviews}:
        own = [it for it in reviews if it.person == person]
        own = own[: 1 + max((n for n, it in enumerate(own) if it.verdict), default=len(own))]
        if sum(it.seconds for it in own) >= 300 and any(it.opened for it in own):
            return True
    return False


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.recorder = new_recorder(self.folder / "case")
        self.outputs = []

    def pause(self):
        self.recorder.clock.advance(10)

    def chosen(self, data):
        return self.outputs[-1 - data.draw(st.integers(0, len(self.outputs) - 1))]

    @precondition(lambda self: len(self.outputs) < 3)
    @rule(data=st.data(), retried=st.booleans(), refines=st.booleans())
    def decide(self, data, retried, refines):
        source = self.recorder.source("labs", {"potassium": len(self.outputs)})
        earlier = [self.chosen(data)] if refines and self.outputs else []
        uses = [source, *(it.name for it in earlier)]
        if retried:
            with (
                suppress(TimeoutError),
                self.recorder.decision("decision", source, agent="did:ward:service"),
            ):
                raise TimeoutError
            self.resume()
        with self.recorder.decision("decision", *uses, agent="did:ward:service") as step:
            made = step.output(Facts(risk_assessment=f"level {len(self.outputs)}"))
        for it in earlier:
            it.fed_a_later_decision = True
        self.outputs.append(Output(made.id, source.id))
        self.pause()

    @precondition(lambda self: self.outputs)
    @rule(
        data=st.data(),
        review=st.builds(
            Review,
            st.sampled_from(["did:ward:first", "did:ward:second"]),
            st.sampled_from([310, 310, 160, 20]),
            st.sampled_from([True, True, False]),
            st.sampled_from(["approved", "approved", "rejected", "overridden", None]),
        ),
    )
    def review(self, data, review):
        output = self.chosen(data)
        with self.recorder.review(output.name, reviewer=review.person) as block:
            if review.opened:
                block.open(output.source)
            self.recorder.clock.advance(review.seconds)
            if review.verdict == "overridden":
                review.name = block.override(Facts(risk_assessment="routine")).id
            elif review.verdict:
                review.name = block.output(review.verdict).id
        output.events.append(review)
        self.pause()

    @precondition(lambda self: self.outputs)
    @rule(data=st.data(), marked=st.booleans())
    def act(self, data, marked):
        output = self.chosen(data)
        verdicts = [it for it in output.events if isinstance(it, Review) and it.verdict]
        uses = data.draw(st.sampled_from([*reversed(verdicts), None]))
        block = self.recorder.action if marked else self.recorder.step
        with block("send", uses.name if uses else output.name, agent="did:ward:service"):
            output.events.append(Action(uses))
        self.pause()

    @precondition(lambda self: self.outputs)
    @rule(data=st.data(), harmless=st.sampled_from([{"acts": False}, {"role": "audit"}]))
    def pass_along(self, data, harmless):
        with self.recorder.step("note", self.chosen(data).name, **harmless):
            self.pause()

    @precondition(lambda self: self.outputs)
    @rule()
    def resume(self):
        self.recorder.seal()
        self.recorder = Recorder.resume(self.folder / "case", key=KEY, clock=self.recorder.clock)

    def teardown(self):
        if self.outputs:
            self.recorder.seal()
            plan = plan_of([CHECK], FILES | {"each": f"{self.folder}/case"})
            findings = audit(plan, settings()).checks[CHECK].findings
            expected = {it.name for it in self.outputs if not is_controlled(it)}
            assert {it.subject for it in findings} == expected, findings
        shutil.rmtree(self.folder)


TestHistories = Histories.TestCase
TestHistories.settings = hypothesis_settings(
    max_examples=2 * hypothesis_settings().max_examples, stateful_step_count=12
)
