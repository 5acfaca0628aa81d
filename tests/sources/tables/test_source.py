"""Tables as evidence, through whole audits."""

import pickle
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from labtrust import validate
from labtrust.audit.engine import Settings, audit
from labtrust.commands.sign import sign_files
from labtrust.errors import InputError
from labtrust.evidence.bundle import WorkflowFiles
from labtrust.sources.tables import account
from labtrust.sources.tables.spec import ROW_CODES
from tests.cli.invoke import labtrust
from tests.sources.tables.lender import (
    DECISIONS,
    GROUPS,
    INPUTS,
    REVIEWS,
    TABLES,
    audited,
    codes,
    plan_of,
    without,
    write_spec,
)
from tests.tables.saved import FORMATS

FIRST_REVIEW = REVIEWS.splitlines(keepends=True)[1]
OWN_OUTCOMES = REVIEWS.replace("verdict", "outcome")


def decisions(old, new):
    return {"decisions": DECISIONS.replace(old, new, 1)}


def reviews(old, new):
    return {"reviews": REVIEWS.replace(old, new, 1)}


ORDINARY = {
    "as it is": {},
    "no groups": {"groups": None},
    "exact repeats": {"decisions": DECISIONS + DECISIONS, "reviews": REVIEWS + FIRST_REVIEW},
    "padded verdict": reviews("approved", " Signed Off "),
    "an override, then the action": reviews("approved", "overridden"),
    "a rejection, and no action": {
        "reviews": REVIEWS.replace("04 09:20:00,approved", "04 09:20:00,no")
    },
    "a rejection, then an override": {
        "reviews": REVIEWS.replace("approved", "rejected", 1)
        + "007,Cy,2025-03-03 09:30:00,2025-03-03 09:40:00,overridden,payslip\n"
    },
    "an override with a row for each document": reviews(
        FIRST_REVIEW,
        "".join(FIRST_REVIEW.replace("approved,", f"overridden,{n} ") for n in range(1, 12)),
    ),
    "own outcomes": {"reviews": OWN_OUTCOMES.replace("approved", "Approve")},
    "a case still in the queue": {"reviews": REVIEWS + "7,Cy,2025-03-04 09:30:00,,pending,\n"},
    "a time with its own zone": decisions("03 10:00:00", "03 05:00:00-05:00"),
    "NULL for not yet": decisions(",,York", ",NULL,York"),
    "a row for each field": {"inputs": "id,feature,value\n007,debt,1\n007,rent,2\n7,debt,1\n"},
    "a placeholder for not yet": decisions(",,York", ",1900-01-01 00:00:00,York"),
    "a table in its own zone": reviews("09:10:00,2025-03-03 09:20", "04:10:00,2025-03-03 04:20")
    | {"evidence": {"reviews": {"file": "reviews.csv", "timezone": "America/New_York"}}},
    "a table with its own dates": reviews("2025-03-04 09:10", "03/04/2025 09:10")
    | {
        "evidence": {
            "date_format": "%d/%m/%Y",
            "reviews": {"file": "reviews.csv", "date_format": "%m/%d/%Y"},
        }
    },
    "features of others": {"inputs": INPUTS + "9,100\n"},
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_tables_pass(name):
    record = audited(**ORDINARY[name])
    assert codes(record) == set()
    assert record.bundles == 2


BREAKS = {
    "never reviewed": (reviews(FIRST_REVIEW, ""), "no_reviewer", "fail"),
    "only listed": (reviews(FIRST_REVIEW, "007,,,,,\n"), "no_reviewer", "fail"),
    "hasty": (reviews("09:20:00", "09:11:00"), "review_too_short", "fail"),
    "nothing opened": (reviews("payslip", "none"), "no_source_opened", "fail"),
    "only the AI's output opened": (
        reviews("payslip", "AI recommendation"),
        "no_source_opened",
        "fail",
    ),
    "letter sent against a rejection": (
        reviews("approved", "rejected"),
        "acted_against_verdict",
        "fail",
    ),
    "an excluded input": (
        {"inputs": INPUTS.replace("income", "Applicant Gender")},
        "excluded_field",
        "fail",
    ),
    "an excluded input in a row of its own": (
        {"inputs": "id,feature,value\n007,gender,f\n7,income,1\n"},
        *("excluded_field", "fail"),
    ),
    "an excluded input in a cell": (
        {"inputs": INPUTS.replace("4200", '"{""a"": [{""gender"": 1}]}"')},
        *("excluded_field", "fail"),
    ),
    "two rows for one id": (
        {"decisions": DECISIONS + "7,decline,,,York\n"},
        "rows_conflict",
        "fail",
    ),
    "no reviews table": ({"reviews": None}, "reviewer_unknown", "unproven"),
    "no name": (reviews("Ann Lee", ""), "reviewer_unknown", "unproven"),
    "a machine's name": (reviews("Ann Lee", "SYSTEM"), "reviewer_unknown", "unproven"),
    "a placeholder for a name": (reviews("Ann Lee", "(blank)"), "reviewer_unknown", "unproven"),
    "an app's name": (reviews("Ann Lee", "merge[bot]"), "reviewer_unknown", "unproven"),
    "a record for a name": (reviews("Ann Lee", "{born: 1980}"), "reviewer_unknown", "unproven"),
    "inputs with only ids": ({"inputs": "id\n007\n7\n"}, "lineage_incomplete", "unproven"),
    "a rounded id": (
        {"decisions": DECISIONS + "1.23457E+15,approve,,,\n"},
        "row_incomplete",
        "unproven",
    ),
    "an error for an outcome": (
        {"decisions": DECISIONS + "8,#REF!,,,\n"},
        "row_incomplete",
        "unproven",
    ),
    "an unknown verdict": (reviews("approved", "escalated"), "verdict_unknown", "unproven"),
    "no sources column": ({"reviews": without(REVIEWS, "sources")}, "source_unknown", "unproven"),
    "no acted_at column": (
        {"decisions": without(DECISIONS, "acted_at")},
        "action_unknown",
        "unproven",
    ),
    "no start column": ({"reviews": without(REVIEWS, "start")}, "times_not_shown", "unproven"),
    "a day with no time": (decisions("03 10:00:00", "03"), "times_not_shown", "unproven"),
    "no zone": ({"evidence": {"timezone": None}}, "time_without_zone", "unproven"),
    "no inputs table": ({"inputs": None}, "lineage_incomplete", "unproven"),
    "no inputs row": ({"inputs": "id,income\n7,1\n"}, "lineage_incomplete", "unproven"),
    "a review of no decision": (
        {"reviews": REVIEWS + "0" + FIRST_REVIEW},
        "review_unmatched",
        "unproven",
    ),
    "no id": ({"decisions": DECISIONS + ",decline,,,\n"}, "row_incomplete", "unproven"),
    "no outcome": ({"decisions": DECISIONS + "Total,,,,\n"}, "row_incomplete", "unproven"),
    "verdicts read as outcomes": (
        {"reviews": OWN_OUTCOMES.replace("approved", "rejected", 1)},
        *("outcomes_unrelated", "unproven"),
    ),
}


@pytest.mark.parametrize("name", BREAKS)
def test_a_break_fails_and_a_gap_is_unproven(name):
    change, code, outcome = BREAKS[name]
    record = audited(**change)
    assert {check.outcome for check in record.checks.values()} - {"pass"} == {outcome}, codes(
        record
    )
    assert code in codes(record)


def test_every_code_of_a_row_has_a_break():
    assert set(ROW_CODES) <= {code for _, code, _ in BREAKS.values()}


def test_an_action_before_the_verdict_fails():
    assert "acted_before_review" in codes(audited(**decisions("03 10:00:00", "03 09:05:00")))


def test_a_review_with_only_an_end_can_show_approval():
    checks = {"temporal_oversight": {"require": ["person", "approval"]}}
    assert codes(audited(checks, reviews=without(REVIEWS, "start"))) == set()


def test_a_column_exempts_however_its_header_is_written():
    checks = {"temporal_oversight": {"exempt_when": {"branch": "Leeds"}}}
    change = reviews(FIRST_REVIEW, "") | decisions("branch", " Branch")
    assert codes(audited(checks, **change)) == set()


def test_the_ais_outcome_is_not_taken_for_the_reviewers_in_one_table():
    both = "id,outcome,at,acted_at,reviewer,end\n1,no,2025-03-03 09:00,2025-03-03 11:00,Bo,2025-03-03 10:00\n"
    evidence = {"reviews": {"file": "decisions.csv", "decision": "id"}}
    checks = {"temporal_oversight": {"require": ["approval"]}}
    assert codes(audited(checks, evidence, decisions=both)) == {"verdict_unknown"}


def test_policy_gives_the_words_for_an_override():
    Path("policy.yaml").write_text("verdicts: {overridden: [geändert]}\n")
    assert (
        codes(audited(spec={"policy": "policy.yaml"}, **reviews("approved", "Geändert"))) == set()
    )


def test_one_reviewer_is_one_person_in_every_case():
    at_once = REVIEWS.replace("Bo,2025-03-04", "ANN  LEE,2025-03-03").replace(
        "04 09:20", "03 09:20"
    )
    checks = {"temporal_oversight": {"min_review_seconds": 400}}
    change = decisions("2025-03-04", "2025-03-03")
    assert codes(audited(checks, reviews=at_once.replace("ANN  LEE", "Bo"), **change)) == set()
    assert codes(audited(checks, reviews=at_once, **change))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
def test_every_format_gives_the_same_findings(suffix):
    texts = TABLES | reviews("09:20:00", "09:11:00")
    for key, text in texts.items():
        rows = [
            [datetime.fromisoformat(c) if c[:4] == "2025" else c or None for c in line.split(",")]
            for line in text.splitlines()
        ]
        Path(f"{key}.{suffix}").write_bytes(FORMATS[suffix](rows))
    record = audited(evidence={key: f"{key}.{suffix}" for key in texts})
    assert codes(record) == {"review_too_short"}


def test_a_glob_joins_files_whose_columns_differ():
    Path("march-1.csv").write_text("\n".join(DECISIONS.splitlines()[:2]))
    Path("march-2.csv").write_text("Note;AT;Outcome;ID\nx;4 March 2025 9:00;approve;7\n")
    record = audited(evidence={"decisions": "march-*.csv"})
    found = [finding for check in record.checks.values() for finding in check.findings]
    assert {(f.bundle, f.file, f.outcome) for f in found} == {("7", "march-2.csv", "unproven")}


def test_a_named_column_must_be_there_and_dates_must_be_clear():
    named = {"decisions": {"file": "decisions.csv", "acted_at": "acted"}}
    (finding,) = audited(evidence=named).checks["shacl"].findings
    assert (finding.outcome, finding.file) == ("error", "decisions.csv")
    assert finding.message == "line 1: no column is named 'acted'; did you mean 'acted_at'?"
    change = decisions("2025-03-04 09:00:00", "04/03/2025 09:00")
    assert codes(audited(**change)) == {"input_unusable"}
    assert codes(audited(evidence={"date_format": "%d/%m/%Y %H:%M"}, **change)) == set()


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"prov": "a.ttl"}, "two kinds of evidence"),
        ({"decisions": None, "prov": "a.ttl"}, "`inputs` belongs with"),
        ({"reviews": "gone.csv"}, "gone.csv: no such file"),
        ({"timezone": "Europe/Londres"}, "unknown time zone"),
        ({"date_format": "%d/%m"}, "expected a day, a month and a year"),
        ({"date_format": "dd/mm/yyyy"}, "expected a day, a month and a year"),
    ],
)
def test_a_mistake_in_the_spec_is_refused(evidence, message):
    with pytest.raises(InputError, match=message):
        plan_of(write_spec(evidence=evidence))


