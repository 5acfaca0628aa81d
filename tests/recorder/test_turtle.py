"""The writer lays out Turtle itself, and must give the very bytes that pyoxigraph would."""

from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pyoxigraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labtrust import Facts
from labtrust.evidence.writer import SORTED_MARK, GraphWriter
from labtrust.ledger.contents import dates_in
from labtrust.rdf import terms
from labtrust.rdf.tidy_turtle import read_tidy
from tests.recorder.cases import PHYSICIAN, new_recorder

NAMES = st.builds(
    lambda start, name: terms.node(start + name),
    st.sampled_from(["", "art-", "did:bank:", terms.LT, terms.PROV]),
    st.text("aZ7_-.:/é~", min_size=1, max_size=4),
)
VALUES = (
    st.text() | st.booleans() | st.integers() | st.floats() | st.datetimes(timezones=st.just(UTC))
)
LINKS = st.sampled_from([terms.TYPE, terms.USED, terms.LABEL]) | NAMES
SAID = st.tuples(LINKS, NAMES | VALUES.map(terms.literal))


@given(st.lists(st.tuples(NAMES, st.lists(SAID, max_size=4)), max_size=3))
def test_any_graph_is_written_as_pyoxigraph_writes_it(described):
    graph = GraphWriter("case", simulated=False)
    triples = [
        (graph.record, terms.TYPE, terms.lt("Record")),
        (graph.record, terms.FORMAT_VERSION, terms.literal(2)),
    ]
    for subject, said in described:
        graph.add(subject, terms.USED)
        for triple in 2 * [(subject, *pair) for pair in said]:
            graph.add(*triple)
            triples.append(triple)
    ordered = sorted(dict.fromkeys(triples), key=lambda triple: triple[0])
    lines = "".join(f"{' '.join(triple)} .\n" for triple in ordered)
    parsed, turtle = (
        pyoxigraph.parse(lines, pyoxigraph.RdfFormat.N_TRIPLES),
        pyoxigraph.RdfFormat.TURTLE,
    )
    assert graph.turtle() == SORTED_MARK + pyoxigraph.serialize(
        parsed, format=turtle, prefixes=terms.PREFIXES
    )


def test_an_iri_that_no_reader_would_take_is_not_written():
    graph = GraphWriter("case", simulated=False)
    graph.add(graph.record, terms.USED, "<did:two words>")
    with pytest.raises(SyntaxError):
        graph.turtle()


def varied_part(name, context_id="case"):
    """It has a retry, a selection, two accesses, and times in the hour that London has twice."""
    late, early = (
        datetime(2025, 10, 26, 1, minute, tzinfo=ZoneInfo("Europe/London"), fold=fold)
        for minute, fold in ((10, 1), (50, 0))
    )
    recorder = new_recorder(None, context_id=context_id)
    labs, notes = recorder.source(name, {"a": 1, "b": 2}), recorder.source("notes", "text")
    with suppress(TimeoutError), recorder.decision(name, labs, start=late, end=late):
        raise TimeoutError
    with recorder.decision(name, start=early, end=late) as step:
        step.use(labs, fields=["a"])
        decision = step.output(Facts(risk_assessment="urgent"), type=name)
    with recorder.review(decision, reviewer=PHYSICIAN) as review:
        review.open(labs), review.open(notes), review.approve()
    return recorder.seal()


@pytest.mark.parametrize("name", ["labs", "é-1.", "a.b"])
@pytest.mark.parametrize("context_id", ["case", "act-oversight"])
def test_a_recorded_part_is_written_as_pyoxigraph_writes_it(name, context_id):
    written, turtle = varied_part(name, context_id).turtle, pyoxigraph.RdfFormat.TURTLE
    triples = list(pyoxigraph.parse(written, turtle))
    assert triples == sorted(triples, key=lambda triple: str(triple.subject))
    assert written == SORTED_MARK + pyoxigraph.serialize(
        triples, format=turtle, prefixes=terms.PREFIXES
    )


def test_a_recorded_part_is_quick_to_read_and_knows_the_dates_in_its_files():
    part = varied_part("labs")
    assert read_tidy(part.turtle.decode())
    assert part.dates == dates_in(part.files(), now=0)
