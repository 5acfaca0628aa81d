"""What is read of one decision, and which period it and its reviews are in."""

import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from labtrust.checks.base import Context
from labtrust.checks.population.fairness import Fairness, _lateness
from labtrust.checks.population.fairness_options import FairnessOptions
from labtrust.checks.population.members import CountedDecision, _about, fact, outcome_in, population
from labtrust.checks.population.plain_rows import plain_row
from labtrust.checks.population.reviewer_behaviour import ReviewerBehaviour
from labtrust.checks.population.reviewer_options import ReviewerOptions
from labtrust.checks.population.window import PeriodWindow
from labtrust.decisions.detection import Named
from labtrust.decisions.rows import DecisionRow, Effort, ReviewVerdict, Sitting
from labtrust.decisions.times import microseconds
from labtrust.evidence.bundle import BundleFiles, File, WorkflowFiles
from labtrust.sources.base import DatedFiles
from labtrust.sources.tables.bundle import RowFiles
from labtrust.sources.tables.cases import ReviewRow, TableCase
from tests.world import NOW, World


def day(number):
    return datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=number - 1)


def at(number):
    return microseconds(day(number))


PARIS = ZoneInfo("Europe/Paris")
PERIOD = Context(NOW, since=day(10), until=day(20))


def decision(*verdicts, made=None, **effort):
    efforts = [
        Effort(f"p{n}", f"p{n}", [Sitting(f"r{n}", at(1), at(1) + 10**8)], [it], **effort)
        for n, it in enumerate(verdicts)
    ]
    return CountedDecision(DecisionRow("", "d", None, made, {"loan": ["yes"]}, efforts), {}, {})


def test_a_fact_is_one_word_or_number():
    facts = {"Loan": ["yes", "yes"], "two": ["a", "b"], "mixed": ["a", {}], "flag": [True]}
    assert [fact(facts, name) for name in ("loan", "two", "mixed", "flag", "x")] == [
        *("yes", None, None, "true", None)
    ]
    assert fact({"list": [["a"]]}, "list") is None


def test_the_outcome_is_the_named_fact_or_the_only_one():
    assert [outcome_in({"loan": ["yes"]}, name) for name in (None, "loan", "x")] == [
        *("yes", "yes", None)
    ]
    assert outcome_in({"outcome": ["yes"]}, "loan") == "yes"
    assert outcome_in({"loan": ["yes"], "score": [1]}, None) is None
    assert outcome_in({"loan": [""]}, None) is None
    in_table = decision()._replace(columns={"band": "A", "blank": ""})
    assert [in_table.outcome(name) for name in ("band", "blank", None)] == ["A", None, "yes"]


def test_the_truth_may_not_be_known_yet():
    member = decision()._replace(columns={"truth": "a", "paid": " Pending"}, table_truth="b")
    assert (member.truth(None), member.truth("truth"), member.truth("paid")) == ("b", "a", None)
    assert member._replace(table_truth=None).truth(None) == "a"


def test_the_last_dissent_that_was_not_withdrawn_stands():
    def overridden(when, instead, **more):
        return ReviewVerdict("overridden", when, {"loan": [instead]}, **more)

    approved, odd = ReviewVerdict("approved", 5), ReviewVerdict(None, 5)
    for verdicts, result, when in [
        ((overridden(3, "b"), overridden(2, "a"), approved), ("overridden", "b"), 3),
        ((overridden(None, "b"), overridden(2, "a")), ("overridden", "a"), 2),
        ((overridden(2, "a", stood_until=5), approved), ("approved", None), None),
        ((ReviewVerdict("rejected", None),), ("rejected", None), None),
        ((odd, approved), ("unknown", None), None),
        ((), ("unreviewed", None), None),
    ]:
        member = decision(*verdicts)
        assert (member.standing(None), member.changed_at()) == (result, when)


def test_a_users_check_gets_no_name_or_length_that_the_evidence_lacks():
    member = decision(ReviewVerdict(None, None), standing="unnamed", is_only_a_wait=True)
    row = plain_row("b", member, PERIOD)
    assert (row["id"], row["verdict"], row["final_outcome"]) == ("b", "unknown", None)
    silent = member.row._replace(efforts=[member.row.efforts[0]._replace(verdicts=())])
    assert plain_row("b", member._replace(row=silent), PERIOD)["reviews"][0]["verdict"] is None
    assert row["reviews"] == [{"reviewer": None, "verdict": "unknown", "at": None, "seconds": None}]


def test_a_review_is_told_apart_by_what_was_said_before_it():
    def looks(member):
        check, sittings = ReviewerBehaviour(ReviewerOptions(), PERIOD), set()
        return [check._look(member, it, sittings) for it in [*member.row.efforts] * 2]

    said = [("rejected", at(2)), ("approved", at(3)), (None, at(4)), ("approved", None)]
    seen = looks(decision(*(ReviewVerdict(*it) for it in said)))
    assert [(it.kind[-1], it.disagrees) for it in seen[:4]] == [
        *((None, True), ("rejected", False), ("approved", None), (None, False))
    ]
    assert [it.repeated for it in seen] == [False] * 4 + [True] * 4
    for effort in ({"standing": "unnamed"}, {"is_only_a_wait": True}):
        assert looks(decision(ReviewVerdict("approved", at(2)), **effort))[0].spans == []


