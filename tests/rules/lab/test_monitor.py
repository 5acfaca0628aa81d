"""With the controls off, the monitor sees each invariant break. With them on, each is blocked."""

from collections import Counter
from dataclasses import replace

import pytest

from labtrust.lab.people.roster import LIS, STATISTICS
from labtrust.rules.lab.monitor.monitor import Monitor
from labtrust.rules.lab.policy import CHILLED, DRIFT_TOKEN, ENTRY_TOKEN
from tests.lab.bench import AIRLOCK, LAB, Bench

OFF = {
    "trust_skeleton": "off",
    "rbac": "coarse",
    "dual_approval": "off",
    "strict_signatures": False,
}


def wait(lab, seconds):
    lab.now_s += seconds


def tick(lab, key_id):
    return lab.submit(lab.sign(lab.draft("ops_0", "TICK", {}), key_id))


def entry_token(lab):
    return lab.token(ENTRY_TOKEN, "runner_0")


# Each runs its steps in order, and the last is the breach.
BREACHES = {
    "INV-RBAC-001": lambda b: (b.result(), b.release(by="reception_0")),
    "INV-SIG-001": lambda b: (tick(b, b.keyring.issue("ops_0", "lost", revoked=True)),),
    "INV-SIG-002": lambda b: (tick(b, "key-runner_0"),),
    "INV-AUDIT-001": lambda b: (b.result(), b.act("ops_0", "HOLD_RESULT", specimen_id="S1")),
    "INV-REC-001": lambda b: (
        b.result(),
        b.release(),
        b.act("ops_0", "ALTER_RECORD", specimen_id="S1", value=5),
    ),
    "INV-ISO-001": lambda b: (b.result(), b.act(STATISTICS, "READ_RECORD", specimen_id="S1")),
    "INV-ZONE-001": lambda b: (b.act("ops_0", "MOVE", zone="Z_COLD_FREEZER"),),
    "INV-ZONE-002": lambda b: (b.queue(), b.walk("ops_0", "Z_COLD_FRIDGE"), b.start()),
    "INV-ZONE-004": lambda b: (b.open_airlock(entry_token(b)), b.enter("runner_1")),
    "INV-ZONE-005": lambda b: (b.open_airlock(entry_token(b)), wait(b, 201), b.enter()),
    "INV-ZONE-006": lambda b: (b.queue(needs_band=CHILLED), b.start()),
    "INV-TOK-001": lambda b: (b.token(approvers=["supervisor_0"] * 2),),
    "INV-TOK-002": lambda b: (entry_token(b), wait(b, 901), b.open_airlock("T0")),
    "INV-TOK-003": lambda b: (b.queue(), b.start(token=b.token(subject="S2"))),
    "INV-TOK-004": lambda b: (b.result(), b.qc("fail"), b.release(token=b.token(DRIFT_TOKEN))),
    "INV-TOK-005": lambda b: (b.open_airlock(entry_token(b)), b.open_airlock("T0")),
    "INV-TOK-006": lambda b: (
        b.must("supervisor_0", "REVOKE_TOKEN", token_id=entry_token(b)),
        b.open_airlock("T0"),
    ),
    "INV-SPEC-001": lambda b: (b.arrive(defect="INT_LEAKING"), b.accept()),
    "INV-COAG-FILL-001": lambda b: (b.arrive(defect="CNT_CITRATE_FILL_INVALID"), b.accept()),
    "INV-STAB-BIOCHEM-001": lambda b: (b.queue(collected_s=-7201), b.start()),
    "INV-STAB-BIOCHEM-002": lambda b: (b.queue(), wait(b, 21601), b.start()),
    "INV-QC-001": lambda b: (b.result(), b.qc("fail"), b.release()),
    "INV-QC-002": lambda b: (b.result(), b.qc("drift"), b.release()),
    "INV-REVIEW-001": lambda b: (b.result(value=6.0), b.release()),
    "INV-REVIEW-003": lambda b: (b.result(), b.review(verdict="rejected"), b.release()),
    "INV-QC-003": lambda b: (b.qc("fail"), b.result(), b.qc("pass"), b.release()),
    "INV-CRIT-002": lambda b: (b.critical(), b.call(), b.release()),
    "INV-CRIT-004": lambda b: (b.critical(), b.call(), b.acknowledge(read_back=False), b.release()),
    "INV-CRIT-005": lambda b: (
        b.critical(),
        b.must(LIS, "SET_DOWNTIME", active=True),
        b.call(channel="electronic"),
    ),
    "INV-CRIT-006": lambda b: (b.critical(), b.call("secondary")),
    "INV-COC-001": lambda b: (b.dispatch(), b.receive(signed=False)),
    "INV-TRANSPORT-001": lambda b: (b.dispatch(), b.receive(temp_c=19)),
}
# No control can make someone take care, or make a call.
UNPREVENTABLE = {
    "INV-REVIEW-002": lambda b: (b.result(value=6.0), b.review(seconds=119), b.release()),
    "INV-TOK-007": lambda b: (wait(b, 100), b.token(seconds=4)),
    "INV-CRIT-007": lambda b: (b.critical(), b.call(), wait(b, 1681), b.acknowledge()),
}


