import pytest
from hypothesis import given
from hypothesis import strategies as st

from labtrust.report.overview import verdict
from labtrust.report.text import failure_text, summary_lines
from tests.report.records import (
    STUDY_CHECKS,
    check,
    finding,
    many_bundles,
    record,
    saying,
    scenario,
    study,
    waiver,
)

WAIVED = check("waived", finding(waiver=0))


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (record(scenario()), "PASSED: 1 check: 1 pass"),
        (
            record(scenario(checks={"a": check(), "b": WAIVED})),
            "PASSED: 2 checks: 1 waived, 1 pass",
        ),
        (record(scenario(checks={"a": check(), "b": check("unproven")})), "FAILED: 2 checks"),
        (record(scenario(checks={"b": WAIVED})), "FAILED: no check passed"),
        (record(scenario(checks={"a": check("not_applicable")})), "FAILED: no check ran"),
        (record(), "FAILED: no check ran"),
        (record(scenario(), problems=["a worker crashed"]), "FAILED: the run itself went wrong"),
        (record(scenario(), complete=False), "INCOMPLETE: nothing failed"),
        (record(scenario(left_out=["shacl"])), "INCOMPLETE: nothing failed"),
    ],
)
def test_the_verdict_is_never_kinder_than_the_record(run, said):
    assert str(verdict(run)).startswith(said)
    assert (verdict(run).word == "FAILED") != run.overall_passed
    assert any(line.startswith(said) for line in summary_lines(run))


def test_a_failure_is_grouped_counted_capped_and_ends_with_its_command():
    text = failure_text(many_bundles(1200).scenarios[0], "temporal_oversight")
    assert text.splitlines() == [
        "FAIL triage::temporal_oversight: 1,200 of 1,200 decisions were reviewed for less than 300 s.",
        "",
        "review_too_short (fail, 1,200 findings in 1,200 bundles)",
        "  - runs/0/prov.ttl, act-review: reviewed for 10 s; expected at least 300 s",
        "  - the same in runs/1, runs/2, runs/3, runs/4",
        "  ... and 1,195 more, all in findings.csv",
        "  Fix: Review for longer.",
        "",
        "Reproduce: labtrust validate triage.yaml --check temporal_oversight",
    ]


def test_a_tests_audit_is_reproduced_by_running_the_test():
    failed = scenario(checks={"a": check("fail")}, kind="test", reproduce="pytest t.py::test")
    assert failure_text(failed, "a").endswith("Reproduce: pytest t.py::test")


def test_a_mutant_is_reproduced_through_pytest():
    failed = scenario(checks={"mutant_a": check("fail")}, reproduce="labtrust validate 'a b.yaml'")
    said = "Reproduce: pytest '--labtrust-spec=a b.yaml' --labtrust-mutate -k mutant_a"
    assert failure_text(failed, "mutant_a").endswith(said)


def test_a_pipelines_mutant_is_reproduced_from_its_spec_and_not_its_run():
    result = check("fail", evidence={"spec": "shop.yaml"})
    failed = scenario(checks={"mutant_a": result}, reproduce="labtrust validate output/runs/v01")
    assert "--labtrust-spec=shop.yaml " in failure_text(failed, "mutant_a")


def test_findings_that_differ_are_each_shown():
    found = [finding(bundle=f"runs/{n}", message=f"{n} s") for n in range(7)]
    text = failure_text(scenario(checks={"a": check("fail", *found)}), "a")
    assert "runs/4/prov.ttl, act-review: 4 s\n  ... and 2 more" in text


@pytest.mark.parametrize(
    "fields",
    [
        {"left_out": ["temporal_oversight"]},
        {"checks": {"temporal_oversight": check("error")}},
        {"checks": {"temporal_oversight": check("unproven")}, "bundles": 0},
    ],
)
def test_a_waiver_whose_check_examined_nothing_is_not_called_unused(fields):
    run = record(scenario(waivers=[waiver("unused")], **fields))
    assert "waiver" not in "".join(summary_lines(run))


