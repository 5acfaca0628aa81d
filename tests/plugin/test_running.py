"""The record and pytest's exit code agree, however the run goes."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import xmlschema

from tests.cli.invoke import labtrust
from tests.world import SIGNER, STRANGER, public, read_report, too_short, write_project

SPEC = ("--labtrust-spec", "triage.yaml")
JUNIT = "--junitxml=junit.xml"
OVERSIGHT = "temporal_oversight"


def state():
    report = read_report()
    return report["overall_passed"], report["complete"]


def junit():
    """The number of failures, and the suite's properties."""
    suite = ElementTree.parse("junit.xml").find("testsuite")
    said = [f"{it.get('name')}={it.get('value')}" for it in suite.iter("property")]
    return int(suite.get("failures")), "\n".join(said)


def test_a_passing_run_is_green_reported_and_sealed(pytester, passing):
    result = pytester.runpytest(*SPEC)
    result.assert_outcomes(passed=10)
    result.stdout.fnmatch_lines(
        ["*labtrust*", "integrity * pass", "PASSED*", "Report: output/runs/v01/report.html"]
    )
    assert (result.ret, state()) == (0, (True, True))
    assert {"summary.md", "report.html"} < {path.name for path in Path("output/latest").iterdir()}
    assert labtrust("verify", "v01").exit_code == 0


def test_a_failure_shows_findings_and_no_traceback(pytester, failing):
    result = pytester.runpytest(*SPEC, JUNIT)
    result.assert_outcomes(passed=9, failed=1)
    assert junit()[0] == 1
    result.stdout.fnmatch_lines(
        [
            "FAIL: 1 of 2 decisions was reviewed for less than 300 s.",
            "*runs/1/prov.ttl*review time is 60 s; expected at least 300 s",
            "*Fix: *",
            "Reproduce: labtrust validate triage.yaml*",
        ]
    )
    result.stdout.no_fnmatch_line("*.py:*")
    assert (result.ret, state()) == (1, (False, True))


def test_the_command_line_gives_the_same_record(pytester, failing):
    pytester.runpytest(*SPEC)
    assert labtrust("validate", "triage.yaml").exit_code == 1
    first, second = (read_report(f"output/runs/{run}") for run in ("v01", "v02"))
    undated = {"created_at": None, "as_of": None}
    assert first | undated == second | undated


@pytest.mark.parametrize(
    ("arguments", "ret", "passed"),
    [(["-k", "signature"], 0, True), (["-k", OVERSIGHT], 1, False), (["-x"], 1, False)],
)
def test_a_partial_run_says_what_it_left_out(pytester, failing, arguments, ret, passed):
    assert (pytester.runpytest(*SPEC, JUNIT, *arguments).ret, state()) == (ret, (passed, False))
    failures, said = junit()
    assert failures == ret
    assert f"labtrust_verdict={'INCOMPLETE' if passed else 'FAILED'}" in said
    assert "labtrust_examined=2 bundles" in said
    assert "labtrust_note=Left out of this run: " in said
    scenario = read_report()["scenarios"][0]
    assert "pii_detachment" in scenario["left_out"]
    assert "pii_detachment" not in scenario["checks"]


def test_last_failed_runs_only_the_failures(pytester, failing):
    pytester.makepyfile(test_other="def test(): assert False")
    pytester.runpytest(*SPEC, "test_other.py").assert_outcomes(passed=9, failed=2)
    pytester.runpytest(*SPEC, "test_other.py", "--lf").assert_outcomes(failed=2, deselected=9)
    assert state() == (False, False)


