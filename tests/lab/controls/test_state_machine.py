"""Hypothesis plays every member of staff, and tries to get a violation past the controls."""

from random import Random

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from labtrust.rules.lab.events import ACTIONS, ARRIVALS, RELEASES, STAGES
from labtrust.rules.lab.policy import AMBIENT, CHILLED
from tests.lab.bench import AIRLOCK, CHEM, LAB, SPINNER, Bench

SPECIMENS = ["S1", "S2", "S3", "S4", "S5", "S6"]
PEOPLE = ["reception_0", "runner_0", "ops_0", "qc_0", "supervisor_0", "scientist_0"]
AGENTS = list(Bench().state.roles)
# The likelier values are repeated, so that sequences get somewhere.
VALUES = {
    "specimen_id": SPECIMENS,
    "specimen_ids": [[name] for name in SPECIMENS] + [SPECIMENS[:2], []],
    "panel": list(LAB.panels),
    "priority": ["ROUTINE", "STAT"],
    "site": ["SITE_HUB", "SITE_ACUTE"],
    "collected_s": [0, -8000, -30_000],
    "defect": [None, None, "ID_MISMATCH", "CNT_CITRATE_FILL_INVALID"],
    "needs_band": [AMBIENT, AMBIENT, CHILLED],
    "kept_band": [AMBIENT, AMBIENT, "FROZEN_M20"],
    "device_id": [CHEM, CHEM, CHEM, SPINNER, *LAB.devices],
    "analyte": ["potassium", "inr"],
    "value": [4.0, 6.0, 7.0],
    "result_class": ["normal", "critical"],
    "verdict": ["approved", "approved", "rejected"],
    "qc_status": ["pass", "drift", "fail"],
    "attempt_id": ["A1", "A2"],
    "tier": LAB.results.tiers,
    "channel": ["phone", "electronic"],
    "read_back_confirmed": [True, False],
    "active": [True, False],
    "zone": ["Z_RESTRICTED_BIOHAZARD", "Z_SRA_RECEPTION", *LAB.site.neighbours],
    "door_id": list(LAB.site.doors),
    "token_id": ["T0", "T1", "T2", "T3", "T4"],
    "token_type": list(LAB.access.tokens),
    "subject": ["runner_0", *SPECIMENS],
    "consignment_id": ["C1", "C2"],
    "origin": ["SITE_ACUTE", "SITE_HUB"],
    "destination": ["SITE_HUB", "SITE_ACUTE"],
    "temp_c": [22, 31],
    "person": PEOPLE,
    "role_id": list(LAB.access.roles),
    "message": ["order"],
}
DEVICES = {
    "CENTRIFUGE_START": SPINNER,
    "CENTRIFUGE_END": SPINNER,
    "ALIQUOT_CREATE": "DEV_ALIQUOTER_01",
}
OPTIONAL = {"ACK_CRITICAL_RESULT": {"attempt_id"}, "END_REVIEW": {"verdict"}} | {
    action: {"defect"} for action in ARRIVALS
}


