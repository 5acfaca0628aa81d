"""What real exports lack, repeat or spell their own way."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from labtrust.audit.engine import Settings
from tests.sources.tables.lender import DECISIONS, REVIEWS, audited, codes, plan_of, write_spec

OVERSIGHT = {"temporal_oversight": {}}
ALONE = {"inputs": None, "groups": None}


def findings(checks=OVERSIGHT, **changed):
    return audited(checks, **ALONE, **changed).checks["temporal_oversight"].findings


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("04", set()),
        ("03", {"verdict_unknown"}),
        ("02", {"acted_before_review", "review_time_unknown"}),
    ],
)
def test_a_letters_bare_date_is_put_in_order_with_a_review_on_another_day(day, expected):
    decisions = DECISIONS.replace("03 09:00:00,2025-03-03 10:00:00", f"01 09:00:00,2025-03-{day}")
    assert {finding.code for finding in findings(decisions=decisions)} == expected


@pytest.mark.parametrize(
    ("at", "outcome"),
    [
        ("", "unproven"),
        ("1970-01-01 00:00:00", "unproven"),
        ("2025-03-03", "pass"),
        ("2025-03-04", "unproven"),
        ("2025-03-05", "fail"),
    ],
)
def test_a_review_must_be_shown_to_follow_its_decision(at, outcome):
    record = audited(OVERSIGHT, decisions=DECISIONS.replace("2025-03-04 09:00:00", at), **ALONE)
    assert record.checks["temporal_oversight"].outcome == outcome


def test_a_rejection_with_no_end_is_not_hidden_by_an_approval():
    reviews = REVIEWS + "007,Cy,2025-03-03 09:30:00,,rejected,payslip\n"
    assert {it.code for it in findings(reviews=reviews)} == {"verdict_unknown"}


def test_a_review_with_no_time_does_not_meet_a_deadline():
    checks = {"temporal_oversight": {"require": ["person"], "review_within": "P3D"}}
    found = findings(checks, reviews="decision,reviewer,end\n007,Bo,2025-06-01\n7,Bo,2025-06-01\n")
    assert {it.code for it in found} == {"review_time_unknown"}


def test_a_reviews_bare_date_shows_that_it_came_before_the_decision():
    checks = {"temporal_oversight": {"require": ["person"]}}
    (early,) = findings(
        checks, reviews="decision,reviewer,end\n007,Bo,2025-03-03\n7,Bo,2025-03-03\n"
    )
    assert (early.bundle, early.code) == ("7", "review_before_ai_end")


def test_one_table_repeats_a_decision_beside_each_review():
    both = (
        "id,outcome,at,acted_at,band,reviewer,end,verdict\n"
        "1,no,2025-03-03 09:00,,low,Bo,2025-03-03 10:00,approved\n"
        "1,no,2025-03-03 09:00,,high,Cy,2025-03-03 11:00,approved\n"
    )
    evidence = {"reviews": {"file": "decisions.csv", "decision": "id"}}
    checks = {"temporal_oversight": {"require": ["person"], "exempt_when": {"band": "low"}}}
    check = audited(checks, evidence, decisions=both, **ALONE).checks["temporal_oversight"]
    assert (check.outcome, check.evidence["decisions_exempt"]) == ("pass", 0)
    (conflict,) = findings(checks, evidence=evidence, decisions=both.replace("no", "yes", 1))
    assert (
        conflict.message == "row 3 has the id of row 2, and another value in the column 'outcome'"
    )


def verdicts(own, decided=("decline", "approve"), evidence=None, header="outcome"):
    decisions = "id,outcome\n" + "".join(f"{n},{word}\n" for n, word in enumerate(decided))
    reviews = f"decision,{header}\n" + "".join(f"{n},{word}\n" for n, word in enumerate(own))
    spec = write_spec(OVERSIGHT, evidence, decisions=decisions, reviews=reviews, **ALONE)
    cases = plan_of(spec).source().cases()
    return [(it.verdict(case.outcome), it.outcome) for case in cases for it in case.reviews]


def test_an_outcome_in_other_words_is_no_override():
    agreed = [("approved", "decline"), ("approved", "approve")]
    assert verdicts(["Declined", "Approved"]) == verdicts(["deny", "approve"]) == agreed
    assert verdicts(["Accepted", "approve"])[0] == ("overridden", "approve")
    assert verdicts(["reject"], ["decline", "reject"]) == [("overridden", "reject")]


def test_a_column_that_the_spec_names_is_not_also_another_keys_default():
    evidence = {"reviews": {"file": "reviews.csv", "outcome": "verdict"}}
    assert verdicts(["reject"], ["reject"], evidence, "verdict") == [("approved", "reject")]


def test_a_faulty_row_is_a_finding_only_in_its_own_periods():
    decisions = DECISIONS + (
        "8,decline,2025-06-01 00:30,,\n8,approve,2025-06-01 00:30,,\n,decline,2025-06-05,,\n"
    )
    reviews = REVIEWS + "9,Bo,2025-06-07 09:00Z,2025-06-07 09:10Z,approved,payslip\n"
    checks = {"temporal_oversight": {"review_within": "P2D"}}

    def night(day, decisions=decisions):
        since = datetime(2025, 5, 31, tzinfo=UTC) + timedelta(days=day)
        settings = Settings(since=since, until=since + timedelta(days=1))
        record = audited(checks, settings=settings, decisions=decisions, reviews=reviews, **ALONE)
        return codes(record) - {"period_empty", "no_reviewer"}, record.notes

    assert night(0)[0] == night(2)[0] == {"rows_conflict"}  # made on 31 May in UTC, and then due
    assert night(7)[0] == {"row_incomplete", "review_unmatched"}
    found, notes = night(1)
    assert not found and sum("outside the period" in note for note in notes) == 3
    assert night(1, decisions + ",decline,,,\n")[0] == {"row_incomplete"}


def test_a_table_in_another_encoding_is_read_once_the_spec_names_it():
    Path("excel.csv").write_text(
        REVIEWS.replace("Bo", "Zoë").replace("04 09:20", "04 09:11"), "cp1252"
    )
    (refusal,) = findings(evidence={"reviews": "excel.csv"})
    assert refusal.message.startswith("line 3: ") and "`encoding`" in refusal.message
    (hasty,) = findings(evidence={"reviews": {"file": "excel.csv", "encoding": "windows-1252"}})
    assert hasty.reviewer == "zoë"


def test_a_tables_own_zone_gives_no_offset_to_an_hour_that_came_twice():
    evidence = {"reviews": {"file": "reviews.csv", "timezone": "America/New_York"}}
    (refusal,) = findings(evidence=evidence, reviews=REVIEWS.replace("03-04 09", "11-02 01"))
    assert refusal.message.startswith("line 3: column 'start': the clocks of America/New_York")


def test_an_unknown_verdict_leaves_the_action_on_an_exempt_row_unproven():
    checks = {"temporal_oversight": {"exempt_when": {"outcome": "decline"}}}
    (held,) = findings(checks, reviews=REVIEWS.replace("approved", "on hold", 1))
    assert (held.bundle, held.code, held.outcome) == ("007", "verdict_unknown", "unproven")
