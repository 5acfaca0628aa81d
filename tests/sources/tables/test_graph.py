"""What a case's graph says when its cells are bare dates, empty, or not there at all."""

from datetime import UTC

import pytest

from labtrust.decisions.detection import Named
from labtrust.evidence import vocabulary as lt
from labtrust.evidence.bundle import BundleFiles, File, WorkflowFiles
from labtrust.rdf import terms
from labtrust.rdf.terms import GENERATED_AT
from labtrust.rules.policy import Policy
from labtrust.sources.tables import graph
from labtrust.sources.tables.bundle import RowFiles
from labtrust.sources.tables.cases import ReviewReader, TableCase
from labtrust.sources.tables.graph import ACTION, DECISION, review_node, verdict_node
from labtrust.sources.tables.joined_reviews import add_reviews
from labtrust.sources.tables.minutes import case_in_order

POLICY = Policy()
READER = ReviewReader(POLICY)


def time(cell):
    """`03` is the third of March, and `03 09:00:00` a time on it."""
    return cell and "2025-03-" + cell.replace(" ", "T")


def review(start=None, end=None, verdict="ok", outcome=None, sources=None, who="Ann"):
    return READER.read("reviews.csv", [who, time(start), time(end), verdict, outcome, sources])


def case(*reviews, at="03 09:00:00", acted_at="", fields=None):
    cells = "1", "decisions.csv", "no", time(at), time(acted_at), None, fields, "inputs.csv"
    return TableCase(*cells, reviews or None, {}, {})


def bundle(*reviews, zone=UTC, **cells):
    return RowFiles.of(case(*reviews, **cells), zone).parse(zone)


def said(workflow, node, predicate):
    return [terms.text_of(it) for it in workflow.graph.objects(node, predicate)]


@pytest.mark.parametrize(
    ("at", "times", "order_unknown", "came_too_soon"),
    [
        ("03", [], False, False),
        ("03", [(None, "04")], False, False),
        ("03", [("03 23:50:00", "04 00:10:00")], True, False),
        ("03", [(None, "04 10:00:00"), (None, "02 10:00:00")], True, True),
        ("03", [(None, None)], True, False),
        ("", [(None, "02 10:00:00")], True, False),
        ("03 09:00:00", [(None, "02 10:00:00")], False, False),  # its own time shows that
    ],
)
def test_a_decisions_bare_date_orders_only_the_reviews_of_other_days(
    at, times, order_unknown, came_too_soon
):
    workflow = bundle(*(review(*its) for its in times), at=at).main
    assert ("order" in said(workflow, DECISION, lt.CANNOT_SHOW)) == order_unknown
    assert bool(said(workflow, DECISION, GENERATED_AT)) == came_too_soon


@pytest.mark.parametrize(
    ("end", "ended"),
    [("02", ["02 23:59:59+00:00"]), ("03", []), ("", []), ("02 10:00:00", ["02 10:00:00"])],
)
def test_a_reviews_bare_date_gets_a_time_only_if_all_of_it_is_too_soon(end, ended):
    workflow = bundle(review(end=end)).main
    assert said(workflow, review_node(1), terms.ENDED_AT) == list(map(time, ended))


@pytest.mark.parametrize(
    ("at", "times", "zone", "started"),
    [
        ("03 09:00:00", (None, "03 10:00:00"), UTC, "04 00:00:00"),
        ("", (None, "03 10:00:00"), UTC, "04 00:00:00"),
        ("04 09:00:00", (None, "05 10:00:00"), UTC, "04 09:00:00"),
        ("03 09:00:00", ("04 23:50:00", "05 00:10:00"), UTC, None),
        ("03 09:00:00", ("05 00:00:00", "05 00:10:00"), UTC, None),  # two clocks may differ
        ("03 09:00:00", ("03", "03 10:00:00"), UTC, None),
        ("03 09:00:00", ("03 10:00:00", None), UTC, None),
        ("03 09:00:00", (None, "03 10:00:00Z"), None, None),
        ("03 09:00:00", None, UTC, None),
    ],
)
def test_an_actions_bare_date_gets_a_time_only_if_no_review_touches_it(at, times, zone, started):
    workflow = bundle(*[review(*times)] if times else [], at=at, acted_at="04", zone=zone).main
    found = said(workflow, ACTION, terms.STARTED_AT)
    assert found == ([time(f"{started}+00:00")] if started else [])