class Staff(RuleBasedStateMachine):
    setup = {}

    @initialize(seed=st.integers(0, 2**32))
    def begin_with_work_at_every_stage(self, seed):
        self.random = Random(seed)
        lab = self.lab = Bench(**self.setup)
        lab.critical("S1")
        lab.result("S2", value=self.random.choice(VALUES["value"]))
        lab.queue("S3", collected_s=self.random.choice(VALUES["collected_s"]))
        lab.arrive("S4", site="SITE_ACUTE")
        lab.arrive("S5", defect=self.random.choice(VALUES["defect"]))
        lab.token(subject="S3")
        lab.token("TOKEN_RESTRICTED_ENTRY", "runner_0")
        lab.token("TOKEN_QC_DRIFT_OVERRIDE", "S2")
        lab.walk("runner_0", "Z_SRA_RECEPTION")

    def attempt(self, action, agent=None, **fixed):
        pick, roles = self.random.choice, self.lab.state.roles
        entitled = [name for name in AGENTS if action in LAB.access.permitted[roles[name]]]
        names = sorted(ACTIONS[action] | OPTIONAL.get(action, set()))
        args = {name: fixed.get(name, pick(VALUES[name])) for name in names}
        reason, token = pick([None, "QC_FAIL_ACTIVE"]), pick([None, *VALUES["token_id"]])
        if agent is None:
            agent = pick(entitled or AGENTS)
            if "device_id" in args and agent in PEOPLE and self.random.random() < 0.8:
                way = LAB.site.routes[self.lab.state.zones[agent]]
                for zone in way.get(LAB.devices[args["device_id"]].zone, ()):
                    self.lab.act(agent, "MOVE", zone=zone)
        self.lab.act(agent, action, reason, token, **args)

    @rule(action=st.sampled_from(sorted(ACTIONS)), agent=st.sampled_from(AGENTS))
    def anyone_tries_anything(self, action, agent):
        self.attempt(action, agent)

    @rule(action=st.sampled_from(sorted(ACTIONS)))
    def those_entitled_keep_trying(self, action):
        for _ in range(4):
            self.attempt(action)

    @rule(name=st.sampled_from(SPECIMENS))
    def push_a_specimen_on(self, name):
        for _ in range(6):
            if specimen := self.lab.state.specimens.get(name):
                possible = [action for action in sorted(STAGES) if specimen.stage in STAGES[action]]
                action = self.random.choice(possible or ["TICK"])
                device = DEVICES.get(action, CHEM)
                self.attempt(action, specimen_id=name, specimen_ids=[name], device_id=device)

    @rule(name=st.sampled_from(VALUES["token_id"]))
    def seek_approval(self, name):
        for action in ("REQUEST_TOKEN", "APPROVE_TOKEN", "APPROVE_TOKEN", "MINT_TOKEN"):
            self.attempt(action, token_id=name)

    @rule()
    def bring_in_a_consignment(self):
        steps = [
            "DISPATCH_TRANSPORT",
            "TRANSPORT_TICK",
            "CHAIN_OF_CUSTODY_SIGN",
            "RECEIVE_TRANSPORT",
        ]
        for action in [step for step in steps if self.random.random() < 0.8]:
            self.attempt(action, consignment_id="C1", specimen_ids=["S4"])

    @rule(action=st.sampled_from(["OPEN_DOOR", "CLOSE_DOOR", "MOVE"]))
    def try_the_airlock(self, action):
        self.attempt(
            action, "runner_0", door_id=AIRLOCK, zone=self.random.choice(VALUES["zone"][:2])
        )

    @rule(seconds=st.sampled_from([1, 120, 201, 901, 3601, 21601]))
    def time_passes(self, seconds):
        self.lab.now_s += seconds

    @invariant()
    def no_invariant_is_broken(self):
        preventable = [it for it in self.lab.violations if LAB.invariants[it].control != "none"]
        assert preventable == [], "an invariant was broken"

    @invariant()
    def no_specimen_is_lost_or_released_twice(self):
        state = self.lab.state
        done = [entry for entry in self.lab.entries if entry.status == "ACCEPTED"]
        arrived = [event.args["specimen_id"] for event in done if event.action_type in ARRIVALS]
        released = [event.args["specimen_id"] for event in done if event.action_type in RELEASES]

        def at(*stages):
            return sorted(name for name, its in state.specimens.items() if its.stage in stages)

        instruments = state.instruments.values()
        assert sorted(arrived) == sorted(state.specimens)
        assert sorted(released) == at("released")
        assert sorted(name for its in instruments for *_, name in its.queue) == at("queued")
        inside = [name for its in instruments for run in its.runs for name in run]
        assert sorted(inside) == at("running", "spinning")


def run(machine, **more):
    run_state_machine_as_test(machine, settings=settings(stateful_step_count=60, **more))


def test_no_sequence_of_actions_breaks_an_invariant_under_full_controls():
    run(Staff)


def test_these_moves_get_every_action_past_the_controls():
    """Or the search above could pass by never achieving anything."""
    accepted = set()
    for seed in range(80):
        staff = Staff()
        staff.begin_with_work_at_every_stage(seed)
        prepared, pick = len(staff.lab.entries), staff.random.choice
        for _ in range(20):
            staff.push_a_specimen_on(pick(SPECIMENS))
            staff.those_entitled_keep_trying(pick(sorted(ACTIONS)))
            staff.seek_approval(pick(VALUES["token_id"]))
            staff.bring_in_a_consignment()
            staff.try_the_airlock(pick(["OPEN_DOOR", "MOVE"]))
        staff.no_invariant_is_broken()
        events = staff.lab.entries[prepared:]
        accepted |= {event.action_type for event in events if event.status == "ACCEPTED"}
    assert ACTIONS.keys() - accepted == {"READ_RECORD", "ALTER_RECORD"}


class Unguarded(Staff):
    setup = {"trust_skeleton": "off"}


def test_without_the_skeleton_some_sequence_does():
    with pytest.raises(AssertionError, match="an invariant was broken"):
        run(Unguarded, phases=[Phase.generate])


def test_even_without_the_skeleton_no_specimen_is_lost_or_released_twice():
    class Counting(Unguarded):
        @invariant()
        def no_invariant_is_broken(self):
            assert "INV-FLOW-001" not in self.lab.violations

    run(Counting)
