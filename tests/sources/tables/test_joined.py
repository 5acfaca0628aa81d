"""Tables of reviews and groups, joined to recorded evidence."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from labtrust import Facts, Recorder
from labtrust.audit.engine import Settings
from labtrust.commands.sign import sign_files
from labtrust.evidence.keys import ensure_key, signers_yaml
from labtrust.sources.base import Scope
from tests.cli.invoke import labtrust
from tests.sources.tables.histories import FOLDERS, START, PastCase, PastReview, as_tables, record
from tests.sources.tables.lender import audited, codes, plan_of, write_spec

OVERSIGHT = {"temporal_oversight": {}}


def case(number):
    at = START + timedelta(days=number)
    review = PastReview("Ann Lee", at, at + timedelta(minutes=6), "approved", True)
    return PastCase(f"case-{number}", "decline", at, [review], at + timedelta(hours=1))


CASES = [case(0), case(1)]
REVIEWS = as_tables(CASES)["reviews"]


@pytest.fixture(autouse=True)
def _recorded_without_reviews():
    record(CASES, with_reviews=False)


def joined(checks=OVERSIGHT, evidence=FOLDERS, reviews=REVIEWS, **more):
    return audited(
        checks, evidence, reviews=reviews, decisions=None, inputs=None, groups=None, **more
    )


def test_a_table_supplies_the_reviews_that_the_recording_lacks():
    assert "no_reviewer" in codes(joined(reviews=None))
    assert codes(joined()) == set()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("09:06:00", "09:01:00", {"review_too_short"}),
        ("approved", "rejected", {"acted_against_verdict"}),
        ("application", "", {"no_source_opened"}),
        ("case-0", "case-00", {"review_unmatched", "no_reviewer"}),
    ],
)
def test_a_joined_review_is_judged_like_any_other(old, new, expected):
    assert (
        expected
        <= codes(joined(reviews=REVIEWS.replace(old, new, 1)))
        <= {*expected, "acted_before_review"}
    )


def test_a_reviewers_own_outcome_is_compared_with_the_recorded_one():
    own = REVIEWS.replace("verdict", "outcome")
    assert codes(joined(reviews=own.replace("approved", "Decline"))) == set()
    assert codes(joined(reviews=own.replace("approved", "Denied"))) == set()
    assert codes(joined(reviews=own.replace("approved", "approve"))) == {"acted_against_verdict"}


def test_an_outcome_is_not_compared_with_a_decision_that_says_both_yes_and_no():
    with Recorder("evidence/both", context_id="both", scope="credit", risk_level="high") as its:
        with its.decision(
            "decision", its.source("application", {}), start=START, end=START
        ) as step:
            decision = step.output(Facts(credit_decision="decline", last_year="approve"))
        later = START + timedelta(hours=1)
        with its.action("letter", decision, start=later, end=later):
            pass
    own = REVIEWS.replace("verdict", "outcome").replace("approved", "decline")
    row = own.splitlines()[1].replace("case-0", "both").replace("Ann Lee", "Bo")
    assert codes(joined(reviews=own + row.replace("decline", "approve"))) == {"verdict_unknown"}


def test_a_review_without_seconds_may_start_in_the_minute_of_the_decision():
    record([PastCase("half", "decline", START + timedelta(seconds=30), [], None)], ())
    reviews = REVIEWS + "half,Bo,2025-03-03 09:00:00+00:00,2025-03-03 09:09:00+00:00,approved,a\n"
    assert codes(joined(reviews=reviews)) == {"review_before_ai_end"}
    assert codes(joined(reviews=reviews.replace(":00+00:00", "Z"))) == set()


def test_a_bare_date_before_the_recorded_decision_is_too_early():
    early = REVIEWS + "case-1,Bo,,2020-01-01,approved,application\n"
    assert "review_before_ai_end" in codes(joined(reviews=early))


def test_the_signed_evidence_is_verified_as_it_was_and_the_table_needs_its_own_signature():
    key = signers_yaml(ensure_key().public).strip().split(": ")
    Path("signers.yaml").write_text(f"{key[0]}: {{key: '{key[1]}', not_after: 2900-01-01}}\n")
    late = REVIEWS.replace("2025", "2999")
    checks = ["integrity", "artifact_registry", "pii_detachment", "forwarding_policy", "shacl"]
    spec = {"trust": "signers.yaml"}
    assert codes(joined(checks, reviews=late, spec=spec)) == {"file_unsigned"}
    sign_files([Path("reviews.csv")])
    assert codes(joined(checks, reviews=late, spec=spec)) == set()
    graph = next(Path("evidence/case-0").glob("prov*.ttl"))
    graph.write_text(graph.read_text() + "\n")
    assert joined(checks, reviews=late, spec=spec).checks["integrity"].outcome == "fail"


def test_groups_reach_the_bundle_and_not_its_graph():
    tables = dict.fromkeys(["decisions", "inputs", "reviews"])
    spec = write_spec(OVERSIGHT, FOLDERS, groups="id,sex\ncase-1,female\n", **tables)
    bundles = [stored.read().parse() for stored in plan_of(spec).source()]
    assert [bundle.groups.get("sex") for bundle in bundles] == [None, "female"]
    assert "female" not in str(bundles[1].graph.index)


def test_reviews_join_a_ledger():
    added = labtrust("ledger", "add", "evidence.db", *Path("evidence").iterdir())
    assert added.exit_code == 0, added.output
    assert codes(joined(evidence={"ledger": "evidence.db"})) == set()


def test_a_review_that_only_the_table_has_puts_a_ledgers_case_in_its_period():
    assert labtrust("ledger", "add", "evidence.db", *Path("evidence").iterdir()).exit_code == 0
    night = Settings(since=START.replace(day=20, hour=0), until=START.replace(day=21, hour=0))

    def audit_with(*rows, settings=night):
        checks = {"temporal_oversight": {"require": ["person", "time"]}}
        reviews = "\n".join(["decision,reviewer,start,end,verdict", *rows])
        return joined(checks, {"ledger": "evidence.db"}, reviews, settings=settings)

    late = "case-0,Bo,2025-03-19 23:55,2025-03-20 00:01,approved"
    record = audit_with(late)
    assert (record.bundles, record.bundles_outside_period, codes(record)) == (1, 1, set())
    long_ago = "case-0,Bo,2020-01-01 10:00,2020-01-01 10:09,approved"
    assert audit_with(long_ago, settings=Settings(until=START.replace(year=2021))).bundles == 1
    # A review that ended before midnight still took its share of the reviewer's time.
    record = audit_with(late, "case-1,Bo,2025-03-19 23:50,2025-03-19 23:59,approved")
    assert (record.bundles, len(codes(record))) == (1, 1)


def test_a_graph_with_no_envelope_joins_by_its_folders_name():
    assert codes(joined(evidence={"each": "evidence/*", "prov": "prov*.ttl"})) == set()


def test_a_review_of_an_unknown_case_is_one_finding_of_each_check():
    checks = OVERSIGHT | {"reviewer_behaviour": {}}
    record = joined(checks, reviews=REVIEWS + "case-9,Bo,,,approved,\n")
    for check in record.checks.values():
        assert [it.code for it in check.findings].count("review_unmatched") == 1


def test_a_review_joins_the_decision_that_the_spec_names():
    for graph in Path("evidence").glob("*/prov*.ttl"):
        graph.write_text(graph.read_text().replace('"decision"', '"scoring"'))
    assert "decision_not_found" in codes(joined())
    assert codes(joined({"temporal_oversight": {"decision": "art-decision"}})) == set()


def joined_source(evidence=FOLDERS, **tables):
    tables = dict.fromkeys(["decisions", "inputs", "groups"]) | {"reviews": REVIEWS} | tables
    return plan_of(write_spec(OVERSIGHT, evidence, **tables)).source()


def test_a_mutant_is_parsed_from_its_own_files_and_keeps_its_reviews():
    first, second = joined_source()
    mutant = replace(first, main=second.main).parse()
    assert mutant.main.context_id == "case-1" and mutant.main.joined


def test_an_export_of_a_period_is_not_blamed_for_the_reviews_of_other_cases():
    source = joined_source(reviews=REVIEWS + "case-9,Bo,,,approved,\n")
    source.narrow(Scope(excerpt=True))
    assert source.findings("temporal_oversight") == []


def test_groups_alone_join_a_ledgers_period_and_keep_its_dates():
    assert labtrust("ledger", "add", "evidence.db", *Path("evidence").iterdir()).exit_code == 0
    groups = "id,sex\ncase-0,f\ncase-0,m\ncase-1,f\n"
    source = joined_source({"ledger": "evidence.db"}, reviews=None, groups=groups)
    source.narrow(Scope(since=START))
    assert [(bool(it.sealed), it.groups["sex"], it.batch) for it in source] == [
        (True, "f", None)
    ] * 2
    assert [it.code for it in source.findings("fairness")] == ["rows_conflict"]
    shown = source.authenticity(Scope().trust, START)
    assert shown.examined == source._inner.authenticity(Scope().trust, START).examined + 1


def test_a_bundle_that_cannot_be_read_is_left_for_the_audit_to_report():
    for envelope in Path("evidence").glob("*/envelope*.json"):
        envelope.write_text("{")
    assert len(list(joined_source())) == 2