@pytest.mark.parametrize(
    ("acted_at", "times", "followed"),
    [
        ("03 10:05:00", [("03 10:00:00", "03 10:10:00"), ("03 11:00:00", "03 11:10:00")], 1),
        ("03 09:59:00", [("03 10:00:00", "03 10:10:00")], None),
        ("03", [("03 10:00:00", "03 10:10:00")], 1),
        ("03", [], None),
    ],
)
def test_an_action_during_the_first_review_is_taken_to_follow_it(acted_at, times, followed):
    reviews = (review(*its, "overridden") for its in times)
    assert graph.followed_override(case(*reviews, acted_at=acted_at), UTC) == followed


@pytest.mark.parametrize(
    ("verdict", "outcome", "stated"),
    [
        ("Signed off", "yes", ["approved"]),
        ("escalated", None, ["escalated"]),
        ("rang Jo Doe", None, ["unrecognised"]),
        ("overridden", None, ["overridden"]),
        ("", "yes", ["overridden", "yes"]),
        (None, "No", ["approved"]),
        ("", "", []),
    ],
)
def test_a_verdict_comes_from_its_cell_or_else_from_the_reviewers_outcome(verdict, outcome, stated):
    row = review(verdict=verdict, outcome=outcome, sources="payslip")
    its = bundle(row, acted_at="04", fields=("pay",))
    found = [it for key in (lt.VERDICT, lt.OUTCOME) for it in said(its.main, verdict_node(1), key)]
    assert (found, row.verdict("no"), row.outcome) == (stated, [*stated, None][0], outcome or "")
    prov = its.main.prov
    assert its.sizes()[2:5] == (len(prov.entities), len(prov.activities), len(prov.agents))


def test_a_finding_names_the_file_of_its_subject():
    workflow = bundle(review()).main
    files = [workflow.file_of(it) for it in (verdict_node(1), graph.INPUTS, DECISION, None)]
    assert files == ["reviews.csv", "inputs.csv", "decisions.csv", "decisions.csv"]
    assert bundle().main.file_of(DECISION) == "decisions.csv"


def test_a_case_is_in_the_period_of_each_review_and_without_a_time_in_every_one():
    made, (reviewed,) = bundle(review(end="05 10:00:00"), at="").activity_times()
    assert (made, reviewed.day) == ([None], 5)
    assert [[it.day for it in its] for its in bundle().activity_times()] == [[3]]
    assert bundle().rows[0].efforts == []


def test_an_action_without_seconds_follows_every_verdict_of_its_minute():
    reviews = [review(end=end) for end in ("03 10:00:40", None, "03 10:00:20")]
    ordered = case_in_order(case(*reviews, acted_at="03 10:00:00"), {"acted_at"}, UTC)
    assert ordered.acted_at == time("03 10:00:40+00:00")


def traced(*reviews):
    """Decisions at 09:00 and 11:00, and one with no time, from a source that shows no review."""
    triples = [(terms.jh("at9"), lt.CANNOT_SHOW, mark) for mark in ('"reviews"', '"sources"')]
    for name, end in {"at9": "03 09:00:00Z", "at11": "03 11:00:00Z", "untimed": None}.items():
        step, output = terms.jh(name), terms.jh(f"art-{name}")
        triples += [(step, terms.TYPE, terms.ACTIVITY), (step, terms.ROLE, '"decision"')]
        triples += [(output, terms.TYPE, terms.ENTITY), (output, terms.GENERATED_BY, step)]
        triples += [(step, terms.ASSOCIATED_WITH, terms.jh("model")), (output, lt.OUTCOME, '"no"')]
        triples += [(step, terms.ENDED_AT, f'"{time(end)}"^^<{terms.XSD}dateTime>')] * bool(end)
    text = "".join(f"{' '.join(triple)} .\n" for triple in triples)
    workflow = BundleFiles("1", WorkflowFiles((), [File("p.ttl", text.encode())])).parse(UTC).main
    add_reviews(workflow, reviews, {"start"}, POLICY.roles, Named())
    return workflow


@pytest.mark.parametrize(
    ("end", "reviewed"), [("03 10:00:00", {"at9"}), ("03 12:00:00", {"at9", "at11"})]
)
def test_a_joined_review_covers_the_decisions_that_existed_when_it_ended(end, reviewed):
    used = traced(review(end=end)).graph.objects(review_node(1), terms.USED)
    assert set(used) == {terms.jh(f"art-{name}") for name in (*reviewed, "untimed")}


@pytest.mark.parametrize(
    ("sources", "lacks"), [([], ["sources"]), (["a", None], ["sources"]), (["a", ""], [])]
)
def test_a_joined_table_shows_what_traces_cannot(sources, lacks):
    workflow = traced(*(review(sources=it) for it in sources))
    assert said(workflow, terms.jh("at9"), lt.CANNOT_SHOW) == lacks
    assert (terms.jh("at9") in workflow.graph.edges(lt.CANNOT_SHOW)) == bool(lacks)