def test_a_pass_without_integrity_says_that_no_signature_was_checked():
    lines = summary_lines(record(scenario(checks={"fairness": check()})))
    assert lines[-1].startswith("Note: No signature was checked")


def test_waived_findings_cannot_crowd_out_the_one_that_fails():
    findings = [*[finding(bundle=f"pilot/{n}", waiver=0) for n in range(40)], finding()]
    failed = scenario(checks={"oversight": check("fail", *findings)}, waivers=[waiver()])
    text = failure_text(failed, "oversight")
    assert text.index("runs/17") < text.index("pilot/0")
    assert "Waived by QA lead until 2027-06-30: Pilot ward" in text


def test_a_bundle_that_its_file_does_not_show_is_named():
    failed = scenario(checks={"a": check("fail", finding(file="log.jsonl"))})
    assert "- runs/17, log.jsonl, act-review:" in failure_text(failed, "a")


def test_sixteen_conditions_fit_one_table_of_eighty_columns():
    lines = summary_lines(record(*study()))
    assert max(map(len, lines)) <= 80
    assert lines[0].split() == ["trust_ablations", *map(str, range(16))]
    assert [line.split()[0] for line in lines[1:11]] == list(STUDY_CHECKS)
    assert lines[4].split()[1:] == ["ok", "x"] * 8


def test_each_axis_has_a_column_and_an_expected_failure_its_reason():
    conditions = study()
    rows = [line.split() for line in summary_lines(record(*conditions))]
    start = rows.index(["log_granularity", "load"])
    assert rows[start + 1 : start + 3] == [["0", "full", "0"], ["1", "minimal", "0"]]
    said = failure_text(conditions[1], "temporal_oversight")
    assert "Expected, because logging is minimal." in said


def test_a_finding_names_its_reviewer_and_no_place_twice():
    found = [finding(reviewer="Dr Osei"), finding(bundle=None, file="a.csv", subject="a.csv")]
    text = failure_text(scenario(checks={"a": check("fail", *found)}), "a")
    assert "- runs/17/prov.ttl, act-review, reviewer Dr Osei: reviewed" in text
    assert "- a.csv: reviewed" in text


def test_a_failure_among_many_conditions_is_shown_under_its_own_number():
    conditions = study(200)
    conditions[173].checks["shacl"] = check("fail", finding())
    lines = summary_lines(record(*conditions))
    assert max(map(len, lines)) <= 80
    heads = [line for line in lines if line.startswith("trust_ablations")]
    rows = [line for line in lines if line.startswith("shacl")]
    assert (heads[-1].split()[-1], rows[-1].split()[-1]) == ("173", "F")
    assert "... and 152 more in report.html; failed ones are shown first" in lines


def test_the_summary_says_what_qualifies_a_pass():
    passed = scenario(
        left_out=["shacl"],
        not_requested=["negative_proof"],
        bundles_outside_period=3,
        simulated=True,
        unsigned_files=["prov.ttl"],
        notes=["A smoke run."],
        waivers=[waiver("unused"), waiver("expired", code="no_reviewer"), waiver(code="in_use")],
    )
    text = " ".join(" ".join(summary_lines(record(passed))).split())
    for said in (
        "shacl not run",
        "The run is incomplete",
        "not asked for: negative_proof",
        "3 bundles were outside the period",
        "The evidence is simulated",
        "A smoke run.",
        "No verified signature covers 1 file: prov.ttl",
        "Unused waiver in triage: temporal_oversight: review_too_short",
        "Expired waiver in triage: temporal_oversight: no_reviewer",
    ):
        assert said in text
    assert "in_use" not in text


@given(st.text())
def test_no_text_can_steer_a_terminal(text):
    name = f"a{text}\x1b[2J\r\nPASSED\u202e\x9b"
    run = saying(name)
    lines = [*summary_lines(run), *failure_text(run.scenarios[0], name).split("\n")]
    assert all(line.isprintable() and not line.startswith("PASSED") for line in lines)


def test_wrapping_starts_no_line_with_a_ci_command():
    lines = summary_lines(record(scenario(), notes=["x" * 72 + " ::error::forged"]))
    assert lines[-1] == "  | ::error::forged"