def test_a_reviews_kind_of_case_and_truth_do_not_depend_on_spelling():
    check = ReviewerBehaviour(ReviewerOptions(case_mix=["queue", "absent"]), PERIOD)
    member = decision(ReviewVerdict("approved", at(2)))._replace(columns={"queue": "Hard"})
    (effort,) = member.row.efforts
    look = check._look(member, effort, set())
    assert (look.kind, look.truth) == (("yes", "hard", None, None), None)
    assert check._look(member._replace(table_truth="YES"), effort, set()).truth == "yes"
    fairness = Fairness(FairnessOptions(by=[["queue"]], favourable=["yes"]), PERIOD)
    assert fairness._profile(member) == (("Hard",), "yes", "approved", None, None)
    # An override may state more than the outcome.
    changed = decision(ReviewVerdict("overridden", at(2), {"loan": ["NO"], "why": ["debt"]}))
    assert fairness._profile(changed).instead == "no"


@pytest.mark.parametrize(("sealed", "reviews"), [(15, 1), (25, 0), (6, 0)])
def test_a_review_counts_in_the_period_in_which_it_was_first_recorded(sealed, reviews):
    main = World().bundle().main
    files = DatedFiles("c", main, arrived=[NOW + timedelta(days=sealed)])
    period = Context(NOW, since=NOW + timedelta(days=10), until=NOW + timedelta(days=20))
    examined = ReviewerBehaviour(ReviewerOptions(), period).examine(files.parse())
    assert (examined.examined, examined.idle) == (reviews, True)


def test_beside_a_decision_with_the_named_fact_one_without_it_is_left_out():
    loan = decision().row
    rows = [loan._replace(facts={"route": ["a"]}), loan]
    assert (_about("Loan", rows), _about("other", rows)) == ([loan], rows)


def window(*arrived, context=PERIOD):
    files = DatedFiles("c", WorkflowFiles(), arrived=list(map(day, arrived)))
    return PeriodWindow(SimpleNamespace(files=files), context)


@pytest.mark.parametrize(
    ("made", "changed", "arrived", "expected"),
    [
        (12, 15, [12, 15], []),
        (12, 20, [12, 20], ["changed_after"]),
        (5, None, [15], ["recorded"]),
        (5, None, [2, 15], ["recorded"]),
        (5, None, [5, 15], []),  # its case only got another part
        (5, None, [25], []),
        (5, 25, [15], ["recorded", "changed_after"]),
        (5, 15, [16], ["recorded"]),
        (5, 15, [], ["changed"]),
        (5, 7, [5, 15], ["changed"]),
        (5, 7, [5, 7], []),
        (5, 25, [5, 25], []),
        (None, None, [15], []),
    ],
)
def test_what_a_period_saw_late(made, changed, arrived, expected):
    verdicts = [ReviewVerdict("rejected", at(changed))] if changed else []
    member = decision(*verdicts, made=made and at(made))
    assert list(_lateness(member, window(*arrived))) == expected


def test_either_end_makes_a_period():
    ends = [{}, {"since": NOW}, {"until": NOW}]
    assert [window(context=Context(NOW, **it)).is_bounded for it in ends] == [False, True, True]


def test_a_bare_date_is_in_the_period_of_its_local_midnight():
    def member(cell, zone=PARIS):
        reviews = [("a", "2025-03-12"), ("b", "2025-03-14")]
        rows = tuple(
            ReviewRow("r", f"<{p}>", None, end, None, "", "no", None) for p, end in reviews
        )
        case = TableCase("1", "d", "yes", cell, None, None, None, None, rows, {}, {})
        return population(RowFiles.of(case, zone).parse(zone), PERIOD, Named()).everyone[0]

    dated, hour = member("2025-03-10"), 3600 * 10**6
    assert (dated.row.made_at, dated.changed_at()) == (at(10) - hour, at(14) - hour)
    assert member("2025-03-10", None).row.made_at == at(10)
    assert sorted(map(dated.reviewed_at, dated.row.efforts)) == [at(12) - hour, at(14) - hour]
    assert member("2025-03-10T09:00:00").row.made_at == at(10) + 8 * hour


def test_without_a_graph_each_payload_item_that_states_the_outcome_is_a_decision():
    def outcomes(*envelopes, outcome="loan"):
        listed = [{"context_id": id_, "semantic_payload": items} for id_, items in envelopes]
        files = BundleFiles("b", WorkflowFiles([File("e.json", json.dumps(listed).encode())]))
        found = population(files.parse(), Context(NOW), Named(), outcome)
        return [member.outcome(outcome) for member in found.members]

    yes, no, other = {"loan": "yes"}, {"loan": "no"}, {"score": 1}
    assert outcomes(("a", [other]), ("a", [yes, no]), ("a", [yes, no]), ("b", [other])) == [
        *("yes", "no", None)
    ]
    assert outcomes(("a", ["some text", yes])) == ["yes"]
    assert outcomes((None, [yes]), (None, [yes])) == ["yes", "yes"]
    assert outcomes(("a", [yes]), outcome=None) == []
