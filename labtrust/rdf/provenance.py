"""A graph read as PROV: which nodes are what, what came from what, and when."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Literal

from labtrust.lazy import cached_property
from labtrust.rdf import ontology, terms
from labtrust.rdf.graph import Edges, Graph, inverted, reachable
from labtrust.rdf.terms import Term, prov

_INVALIDATED_BY, _ATTRIBUTED_TO = prov("wasInvalidatedBy"), prov("wasAttributedTo")
_ON_BEHALF_OF, _INFLUENCED_BY = prov("actedOnBehalfOf"), prov("wasInfluencedBy")
_STARTED_BY, _ENDED_BY = prov("wasStartedBy"), prov("wasEndedBy")
_SPECIALIZES, _ALTERNATE, _MEMBER = prov("specializationOf"), prov("alternateOf"), prov("hadMember")
_STARTS_AND_ENDS, _HAD_ACTIVITY = (
    (prov("qualifiedStart"), prov("qualifiedEnd")),
    prov("hadActivity"),
)
_IN_PROV = (f"<{terms.PROV}", f"<{ontology.EXTENSION}")

# Relations along which content can flow, from the object to the subject.
_FLOWS = (
    *(terms.USED, terms.GENERATED_BY, terms.DERIVED_FROM, terms.INFORMED_BY, _INFLUENCED_BY),
    *(_STARTED_BY, _ENDED_BY, _SPECIALIZES, _MEMBER),
)
_SYMMETRIC = (_ALTERNATE, terms.SAME_AS)
_OTHER_INFLUENCES = (terms.ASSOCIATED_WITH, _ATTRIBUTED_TO, _ON_BEHALF_OF, _INVALIDATED_BY)

# Each kind of node, by the relations whose subjects and whose objects must be of that kind.
_BETWEEN_ENTITIES = (terms.DERIVED_FROM, _SPECIALIZES, _ALTERNATE, _MEMBER)
_ENTITY_SUBJECTS = (*_BETWEEN_ENTITIES, terms.GENERATED_BY, _ATTRIBUTED_TO, _INVALIDATED_BY)
_ENTITY_OBJECTS = (*_BETWEEN_ENTITIES, terms.USED, _STARTED_BY, _ENDED_BY)
_ACTIVITY_SUBJECTS = (
    *(terms.USED, terms.ASSOCIATED_WITH, terms.INFORMED_BY, _STARTED_BY, _ENDED_BY),
    *(terms.STARTED_AT, terms.ENDED_AT),
)
_ACTIVITY_OBJECTS = (terms.GENERATED_BY, terms.INFORMED_BY, _INVALIDATED_BY)
_AGENT_OBJECTS = (terms.ASSOCIATED_WITH, _ATTRIBUTED_TO, _ON_BEHALF_OF)

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
TIMES = (terms.STARTED_AT, terms.ENDED_AT, terms.GENERATED_AT)
TimeFault = Literal["time_missing", "time_malformed", "time_without_zone", "time_contradictory"]
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?")
_AS_DATE_TIME = f'"^^<{terms.XSD}dateTime>'
_TIME_TEXT = itemgetter(slice(1, -len(_AS_DATE_TIME)))
_USUAL_TIMES = re.compile(
    r'(?:"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?+(?:Z|[+-]\d\d:\d\d)'
    rf"{re.escape(_AS_DATE_TIME)})++",
    re.ASCII,
)


class Provenance:
    def __init__(self, graph: Graph, timezone: tzinfo | None = None) -> None:
        self.graph = graph
        self.timezone = timezone

    @cached_property
    def activities(self) -> set[Term]:
        return self._of_kind(terms.ACTIVITY, _ACTIVITY_SUBJECTS, _ACTIVITY_OBJECTS)

    @cached_property
    def agents(self) -> set[Term]:
        return self._of_kind(terms.AGENT, (_ON_BEHALF_OF,), _AGENT_OBJECTS)

    @cached_property
    def entities(self) -> set[Term]:
        """Typed or not. A node of no known kind that influenced something counts as one."""
        described = (*_ENTITY_SUBJECTS, terms.ARTIFACT_TYPE, terms.CONTENT_HASH)
        found = self._of_kind(terms.ENTITY, described, _ENTITY_OBJECTS)
        if _INFLUENCED_BY in self.graph.index or terms.SAME_AS in self.graph.index:
            open_ended = (_INFLUENCED_BY, terms.SAME_AS)
            found |= self._linked(open_ended, open_ended) - self.activities - self.agents
        return found

    def _of_kind(self, kind: Term, subjects: Iterable[Term], objects: Iterable[Term]) -> set[Term]:
        found = self._linked(subjects, objects)
        found |= self.graph.instances(kind)
        return found

    def _linked(self, as_subject: Iterable[Term], as_object: Iterable[Term]) -> set[Term]:
        index = self.graph.index
        found: set[Term] = set()
        for predicate in as_subject:
            if predicate in index:
                found.update(index[predicate])
        for predicate in as_object:
            if predicate in index:
                found.update(*index[predicate].values())
        return found

    @cached_property
    def inputs(self) -> Edges:
        """For each node, what its content came from directly."""
        graph = self.graph
        relations = [graph.index[flow] for flow in _FLOWS if flow in graph.index]
        both_ways = [same for same in _SYMMETRIC if same in graph.index]
        return _joined([*relations, *map(graph.edges, both_ways), *map(graph.inverse, both_ways)])

    @cached_property
    def outputs(self) -> Edges:
        return inverted(self.inputs)

    @cached_property
    def influences(self) -> Edges:
        """The inputs, and every other PROV influence."""
        graph = self.graph
        starters = [
            {activity: graph.objects(event, _HAD_ACTIVITY)}
            for qualified in graph.index.keys() & _STARTS_AND_ENDS
            for activity, events in graph.index[qualified].items()
            for event in events
        ]
        others = [graph.index[link] for link in _OTHER_INFLUENCES if link in graph.index]
        return _joined([self.inputs, *others, *starters])

    def gaps(self) -> Iterator[tuple[Term, Term]]:
        """Each node at which lineage may go on unseen, with the property that says so."""
        graph = self.graph
        for link in graph.index.keys() - ontology.UNDERSTOOD:
            if link.startswith(_IN_PROV):
                for subject, values in graph.index[link].items():
                    nodes = [value for value in values if not terms.is_literal(value)]
                    yield from ((node, link) for node in nodes and [subject, *nodes])
        for link in graph.index.keys() & ontology.NEED_AN_OBJECT:
            for subject, influences in graph.index[link].items():
                for influence in influences:
                    named = (graph.objects(influence, it) for it in ontology.INFLUENCERS)
                    if not set().union(*named) - {subject}:
                        yield subject, link

    def aliases(self, nodes: set[Term]) -> set[Term]:
        """`nodes`, and all that the graph says are the same."""
        if terms.SAME_AS not in self.graph.index:
            return nodes
        return nodes | reachable(nodes, self._same.get)

    @cached_property
    def _same(self) -> Edges:
        return _joined([self.graph.edges(terms.SAME_AS), self.graph.inverse(terms.SAME_AS)])

    @cached_property
    def plans(self) -> set[Term]:
        return self._of_kind(terms.PLAN, (), (prov("hadPlan"),))

    @cached_property
    def usual_times(self) -> Mapping[Term, datetime]:
        """Every time of `TIMES`, read in one go if all are xsd:dateTime with a zone. Else none."""
        written: list[Term] = []
        for link in TIMES:
            written += chain.from_iterable(self.graph.edges(link).values())
        if not _USUAL_TIMES.fullmatch("".join(written)):
            return {}
        try:
            times = map(datetime.fromisoformat, map(_TIME_TEXT, written))
            return dict(zip(written, times, strict=True))
        except ValueError:
            return {}

    def time(self, subject: Term, predicate: Term) -> datetime | TimeFault:
        """The one instant that the graph gives, or why there is none."""
        written = self.graph.objects(subject, predicate)
        if not written:
            return "time_missing"
        if len(written) == 1:
            return self.usual_times.get(written[0]) or parse_time(
                terms.text_of(written[0]), self.timezone
            )
        times = [parse_time(terms.text_of(value), self.timezone) for value in written]
        faults = sorted(time for time in times if isinstance(time, str))
        if len({time.timestamp() for time in times if isinstance(time, datetime)}) > 1:
            return "time_contradictory"
        return faults[0] if faults else times[0]


@lru_cache(maxsize=2048)  # several checks read the times of the bundles in hand
def parse_time(text: str, timezone: tzinfo | None = None) -> datetime | TimeFault:
    if not _DATE_TIME.fullmatch(text):
        return "time_malformed"
    try:
        if text[11:19] == "24:00:00":
            time = datetime.fromisoformat(f"{text[:11]}00{text[13:]}") + timedelta(days=1)
        else:
            time = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        return "time_malformed"
    if time.tzinfo is not None:
        return time
    local = time.replace(tzinfo=timezone)
    # When the clocks change, a local time names two instants or none.
    if timezone is None or local.utcoffset() != local.replace(fold=1).utcoffset():
        return "time_without_zone"
    # A fixed offset, since Python subtracts two times of one zone by the wall clock.
    return datetime.fromisoformat(local.isoformat())


def _joined(relations: list[Edges]) -> Edges:
    joined = dict(relations[0]) if relations else {}
    for edges in relations[1:]:
        for subject, values in edges.items():
            joined[subject] = [*joined[subject], *values] if subject in joined else values
    return joined
