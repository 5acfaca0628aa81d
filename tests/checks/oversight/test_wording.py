"""What the record says: each finding's message, the summary, the notes and the counts."""

from datetime import timedelta

import pytest

from labtrust.decisions.outcomes import comparable
from labtrust.decisions.times import shown
from tests.checks.oversight import test_check, test_control, test_foreign
from tests.checks.oversight.test_check import CHECK, NORMAL_EXEMPT, classed, same
from tests.checks.oversight.test_control import (
    AFTERWARDS,
    APPROVAL,
    never_reviewed,
    sending,
)
from tests.checks.oversight.test_foreign import NOT_YET_DUE, beside_a_good_case, failed
from tests.checks.tables import cases
from tests.world import START, World, audit_worlds, run_check

WORLDS = test_check.BREAKS | test_control.BREAKS | test_foreign.ALL
MESSAGES = {
    "no deciding role": "no software has a deciding role, and the spec names no decision",
    "a misspelt decision": "the graph has no entity advise",
    "no end": "expected one end time with a date, a time and a zone, found none",
    "a word for a time": "expected one end time with a date, a time and a zone, found yesterday",
    "a microsecond short": "review time is 299.999 s; expected at least 300 s",
    "the same minutes in two bundles": "review time is 200 s (400 s, shared with other decisions); expected at least 300 s",
    "two people's glances": "review time is 200 s; expected at least 300 s",
    "a glance beside a longer one": "review time is 200 s; expected at least 300 s",
    "a tab left open": "a review ran unbroken for 28800 s; expected at most 14400 s",
    "a review dated 2099": "it ends at 2099-01-01T01:00:00+00:00, after the time of the audit",
    "a review that ends after its sealing": "it ends at 2026-03-02T09:08:20+00:00, after its own sealing",
    "a patient": "expected a reviewer whose role policy lists as human or deciding",
    "a reviewer with no name": "the evidence names no person as the reviewer",
    "a reviewer who is software in the next bundle": "its reviewer is recorded as software in runs/1",
    "an action before two verdicts": "send started at 2026-03-02T09:01:10+00:00; expected after a verdict, and the first came at 2026-03-02T09:08:20+00:00",
    "an override at a glance between two letters": "before later, review time is 5 s; expected at least 300 s",
    "a hold between two letters": "later started at 2026-03-02T09:13:20+00:00, after a further review whose output is no verdict",
    "sent after a rejection by software and the reviewer": "if job had an effect, the decision has acted_against_verdict",
    "too small a sample": "1 of 11 exempt decisions reviewed; expected at least 2 (10%)",
    "a second output": "no human used aside or anything derived from it. Its step has several outputs; if only one is the decision, name it with `decision`",
    "a batch, of which the spec names the first": "no human used advice-2 or anything derived from it",
    "a second decision": "no human used advice2 or anything derived from it",
}
REVIEWED = "1 decision reviewed for at least 400 s (minimum 300 s)"
NO_ACTION = "No action on a reviewed decision was recorded, so none was checked."
NOT_REQUIRED = "These parts of oversight were not required: "
SUMMARIES = {
    "nothing done": (same, {}, REVIEWED, [NO_ACTION]),
    "sent": (sending(600), {}, f"{REVIEWED}; 1 acted on, each after a verdict", []),
    "sent first": (sending(70), AFTERWARDS, REVIEWED, [f"{NOT_REQUIRED}approval."]),
    "a person only": (
        same,
        {"require": "person"},
        "1 decision reviewed",
        [f"{NOT_REQUIRED}time, source, approval."],
    ),
    "approval only": (
        same,
        APPROVAL,
        "1 decision judged",
        [f"{NOT_REQUIRED}person, time, source.", NO_ACTION],
    ),
    "pending": (
        never_reviewed,
        NOT_YET_DUE,
        "0 decisions judged; 1 pending",
        ["1 decision is pending: not yet reviewed, and not yet due."],
    ),
    "pending, for approval only": (
        never_reviewed,
        NOT_YET_DUE | APPROVAL,
        "0 decisions judged; 1 pending",
        [
            f"{NOT_REQUIRED}person, time, source.",
            "1 decision is pending: not yet reviewed, and not yet due.",
        ],
    ),
    "reviewed before it is due": (same, NOT_YET_DUE, REVIEWED, [NO_ACTION]),
    "failed": (
        beside_a_good_case(failed("a", 0)),
        {},
        f"{REVIEWED}; 1 that failed before deciding",
        [NO_ACTION],
    ),
    "a failure after the review": (lambda w: w.add(failed("a", 600)), {}, REVIEWED, [NO_ACTION]),
    "sampled": (
        lambda w: classed(w, '"normal"'),
        NORMAL_EXEMPT | {"sample": 1},
        "0 decisions judged; 1 exempt",
        [
            "1 decision was exempt from review, because ex:class is normal.",
            "1 of the exempt decisions had a full review as a sample.",
        ],
    ),
    "nothing to sample": (same, NORMAL_EXEMPT | {"sample": 1}, REVIEWED, [NO_ACTION]),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_a_finding_says_what_was_found(name):
    _, change, *options = WORLDS[name]
    findings = run_check(CHECK, change(World()), *options).findings
    assert MESSAGES[name] in [it.message for it in findings]


@cases(SUMMARIES)
def test_a_pass_says_what_was_and_was_not_checked(case):
    change, options, message, notes = case
    worlds = change(World())
    record = audit_worlds(worlds if isinstance(worlds, list) else [worlds], {CHECK: options})
    assert (record.checks[CHECK].message, record.notes) == (message, notes)


def test_the_evidence_lists_the_parts():
    evidence = run_check(CHECK, World(), {"require": ["time", "person"]}).evidence
    assert evidence["parts_required"] == ["person", "time"]
    assert evidence["parts_not_required"] == ["source", "approval"]


def test_a_short_review_names_the_reviewer_who_came_nearest():
    _, change = WORLDS["a glance beside a longer one"]
    assert [it.reviewer for it in run_check(CHECK, change(World())).findings] == ["physician"]


def test_no_review_is_a_failure_whatever_the_times():
    world = never_reviewed(World()).swap("; prov:endedAtTime @60", "")
    found = {it.code: it.outcome for it in run_check(CHECK, world).findings}
    assert found == {"time_missing": "unproven", "no_reviewer": "fail"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sample": 0.1}, "give `exempt_when` too"),
        ({"min_review_seconds": 20000}, "above `max_review_seconds`"),
    ],
)
def test_options_that_disagree_are_refused(options, cause):
    result = run_check(CHECK, World(), options)
    assert result.outcome == "error" and cause in result.message


