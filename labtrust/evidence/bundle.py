"""A bundle: what every producer makes, and all that a check may read."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, Self

from labtrust.evidence.envelope import Envelope, RegistryEntry, bare_hash, parse_envelopes
from labtrust.evidence.format import ARTIFACT_KEY, require_readable
from labtrust.evidence.homonyms import Homonyms
from labtrust.files import digest, read_bytes
from labtrust.lazy import cached_property
from labtrust.rdf import parsing, terms
from labtrust.rdf.graph import Graph
from labtrust.rdf.plain_relations import unfold
from labtrust.rdf.provenance import Provenance
from labtrust.rdf.terms import Term

MAIN = "main"


@dataclass(frozen=True)
class File:
    """A file's bytes, under the name that findings call it by."""

    name: str
    data: bytes = field(repr=False)

    @classmethod
    def read(cls, root: str | Path, name: str) -> Self:
        return cls(name, read_bytes(os.path.join(root, name), name))  # noqa: PTH118

    @cached_property
    def sha256(self) -> str:
        return digest(self.data)


@dataclass(frozen=True)
class Log:
    """One episode's part of a laboratory log."""

    file: str
    data: bytes = field(repr=False)
    first_line: int = 1


@dataclass(frozen=True)
class WorkflowFiles:
    envelopes: Sequence[File] = ()
    prov: Sequence[File] = ()


@dataclass(frozen=True)
class BundleFiles:
    """A bundle before parsing: only bytes, so it can be sent to another machine."""

    name: str
    main: WorkflowFiles
    others: Mapping[str, WorkflowFiles] = field(default_factory=dict)
    log: Log | None = None
    kept: Sequence[File] = ()
    """Content that a recorder was asked to keep. Each file is named after its SHA-256."""
    unnamed: Sequence[File] = ()
    """Envelopes that lie beside the bundle's own, are named like its parts, and were not named."""
    is_whole_folder: bool = field(default=False, kw_only=True)
    """Whether nothing else lies in the bundle's folder."""

    def read(self) -> Self:
        return self

    def parse(self, timezone: tzinfo | None = None) -> "Bundle":
        return Bundle(self, timezone)

    def stored(self) -> Iterable[File]:
        """The files that an audit seals. A bundle that a source made up in memory has none."""
        return self.files()

    def files(self) -> Iterator[File]:
        for workflow in (self.main, *self.others.values()):
            yield from workflow.envelopes
            yield from workflow.prov
        yield from self.kept
        yield from self.unnamed


