"""Verdicts, actions, roles and times: what the oversight check reads."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from labtrust import Facts, Recorder, RecordingError, SimulatedClock, recorded
from labtrust.rdf import terms
from tests.recorder.cases import (
    KEY,
    PHYSICIAN,
    audited,
    decide,
    envelope,
    everything_written,
    new_recorder,
    review,
    said,
)

VERDICTS = {
    "approve": (lambda block: block.approve(), "approved", "approved"),
    "reject": (lambda block: block.reject(), "rejected", "rejected"),
    "a word of policy": (lambda block: block.output("Signed off"), "approved", "approved"),
    "override": (
        lambda block: block.override(Facts(risk_assessment="routine")),
        "overridden",
        {"risk_assessment": "routine"},
    ),
}


def resumed(earlier):
    return Recorder.resume("case", key=KEY, clock=earlier.clock)


def time_out(recorder):
    with suppress(TimeoutError), recorder.decision("decision", "labs"):
        raise TimeoutError


@pytest.mark.parametrize(("give", "kind", "forwarded"), VERDICTS.values(), ids=VERDICTS)
def test_a_verdict_is_stored_and_later_steps_can_use_it(give, kind, forwarded):
    with new_recorder() as recorder:
        with recorder.review(decide(recorder), reviewer=PHYSICIAN) as block:
            block.open("labs")
            recorder.clock.advance(minutes=6)
            verdict = give(block)
        with recorder.step("note", acts=False) as step:
            assert step.use(verdict) == forwarded
    with resumed(recorder) as later, later.step("archive", acts=False) as step:
        assert step.use("oversight") == forwarded
    assert said("art-oversight", "lt:verdict") == [kind]
    assert len(said("art-oversight", "prov:generatedAtTime")) == 1
    assert said("act-oversight", "prov:wasInformedBy") == ["act-access-labs"]
    assert audited() == {}


def test_any_other_output_of_a_review_is_only_hashed():
    with new_recorder() as recorder, recorder.review(decide(recorder), reviewer=PHYSICIAN) as block:
        block.output("spoke to the daughter")
    assert (
        said("art-oversight", "lt:verdict") == said("art-oversight", "prov:generatedAtTime") == []
    )
    assert "daughter" not in everything_written()


def test_only_a_step_that_is_timed_live_dates_its_outputs():
    end = datetime.now(UTC) - timedelta(days=40)
    with new_recorder() as recorder:
        with recorder.step("past", start=end - timedelta(hours=1), end=end) as step:
            step.output("x")
        with recorder.step("batch") as step:
            step.output("first")
            recorder.clock.advance(hours=1)
    assert said("art-past", "prov:generatedAtTime") == []
    (made,), (ended,) = (
        said("art-batch", "prov:generatedAtTime"),
        said("act-batch", "prov:endedAtTime"),
    )
    assert datetime.fromisoformat(ended) - datetime.fromisoformat(made) >= timedelta(hours=1)


def test_actions_and_supporting_outputs_are_marked():
    @recorded(acts=True)
    def send(decision):
        return "sent"

    @recorded(acts=False, supports="decision")
    def explain(decision):
        return Facts(clinical_pattern="high potassium")

    with new_recorder() as recorder:
        decision = decide(recorder)
        explain(decision)
        send(decision)
        with recorder.action("order", decision), recorder.step("score", "labs") as step:
            step.output(0.9, supports="decision")
    marks = [said(f"act-{name}", "lt:acts") for name in ("send", "order", "explain", "score")]
    assert marks == [["true"], ["true"], ["false"], []]
    assert said("art-explain", "lt:supports") == said("art-score", "lt:supports") == [decision.id]


def test_a_retry_after_resume_has_its_own_role():
    with new_recorder() as recorder:
        recorder.source("labs", {"potassium": 6.4})
        time_out(recorder)
    with resumed(recorder) as later:
        with later.decision("decision", "labs") as step:
            step.output(Facts(risk_assessment="urgent"), name="decision")
        review(later)
    assert said("act-decision", "jh:role") == ["failed_attempt"]
    assert said("act-decision-2", "jh:role") == ["decision"]
    assert audited() == {}


def test_a_review_that_is_not_over_is_refused_and_the_case_is_kept():
    now = datetime.now(UTC)
    with new_recorder(clock=None) as recorder:
        decision = decide(recorder)
        with pytest.raises(RecordingError, match="still to come"):
            recorder.review(decision, reviewer=PHYSICIAN, start=now, end=now + timedelta(minutes=5))
        recorder.review(decision, reviewer=PHYSICIAN, start=now, end=now + timedelta(seconds=1))
    assert said("art-decision", "prov:wasGeneratedBy") == ["act-decision"]


def test_a_simulated_case_is_not_sealed_before_its_review_ends():
    end = datetime.now(UTC)
    with new_recorder() as recorder:
        times = {"start": end - timedelta(minutes=6), "end": end}
        with recorder.review(decide(recorder), reviewer=PHYSICIAN, **times):
            pass
    assert envelope()["created_at"] == end.isoformat()


@pytest.mark.parametrize("who", [{"agent": PHYSICIAN}, {"person": "did:hospital:nurse"}])
@pytest.mark.parametrize("later", [False, True])
def test_a_person_can_carry_out_an_action(who, later):
    recorder = new_recorder()
    decide(recorder)
    review(recorder)
    if later:
        recorder.seal()
        recorder = resumed(recorder)
    with recorder, suppress(TimeoutError), recorder.action("send", "oversight", **who) as step:
        step.output("approved")
        raise TimeoutError
    [person] = who.values()
    assert "prov:Person" in said(person, f"{terms.RDF}type")
    assert said(PHYSICIAN, "jh:role") == ["human_oversight"]
    assert said("act-send", "prov:used") == ["art-oversight"]
    assert (said("act-send", "lt:acts"), said("art-send", "lt:verdict")) == (["true"], [])
    assert audited() == {}


def test_a_person_who_acted_can_review_later_and_is_never_software():
    with new_recorder() as recorder, recorder.action("file", decide(recorder), person=PHYSICIAN):
        pass
    with resumed(recorder) as later:
        review(later)
        with pytest.raises(RecordingError, match="give `person=`"):
            later.step("note", agent=PHYSICIAN).__enter__()
        with pytest.raises(RecordingError, match="not both"):
            later.action("send", agent="did:hospital:mailer", person=PHYSICIAN)
    assert audited(options={"temporal_oversight": {"require": ["person"]}}) == {}


def test_a_borrowed_verdict_says_what_it_was_in_its_own_case():
    with new_recorder("first") as first:
        decide(first)
        review(first)
    with new_recorder() as second:
        decide(second)
        with second.step("queue", first["oversight"], acts=False):
            pass
    with new_recorder("third") as third, third.action("send", resumed(second)["oversight"]):
        pass
    assert said("art-decision-2", "lt:borrowedOutput") == ["art-decision"]
    assert said("art-oversight", "lt:verdictOn") == ["art-decision-2"]
    assert said("art-oversight", "lt:verdict", "third") == ["approved"]
    assert said("art-decision-2", "lt:borrowedOutput", "third") == ["art-decision"]
    assert said("ent-labs-2", "lt:borrowedOutput") == []
    assert audited(["shacl"]) == {}


@pytest.mark.parametrize("behind", [datetime(2026, 1, 1, tzinfo=UTC), 30, timedelta(days=-1)])
def test_a_simulated_clock_starts_a_timedelta_ago(behind):
    with pytest.raises(RecordingError, match="give a timedelta"):
        SimulatedClock(behind)
