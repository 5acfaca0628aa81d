"""Writing evidence: a PROV graph, then an envelope that binds it, then a signature."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any

import pyoxigraph

from labtrust.evidence.envelope import Body
from labtrust.evidence.format import EVIDENCE_FORMAT
from labtrust.evidence.keys import Signer, did_of
from labtrust.files import canonical_json, digest
from labtrust.rdf import terms
from labtrust.rdf.terms import Term, literal

SORTED_JSON = "deterministic-json"
ENVELOPE_TYPE = "jh:Envelope"
CONTEXT = {"jh": terms.JH, "prov": terms.PROV, "xsd": terms.XSD, "@vocab": terms.JH}
SORTED_MARK = b"# Sorted by subject.\n"
_RECORD = terms.lt("Record")
_NEXT = " ;\n\t"
_TIME_TYPE = f"<{terms.XSD}dateTime>"
_PLAIN_NAME = re.compile(rf"<{re.escape(terms.JH)}(\w[\w:-]*)>", re.ASCII)

# A service's cases repeat their ids, labels, roles and types.
node = lru_cache(maxsize=1024)(terms.node)
word = lru_cache(maxsize=1024, typed=True)(literal)


class GraphWriter:
    """Collects one bundle's PROV statements. Ids are IRIs, or bare names under `jh:`."""

    def __init__(self, context_id: str, *, simulated: bool, classes: Iterable[Term] = ()) -> None:
        """`classes` are those of the record, besides `lt:Record`."""
        self._statements: dict[Term, dict[tuple[Term, Term], None]] = defaultdict(dict)
        self.record = node(context_id)
        """The node that describes this evidence itself."""
        said = line(terms.TYPE, _RECORD, *classes)
        said += word_line(terms.FORMAT_VERSION, EVIDENCE_FORMAT)
        self._lines = {self.record: said + word_line(terms.SIMULATED, True) * simulated}

    def add(self, subject: Term, predicate: Term, *values: Term) -> None:
        statements = self._statements[subject]
        for value in values:
            statements[predicate, value] = None

    def agent(self, name: str, role: str, *, human: bool) -> Term:
        agent = node(name)
        self.add(agent, terms.TYPE, terms.AGENT, terms.PERSON if human else terms.SOFTWARE_AGENT)
        self.add(agent, terms.ROLE, word(role))
        return agent

    def activity(
        self,
        name: str,
        agent: str,
        start: datetime,
        end: datetime,
        used: Iterable[str] = (),
        label: str | None = None,
    ) -> Term:
        activity = self._described(name, terms.ACTIVITY, label)
        self.add(activity, terms.STARTED_AT, literal(start))
        self.add(activity, terms.ENDED_AT, literal(end))
        self.add(activity, terms.USED, *map(node, used))
        self.add(activity, terms.ASSOCIATED_WITH, node(agent))
        return activity

    def entity(
        self,
        name: str,
        artifact_type: str | None,
        content_hash: str | None = None,
        generated_by: str | None = None,
        derived_from: Iterable[str] = (),
        label: str | None = None,
    ) -> Term:
        entity = self._described(name, terms.ENTITY, label)
        if artifact_type:
            self.add(entity, terms.ARTIFACT_TYPE, word(artifact_type))
        if content_hash:
            self.add(entity, terms.CONTENT_HASH, literal(content_hash))
        if generated_by:
            self.add(entity, terms.GENERATED_BY, node(generated_by))
        self.add(entity, terms.DERIVED_FROM, *map(node, derived_from))
        return entity

    def _described(self, name: str, kind: Term, label: str | None) -> Term:
        subject = node(name)
        self.add(subject, terms.TYPE, kind)
        if label:
            self.add(subject, terms.LABEL, word(label))
        return subject

    def write(self, name: str, lines: str) -> None:
        """Add lines that are Turtle already, which is several times quicker than `add`."""
        subject = node(name)
        self._lines[subject] = self._lines.get(subject, "") + lines

    def turtle(self) -> bytes:
        """Sorted by subject, so that a later part can find a node without reading the rest."""
        lines = dict(self._lines)
        for subject, statements in self._statements.items():
            pieces: list[str] = []
            last = None
            for predicate, value in statements:
                pieces += (" , " if predicate == last else _start(predicate), _in_turtle(value))
                last = predicate
            if pieces:
                lines[subject] = lines.get(subject, "") + "".join(pieces)
        nodes = [f"{_short(it)} {lines[it][len(_NEXT) :]} .\n" for it in sorted(lines)]
        return _HEADING + "".join(nodes).encode()


