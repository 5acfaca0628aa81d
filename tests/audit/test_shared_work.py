"""Sharing work between bundles of one structure changes no result.

conftest.py compares each shared result with the bundle's own. Here bundles that are nearly alike
are audited together, so that a difference which the structure missed would show.
"""

import re
from contextlib import suppress
from datetime import timedelta
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labtrust import Facts, Recorder, SigningKey, validate
from labtrust.checks.negative_proof import NegativeProof
from labtrust.decisions.reading import Reading
from labtrust.decisions.times import microseconds
from labtrust.evidence.structure import sharing
from labtrust.evidence.structure.particulars import NotSharedError, Particulars, naming
from labtrust.evidence.structure.stand_in import StandIn
from labtrust.findings import Finding
from labtrust.rdf.terms import LABEL, name_of, text_of
from tests.world import START, World, audit_worlds, sha256, statement

CHECKS = {
    "temporal_oversight": {"review_within": "P1D"},
    "negative_proof": {"exclude": "biometric"},
    "workflow_isolation": {"allow_shared": "scan"},
}
LETTER = """\
:verdict lt:verdictOn :advice ; prov:generatedAtTime @490 ; rdfs:label "Verdict" .
:send a prov:Activity ; prov:wasAssociatedWith :sensor ; prov:used :advice, :verdict .
:send lt:acts true ; prov:startedAtTime @510 ; prov:endedAtTime @520 ."""
SWAPS = [
    (":scan", ":findings", ":advice", ":census", ":other"),
    (":read ", ":decide ", ":decide-2 ", ":review ", ":count "),
    (":sensor", ":model", ":physician"),
    ("@10 ", "@60 ", "@100 ", "@490 ", "@510 ", "@700 "),
    ("#scan", "#advice", "#census", "#verdict", '"none"'),
    ('"approved"', '"rejected"', '"overridden"', '"biometric"', '"source_document"'),
    ("prov:used", "prov:wasInformedBy", "ex:saw"),
]
IN_ENVELOPES = [
    ("context_id", None),
    ("context_id", "ctx-{number}-equity"),
    ("passed_artifact_pointer", "advice"),
    ("artifacts_registry.0.content_hash", sha256("1")),
    ("created_at", "2026-03-02T09:02:00+00:00"),
    ("created_at", "soon"),
    ("artifacts_registry.0.type", "biometric"),
    ("artifacts_registry.0.artifact_id", "scan"),
    ("artifacts_registry.0.content_hash", "none"),
    ("semantic_payload", [statement("risk", 0.2)]),
    ("semantic_payload", [statement("risk", 0.2, "situation")]),
    ("semantic_payload", [statement("risk", 0.9) | {"artifact": "verdict"}]),
    ("semantic_payload", [statement("risk", {"face": 1}) | {"artifact": "findings"}]),
    ("semantic_payload", ["free text"]),
]


def case(number):
    return World(number).add(LETTER)


def edits():
    """Each changes one word of the graph, drops one line, or changes one field of an envelope."""
    graph = case(0).graphs["main"]
    for old, new in (pair for words in SWAPS for pair in permutations(words, 2)):
        for found in re.finditer(re.escape(old), graph):
            yield graph[: found.start()] + new + graph[found.end() :], None
    yield from ((graph.replace(line, ""), None) for line in graph.splitlines())
    yield from ((graph, field) for field in IN_ENVELOPES)


EDITS = list(edits())


def edited(number, edit):
    graph, (path, value) = edit[0], edit[1] or ("scope", "triage")
    value = value.format(number=number) if isinstance(value, str) else value
    return case(number).graph(graph).set(path, value)


def results(worlds):
    return audit_worlds(worlds, CHECKS).checks


def unshared(worlds):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "SIGHTINGS", 10**9)
        return results(worlds)


@pytest.mark.parametrize("again", [":decide-2", ":decide-x"])
@pytest.mark.parametrize("content", ["1", "a long report"])
def test_what_a_name_or_a_hash_means_is_kept(again, content):
    """One name is a re-run, which keeps its deadline, and one hash is of a lone number."""
    world = case(0).swap("#census", f'"{sha256(content)}"', "equity")
    world.swap("#findings", f'"{sha256(content)}"').set("artifacts_registry", [])
    world.graph(world.graphs["main"].partition(":review a")[0]).add(
        f"{again} prov:wasAssociatedWith :model ; prov:used :advice ; prov:endedAtTime @90 ."
        f":verdict prov:wasGeneratedBy {again} ."
    )
    assert results([world]) == unshared([world])


