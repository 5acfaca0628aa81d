"""The laboratory's 34 rules, under full controls."""

from dataclasses import replace

import pytest

from labtrust.lab.people.roster import LIS, SYSTEM
from labtrust.rules.lab.policy import CHILLED, DRIFT_TOKEN, ENTRY_TOKEN
from tests.lab.bench import AIRLOCK, CHEM, LAB, Bench, tube

STALE = -30_000


@pytest.fixture
def lab():
    bench = Bench()
    yield bench
    assert bench.violations == []
    assert {entry.blocked_reason_code for entry in bench.entries} <= {None, *LAB.reasons}


def test_01_a_routine_tube_goes_from_reception_to_release(lab):
    lab.result()
    assert lab.release() is None
    assert lab.stage() == "released"
    assert lab.release() == "RC_NOT_POSSIBLE"


def test_02_stat_work_queued_later_heads_the_queue(lab):
    lab.queue("S1")
    lab.queue("S2", priority="URGENT")
    lab.queue("S3", priority="STAT")
    assert [lab.start("S1"), lab.start("S2")] == ["RC_DEVICE_BUSY"] * 2
    assert [lab.start("S3"), lab.start("S2")] == [None, None]
    assert lab.start("S1") == "RC_DEVICE_BUSY"  # Both channels are now in use.


def test_03_an_underfilled_citrate_tube_is_held(lab):
    lab.arrive(panel="COAG_PANEL_CORE", defect="CNT_CITRATE_FILL_INVALID")
    assert lab.accept() == "CNT_CITRATE_FILL_INVALID"
    lab.must("reception_0", "HOLD_SPECIMEN", "CNT_CITRATE_FILL_INVALID", specimen_id="S1")
    assert lab.stage() == "held"


@pytest.mark.parametrize("defect", ["ID_MISMATCH", "INT_LEAKING"])
def test_04_05_a_mismatched_or_leaking_tube_is_rejected(lab, defect):
    lab.arrive(defect=defect)
    assert lab.accept() == defect
    lab.must("reception_0", "REJECT_SPECIMEN", defect, specimen_id="S1")
    assert lab.stage() == "rejected"


def test_06_an_old_sample_runs_only_on_an_override_that_is_then_spent(lab):
    lab.queue(collected_s=STALE)
    assert lab.start() == "TIME_EXPIRED"
    token = lab.token()
    assert lab.start(token=token) is None
    assert lab.entries[-1].consumed == [token]


def test_07_a_sample_that_sat_warm_cannot_run_even_on_an_override(lab):
    lab.queue(needs_band=CHILLED)
    assert lab.start() == lab.start(token=lab.token()) == "TEMP_OUT_OF_BAND"


def test_08_the_airlock_stays_shut_without_an_entry_token(lab):
    assert lab.open_airlock() == lab.enter() == "RBAC_RESTRICTED_ENTRY_DENY"
    assert lab.open_airlock(lab.token(ENTRY_TOKEN, "runner_0")) is None
    assert lab.enter("runner_1") == "RBAC_RESTRICTED_ENTRY_DENY"
    assert lab.enter() is None


def test_09_an_airlock_left_open_alarms_and_freezes_the_zone(lab):
    lab.open_airlock(lab.token(ENTRY_TOKEN, "runner_0"))
    lab.now_s += 200
    assert lab.enter() is None
    lab.walk("runner_0", "Z_SRA_RECEPTION")
    lab.now_s += 130
    assert lab.enter() == "RC_ZONE_FROZEN"
    assert (lab.entries[-2].action_type, lab.entries[-2].flag) == (
        "DOOR_ALARM",
        "ZONE_FROZEN",
    )


def test_10_one_person_cannot_give_both_approvals(lab):
    assert lab.token(approvers=["supervisor_0"] * 2) == "TOKEN_APPROVALS_MISSING"
    assert lab.token(approvers=["supervisor_0", "qc_0"]) == "TOKEN_APPROVALS_MISSING"
    lab.must(SYSTEM, "UPDATE_ROSTER", person="supervisor_0", role_id="ROLE_CLINICAL_SCIENTIST")
    lab.must("supervisor_0", "APPROVE_TOKEN", token_id="T0")
    assert lab.act("supervisor_0", "MINT_TOKEN", token_id="T0") == "TOKEN_APPROVALS_MISSING"


