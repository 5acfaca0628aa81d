"""A made-up bundle with the structure of a real one, and none of its particulars.

Reading anything else of it raises `NotSharedError`, so that work which needs more than the
structure is done on each real bundle.
"""

from collections.abc import Container, Iterable, Sequence
from itertools import chain, count
from typing import Any, NoReturn

from labtrust.evidence.bundle import Bundle, Workflow, WorkflowFiles
from labtrust.evidence.envelope import Envelope
from labtrust.evidence.format import ARTIFACT_KEY
from labtrust.evidence.sameness import HASH_LENGTH
from labtrust.evidence.structure.particulars import (
    LINKS,
    NotSharedError,
    Particulars,
    is_unread,
    stated_in,
)
from labtrust.rdf import terms
from labtrust.rdf.graph import Edges, Graph
from labtrust.rdf.provenance import EPOCH, MICROSECOND, TIMES, Provenance
from labtrust.rdf.terms import Term

MARK = "\0"
"""Is in every made-up text, and in no real name."""
TIME_STEP = 10**9
"""Microseconds between made-up times. No count in a small bundle is as large."""
_FIRST_TIME = 10**15


def _refuse(*_: object) -> NoReturn:
    raise NotSharedError


class _Only:
    """Has the attributes that it is given, and refuses any other."""

    def __init__(self, **attributes: object) -> None:
        vars(self).update(attributes)

    __getattr__ = _refuse


def _only(**attributes: object) -> Any:
    return _Only(**attributes)


class FactValue:
    """Can be handed on, and not looked at."""

    def __init__(self, number: int) -> None:
        self.number = number

    __eq__ = __hash__ = __bool__ = __repr__ = _refuse


class _Term(str):
    """A made-up name. It can be compared, and its text cannot be taken out."""

    __slots__ = ()

    def __getitem__(self, at: Any) -> str:
        return _refuse() if isinstance(at, slice) else super().__getitem__(at)

    startswith = endswith = __contains__ = _refuse


class _Text(_Term):
    """Stands for any text, so it is neither equal nor unequal to another."""

    __slots__ = ()
    __hash__ = str.__hash__
    __eq__ = __ne__ = _refuse


class _MadeUpGraph(Graph):
    def __init__(self, shorts: dict[Term, str], known: Container[str]) -> None:
        super().__init__()
        self.shorts, self._known = shorts, known

    def resolve(self, name: str) -> Term:
        """An id that was not declared could mean a node whose name is gone."""
        if name in self.shorts:
            return name
        return super().resolve(name) if name in self._known else _refuse()

    def inverse(self, predicate: Term) -> Edges:
        values = chain.from_iterable(self.edges(predicate).values())
        is_unknown = any(isinstance(value, _Text) for value in values)
        return _refuse() if is_unknown else super().inverse(predicate)

    def short(self, term: Term) -> str:
        return self.shorts.get(term) or super().short(term)


