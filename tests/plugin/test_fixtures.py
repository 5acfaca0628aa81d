import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from labtrust.cli import app
from tests.recorder.cases import KEY

PRELUDE = """
import pytest
from labtrust import Facts, Recorder, SimulatedClock

@pytest.fixture
def case(labtrust_recorder):
    def record(minutes):
        first = labtrust_recorder(scope="healthcare", risk_level="high")
        with first.decision("decision", first.source("labs", {"potassium": 6.4})) as step:
            step.output(Facts(risk_assessment="urgent"))
        second = labtrust_recorder.resume(first)
        with second.review("decision", reviewer="did:hospital:physician") as review:
            review.open("labs")
            labtrust_recorder.clock.advance(minutes=minutes)
        return second
    return record

def test_good(case, labtrust_audit):
    assert labtrust_audit(case(5), risk_level="high").simulated
"""
HASTY = 'labtrust_audit(case(1), risk_level="high")'


def run(pytester, body, *options, arguments="case, labtrust_audit", mark=""):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    pytester.makepyfile(test_it=f"{PRELUDE}\n{mark}\ndef test_more({arguments}):\n{lines}")
    result = pytester.runpytest("test_it.py", *options)
    record = json.loads(Path("output/latest/validation_report.json").read_text())
    assert record["overall_passed"] == (result.ret == 0), "the record and the exit code disagree"
    return result, {it["scenario"].partition("::")[2]: it["checks"] for it in record["scenarios"]}


def oversight(scenarios):
    return {name: it.get("temporal_oversight", {}).get("outcome") for name, it in scenarios.items()}


def validates():
    return CliRunner().invoke(app, ["validate"]).exit_code == 0


def test_a_failing_audit_shows_its_findings_and_turns_the_run_red(pytester):
    result, scenarios = run(pytester, HASTY)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*review_too_short*", "*Fix:*"])
    result.stdout.no_fnmatch_line("*fixtures_audit*")
    assert oversight(scenarios) == {"test_good": "pass", "test_more": "fail"}
    assert not validates()


@pytest.mark.parametrize(
    ("body", "mark", "options"),
    [
        (f"with pytest.raises(AssertionError, match='review_too_short'): {HASTY}", "", ["-n2"]),
        (f"with pytest.raises(pytest.fail.Exception): {HASTY}", "", []),
        (HASTY, "@pytest.mark.xfail(strict=True)", []),
    ],
)
def test_a_failure_that_the_test_expects_leaves_the_run_green(pytester, body, mark, options):
    result, scenarios = run(pytester, body, *options, mark=mark)
    assert result.ret == 0
    assert oversight(scenarios) == {"test_good": "pass", "test_more": "expected_fail"}
    assert validates()


def test_a_failure_in_teardown_is_not_taken_for_an_expected_one(pytester):
    body = f"request.addfinalizer(lambda: {HASTY})"
    result, scenarios = run(pytester, body, arguments="case, labtrust_audit, request")
    assert (result.ret, oversight(scenarios)["test_more"]) == (1, "fail")


def test_tampering_after_an_audit_changes_no_verdict_and_an_expected_error_is_left_out(pytester):
    body = """\
recorder = case(5)
labtrust_audit(recorder, checks="integrity")
(recorder.folder / "envelope.json").write_text("{")
with pytest.raises(AssertionError, match="not valid JSON"):
    labtrust_audit(recorder.folder, checks="integrity")"""
    result, scenarios = run(pytester, body)
    assert (result.ret, list(scenarios)) == (0, ["test_good", "test_more"])
    assert validates()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("labtrust_audit(case(5), risk='high')", "unknown key 'risk'"),
        ("labtrust_audit(case(5), checks='integrty')", "did you mean 'integrity'"),
        ("labtrust_audit('nowhere', risk_level='low')", "no file matches"),
    ],
)
def test_a_mistake_in_the_call_does_not_satisfy_a_test_that_expects_a_finding(
    pytester, call, message
):
    result, _ = run(pytester, f"with pytest.raises(AssertionError): {call}")
    assert result.ret == 1
    assert message in result.stdout.str()


def test_a_spec_sets_the_requirements_and_arguments_override_it(pytester):
    pytester.mkdir("gate")
    Path("gate/signers.yaml").write_text(KEY.signers_yaml())
    Path("gate/spec.yaml").write_text(
        "scenario: gate\nevidence: {prov: absent.ttl}\ntrust: signers.yaml\n"
        "checks: {integrity: , temporal_oversight: {min_review_seconds: 30}}"
    )
    body = """\
labtrust_audit(case(1), spec="gate/spec.yaml", trust=None)
with pytest.raises(AssertionError, match="signer_unknown"):
    labtrust_audit(case(1), spec="gate/spec.yaml")"""
    result, scenarios = run(pytester, body)
    assert (result.ret, list(scenarios)) == (0, ["test_good", "test_more", "test_more (2)"])


def test_other_workflows_are_held_apart(pytester):
    body = """\
with pytest.raises(AssertionError, match="shared_entity"):
    labtrust_audit(case(5), others={"twin": case(5)}, risk_level="high")"""
    assert run(pytester, body)[0].ret == 0


def test_simulated_evidence_from_elsewhere_needs_allowing(pytester):
    body = """\
Recorder("found", scope="healthcare", risk_level="low", clock=SimulatedClock()).seal()
with pytest.raises(AssertionError, match="simulated_evidence"):
    labtrust_audit("found", checks="integrity")
labtrust_audit("found", checks="integrity", allow_simulated=True)"""
    assert run(pytester, body)[0].ret == 0


def test_it_audits_the_bundles_of_a_spec(pytester):
    body = "labtrust_audit(labtrust_bundle, checks=['integrity', 'workflow_isolation'])"
    arguments = "labtrust_bundle, labtrust_audit"
    result, scenarios = run(
        pytester, body, "--labtrust-spec=builtin:education", arguments=arguments
    )
    assert result.ret == 0
    assert scenarios["test_more[education]"]["workflow_isolation"]["passed"]


@pytest.mark.parametrize(("minutes", "passes"), [(5, True), (1, False)])
def test_a_recording_that_no_test_audits_can_be_validated_later(pytester, minutes, passes):
    pytester.makepyfile(f"{PRELUDE}\ndef test_only_records(case): case({minutes})")
    assert pytester.runpytest("-k", "only_records").ret == 0
    assert validates() == passes


def test_an_audit_includes_a_later_part_that_is_still_open(pytester):
    pytester.makepyfile(
        PRELUDE
        + """
def test_later(case, labtrust_recorder, labtrust_audit):
    reviewed = case(5)
    later = labtrust_recorder.resume(reviewed)
    with later.decision("second", later.source("id", "x", type="identity_data")) as step:
        step.output(Facts(risk_assessment="routine"))
    labtrust_audit(reviewed, risk_level="high")
"""
    )
    result = pytester.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*excluded_type*"])