class Workflow:
    """One workflow's envelopes, and its PROV files read as one graph."""

    def __init__(
        self,
        name: str,
        files: WorkflowFiles,
        timezone: tzinfo | None = None,
        position: int = 0,
        homonyms: Homonyms | None = None,
    ) -> None:
        self.name = name
        self.files = files
        self.envelopes: list[Envelope] = [
            envelope
            for file in files.envelopes
            for envelope in parse_envelopes(file.data, file.name)
        ]
        self.context_id = self.envelopes[-1].body.context_id if self.envelopes else None
        self.derived: dict[object, object] = {}
        """What higher layers worked out from it, kept for as long as it lives."""
        self.joined: frozenset[Term] = frozenset()
        """Nodes that a table of reviews added to the graph. They are in no signed file."""
        self.origins: dict[Term, str] = {}
        """The file that first describes each node, if there are several files."""
        self._homonyms = homonyms or Homonyms()
        if len(files.prov) == 1 and homonyms is None:
            self.graph = parsing.graph_of(files.prov[0].data, files.prov[0].name, f"w{position}f0")
        else:
            self.graph = self._read_apart(position)
        unfold(self.graph)
        for record, versions in self.graph.edges(terms.FORMAT_VERSION).items():
            require_readable(map(terms.text_of, versions), self.file_of(record))
        self.prov = Provenance(self.graph, timezone)

    def _read_apart(self, position: int) -> Graph:
        graph, files = Graph(), self.files.prov
        parsed = [
            list(parsing.triples(file.data, file.name, graph.prefixes, f"w{position}f{number}"))
            for number, file in enumerate(files)
        ]
        for file, triples in zip(files, self._homonyms.apart(parsed), strict=True):
            graph.add(self._noting(triples, file.name) if len(files) > 1 else triples)
        return graph

    def _noting(self, triples: Iterable[Sequence[Term]], file: str) -> Iterator[Sequence[Term]]:
        for triple in triples:
            self.origins.setdefault(triple[0], file)
            yield triple

    def file_of(self, subject: Term | None = None) -> str | None:
        """The file that first describes `subject`, or else the workflow's first file."""
        files = self.files.prov or self.files.envelopes
        return self.origins.get(subject or "", files[0].name if files else None)

    def node(self, id: str, envelope: Envelope) -> Term:
        """The node that an envelope means by an id."""
        node = self.graph.resolve(id)
        if renamed := self._homonyms.renamed:
            return renamed.get(terms.node(envelope.body.context_id or ""), {}).get(node, node)
        return node

    def named(self, id: str) -> list[Term]:
        """The nodes that a spec means by an id: one for each recorded case that uses it."""
        node = self.graph.resolve(id)
        others = [names[node] for names in self._homonyms.renamed.values() if node in names]
        return [node, *others]

    @property
    def has_homonyms(self) -> bool:
        return bool(self._homonyms.renamed)

    def as_written(self, node: Term) -> Term:
        """A node under the name that its own case gave it."""
        return self._written.get(node, node)

    @cached_property
    def _written(self) -> dict[Term, Term]:
        return {new: old for its in self._homonyms.renamed.values() for old, new in its.items()}

    @cached_property
    def payloads(self) -> dict[Term, Any]:
        """The payload item of each artifact that has one of its own."""
        return {
            self.node(item[ARTIFACT_KEY], envelope): item
            for envelope in self.envelopes
            for item in envelope.body.semantic_payload
            if isinstance(item, dict) and isinstance(item.get(ARTIFACT_KEY), str)
        }

    @cached_property
    def registry(self) -> list[tuple[Term, RegistryEntry, Envelope]]:
        """Every registry entry, with the graph node that it names."""
        return [
            (self.node(artifact.artifact_id, envelope), artifact, envelope)
            for envelope in self.envelopes
            for artifact in envelope.body.artifacts_registry
        ]

    @cached_property
    def hashes(self) -> dict[str, list[Term]]:
        """The nodes that the graph or a registry gives each content hash to."""
        holders: dict[str, list[Term]] = {}
        for entity, values in self.graph.edges(terms.CONTENT_HASH).items():
            for written in values:
                holders.setdefault(bare_hash(terms.text_of(written)), []).append(entity)
        for entity, artifact, _ in self.registry:
            holders.setdefault(bare_hash(artifact.content_hash or ""), []).append(entity)
        holders.pop("", None)
        return holders

    @property
    def simulated(self) -> bool:
        if terms.SIMULATED not in self.graph.index:
            return False
        marks = self.graph.index[terms.SIMULATED].values()
        return any(terms.text_of(mark) not in ("false", "0") for said in marks for mark in said)


class Bundle:
    shared_work: Any = None
    """The audit's `SharedWork`, if what it found in a like bundle may serve for this one."""

    def __init__(self, files: BundleFiles, timezone: tzinfo | None = None) -> None:
        self.name = files.name
        self.files = files
        self.log = files.log
        self.main = Workflow(MAIN, files.main, timezone)
        self.others = {
            name: Workflow(name, its, timezone, position)
            for position, (name, its) in enumerate(files.others.items(), 1)
        }
        self.workflows = [self.main, *self.others.values()]
        self.columns: Mapping[str, str] = {}
        """The case's row in a table of decisions, by column. It is in no graph and no report."""
        self.groups: Mapping[str, str] = {}
        """Its row in a table of groups. It is never an input of the decision."""

    @cached_property
    def apart(self) -> list[Workflow]:
        """The workflows, read so that a name which two recorders both gave is two nodes."""
        recorded = [w for w in self.workflows if terms.FORMAT_VERSION in w.graph.index]
        if len(recorded) < 2:
            return self.workflows
        own = [
            w.graph.instances(terms.ENTITY) | w.graph.instances(terms.ACTIVITY) for w in recorded
        ]
        if sum(map(len, own)) == len(set().union(*own)):
            return self.workflows
        owners: dict[Term, Term] = {}
        return [
            Workflow(w.name, w.files, w.prov.timezone, position, Homonyms(owners))
            for position, w in enumerate(self.workflows)
        ]

    @property
    def envelopes(self) -> list[Envelope]:
        return self.main.envelopes

    @property
    def graph(self) -> Graph:
        return self.main.graph

    @property
    def simulated(self) -> bool:
        return any(workflow.simulated for workflow in self.workflows)