class StandIn(Bundle):
    def __init__(self, real: Particulars, ids: Iterable[str]) -> None:
        self._real, self._ids = real, ids
        self.nodes = _names_in_order(real.nodes, real.kept)
        self.times = [_FIRST_TIME + TIME_STEP * rank for rank in range(len(real.times))]
        self.texts = [f"{MARK}{number}" for number in range(len(real.texts))]
        self.hashes = [f"{n}{MARK}".ljust(HASH_LENGTH, "0") for n in range(len(real.hashes))]
        self.shorts: list[dict[Term, str]] = []
        """For each workflow, the short names of the made-up nodes."""
        self._facts = map(FactValue, count())
        self.name = self._text(real.bundle.name)
        self.workflows = list(map(self._workflow, real.bundle.workflows))
        self.main, *others = self.workflows
        self.others = {workflow.name: workflow for workflow in others}
        self.files = self.log = self.columns = self.groups = _only()
        self.shared_work = None
        del self._real

    def _workflow(self, real: Workflow) -> Workflow:
        made_up = [(n, node) for n, node in enumerate(self.nodes) if isinstance(node, _Term)]
        self.shorts.append({node: f"{MARK}{n:05} in {real.name}" for n, node in made_up})
        graph = _MadeUpGraph(self.shorts[-1], self._real.kept.union(self._ids))
        graph.prefixes = real.graph.prefixes
        for link, edges in real.graph.index.items():
            graph.index[link] = {
                self._node(subject): tuple(self._object(link, value) for value in values)
                for subject, values in edges.items()
            }
        workflow = Workflow(real.name, WorkflowFiles())
        workflow.graph, workflow.prov = graph, Provenance(graph)
        workflow.files = WorkflowFiles(
            [_only(name=self._text(it.name)) for it in real.files.envelopes],
            [
                _only(name=self._text(it.name), sha256=self._hash(it.sha256))
                for it in real.files.prov
            ],
        )
        workflow.envelopes = [self._envelope(real, envelope) for envelope in real.envelopes]
        workflow.context_id = self._text(real.context_id)
        if len(real.files.prov) > 1:
            files = (self._text(real.file_of(node)) for node in self._real.nodes)
            workflow.origins = dict(zip(self.nodes, files, strict=True))
        return workflow

    def _object(self, link: Term, value: Term) -> Term:
        if link in LINKS:
            return self._node(value)
        if link in TIMES:
            return f'"{self._time(value)}"^^<{terms.XSD}dateTime>'
        if link == terms.CONTENT_HASH:
            return f'"{self._hash(terms.text_of(value))}"'
        return _Text(f'"{MARK}"') if is_unread(link) and terms.is_literal(value) else value

    def _envelope(self, workflow: Workflow, envelope: Envelope) -> Any:
        def id_of(id: str | None) -> Term | None:
            number = self._real.of_id(id, workflow, envelope)
            return None if number is None else self.nodes[number]

        real = envelope.body
        registry = [
            _only(
                artifact_id=id_of(it.artifact_id),
                type=it.type,
                content_hash=self._hash(it.content_hash),
            )
            for it in real.artifacts_registry
        ]
        body = _only(
            context_id=self._text(real.context_id),
            created_at=self._time(real.created_at or ""),
            provenance_ref=_only(prov_digest=self._hash(real.provenance_ref.prov_digest)),
            artifacts_registry=registry,
            passed_artifact_pointer=id_of(real.passed_artifact_pointer),
            semantic_payload=[
                self._payload(id_of(id), [it[:2] for it in stated])
                for id, stated in stated_in(real.semantic_payload)
            ],
        )
        return _only(file=self._text(envelope.file), body=body)

    def _payload(self, id: str | None, stated: Iterable[tuple[str | None, str]]) -> object:
        statements = [
            {"layer": layer, "mainpart": {"predicate": predicate, "object": next(self._facts)}}
            for layer, predicate in stated
        ]
        return {"@model": "UserML-SituationReport", "statements": statements, ARTIFACT_KEY: id}

    def _node(self, node: Term) -> Term:
        return self.nodes[self._real.number_of[node]]

    def _text(self, text: str | None) -> Any:
        return text and self.texts[self._real.texts[text]]

    def _hash(self, written: str | None) -> str:
        number = self._real.of_hash(written)
        return number if isinstance(number, str) else self.hashes[number]

    def _time(self, written: str) -> str | None:
        rank = self._real.rank_of.get(written)
        return None if rank is None else (EPOCH + self.times[rank] * MICROSECOND).isoformat()


def _names_in_order(nodes: Sequence[Term], kept: set[Term]) -> list[Term]:
    """A made-up name begins with the kept one before it, and so sorts where the real one does."""
    names, last = [], "<"
    for number, node in enumerate(nodes):
        last = node if node in kept else last
        names.append(node if node in kept else _Term(f"{last}{MARK}{number:05}>"))
    return names
