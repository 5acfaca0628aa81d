"""Looks things up in a case's sealed parts, so that a new part can build on them.

A late review needs one decision of a batch that may hold thousands. So nothing is parsed until it
is asked for, and a large graph, which is sorted by subject, is searched by halving.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import unquote

from labtrust.errors import InputError
from labtrust.evidence import format as stated
from labtrust.evidence.envelope import Envelope, parse_envelopes
from labtrust.evidence.facts import facts_in
from labtrust.evidence.fields import Fields, fields_in
from labtrust.evidence.vocabulary import FIELD, FIELDS_RECORDED, VERDICT
from labtrust.evidence.writer import SORTED_MARK
from labtrust.files import canonical_json, digest
from labtrust.rdf import parsing, terms
from labtrust.rdf.graph import Graph
from labtrust.rdf.terms import Term, node, text_of
from labtrust.recorder import parts
from labtrust.recorder.journal import OUTPUT, SOURCE, Entity, Inputs
from labtrust.recorder.parts import Buffer
from labtrust.recorder.stores import Store
from labtrust.rules.policy import Policy

Said = dict[Term, list[Term]]
"""What a graph says of one subject, by predicate."""

_END = b" .\n"
"""It ends what is said of a subject. A literal writes its line breaks as escapes."""
_SEARCHED_FROM_BYTES = 16 * 1024
_PREFIXES = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in terms.PREFIXES.items()).encode()
_MAX_SUGGESTED = 200


class EarlierParts:
    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._policy = store, policy
        self.count = store.count()
        self._blocks: dict[Term, list[tuple[int, bytes]]] = {}
        """Of the small graphs: by subject, each part's number and its statements."""
        self._large: dict[int, Buffer] = {}
        self._entities: dict[str, Entity] = {}
        self._payloads: dict[int, dict[str, Any]] = {}
        self._envelopes: dict[int, tuple[Buffer, list[Envelope]]] = {}
        for number in range(1, self.count + 1):
            graph = store.read(stated.file_names(number)[1])
            if len(graph) >= _SEARCHED_FROM_BYTES and graph[: len(SORTED_MARK)] == SORTED_MARK:
                self._large[number] = graph
                continue
            for block in graph[:].removeprefix(SORTED_MARK).split(_END):
                self._blocks.setdefault(_subject(block), []).append((number, block))
        self.last = self._last_envelope()

    def _last_envelope(self) -> Envelope:
        envelopes = self._envelope_file(self.count)[1]
        found = self._find(node(envelopes[-1].body.context_id or "")) if envelopes else []
        if len(envelopes) != 1 or [number for number, _ in found] != [*range(1, self.count + 1)]:
            cause = "the recorder did not write this evidence, or its files were saved again"
            raise InputError(f"{cause}, so it cannot be continued", self._store.place)
        versions = self._said(*found[-1]).get(terms.FORMAT_VERSION, [])
        stated.require_readable(map(text_of, versions), str(self._store.place))
        self.is_format_1 = "1" in map(text_of, versions)
        return envelopes[0]

    def has(self, id: str) -> bool:
        return node(id) in self._blocks or bool(self._find(node(id)))

    def is_person(self, agent: str) -> bool | None:
        found = self._find(node(agent))
        return terms.PERSON in self._said(*found[0]).get(terms.TYPE, ()) if found else None

    def some_ids(self) -> Iterator[str]:
        starts = (graph[:_SEARCHED_FROM_BYTES].split(_END)[:-1] for graph in self._large.values())
        subjects = (*self._blocks, *(_subject(block) for blocks in starts for block in blocks))
        ids = (id for id in map(_id_of, filter(None, subjects)) if id.startswith((SOURCE, OUTPUT)))
        return islice(ids, _MAX_SUGGESTED)

    def detached(self) -> Iterator[str]:
        """What each part remembers of its suppressed values."""
        for number, block in self._find(node(self.last.body.context_id or "")):
            if b"detached" in block:
                yield from map(text_of, self._said(number, block).get(stated.DETACHED, ()))

    def stored(self) -> Iterator[Any]:
        """All that the parts hold in clear and the recorder detaches. It reads them whole."""
        for number in range(1, self.count + 1):
            envelope_file, graph_file = stated.file_names(number)
            for envelope in parse_envelopes(self._store.read(envelope_file)[:], envelope_file):
                body = envelope.body
                yield [body.scope, *(entry.model for entry in body.artifacts_registry)]
                yield from map(facts_in, body.semantic_payload)
            graph = Graph()
            graph.add(parsing.triples(self._store.read(graph_file)[:], graph_file, {}, "part"))
            people = graph.instances(terms.PERSON)  # a reviewer must stay named
            for link in (terms.LABEL, terms.ARTIFACT_TYPE, stated.BORROWED_FROM):
                for text, nodes in graph.inverse(link).items():
                    if not people.issuperset(nodes):
                        yield text_of(text)
            for entity in graph.edges(stated.KEPT):
                for name in map(text_of, graph.objects(entity, terms.CONTENT_HASH)):
                    with suppress(InputError, OSError):  # an audit reports content that is gone
                        yield self._store.read(f"{stated.CONTENT_FOLDER}/{name}")[:]

    def entity(self, id: str) -> Entity | None:
        if id not in self._entities and (found := self._find(node(id))):
            said = self._said(*found[0])
            if terms.ENTITY in said.get(terms.TYPE, ()):
                self._entities[id] = self._recalled(id, found[0][0], said)
        return self._entities.get(id)

    def _recalled(self, id: str, number: int, said: Said) -> Entity:
        def first(predicate: Term) -> str | None:
            return next(map(text_of, said.get(predicate, ())), None)

        entity = Entity(id, first(terms.ARTIFACT_TYPE), first(terms.CONTENT_HASH))
        entity.fields, entity.hash_key = _fields(said), first(stated.HASH_KEY)
        entity.commonplace, entity.one_value = stated.COMMONPLACE in said, stated.ONE_VALUE in said
        entity.distinctive = stated.DISTINCTIVE in said
        entity.borrowed_from = first(stated.BORROWED_FROM)
        entity.borrowed_output, entity.verdict = first(stated.BORROWED_OUTPUT), first(VERDICT)
        entity.recall_inputs = partial(self._inputs, said)
        if terms.GENERATED_BY in said:
            entity.payload = self._payload(number, id)
            if not entity.verdict and not entity.fields.complete:
                self._complete_from_format_1(entity)
        return entity

    def _complete_from_format_1(self, entity: Entity) -> None:
        """Format 1 lists no fields, and has only the hash of a verdict's word."""
        if entity.payload:
            names = fields_in(facts_in(entity.payload), self._policy.artifact_types).names
            entity.fields = entity.fields.joined(Fields(names))
            return
        verdicts = self._policy.verdicts
        about = {"context_id": self.last.body.context_id, "artifact": entity.id}
        for word in (*verdicts.approved, *verdicts.rejected, *verdicts.overridden):
            for form in (word, word.capitalize(), word.upper(), word.replace("_", " ")):
                if digest(canonical_json(about | {"outcome": form})) == entity.content_hash:
                    entity.verdict = verdicts.kind_of(word)

    def _payload(self, number: int, id: str) -> Any:
        file, envelopes = self._envelope_file(number)
        if number not in self._payloads:  # it stays empty where each item has a line of its own
            items = [item for envelope in envelopes for item in envelope.body.semantic_payload]
            self._payloads[number] = {
                str(item.get(stated.ARTIFACT_KEY)): item for item in items if isinstance(item, dict)
            }
        return self._payloads[number].get(id) or parts.payload_line(file, id)

    def _envelope_file(self, number: int) -> tuple[Buffer, list[Envelope]]:
        if number not in self._envelopes:
            name = stated.file_names(number)[0]
            file = self._store.read(name)
            self._envelopes[number] = file, parts.heading_of(file, f"{self._store.place}/{name}")
        return self._envelopes[number]

    def _inputs(self, said: Said) -> Inputs:
        users = [said, *map(self._about, said.get(terms.GENERATED_BY, ()))]
        inputs = [
            it
            for user in users
            for link in (terms.DERIVED_FROM, terms.USED)
            for it in user.get(link, ())
        ]
        selections = [self._about(it) for user in users for it in user.get(stated.SELECTED, ())]
        selected = {it[stated.SELECTED_FROM][0]: _fields(it) for it in selections}
        return {parent: selected.get(it) for it in inputs if (parent := self.entity(_id_of(it)))}

    def _about(self, subject: Term) -> Said:
        return next((self._said(*found) for found in self._find(subject)), {})

    def _find(self, subject: Term) -> list[tuple[int, bytes]]:
        """What each part says of a subject, in their order."""
        large = ((number, _searched(graph, subject)) for number, graph in self._large.items())
        return sorted([*self._blocks.get(subject, ()), *(found for found in large if found[1])])

    def _said(self, number: int, block: bytes) -> Said:
        name = f"{self._store.place}/{stated.file_names(number)[1]}"
        said: Said = {}
        for _, predicate, value in parsing.triples(_PREFIXES + block + _END, name, {}, "part"):
            said.setdefault(predicate, []).append(value)
        return said


