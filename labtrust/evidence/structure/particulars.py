"""Splits a bundle into its structure and its particulars.

The particulars are the names of nodes and files, times, hashes, labels and the values of facts. The
structure is all the rest, with which particulars are equal and in which order names and times come.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from typing import Any

from labtrust.evidence import format as own
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.envelope import Envelope, bare_hash
from labtrust.evidence.sameness import HASH_LENGTH, usual_hashes
from labtrust.evidence.userml import NotUserMLError, UserMLStatement, statements
from labtrust.evidence.vocabulary import FIELDS_RECORDED, SUPPORTS, VERDICT_ON
from labtrust.rdf import terms
from labtrust.rdf.provenance import TIMES, parse_time
from labtrust.rdf.terms import CONTENT_HASH, Term

MAX_BYTES = 64 * 1024
"""A larger graph is a batch, and two batches are seldom alike."""

LINKS = frozenset(
    {terms.USED, terms.GENERATED_BY, terms.DERIVED_FROM, terms.ASSOCIATED_WITH, terms.INFORMED_BY}
    | {terms.prov("wasAttributedTo"), VERDICT_ON, SUPPORTS, own.SELECTED, own.SELECTED_FROM}
)
"""Their objects are nodes whose names mean nothing."""
UNREAD = frozenset({terms.LABEL, terms.CONTINUES, own.DETACHED, own.EXPOSED_LABEL})
"""Their texts do not bear on decisions or lineage. Those of any other property are structure."""
_READ_BY_NAME = frozenset({terms.SUBCLASS_OF, own.BORROWED_FROM})

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_each = chain.from_iterable


class NotSharedError(Exception):
    """The work needs something that the structure does not hold."""


class _Numbers(dict[Any, int]):
    def __missing__(self, value: Any) -> int:
        number = self[value] = len(self)
        return number


class Particulars:
    def __init__(self, bundle: Bundle, named: re.Pattern[str]) -> None:
        """A node whose name matches `named` keeps it, since a spec may mean that node."""
        self.bundle = bundle
        self.texts, self.hashes = _Numbers(), _Numbers()
        self.facts: list[Any] = []
        self.instants: dict[str, datetime] = {}
        nodes: set[Term] = set()
        self.kept: set[Term] = set()
        """The nodes whose names are structure."""
        for workflow in bundle.workflows:
            self._collect(workflow, nodes)
        self.kept.update(filter(named.search, nodes))
        self.nodes = sorted(nodes | self.kept)
        if not nodes or self.nodes[0][0] != "<" or self.nodes[-1][0] != "<":
            raise NotSharedError  # a text or a blank node, where a name should be
        self.number_of = dict(zip(self.nodes, count()))
        moments = [(time - EPOCH) // MICROSECOND for time in self.instants.values()]
        self.times = sorted(set(moments))
        ranks = map(dict(zip(self.times, count())).__getitem__, moments)
        self.rank_of = dict(zip(self.instants, ranks, strict=True))
        self.structure: Hashable = (
            self.texts[bundle.name],
            frozenset((node, self.number_of[node]) for node in self.kept),
            *map(self._of_workflow, bundle.workflows),
        )

    def _collect(self, workflow: Workflow, nodes: set[Term]) -> None:
        if not _is_plain(workflow):
            raise NotSharedError
        index = workflow.graph.index
        nodes.update(*index.values(), [entity for entity, _, _ in workflow.registry])
        for link, edges in index.items():
            if link in LINKS:
                nodes.update(*edges.values())
            elif link in UNREAD:
                if max(_each(edges.values()))[0] != '"':
                    raise NotSharedError
            elif link not in TIMES and link != CONTENT_HASH:
                self.kept.update([it for it in _each(edges.values()) if it[0] != '"'])
        makers = set().union(*workflow.graph.edges(terms.GENERATED_BY).values())
        if len(set(map(own.first_run, makers))) < len(makers):
            self.kept |= makers
        self.instants |= workflow.prov.usual_times
        for envelope in workflow.envelopes:
            written = envelope.body.created_at or ""
            if isinstance(made := parse_time(written, workflow.prov.timezone), datetime):
                self.instants[written] = made

    def _of_workflow(self, workflow: Workflow) -> Hashable:
        index, files, number = workflow.graph.index, workflow.files, self.number_of.__getitem__
        masks: dict[Term, Callable[[Term], Hashable]] = {CONTENT_HASH: self._of_written_hash}
        masks |= dict.fromkeys(TIMES, self.rank_of.__getitem__)
        objects: list[Hashable] = []
        try:
            for link, edges in index.items():
                if link not in UNREAD:
                    mask, values = number if link in LINKS else masks.get(link), edges.values()
                    objects += map(mask, _each(values)) if mask else _each(values)
        except KeyError as unusual_time:
            raise NotSharedError from unusual_time
        texts = self.texts
        origins = map(workflow.file_of, self.nodes) if len(files.prov) > 1 else ()
        return (
            (workflow.name, *workflow.graph.prefixes.items(), *index, *map(len, index.values())),
            tuple(map(number, _each(index.values()))),
            tuple(map(len, _each(map(dict.values, index.values())))),
            tuple(objects),
            tuple([(texts[file.name], self.of_hash(file.sha256)) for file in files.prov]),
            tuple([texts[file.name] for file in files.envelopes]),
            tuple(map(texts.__getitem__, origins)),
            tuple([self._of_envelope(workflow, envelope) for envelope in workflow.envelopes]),
            tuple(
                [
                    (number(node), entry.type, self.of_hash(entry.content_hash))
                    for node, entry, _ in workflow.registry
                ]
            ),
        )

    def _of_envelope(self, workflow: Workflow, envelope: Envelope) -> Hashable:
        body = envelope.body
        structure: list[Hashable] = [
            self.texts[envelope.file],
            body.context_id and self.texts[body.context_id],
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

    def of_hash(self, written: str | None) -> int | str:
        """A hash's number. One that is not of any particular content is structure, and is kept."""
        bare = bare_hash(written or "")
        return (
            self.hashes[bare] if len(bare) == HASH_LENGTH and bare not in usual_hashes() else bare
        )

    def _of_written_hash(self, term: Term) -> int | str:
        if term[0] != '"':
            raise NotSharedError
        return self.of_hash(terms.text_of(term))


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
    versions = map(terms.text_of, _each(graph.edges(terms.FORMAT_VERSION).values()))
    return (
        sum(len(file.data) for file in workflow.files.prov) <= MAX_BYTES
        and not (workflow.joined or workflow.has_homonyms)
        and _READ_BY_NAME.isdisjoint(graph.index)
        and "1" not in versions
        and workflow.payloads.keys() <= graph.edges(FIELDS_RECORDED).keys()
    )


def naming(ids: Iterable[str]) -> re.Pattern[str]:
    """Matches every node that these ids could mean, under any prefix, and every re-run of one."""
    parts = (re.findall(r"[\w.-]+", id.rpartition(":")[2], re.ASCII) for id in ids)
    longest = {re.escape(max(its, key=len, default="")) for its in parts}
    return re.compile("|".join(sorted(longest)) if longest else "(?!)")