def test_no_case_takes_the_result_of_one_that_differs_in_one_place(monkeypatch):
    monkeypatch.setattr(sharing, "MAX_STRUCTURES", 10**4)
    worlds = [case(0), *(edited(number, edit) for number, edit in enumerate(EDITS, 1))]
    bundles = [world.bundle() for world in worlds]
    assert results(bundles) == unshared(bundles)


def written_out(value):
    if isinstance(value, list | tuple):
        return list(map(written_out, value))
    if isinstance(value, dict):
        return {key: written_out(item) for key, item in value.items()}
    if isinstance(value, str):
        return "".join(value)
    return written_out(vars(value)) if hasattr(value, "__dict__") else value


def test_a_stand_in_holds_only_what_its_structure_says():
    made = {}
    worlds = [case(0), case(0).unbound(), case(0).add("@prefix other: <urn:other:> .")]
    worlds += [case(0).add(f":scan ex:{link} ex:{to} .") for link in "ab" for to in "ab"]
    worlds += [case(0).set("semantic_payload", [statement("risk", 0.2) | {"artifact": "advice"}])]
    for world in [*worlds, *(edited(number, edit) for number, edit in enumerate(EDITS))]:
        with suppress(NotSharedError):
            particulars = Particulars(world.bundle().parse(), naming(["scan"]))
            whole = [
                written_out([it.graph.index, it.graph.prefixes, it.envelopes, it.files.prov])
                for it in StandIn(particulars, ["scan"]).workflows
            ]
            assert made.setdefault(particulars.structure, whole) == whole
    assert len(made) > len(EDITS) / 2


@given(
    st.sampled_from(EDITS),
    st.lists(st.tuples(st.floats(0.01, 3), st.text("abz", max_size=2)), max_size=4),
)
def test_cases_of_one_structure_keep_their_own_names_and_times(edit, cases):
    worlds = []
    for number, (pace, prefix) in enumerate([(1, ""), *cases]):
        graph = re.sub(r"(?<=@)\d+", lambda at, pace=pace: f"{int(at[0]) * pace:.3f}", edit[0])
        graph = graph.replace(":physician ", f":{prefix}physician{number} ")
        worlds.append(edited(number, (graph, edit[1])))
    assert results(worlds) == unshared(worlds)


def examined_by(monkeypatch, work, worlds):
    """What `work` gives for each case, and how often it ran on a stand-in and on a real case."""
    given, calls = [], []
    own = NegativeProof.examine

    def examine(self, bundle):
        given.append(sharing.shared(bundle, "work", noting))
        return own(self, bundle)

    def noting(bundle):
        calls.append(type(bundle).__name__)
        return work(bundle)

    monkeypatch.setattr(sharing.SharedWork, "result", sharing.SharedWork.result.shortcut)
    monkeypatch.setattr(NegativeProof, "examine", examine)
    audit_worlds(worlds, {"negative_proof": {}})
    return given, calls.count("StandIn"), calls.count("Bundle")


def test_work_is_done_once_for_many_cases(monkeypatch):
    monkeypatch.setattr(sharing, "SIGHTINGS", 3)
    worlds = [
        case(n).swap(":physician ", f":physician{n} ").add(f":advice :confidence 0.{n} .")
        for n in range(10)
    ]

    def people(bundle):
        return [bundle.graph.short(it) for it in sorted(bundle.main.prov.agents)][1]

    assert examined_by(monkeypatch, people, worlds) == ([f"physician{n}" for n in range(10)], 1, 2)