def _searched(graph: Buffer, subject: Term) -> bytes:
    """The statements about `subject` in a sorted graph. `low` and `high` are starts of blocks."""
    low, high = len(SORTED_MARK), len(graph)
    while low < high:
        # A batch's inputs are on one long line, which a search for a single byte crosses quickly.
        middle = (low + high) // 2
        start = graph.rfind(_END, low, graph.rfind(b"\n", low, middle) + 1)
        start = low if start < 0 else start + len(_END)
        end = graph.find(_END, max(start, graph.find(b"\n", middle) + 1 - len(_END)))
        end = len(graph) if end < 0 else end
        found = _subject(graph[start : graph.find(b" ", start) + 1])
        if found == subject:
            return graph[start:end]
        low, high = (end + len(_END), high) if found < subject else (low, start)
    return b""


def _subject(block: bytes) -> Term:
    """Empty for the declaration of a prefix, which so comes before every subject."""
    written = block.partition(b" ")[0].decode(errors="replace")
    if written.startswith("<"):
        return written
    prefix, _, local = written.replace("\\", "").partition(":")
    return f"<{terms.PREFIXES[prefix]}{local}>" if prefix in terms.PREFIXES else ""


def _fields(said: Said) -> Fields:
    names, hashed = (map(text_of, said.get(it, ())) for it in (FIELD, stated.FIELD_HASHES))
    return Fields(frozenset(names), FIELDS_RECORDED in said, tuple(hashed))


def _id_of(term: Term) -> str:
    return unquote(text_of(term).removeprefix(terms.JH))
