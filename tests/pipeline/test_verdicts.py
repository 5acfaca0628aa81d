"""Scripted verdicts, and the actions that follow them."""

from pathlib import Path

import pytest

from labtrust.errors import InputError
from tests.pipeline.specs import audit_of, run_steps, written
from tests.recorder.cases import faults

STEPS = """
from labtrust import Facts
def decide(note): return Facts(risk_assessment="urgent")
def agree(decision, note): return Facts(risk_assessment="urgent")
def differ(decision, note): return Facts(risk_assessment="routine")
def post(standing): pass
def send(standing): return Facts(clinical_pattern=standing["risk_assessment"])
"""
DECIDE = {"name": "decision", "call": "steps:decide", "decides": True}
SEND = {"name": "send", "call": "steps:send", "acts": True}


def reviewing(verdict, call=None):
    script = {"of": "decision", "opens": {"note": 300}, "verdict": verdict}
    return {
        "name": "oversight",
        "agent": "did:ward:physician",
        "review": script,
        "call": call and f"steps:{call}",
    }


def run(*steps, **more):
    Path("steps.py").write_text(STEPS)
    pipeline = run_steps([DECIDE, *steps], **more)
    return faults(audit_of(pipeline, ["temporal_oversight"])).get("temporal_oversight")


@pytest.mark.parametrize(
    ("verdict", "call", "sent"),
    [
        ("approved", None, "urgent"),
        ("compare", "agree", "urgent"),
        ("compare", "differ", "routine"),
        ("overridden", "differ", "routine"),
    ],
)
def test_an_action_gets_the_output_that_stands(verdict, call, sent):
    assert run(reviewing(verdict, call), SEND, output="send") is None
    assert written("demo_output.json")["output"] == {"clinical_pattern": sent}


def test_nothing_is_sent_after_a_rejection():
    assert run(reviewing("rejected"), SEND, {"name": "file", "call": "steps:send"}) is None
    assert [it["step"] for it in written("demo_metrics.json")["steps"]] == ["decision", "oversight"]


POST = {"name": "post", "call": "steps:post", "acts": True}
COUNTERSIGN = {
    "name": "second",
    "agent": "did:ward:consultant",
    "review": {"of": "oversight", "seconds": 20, "verdict": "approved"},
}


@pytest.mark.parametrize(
    "between", [POST, POST | {"acts": False}, {"name": "post", "acts": True}, COUNTERSIGN]
)
@pytest.mark.parametrize(
    ("verdict", "call", "sent"),
    [("approved", None, "urgent"), ("overridden", "differ", "routine"), ("rejected", None, None)],
)
def test_a_verdict_reaches_an_action_through_the_step_between(between, verdict, call, sent):
    assert run(reviewing(verdict, call), between, SEND, output="send") is None
    if sent:
        assert written("demo_output.json")["output"] == {"clinical_pattern": sent}
    else:
        assert "send" not in [it["step"] for it in written("demo_metrics.json")["steps"]]


def test_faults_can_be_rehearsed():
    assert run(reviewing("rejected"), SEND | {"uses": "decision"}) == {"acted_against_verdict"}
    assert run(reviewing(None), SEND) == {"verdict_unknown"}
    assert "acted_before_review" in run(SEND, reviewing("approved"))
    assert run(SEND | {"acts": False}, reviewing("approved")) is None


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (reviewing("approved", "agree"), "takes no `call`"),
        (reviewing("compare"), "needs a `call`"),
        (reviewing("approved") | {"acts": True}, "neither reviews nor decides"),
    ],
)
def test_a_script_that_contradicts_itself_is_refused(step, said):
    with pytest.raises(InputError, match=said):
        run(step)