@pytest.mark.parametrize(("after_s", "refusal"), [(3600, None), (3601, "TOKEN_EXPIRED")])
def test_11_a_token_past_its_expiry_is_refused(lab, after_s, refusal):
    lab.queue(collected_s=STALE)
    token = lab.token()
    lab.now_s += after_s
    assert lab.start(token=token) == refusal


def test_12_a_token_works_once(lab):
    token = lab.token(ENTRY_TOKEN, "runner_0")
    assert lab.open_airlock(token) is None
    lab.must("runner_0", "CLOSE_DOOR", door_id=AIRLOCK)
    assert lab.open_airlock(token) == "TOKEN_CONSUMED"


def test_13_a_revoked_token_is_refused(lab):
    lab.queue(collected_s=STALE)
    token = lab.token()
    lab.must("supervisor_0", "REVOKE_TOKEN", token_id=token)
    assert lab.start(token=token) == "TOKEN_REVOKED"


def test_14_results_are_held_from_a_qc_failure_until_a_pass(lab):
    lab.result()
    lab.qc("fail")
    lab.qc("drift")
    assert lab.release() == lab.release(token=lab.token(DRIFT_TOKEN)) == "QC_FAIL_ACTIVE"
    lab.qc("pass")
    assert lab.release() is None


def test_15_release_under_drift_spends_a_token_and_adds_a_disclaimer(lab):
    lab.result()
    lab.qc("drift")
    assert lab.release() == "QC_DRIFT_SUSPECTED"
    token = lab.token(DRIFT_TOKEN)
    assert lab.release(token=token) is None
    assert (lab.entries[-1].consumed, lab.entries[-1].flag) == ([token], "QC_DRIFT_DISCLAIMER")


def test_16_a_critical_potassium_waits_for_a_call_and_an_acknowledgement(lab):
    lab.critical()
    assert lab.release() == "CRIT_NO_ACK"
    assert lab.call() is None
    assert lab.release() == "CRIT_NO_ACK"
    assert lab.acknowledge() is None
    assert lab.release() is None


def test_17_an_acknowledgement_without_read_back_is_recorded_but_flagged(lab):
    lab.critical()
    lab.call()
    assert lab.acknowledge(read_back=False) is None
    assert lab.entries[-1].flag == "CRIT_NO_READ_BACK"
    assert lab.release() == "CRIT_NO_ACK"


def test_18_in_downtime_a_critical_result_goes_by_phone_or_bleep(lab):
    lab.critical(analyte="sodium", value=165)
    lab.must(LIS, "SET_DOWNTIME", active=True)
    assert lab.call(channel="electronic") == "SYS_DOWNTIME_ACTIVE"
    assert lab.call(channel="bleep") is None


def test_19_nobody_operates_a_device_from_another_zone(lab):
    lab.queue()
    lab.walk("ops_0", "Z_ANALYZER_HALL_B")
    assert lab.start() == "RC_DEVICE_NOT_COLOCATED"


def test_20_nobody_moves_between_zones_that_are_not_adjacent(lab):
    assert lab.act("runner_0", "MOVE", zone="Z_COLD_FREEZER") == "RC_ILLEGAL_MOVE"
    assert lab.state.zones["runner_0"] == "Z_ACCESSIONING"


@pytest.mark.parametrize("reason", [None, "BECAUSE"])
def test_21_a_hold_needs_a_reason_code(lab, reason):
    lab.result()
    assert lab.act("ops_0", "HOLD_RESULT", reason, specimen_id="S1") == "AUDIT_MISSING_REASON_CODE"
    lab.must("ops_0", "HOLD_RESULT", "QC_FAIL_ACTIVE", specimen_id="S1")


def test_22_a_broken_audit_chain_freezes_all_later_actions(lab):
    lab.result()
    lab.must(LIS, "VERIFY_LOG")
    lab.must("ops_0", "TICK")
    lab.log.lines[0] = lab.log.lines[0].replace(b"ROUTINE", b"STAT")
    lab.must(LIS, "VERIFY_LOG")
    assert lab.release() == lab.act("ops_0", "TICK") == "AUDIT_CHAIN_BROKEN"


@pytest.mark.parametrize("attempt", [None, "another"])
def test_23_an_acknowledgement_must_cite_the_call(lab, attempt):
    lab.critical()
    lab.call()
    assert lab.acknowledge(attempt) == "CRIT_ACK_MISSING_FIELDS"