def test_rows_that_are_set_aside_are_counted(monkeypatch):
    monkeypatch.setattr(account, "MAX_LISTED", 1)
    record = audited(decisions=DECISIONS + DECISIONS + ",a,,,\n" * 3, groups=GROUPS + "9,male\n")
    assert [finding.message for finding in record.checks["shacl"].findings] == [
        "row 7 has nothing in the column 'id'",
        "the same is true of 2 more rows, from row 8",
    ]
    assert record.notes == [
        "decisions.csv, rows that repeat another, and count once: 2 (the first is row 5).",
        "groups.csv, rows with an id that no decision has: 1 (the first is row 4).",
    ]


def test_a_period_and_a_waiver_apply():
    change = reviews("09:20:00", "09:11:00")
    record = audited(settings=Settings(since=datetime(2025, 3, 4, tzinfo=UTC)), **change)
    assert (record.bundles, record.bundles_outside_period, codes(record)) == (1, 1, set())
    waiver = {"check": "temporal_oversight", "code": "review_too_short", "bundle": "007"}
    waiver |= {"owner": "Head of credit", "reason": "Known", "expires": "2999-01-01"}
    record = audited(spec={"waivers": [waiver]}, **change)
    assert record.checks["temporal_oversight"].outcome == "waived"


def test_integrity_is_unproven_until_signed_and_fails_after_an_edit():
    plan = plan_of(write_spec({"integrity": {}}))
    assert audit(plan).checks["integrity"].outcome == "unproven"
    assert labtrust("sign", *(f"{key}.csv" for key in TABLES)).exit_code == 0
    record = audit(plan)
    assert record.checks["integrity"].outcome == "pass"
    assert record.notes[0].startswith("Signed after the fact: 4 files")
    Path("reviews.csv").write_text(REVIEWS.replace("Bo", "Cy"))
    assert codes(audit(plan)) == {"file_changed"}


