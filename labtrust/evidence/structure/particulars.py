"""Splits a bundle into its structure and its particulars.

The particulars are the names of nodes and files, times, hashes, free texts and the values of facts.
The structure is the rest: also which particulars are equal, and the order of names and of times.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import chain, count
from typing import Any, NamedTuple

from labtrust.evidence import format as own
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.envelope import Envelope, bare_hash
from labtrust.evidence.sameness import HASH_LENGTH, usual_hashes
from labtrust.evidence.userml import NotUserMLError, UserMLStatement, statements
from labtrust.evidence.vocabulary import FIELDS_RECORDED, SUPPORTS, VERDICT_ON
from labtrust.rdf import terms
from labtrust.rdf.graph import Index
from labtrust.rdf.provenance import EPOCH, MICROSECOND, TIMES, parse_time
from labtrust.rdf.terms import CONTENT_HASH, Term

MAX_BYTES = 64 * 1024
"""A larger graph is a batch, and two batches are seldom alike."""

LINKS = frozenset(
    {terms.USED, terms.GENERATED_BY, terms.DERIVED_FROM, terms.ASSOCIATED_WITH, terms.INFORMED_BY}
    | {terms.prov("wasAttributedTo"), VERDICT_ON, SUPPORTS, own.SELECTED, own.SELECTED_FROM}
)
"""Their objects are nodes whose names mean nothing."""
_KINDS = {link: kind for kind, links in enumerate((LINKS, TIMES, [CONTENT_HASH])) for link in links}
_PER_CASE = {terms.CONTINUES, own.DETACHED, own.EXPOSED_LABEL, own.FIELD_HASHES}
_MEANINGFUL = (
    *(f"<{terms.PROV}", f"<{terms.LT}", f"<{terms.RDF}", f"<{terms.OWL}"),
    *(terms.ROLE, terms.ARTIFACT_TYPE, terms.jh("agentType")),
)
_READ_BY_NAME = frozenset({terms.SUBCLASS_OF, own.BORROWED_FROM})

_each = chain.from_iterable


class NotSharedError(Exception):
    """The work needs something that the structure does not hold."""


class _Objects(NamedTuple):
    """The objects of a graph's statements, by what they are."""

    nodes: list[Term]
    times: list[Term]
    hashes: list[Term]
    unread: list[Term]
    structural: list[Term]


@lru_cache(maxsize=1024)
def is_unread(link: Term) -> bool:
    """Whether its texts are particulars, as a label's or a confidence's are."""
    return link in _PER_CASE or not (link in _KINDS or link.startswith(_MEANINGFUL))


def _objects(index: Index) -> _Objects:
    sorted_out = _Objects([], [], [], [], [])
    for link, edges in index.items():
        kind = _KINDS.get(link, -2 if is_unread(link) else -1)
        sorted_out[kind].extend(_each(edges.values()))
    sorted_out.structural.extend([it if it[0] != '"' else '"' for it in sorted_out.unread])
    return sorted_out