def test_a_waived_check_is_xfailed_and_alone_is_not_green(pytester):
    waiver = {
        "check": OVERSIGHT,
        "code": "review_too_short",
        "owner": "QA",
        "reason": "Pilot",
        "expires": "2999-01-01",
    }
    write_project(".", [too_short()], waivers=[waiver])
    result = pytester.runpytest(*SPEC)
    result.assert_outcomes(passed=9, xfailed=1)
    assert (result.ret, state()) == (0, (True, True))
    assert (pytester.runpytest(*SPEC, JUNIT, "-k", OVERSIGHT).ret, state()) == (1, (False, False))
    assert junit()[0] == 1
    for said in (
        "FAILED: no check passed",
        "less than 300 s. Waived by QA until 2999-01-01: Pilot",
    ):
        assert said in Path("junit.xml").read_text()


@pytest.mark.parametrize(
    ("mark", "ret", "recorded"), [("xfail", 1, (False, True)), ("skip", 0, (True, False))]
)
def test_a_mark_cannot_hide_a_failure_from_the_record(pytester, failing, mark, ret, recorded):
    pytester.makeconftest(
        f"def pytest_collection_modifyitems(items): [i.add_marker('{mark}') for i in items if i.name == '{OVERSIGHT}']"
    )
    assert (pytester.runpytest(*SPEC, JUNIT).ret, state()) == (ret, recorded)
    assert junit()[0] == ret


def test_another_tests_failure_keeps_the_record_red(pytester, passing):
    pytester.makepyfile(test_other="def test(): assert False")
    assert (pytester.runpytest(*SPEC, "test_other.py").ret, state()) == (1, (False, True))


def stopping_at_shacl(pytester, statement):
    pytester.makeconftest(
        f"import os\ndef pytest_runtest_setup(item):\n    if item.name == 'shacl': {statement}"
    )


def test_an_interrupt_leaves_a_red_incomplete_record(pytester, passing):
    stopping_at_shacl(pytester, "raise KeyboardInterrupt")
    result = pytester.runpytest(*SPEC, JUNIT, no_reraise_ctrlc=True)
    assert junit()[0] == 1
    assert (result.ret, state()) == (pytest.ExitCode.INTERRUPTED, (False, False))


def test_a_kill_leaves_no_verdict_under_latest(pytester, passing):
    pytester.runpytest(*SPEC)
    stopping_at_shacl(pytester, "os._exit(9)")
    assert pytester.run(sys.executable, "-m", "pytest", *SPEC).ret == 9
    assert not Path("output/latest/validation_report.json").exists()
    assert labtrust("validate").exit_code == 2
    assert labtrust("verify", "v01").exit_code == 0


def test_a_crashed_worker_leaves_a_red_incomplete_record(pytester, passing):
    stopping_at_shacl(pytester, "os._exit(9)")
    result = pytester.run(sys.executable, "-m", "pytest", *SPEC, "-n", "1")
    assert (result.ret, state()) == (1, (False, False))
    assert read_report()["scenarios"][0]["left_out"] == ["shacl"]
    assert "crashed" in read_report()["problems"][0]


def test_xdist_workers_share_one_pass_and_one_run(pytester):
    Path("counting.py").write_text(
        "import labtrust\n@labtrust.check\ndef counts(graph):\n    with open('passes', 'a') as f: f.write('x')"
    )
    write_project(".", [too_short()], checks=["counts"], plugins="counting.py")
    result = pytester.run(sys.executable, "-m", "pytest", *SPEC, "-n", "2", "--html=pytest.html")
    result.assert_outcomes(passed=10, failed=1)
    assert (result.ret, state()) == (1, (False, True))
    assert Path("passes").read_text() == "x"
    assert [run.name for run in Path("output/runs").iterdir()] == ["v01"]
    assert "review_too_short" in Path("pytest.html").read_text()


def test_out_names_the_run_and_a_sealed_one_is_refused(pytester, passing):
    assert pytester.runpytest(*SPEC, "--labtrust-out=run", "--junitxml=run/junit.xml").ret == 0
    assert not Path("output").exists()
    assert labtrust("verify", "run").exit_code == 0
    for used, cause in [("run", "sealed"), ("runs", "new or empty folder")]:
        result = pytester.runpytest(*SPEC, f"--labtrust-out={used}")
        assert result.ret == pytest.ExitCode.USAGE_ERROR
        result.stderr.fnmatch_lines([f"*{cause}*"])