def test_recorded_cases_in_two_parts_share_their_work(monkeypatch):
    key = SigningKey(bytes(32))
    for n in range(8):
        at = [START + timedelta(hours=n, seconds=it * (n + 400)) for it in range(4)]
        with Recorder(f"cases/{n}", scope="credit", risk_level="high", key=key) as recorder:
            form = recorder.source("form", {"income": n, "shoe size": 40 + n})
            with recorder.decision("decision", form, start=at[0], end=at[1]) as step:
                step.output(Facts(credit_decision="deny" if n % 4 else "approve", score=n / 9))
        with (
            Recorder.resume(f"cases/{n}", key=key) as recorder,
            recorder.review("decision", reviewer=f"did:x:{n}", start=at[2], end=at[3]) as review,
        ):
            review.open("form")
            review.approve()
    Path("s.yaml").write_text(
        "scenario: s\nevidence: {each: cases/*, envelopes: envelope*.json, prov: prov*.ttl}\n"
        "checks: {negative_proof: {}, temporal_oversight: {exempt_when: {credit_decision: approve}}}"
    )
    read, own = [], Reading.__init__
    monkeypatch.setattr(Reading, "__init__", lambda *given: read.append(1) or own(*given))
    monkeypatch.setattr(sharing.SharedWork, "result", sharing.SharedWork.result.shortcut)
    monkeypatch.setattr(sharing, "SIGHTINGS", 3)
    monkeypatch.setattr("labtrust.audit.exhibit_choice.exhibits", lambda *_, **__: [])
    record = validate("s.yaml")
    assert record.overall_passed
    assert "2 exempt" in record.scenarios[0].checks["temporal_oversight"].message
    assert len(read) == 4  # the first two, the stand-in, and the example in the record


NOT_PLAIN = {
    "a hash that is a name": ":scan :contentHash :other .",
    "a time with no zone": ':other prov:endedAtTime "2026-03-02T09:00:00"^^xsd:dateTime .',
    "a blank node": ":read prov:used [] .",
    "a text as an input": ':read prov:used "a scan" .',
    "a class of its own": "ex:Doctor rdfs:subClassOf prov:Person .",
    "another case's entity": ':scan lt:borrowedFrom "ctx-9" .',
    "format 1": ":ctx lt:formatVersion 1 .",
}


@pytest.mark.parametrize("turtle", NOT_PLAIN.values(), ids=list(NOT_PLAIN))
def test_a_case_whose_particulars_carry_meaning_is_examined_alone(monkeypatch, turtle):
    assert examined_by(monkeypatch, lambda bundle: 1, [case(0).add(turtle)])[1:] == (0, 1)


def test_old_structures_are_forgotten(monkeypatch):
    monkeypatch.setattr(sharing, "MAX_STRUCTURES", 2)
    worlds = [case(n).add(f":scan ex:page ex:{page} .") for n, page in enumerate("aabbccbaa")]
    assert examined_by(monkeypatch, lambda bundle: 1, worlds)[1:] == (4, 0)


def test_the_search_stops_if_no_two_cases_are_alike(monkeypatch):
    monkeypatch.setattr(sharing, "SIGHTINGS", 2)
    monkeypatch.setattr(sharing, "MAX_STRUCTURES", 2)
    worlds = [case(n).add(f":scan ex:page ex:{min(n, 6)} .") for n in range(10)]
    assert examined_by(monkeypatch, lambda bundle: 1, worlds)[1:] == (0, 10)


def _span(bundle):
    first, *_, last = sorted(bundle.main.prov.usual_times.values())
    return (last - first).total_seconds()


BEYOND_THE_STRUCTURE = {
    "a name": lambda bundle: name_of(min(bundle.main.prov.agents)),
    "a label": lambda bundle: [text_of(*it) for it in bundle.graph.edges(LABEL).values()],
    "a label's equality": lambda bundle: ('"Verdict"',) in bundle.graph.edges(LABEL).values(),
    "a label's holders": lambda bundle: len(bundle.graph.subjects(LABEL, '"Verdict"')),
    "an undeclared id": lambda bundle: bundle.graph.mentions(bundle.graph.resolve("scan")),
    "a file's bytes": lambda bundle: len(bundle.main.files.prov[0].data),
    "another field": lambda bundle: bundle.envelopes[0].body.scope,
    "a fact": lambda bundle: "CEA" in str(bundle.envelopes[0].body.semantic_payload),
    "a sentence": lambda bundle: f"in {bundle.main.context_id}",
    "a length of time": _span,
    "a later time": lambda bundle: (
        min(map(microseconds, bundle.main.prov.usual_times.values())) + 1
    ),
    "a finding": lambda bundle: Finding("code", "message"),
}


@pytest.mark.parametrize("work", BEYOND_THE_STRUCTURE.values(), ids=list(BEYOND_THE_STRUCTURE))
def test_work_that_needs_more_than_the_structure_is_done_on_each_case(monkeypatch, work):
    worlds = [case(0), case(1)]
    expected = [work(world.bundle().parse()) for world in worlds]
    assert examined_by(monkeypatch, work, worlds) == (expected, 1, 2)
