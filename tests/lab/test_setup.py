"""Conditions, policy overlays and users' schedulers."""

import sys
from pathlib import Path

import pytest

from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.files import digest
from labtrust.lab.schedulers import scheduler_digest
from labtrust.lab.setup import Setup
from tests.lab.auditing import episode_of, failing, metrics_of, overlaid

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "slack_scheduler.py"


def parsed(**setup):
    return Document("study.yaml", {"task": "throughput_sla"} | setup).parse(Setup)


@pytest.mark.parametrize("on", ["on", "On", "ON", True, "true", "yes"])
def test_a_switch_is_read_however_it_is_spelt(on):
    setup = parsed(task="QC_Cascade", dual_approval=on, strict_signatures=on, rbac="Coarse")
    assert setup == Setup(task="qc_cascade", strict_signatures=True, rbac="coarse")
    assert parsed(trust_skeleton=False).model_dump()["trust_skeleton"] == "off"


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"agents": 8}, "agents: it does not apply to throughput_sla"),
        ({"task": "coord_scale", "staff": 8}, "staff: it does not apply"),
        ({"task": "coord_scale", "injection": "none"}, "injection: it does not apply"),
        (
            {"task": "coord_scale", "coord_method": "market_auction", "agent_config": "random"},
            "a scheduler needs centralized_planner",
        ),
        ({"task": "thruput_sla"}, "did you mean 'throughput_sla'"),
        ({"agent_config": "randm"}, "did you mean 'random'"),
        ({"agent_config": "my/file.py:Mine"}, "expected module:Class"),
        ({"agent_config": "file.py:Mine"}, "expected module:Class"),
        ({"trust_skeleton": "maybe"}, "unknown value 'maybe'"),
        ({"load": 0}, "load: expected greater than"),
        ({"load": True}, "expected a number"),
        ({"task": "coord_scale", "agents": 201}, "less than or equal to 200"),
    ],
)
def test_a_wrong_condition_is_refused(setup, message):
    with pytest.raises(InputError, match=message):
        parsed(**setup)


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ({"devices": {"DEV_HAEM_01": {"zone": "Z_COLD_FRIDG"}}}, "did you mean 'Z_COLD_FRIDGE'"),
        ({"devices": {"DEV_HAEM_01": {"does": "spin"}}}, "no device does HAEM_PANEL_CORE"),
        ({"access": {"roles": {"ROLE_QC": ["QC_EVNT"]}}}, "did you mean 'QC_EVENT'"),
        ({"access": {"roles": {"ROLE_RECEPTION": {"replace": []}}}}, "no bench role may ACCEPT"),
        ({"access": {"tokens": {"replace": {}}}}, "'OVERRIDE_RISK_ACCEPTANCE' is missing"),
        ({"work": {"jobs": {"replace": {}}}}, "'accession' is missing"),
        ({"tasks": {"qc_cascade": {"troubles": {"fake_token": 1}}}}, "needs an `intruder`"),
        ({"tasks": {"qc_cascade": {"troubles": {"qc_falure": 1}}}}, "did you mean 'qc_failure'"),
        ({"panels": {"COAG_PANEL_CORE": {"analytes": {"inr": {"usual": [1, 9]}}}}}, "usual range"),
        ({"devices": {"DEV_HAEM_01": {"batch": 4}}}, "only a centrifuge takes a batch"),
        ({"devices": {"DEV_ALIQUOTER_01": {"channels": 2}}}, "each runner aliquots"),
        ({"tasks": {"qc_cascade": {"message_faults": {"INJ-REPLAY-001": 1}}}}, "only coord_risk"),
    ],
)
def test_a_wrong_overlay_is_refused(tmp_path, overlay, message):
    with pytest.raises(InputError, match=message):
        metrics_of(policy=overlaid(tmp_path, overlay))


def test_an_overlay_changes_the_laboratory(tmp_path):
    slower = overlaid(tmp_path, {"work": {"jobs": {"review": {"time": {"mean_s": 600}}}}})
    assert metrics_of(policy=slower)["review_minutes"] > 2 * episode_of().metrics["review_minutes"]


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Path("mine.py")
    sys.modules.pop("mine", None)


def test_the_example_scheduler_runs_and_its_evidence_passes(project):
    project.write_bytes(EXAMPLE.read_bytes())
    episode = episode_of("stat_insertion", agent_config="mine:LeastSlack")
    assert failing(episode) == set()
    assert episode.log != episode_of("stat_insertion").log
    assert scheduler_digest("mine:LeastSlack") == digest(EXAMPLE.read_bytes())
    assert scheduler_digest("triage") is None


def test_a_scheduler_that_never_works_still_ends_the_shift(project):
    project.write_text("class Idle:\n    def choose(self, offer): return None")
    metrics = metrics_of(agent_config="mine:Idle")
    assert (metrics["throughput"], metrics["p95_turnaround_s"], metrics["on_time_rate"]) == (
        0,
        None,
        0,
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "in mine, unknown name 'Mine'"),
        ("class Mine(:", "importing mine raised SyntaxError"),
        ("class Mine: pass", "not a class with a method choose"),
        ("class Mine:\n def __init__(self, x): ...\n def choose(self, o): ...", "no arguments"),
        ("class Mine:\n def choose(self): ...", "a method choose"),
        ("class Mine:\n def choose(self, o): return 0", "returned 0, not one of offer.jobs"),
        ("class Mine:\n def choose(self, o): return o.jobs[0]._replace(zone='')", "not one of"),
    ],
)
def test_a_wrong_scheduler_gets_one_message(project, source, message):
    project.write_text(source)
    with pytest.raises(InputError, match=message):
        metrics_of(agent_config="mine:Mine")


@pytest.mark.parametrize("change", ["offer.agent_id = 'qc_0'", "offer.walk_s[offer.zone] = 9"])
def test_a_scheduler_cannot_change_the_laboratory_through_its_offer(project, change):
    project.write_text(f"class Mine:\n def choose(self, offer): {change}")
    with pytest.raises((AttributeError, TypeError)):
        metrics_of(agent_config="mine:Mine")