def test_trust_replaces_the_specs(pytester, passing):
    Path("others.yaml").write_text(f"signers: {{'{SIGNER}': {public(STRANGER)}}}")
    pytester.runpytest(*SPEC, "--labtrust-trust=others.yaml").assert_outcomes(passed=9, failed=1)
    assert labtrust("validate").exit_code == 1


def test_junit_is_valid_and_holds_no_payload(pytester, outside_data):
    hostile = too_short().set("context_id", "ctx-\x01<b>&").payload({"postcode": "SECRET"})
    write_project(".", [hostile])
    result = pytester.runpytest(*SPEC, "--junitxml=junit.xml")
    xmlschema.validate("junit.xml", outside_data / "junit" / "junit-10.xsd")
    assert "suppressed_feature" in Path("junit.xml").read_text()
    written = [path.read_text() for path in (Path("junit.xml"), *Path("output/latest").iterdir())]
    assert not any("SECRET" in text for text in (*written, result.stdout.str()))


def test_junit_is_not_green_when_the_run_cannot_be_sealed(pytester, passing, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("labtrust.commands.run.seal", full)
    assert pytester.runpytest(*SPEC, JUNIT).ret == 1
    failures, said = junit()
    assert (failures, "PASSED" in said) == (1, False)
    assert "labtrust_verdict=FAILED: the run could not be written: No space left" in said


def test_junit_names_no_absolute_path(pytester):
    Path("broken.py").write_text("1 / 0")
    write_project(".", [too_short()], plugins="broken.py")
    assert pytester.runpytest(*SPEC, JUNIT).ret == pytest.ExitCode.INTERRUPTED
    assert ">broken.py" in Path("junit.xml").read_text()


def test_the_shipped_study_passes_with_its_negative_controls(pytester, monkeypatch):
    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", "1")
    result = pytester.runpytest("--labtrust-spec", "trust_ablations.yaml", "--junitxml=junit.xml")
    assert Path("junit.xml").read_text().count('<property name="labtrust_note" value="Smoke') == 1
    assert (result.ret, state()) == (0, (True, True))
    full, no_skeleton = (scenario["checks"] for scenario in read_report()["scenarios"][:2])
    assert all(check["passed"] for check in full.values())
    reasons = {
        "integrity": "hash_mismatch",
        OVERSIGHT: "no_reviewer",
        "workflow_isolation": "shared_entity",
    }
    for name, code in reasons.items():
        assert no_skeleton[name]["outcome"] == "expected_fail"
        assert code in {finding["code"] for finding in no_skeleton[name]["findings"]}
    assert "data:image/svg" in Path("output/latest/report.html").read_text()
    assert labtrust("validate", "--scenario", "trust_ablations/cond_0").exit_code == 0


def test_jobs_limits_the_processes_that_simulate_a_study(pytester, monkeypatch):
    given = []
    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", "1")
    monkeypatch.setattr("labtrust.study.runner.run_conditions", lambda *it: given.append(it[-1]))
    pytester.runpytest("--labtrust-spec=trust_ablations.yaml", "--labtrust-jobs=1", "-k", "cond_0")
    assert given == [1]


def test_a_published_study_runs_unchanged_and_fails_for_want_of_expectations(
    pytester, outside_data
):
    spec = outside_data / "study-specs" / "trust_ablations.v0.1.yaml"
    assert (pytester.runpytest(f"--labtrust-spec={spec}").ret, state()) == (1, (False, True))
    checks = [c for scenario in read_report()["scenarios"] for c in scenario["checks"].values()]
    assert {check.get("outcome") for check in checks} <= {"pass", "fail", "unproven", None}