class Particulars:
    def __init__(self, bundle: Bundle, is_named: Callable[[Term], object]) -> None:
        """A node that `is_named` keeps its name, since a spec may mean it."""
        self.bundle = bundle
        self.texts: dict[str, int] = {}
        self.hashes: dict[str, int] = {}
        self._usual = usual_hashes()
        self.facts: list[Any] = []
        self.kept: set[Term] = set()
        """The nodes whose names are structure."""
        self._instants: dict[str, datetime] = {}
        nodes: set[Term] = set()
        objects = [self._collect(workflow, nodes) for workflow in bundle.workflows]
        self.kept.update(filter(is_named, nodes))
        self.nodes = sorted(nodes | self.kept)
        if not self.nodes or self.nodes[0][0] != "<" or self.nodes[-1][0] != "<":
            raise NotSharedError  # a text or a blank node, where a name should be
        self.number_of = dict(zip(self.nodes, count()))
        moments = [(time - EPOCH) // MICROSECOND for time in self._instants.values()]
        self.times = sorted(set(moments))
        ranks = map(dict(zip(self.times, count())).__getitem__, moments)
        self.rank_of = dict(zip(self._instants, ranks, strict=True))
        self.structure: Hashable = (
            self.of_text(bundle.name),
            frozenset(zip(self.kept, map(self.number_of.__getitem__, self.kept), strict=True)),
            *map(self._of_workflow, bundle.workflows, objects),
        )

    def _collect(self, workflow: Workflow, nodes: set[Term]) -> _Objects:
        if not _is_plain(workflow):
            raise NotSharedError
        graph, times = workflow.graph, workflow.prov.usual_times
        objects = _objects(graph.index)
        # Texts sort before names, so the greatest shows whether all are texts.
        if max(objects.hashes, default='"')[0] != '"' or (objects.times and not times):
            raise NotSharedError
        nodes.update(*graph.index.values(), objects.nodes, [it[0] for it in workflow.registry])
        self.kept.update([it for it in set(objects.structural) if it[0] != '"'])
        makers = set(_each(graph.edges(terms.GENERATED_BY).values()))
        if len(makers) > 1 and len(set(map(own.first_run, makers))) < len(makers):
            self.kept |= makers  # their names say which is a re-run of which
        self._instants |= times
        for envelope in workflow.envelopes:
            written = envelope.body.created_at or ""
            if isinstance(made := parse_time(written, workflow.prov.timezone), datetime):
                self._instants[written] = made
        return objects

    def _of_workflow(self, workflow: Workflow, objects: _Objects) -> Hashable:
        index, files, number = workflow.graph.index, workflow.files, self.number_of.__getitem__
        structure = [
            (workflow.name, *workflow.graph.prefixes.items(), *index, *map(len, index.values())),
            tuple(map(number, _each(index.values()))),
            tuple(map(len, _each(map(dict.values, index.values())))),
            tuple(objects.structural),
            tuple(map(number, objects.nodes)),
            tuple(map(self.rank_of.__getitem__, objects.times)),
            tuple(map(self.of_hash, map(terms.text_of, objects.hashes))),
            tuple([(self.of_text(file.name), self.of_hash(file.sha256)) for file in files.prov]),
        ]
        if len(files.prov) > 1:
            structure.append(tuple([self.of_text(workflow.file_of(it)) for it in self.nodes]))
        if files.envelopes:
            structure.append(tuple([self.of_text(file.name) for file in files.envelopes]))
            structure += [(self._of_envelope(workflow, it),) for it in workflow.envelopes]
            for node, entry, _ in workflow.registry:
                structure.append((number(node), entry.type, self.of_hash(entry.content_hash)))
        return tuple(structure)

    def _of_envelope(self, workflow: Workflow, envelope: Envelope) -> Hashable:
        body = envelope.body
        structure: list[Hashable] = [
            self.of_text(envelope.file),
            self.of_text(body.context_id),
            self.rank_of.get(body.created_at or ""),
            self.of_hash(body.provenance_ref.prov_digest),
            len(body.artifacts_registry),
            self.of_id(body.passed_artifact_pointer, workflow, envelope),
        ]
        for id, stated in stated_in(body.semantic_payload):
            self.facts += [it.value for it in stated]
            structure += self.of_id(id, workflow, envelope), tuple([it[:2] for it in stated])
        return tuple(structure)

    def of_id(self, id: str | None, workflow: Workflow, envelope: Envelope) -> int | None:
        """The number of the node that an envelope means."""
        if id is None:
            return None
        if (number := self.number_of.get(workflow.node(id, envelope))) is None:
            raise NotSharedError
        return number

    def of_text(self, text: str | None) -> int | str | None:
        """The number of a file's name, or of a context id."""
        return text and self.texts.setdefault(text, len(self.texts))

    def of_hash(self, written: str | None) -> int | str:
        """A hash's number. One that is not of any particular content is structure, and is kept."""
        bare = bare_hash(written or "")
        if len(bare) != HASH_LENGTH or bare in self._usual:
            return bare
        return self.hashes.setdefault(bare, len(self.hashes))


def stated_in(payload: Iterable[Any]) -> Iterator[tuple[str | None, list[UserMLStatement]]]:
    """Each item's artifact, and what it states."""
    for item in payload:
        try:
            stated = statements(item)
        except NotUserMLError as error:
            raise NotSharedError from error
        if not isinstance(id := item.get(own.ARTIFACT_KEY), str | None):
            raise NotSharedError
        yield id, stated


def _is_plain(workflow: Workflow) -> bool:
    """False where names, hashes or the values of facts are read for what they say."""
    graph = workflow.graph
    if workflow.joined or workflow.has_homonyms or not _READ_BY_NAME.isdisjoint(graph.index):
        return False
    versions = graph.edges(terms.FORMAT_VERSION).values()
    if versions and "1" in map(terms.text_of, _each(versions)):
        return False
    if workflow.envelopes and workflow.payloads.keys() - graph.edges(FIELDS_RECORDED).keys():
        return False
    return sum([len(file.data) for file in workflow.files.prov]) <= MAX_BYTES


def naming(ids: Iterable[str]) -> Callable[[Term], object]:
    """True of every node that these ids could mean, under any prefix, and every re-run of one."""
    parts = (re.findall(r"[\w.-]+", id.rpartition(":")[2], re.ASCII) for id in ids)
    longest = {re.escape(max(its, key=len, default="")) for its in parts}
    return lru_cache(1024)(re.compile("|".join(sorted(longest)) if longest else "(?!)").search)