def line(predicate: Term, *values: Term) -> str:
    """One property of a node, for `GraphWriter.write`."""
    return _start(predicate) + " , ".join(map(_in_turtle, values))


@lru_cache(maxsize=1024, typed=True)
def word_line(predicate: Term, value: str | bool | int) -> str:
    """A property whose value many cases share, such as a label or a role."""
    return line(predicate, literal(value))


def link_line(predicate: Term, names: Iterable[str]) -> str:
    return _start(predicate) + " , ".join(map(_short_node, names))


def time_line(predicate: Term, time: datetime) -> str:
    return f'{_start(predicate)}"{time.isoformat()}"^^xsd:dateTime'


@lru_cache(maxsize=256)
def _start(predicate: Term) -> str:
    return f"{_NEXT}{'a' if predicate == terms.TYPE else _short(predicate)} "


def _in_turtle(value: Term) -> str:
    if value[-1] == '"':  # plain text is the same in both syntaxes
        return value
    if value.endswith(_TIME_TYPE):
        return value[: -len(_TIME_TYPE)] + "xsd:dateTime"
    return _short(value)


@lru_cache(maxsize=1024)
def _short_node(name: str) -> str:
    return _short(node(name))


def _through_pyoxigraph(value: Term) -> tuple[str, str]:
    """The prefixes that start a Turtle file, and the term as it is written there."""
    start = "<urn:s> <urn:p> "
    parsed = pyoxigraph.parse(f"{start}{value} .", pyoxigraph.RdfFormat.N_TRIPLES)
    text = pyoxigraph.serialize(parsed, format=pyoxigraph.RdfFormat.TURTLE, prefixes=terms.PREFIXES)
    prefixes, _, written = (text or b"").decode().partition(start)
    return prefixes, written.removesuffix(" .\n")


_HEADING = SORTED_MARK + _through_pyoxigraph(terms.TYPE)[0].encode()


@lru_cache(maxsize=4096)
def _short(term: Term) -> str:
    """pyoxigraph is slow to start on a graph, so it gets only each new term that is not plain."""
    plain = _PLAIN_NAME.fullmatch(term)
    return f"jh:{plain[1]}" if plain else _through_pyoxigraph(term)[1]


def hashed_envelope(body: Body, turtle: bytes) -> dict[str, Any]:
    """The finished envelope, bound to its graph and hashed, but not yet signed."""
    return hashed_fields(body.model_dump(mode="json", exclude_none=True), turtle)


def hashed_fields(fields: dict[str, Any], turtle: bytes) -> dict[str, Any]:
    """The same, for a body that is plain JSON already."""
    binding = {"prov_graph_id": f"prov:{fields.get('context_id')}", "prov_digest": digest(turtle)}
    written = {"@context": CONTEXT, "@type": ENVELOPE_TYPE, **fields, "provenance_ref": binding}
    content_hash = digest(canonical_json(written))
    written["proof"] = {"canonicalization": SORTED_JSON, "content_hash": content_hash}
    return written


def signed(envelope: dict[str, Any], key: Signer, signer: str | None = None) -> dict[str, Any]:
    """Sign the hash that the envelope's proof states. PAC-AI signs its 64 hex characters."""
    proof = envelope["proof"]
    signature = base64.urlsafe_b64encode(key.sign(proof["content_hash"].encode())).decode()
    return envelope | {
        "proof": proof | {"signature": signature, "signer": signer or did_of(key.public)}
    }
