"""RDF terms, as their N-Triples text: `<iri>`, `_:label` or `"text"^^<datatype>`.

Plain strings hash, compare and pickle faster than any term object, which an audit does all day.
"""

import json
import re
from datetime import datetime
from urllib.parse import quote

import pyoxigraph

Term = str

JH = "https://jhcontext.com/vocab#"
PROV = "http://www.w3.org/ns/prov#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
OWL = "http://www.w3.org/2002/07/owl#"
LT = "urn:labtrust:"
PREFIXES = {"jh": JH, "prov": PROV, "rdfs": RDFS, "xsd": XSD, "lt": LT}


def prov(name: str) -> Term:
    return f"<{PROV}{name}>"


def jh(name: str) -> Term:
    return f"<{JH}{name}>"


def lt(name: str) -> Term:
    return f"<{LT}{name}>"


TYPE = f"<{RDF}type>"
LABEL = f"<{RDFS}label>"
SUBCLASS_OF = f"<{RDFS}subClassOf>"
SUBPROPERTY_OF = f"<{RDFS}subPropertyOf>"
SAME_AS = f"<{OWL}sameAs>"

ENTITY, ACTIVITY, AGENT = prov("Entity"), prov("Activity"), prov("Agent")
PERSON, SOFTWARE_AGENT, PLAN = prov("Person"), prov("SoftwareAgent"), prov("Plan")
USED, GENERATED_BY, DERIVED_FROM = prov("used"), prov("wasGeneratedBy"), prov("wasDerivedFrom")
ASSOCIATED_WITH, INFORMED_BY = prov("wasAssociatedWith"), prov("wasInformedBy")
STARTED_AT, ENDED_AT = prov("startedAtTime"), prov("endedAtTime")
GENERATED_AT = prov("generatedAtTime")
ROLE, ARTIFACT_TYPE, CONTENT_HASH = jh("role"), jh("artifactType"), jh("contentHash")

# What labtrust's own evidence says about itself, inside the signed graph.
FORMAT_VERSION, SIMULATED, CONTINUES = lt("formatVersion"), lt("simulated"), lt("continues")

_IRI_SCHEMES = ("http://", "https://", "did:", "urn:")
_NOT_IN_AN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')


def iri(text: str) -> Term:
    """An IRI as it was written, but with the characters escaped that no RDF syntax allows."""
    return f"<{_NOT_IN_AN_IRI.sub(lambda found: quote(found[0]), text)}>"


def node(name: str) -> Term:
    """The node that PAC-AI means by an id: an IRI as it is, a bare name under `jh:`."""
    if name.startswith(_IRI_SCHEMES):
        return f"<{name}>"
    return jh(name) if name.isidentifier() else escaped(name)


def escaped(name: str) -> Term:
    return jh(quote(name, safe="/:@!$&'()*+,;=%"))


def literal(value: str | bool | int | float | datetime) -> Term:
    if isinstance(value, datetime):
        return f'"{value.isoformat()}"^^<{XSD}dateTime>'
    return str(pyoxigraph.Literal(value))


def written(text: str, datatype: str | None, language: str | None) -> Term:
    """A literal with its text as it was written."""
    quoted = literal(text)
    if language:
        return f"{quoted}@{re.sub('[^a-z0-9]+', '-', language.lower())}"
    return quoted if datatype in (None, f"{XSD}string") else f"{quoted}^^{iri(datatype)}"


def is_literal(term: Term) -> bool:
    return term[0] == '"'


def is_blank(term: Term) -> bool:
    return term[0] == "_"


def text_of(term: Term) -> str:
    """A literal's lexical form, an IRI without its brackets, or a blank node's label."""
    if term[-1] == '"' and "\\" not in term:
        return term[1:-1]
    if term[0] == '"':
        end = term.rindex('"')
        # The escapes that pyoxigraph writes are all JSON's too.
        return str(json.loads(term[: end + 1], strict=False)) if "\\" in term else term[1:end]
    return term[1:-1] if term[0] == "<" else term


def name_of(term: Term) -> str:
    """A role or type, whether it is written as text or as an IRI."""
    text = text_of(term)
    return text if term[0] == '"' else text[max(map(text.rfind, "#/:")) + 1 :]