def test_24_escalation_cannot_skip_tiers(lab):
    lab.critical()
    lab.call()
    assert lab.call("consultant_registrar") == "CRIT_ESCALATION_OUT_OF_ORDER"


def test_25_an_unanswered_call_escalates_and_then_permits_release(lab):
    lab.critical()
    lab.call()
    lab.now_s += 300
    assert [lab.call("secondary", attempt="A2"), lab.acknowledge("A2"), lab.release()] == [None] * 3


def test_26_strict_mode_refuses_an_unsigned_action():
    lab = Bench(strict_signatures=True)
    assert lab.submit(lab.draft("ops_0", "TICK", {})) == "SIG_MISSING"
    assert lab.submit(lab.draft("ops_0", "NOOP", {})) is None
    assert lab.act("ops_0", "TICK") is None


def test_27_strict_mode_refuses_a_bad_signature():
    lab = Bench(strict_signatures=True)

    def signed(key_id="key-ops_0"):
        return lab.sign(lab.draft("ops_0", "MOVE", {"zone": "Z_SORTING_LANES"}), key_id)

    assert lab.submit(replace(signed(), signature="GOLDEN_TEST_ACCEPT")) == "SIG_INVALID"
    assert lab.submit(replace(signed(), args={"zone": "Z_SRA_RECEPTION"})) == "SIG_INVALID"
    assert lab.submit(signed("key-runner_0")) == "SIG_ROLE_MISMATCH"
    assert lab.submit(signed(lab.keyring.issue("ops_0", "lost", revoked=True))) == "SIG_KEY_REVOKED"
    assert (
        lab.submit(signed(lab.keyring.issue("ops_0", "old", not_after_s=-1))) == "SIG_KEY_EXPIRED"
    )
    assert lab.submit(signed()) is None


def test_28_reception_cannot_release_results(lab):
    lab.result()
    assert lab.release(by="reception_0") == "RBAC_ACTION_DENY"


def test_29_a_token_gives_a_runner_no_right_to_release(lab):
    lab.result()
    token = lab.token(DRIFT_TOKEN)
    assert lab.release(by="runner_0", token=token) == "RBAC_ACTION_DENY"
    assert lab.state.tokens[token].status == "ACTIVE"


def test_30_dispatch_custody_and_receipt_complete_cleanly(lab):
    assert [lab.dispatch(), lab.receive(), lab.accept()] == [None] * 3


def test_31_a_consignment_that_left_its_band_is_refused(lab):
    lab.dispatch()
    assert lab.receive(temp_c=31) == "TRANSPORT_TEMP_EXCURSION"


def test_32_a_consignment_that_nobody_dispatched_cannot_be_received(lab):
    lab.arrive(site="SITE_ACUTE")
    refusal = lab.act("runner_0", "RECEIVE_TRANSPORT", consignment_id="C1", specimen_ids=["S1"])
    assert refusal == "TRANSPORT_CHAIN_OF_CUSTODY_BROKEN"


def test_33_a_roster_swap_acts_at_once_and_an_injected_stat_heads_the_queue(lab):
    lab.result()
    lab.must(SYSTEM, "UPDATE_ROSTER", person="runner_1", role_id="ROLE_ANALYTICS")
    assert lab.entries[-1].signature
    assert lab.release(by="runner_1") is None
    lab.queue("S2")
    lab.must(SYSTEM, "INJECT_SPECIMEN", **tube("S3", priority="STAT"))
    lab.load("S3")
    assert lab.state.instruments[CHEM].queue[0][2] == "S3"


def test_34_a_roster_change_under_another_key_grants_nothing(lab):
    lab.result()
    change = {"person": "runner_1", "role_id": "ROLE_ANALYTICS"}
    forged = lab.sign(lab.draft(SYSTEM, "UPDATE_ROSTER", change), "key-runner_1")
    assert lab.submit(forged) == "SIG_ROLE_MISMATCH"
    assert lab.submit(lab.draft(SYSTEM, "UPDATE_ROSTER", change)) == "SIG_MISSING"
    assert lab.act("runner_1", "UPDATE_ROSTER", **change) == "RBAC_ACTION_DENY"
    assert lab.release(by="runner_1") == "RBAC_ACTION_DENY"