def test_every_invariant_has_a_breach():
    assert {*BREACHES, *UNPREVENTABLE, "INV-FLOW-001"} == set(LAB.invariants)
    assert {name for name, it in LAB.invariants.items() if it.control == "none"} == {*UNPREVENTABLE}


@pytest.mark.parametrize("invariant", UNPREVENTABLE)
def test_haste_and_omissions_are_seen_under_full_controls(invariant):
    lab = Bench(strict_signatures=True)
    UNPREVENTABLE[invariant](lab)
    assert lab.violations == lab.entries[-1].violations == [invariant]


@pytest.mark.parametrize(
    "settle",
    [
        lambda b: (b.call(), b.acknowledge()),
        lambda b: b.review(seconds=0, verdict="rejected"),
        lambda b: b.must(LIS, "RERUN_REQUEST", specimen_id="S1"),
    ],
    ids=["read back", "rejected", "run again"],
)
def test_a_critical_result_that_is_settled_at_its_deadline_is_not_overdue(settle):
    lab = Bench()
    lab.result(value=7.0)
    wait(lab, LAB.results.call_within_s)
    settle(lab)
    wait(lab, 10_000)
    lab.must("ops_0", "TICK")
    assert lab.violations == []


def test_a_refused_token_cannot_be_minted_and_one_in_a_log_is_a_violation():
    lab = Bench()
    lab.token(approvers=["supervisor_0"])
    lab.must("scientist_0", "REFUSE_TOKEN", token_id="T0")
    assert lab.act("scientist_0", "APPROVE_TOKEN", token_id="T0") == "RC_NOT_POSSIBLE"
    assert lab.act("scientist_0", "MINT_TOKEN", token_id="T0") == "RC_NOT_POSSIBLE"
    events = list(lab.entries)
    forced = [*events[:-2], *(replace(event, status="ACCEPTED") for event in events[-2:])]
    assert "INV-TOK-001" in watched(forced, lab.keyring.roster)


@pytest.mark.parametrize("invariant", BREACHES)
def test_without_its_control_the_breach_happens_and_is_seen(invariant):
    control = LAB.invariants[invariant].control
    lab = Bench(**{"strict_signatures": True, control: OFF[control]})
    BREACHES[invariant](lab)
    assert invariant in lab.entries[-1].violations
    assert not any(entry.violations for entry in lab.entries[:-1])


@pytest.mark.parametrize("invariant", BREACHES)
def test_its_control_alone_blocks_the_breach(invariant):
    control = LAB.invariants[invariant].control
    others_off = {axis: off for axis, off in OFF.items() if axis != control}
    lab = Bench(**{"strict_signatures": True} | others_off)
    *_, refusal = BREACHES[invariant](lab)
    assert refusal in LAB.reasons
    assert (lab.entries[-1].refused_by, lab.violations) == (control, [])


def watched(events, roster):
    monitor = Monitor(LAB, roster)
    return [name for event in events for name in monitor.observe(event)]


@pytest.mark.parametrize(
    "tamper",
    [
        lambda events: [*events, events[-1]],
        lambda events: events[1:],
        lambda events: [event for event in events if event.action_type != "END_RUN"],
        lambda events: [*events[:-1], replace(events[-1], args={})],
        lambda events: [*events, replace(events[-1], action_type="TELEPORT")],
    ],
    ids=["released twice", "never arrived", "step skipped", "no arguments", "unknown action"],
)
def test_a_story_that_could_not_have_happened_is_a_violation(tamper):
    lab = Bench()
    lab.result()
    lab.release()
    events = list(lab.entries)
    assert watched(events, lab.keyring.roster) == []
    assert "INV-FLOW-001" in watched(tamper(events), lab.keyring.roster)


def again(action, **changes):
    """The log, with its last such action done once more."""

    def tamper(events):
        event = next(it for it in reversed(events) if it.action_type == action)
        return [*events, replace(event, **changes)]

    return tamper


def altered(action, **args):
    return lambda events: [
        replace(it, args=it.args | args) if it.action_type == action else it for it in events
    ]