@pytest.mark.parametrize(
    ("value", "options", "is_due"),
    [
        ("high", NORMAL_EXEMPT, True),
        ("normal", NORMAL_EXEMPT, False),
        ("normal", NORMAL_EXEMPT | {"sample": 1}, True),
        ("normal", {"only_when": {"ex:class": "high"}, "sample": 1}, True),
    ],
)
def test_a_case_is_in_the_period_in_which_a_review_of_it_falls_due(value, options, is_due):
    night = {"since": START + timedelta(days=1), "until": START + timedelta(days=2)}
    world = classed(never_reviewed(World()), f'"{value}"')
    checks = {"integrity": {}, CHECK: options | {"review_within": "P1D"}}
    assert audit_worlds([world], checks, settings=night).bundles == is_due


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Not Approved", "not_approved", True),
        (1.0, "1", True),
        ("007", 7, False),
        ("A+", "A-", False),
        ("A-", "A", False),
        ("1-2a", "12a", False),
        ("score<600", "score>600", False),
    ],
)
def test_a_value_matches_the_specs_however_it_is_typed(one, other, is_same):
    assert (comparable(one) == comparable(other)) == is_same


def test_a_time_beyond_the_calendar_is_shown_at_its_end():
    assert (shown(10**20)[:4], shown(-(10**20))[:4]) == ("9999", "0001")
