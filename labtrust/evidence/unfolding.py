"""Adds the plain PROV relation behind each qualified, inverse or narrower one.

Checks and shapes then need to know only one way of saying a thing.
"""

from collections.abc import Iterator

from labtrust.evidence import ontology
from labtrust.evidence.graph import Graph, reachable
from labtrust.evidence.terms import (
    DERIVED_FROM,
    GENERATED_BY,
    PROV,
    SUBPROPERTY_OF,
    USED,
    Term,
    is_literal,
    prov,
)

_Triples = Iterator[tuple[Term, Term, Term]]
_AT_TIME, _HAD_ACTIVITY = prov("atTime"), prov("hadActivity")
_INFLUENCED_BY = prov("wasInfluencedBy")
_FOLDED = {SUBPROPERTY_OF, *ontology.INVERSES, *ontology.QUALIFIED, *ontology.SUBPROPERTIES}


def unfold(graph: Graph) -> None:
    if _FOLDED.isdisjoint(graph.index):
        return
    for rule in (_declared_subproperties, _inverses, _qualified, _prov_subproperties):
        graph.add(list(rule(graph)))


def _declared_subproperties(graph: Graph) -> _Triples:
    declared = graph.edges(SUBPROPERTY_OF)
    for narrow in [predicate for predicate in declared if predicate in graph.index]:
        for broad in sorted(reachable([narrow], declared.get)):
            if broad.startswith(f"<{PROV}"):
                yield from _renamed(graph, narrow, broad)


def _prov_subproperties(graph: Graph) -> _Triples:
    for narrow, broad in ontology.SUBPROPERTIES.items():
        yield from _renamed(graph, narrow, broad)


def _renamed(graph: Graph, old: Term, new: Term) -> _Triples:
    for subject, values in graph.edges(old).items():
        yield from ((subject, new, value) for value in values)


def _inverses(graph: Graph) -> _Triples:
    for inverse, plain in ontology.INVERSES.items():
        for subject, _, value in _renamed(graph, inverse, plain):
            if not is_literal(value):
                yield value, plain, subject


def _qualified(graph: Graph) -> _Triples:
    for qualified, (plain, influencer) in ontology.QUALIFIED.items():
        derivation = ontology.SUBPROPERTIES.get(plain, plain) == DERIVED_FROM
        for subject, _, influence in _renamed(graph, qualified, plain):
            for naming in ontology.INFLUENCERS:
                # An object under the wrong property is still an influence, of no known kind.
                relation = plain if naming in (influencer, prov("influencer")) else _INFLUENCED_BY
                yield from (
                    (subject, relation, value) for value in graph.objects(influence, naming)
                )
            if timed := ontology.QUALIFIED_TIMES.get(qualified):
                yield from ((subject, timed, time) for time in graph.objects(influence, _AT_TIME))
            for activity in graph.objects(influence, _HAD_ACTIVITY) if derivation else ():
                if not is_literal(activity):
                    yield subject, GENERATED_BY, activity
                    sources = graph.objects(influence, influencer)
                    yield from ((activity, USED, source) for source in sources)