def test_an_export_says_that_it_holds_tables_and_can_be_audited_again():
    spec = write_spec({"integrity": {}, "temporal_oversight": {}})
    sign_files([Path(f"{key}.csv") for key in TABLES])
    assert validate(spec).scenarios[0].checks["integrity"].outcome == "pass"
    packed = labtrust("export", "latest", "--out", "run.zip")
    assert packed.exit_code == 0 and "personal data" in packed.output, packed.output
    for key in TABLES:
        Path(f"{key}.csv").unlink()
    again = labtrust("validate", "run.zip")
    assert again.exit_code == 0, again.output


def test_no_report_shows_a_value_that_no_check_uses():
    change = {"reviews": REVIEWS.replace("approved,payslip", "call Zed Quux,Quux.pdf")}
    record = validate(write_spec(inputs=INPUTS.replace("4200", "Quux"), **change))
    assert codes(record.scenarios[0])
    written = "".join(f.read_text() for f in record.directory.rglob("*") if f.is_file()).lower()
    assert [word for word in ("quux", "leeds", "female") if word in written] == []


def test_a_row_is_the_same_bundle_when_pickled_or_parsed_from_its_file():
    for row in plan_of(write_spec()).source():
        bundle = pickle.loads(pickle.dumps(row)).parse()
        parsed = replace(row, main=WorkflowFiles((), list(row.main.prov))).parse()
        assert parsed.graph.index == bundle.graph.index
        assert dict(parsed.columns) == dict(bundle.columns) and bundle.groups["SEX"]
        kinds = parsed.main.prov.entities, parsed.main.prov.activities, parsed.main.prov.agents
        assert tuple(bundle.sizes()[2:5]) == tuple(map(len, kinds))


def test_diff_names_the_row_that_was_put_right():
    validate(write_spec(**reviews("09:20:00", "09:11:00")))
    validate(write_spec())
    said = labtrust("diff", "v01", "v02").output
    assert "0 new, 1 fixed" in said and "review_too_short" in said