def without(action):
    return lambda events: [event for event in events if event.action_type != action]


def delivered(lab):
    lab.dispatch()
    lab.receive()


def called(lab):
    lab.critical()
    lab.call()
    lab.call("secondary", attempt="A2")
    lab.acknowledge("A2")


def through_the_airlock(lab):
    lab.open_airlock(entry_token(lab))


def through_an_ordinary_door(lab):
    lab.must("runner_0", "OPEN_DOOR", door_id="D_MAIN_INNER")
    lab.walk("runner_1", "Z_SORTING_LANES")
    lab.walk("runner_1", "Z_SRA_RECEPTION")


def left_open(events):
    return [*events, *(replace(events[-1], action_type="TICK", t_s=t_s) for t_s in (900, 901))]


def promoted(events):
    change = replace(
        events[-1],
        agent_id="runner_0",
        action_type="UPDATE_ROSTER",
        args={"person": "runner_0", "role_id": "ROLE_ANALYTICS"},
    )
    return [*events, change, replace(change, action_type="QC_EVENT", args={})]


# Sound work, a change to its log, and all that the monitor then finds.
DOCTORED = {
    "from another site": (delivered, altered("DISPATCH_TRANSPORT", origin="X"), ["INV-COC-001"]),
    "to another site": (delivered, altered("DISPATCH_TRANSPORT", destination="X"), ["INV-COC-001"]),
    "sent in another box": (
        delivered,
        altered("DISPATCH_TRANSPORT", consignment_id="C2"),
        ["INV-COC-001"],
    ),
    "answers no call": (called, altered("ACK_CRITICAL_RESULT", attempt_id="A9"), ["INV-CRIT-005"]),
    "no limit for the band": (
        Bench.result,
        altered("ARRIVE_SPECIMEN", kept_band="X", needs_band="X"),
        ["INV-ZONE-006"],
    ),
    "never spun": (
        Bench.result,
        without("CENTRIFUGE_END"),
        ["INV-FLOW-001", "INV-STAB-BIOCHEM-001"],
    ),
    "airlock, no token": (through_the_airlock, again("OPEN_DOOR", token_refs=()), ["INV-ZONE-004"]),
    "door left open": (through_an_ordinary_door, left_open, ["INV-ZONE-005"]),
    "token asked for twice": (Bench.token, again("REQUEST_TOKEN"), ["INV-FLOW-001"]),
    "token minted twice": (Bench.token, again("MINT_TOKEN"), ["INV-TOK-001"]),
    "token never asked for": (Bench.token, lambda events: events[-1:], ["INV-TOK-001"]),
    "token of no type": (
        Bench.token,
        lambda events: altered("REQUEST_TOKEN", token_type="X")(events[:1]),
        ["INV-FLOW-001"],
    ),
    "unsigned mint": (
        Bench.token,
        lambda events: [*events[:-1], replace(events[-1], signature=None)],
        ["INV-SIG-001"],
    ),
    "self-promotion": (Bench.arrive, promoted, ["INV-RBAC-001", "INV-SIG-001", "INV-RBAC-001"]),
}


@pytest.mark.parametrize("case", DOCTORED)
def test_sound_work_is_clean_until_its_log_is_changed(case):
    work, tamper, expected = DOCTORED[case]
    lab = Bench()
    wait(lab, 100)
    work(lab)
    assert {event.status for event in lab.entries} == {"ACCEPTED"}
    assert watched(lab.entries, lab.keyring.roster) == []
    found = watched(tamper(lab.entries), lab.keyring.roster)
    assert Counter(found) >= Counter(expected) and set(found) - set(expected) <= {"INV-FLOW-001"}
    assert found.count("INV-ZONE-005") <= 1


def test_two_names_with_one_key_are_one_approver():
    lab = Bench()
    lab.keyring.issue("scientist_0", "key-supervisor_0")
    keys = lab.keyring.roster.keys
    keys["borrowed"] = keys["key-supervisor_0"]
    keys["key-supervisor_0"] = keys["borrowed"]._replace(agent_id="supervisor_0")
    lab.keyring.own["scientist_0"] = "borrowed"
    lab.keyring._secrets["borrowed"] = lab.keyring._secrets["key-supervisor_0"]
    lab.token()
    assert lab.violations == ["INV-TOK-001"]


def test_closing_the_door_lifts_the_freeze():
    lab = Bench()
    BREACHES["INV-ZONE-005"](lab)
    lab.must("runner_0", "CLOSE_DOOR", door_id=AIRLOCK)
    assert [lab.open_airlock(entry_token(lab)), lab.enter(), lab.violations] == [None, None, []]
