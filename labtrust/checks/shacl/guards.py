"""Finds what in a shape file an engine would pass over in silence, or only misread."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from labtrust.checks.shacl import vocabulary
from labtrust.checks.shacl.flaws import Flaw, Statement, leave_out, named_owner, statements_of
from labtrust.checks.shacl.paths import IllFormedPath, read_path
from labtrust.checks.shacl.shapes import Shapes
from labtrust.checks.shacl.vocabulary import IMPORTS, OWL, SH, TOLERANCE, sh
from labtrust.errors import InputError, unknown
from labtrust.evidence.bundle import File
from labtrust.rdf import terms
from labtrust.rdf.ontology import CLASSES, INVERSES, UNDERSTOOD
from labtrust.rdf.spellings import in_prov
from labtrust.rdf.terms import PROV, SUBCLASS_OF, TYPE, XSD, Term, is_literal, text_of

MAX_NESTING = 15

# SHACL, RDF, RDFS, OWL, XSD and PROV, under each address that W3C gives them.
_KNOWN_ONTOLOGY = re.compile(
    r"https?://(www\.)?w3\.org/(ns/shacl|ns/prov(-o)?(-\d{8})?|TR/(\d+/REC-)?prov-o(-\d{8})?"
    r"|1999/02/22-rdf-syntax-ns|2000/01/rdf-schema|2002/07/owl|2001/XMLSchema)(\.(ttl|owl|rdf))?[#/]*"
)
_NEAR_SHACL = re.compile(r"<https?://(?:www\.)?w3\.org/ns/shacl[#/]?\w+>")
_EVERYDAY_PROV = CLASSES | UNDERSTOOD


class _Mistake(NamedTuple):
    cause: str
    node: Term
    predicate: Term
    values: Iterable[Term] | None = None
    """The values to leave out, if not all of them."""


def set_flaws_aside(shapes: Shapes) -> list[Flaw]:
    """Leaves only sound shapes. Each stage may rely on what the earlier ones have taken out."""
    flaws = _wrong_terms(shapes)
    stages = (_imports, _parameter_values, _paths, _combinations, _references, _queries)
    for stage in stages:
        mistakes = list(stage(shapes))
        statements: list[Statement] = []
        for cause, node, predicate, values in mistakes:
            flaws.append(Flaw(cause, *shapes.place(node, predicate), named_owner(shapes, node)))
            said = shapes.graph.objects(node, predicate) if values is None else values
            statements += ((node, predicate, value) for value in said)
        leave_out(shapes, statements)
    _refuse_deep_nesting(shapes)
    return list(dict.fromkeys(flaws))


def _wrong_terms(shapes: Shapes) -> list[Flaw]:
    flaws, statements = [], list[Statement]()
    for file, triples in shapes.written.items():
        used = dict.fromkeys(term for triple in triples for term in triple)
        wrong = {term: cause for term in used if (cause := _wrong_term(term))}
        if not any(term.startswith(f"<{SH}") or term in (SUBCLASS_OF, IMPORTS) for term in used):
            why = "".join(f": {wrong[term]}" for term in list(wrong)[:1])
            raise InputError(f"the file holds no shapes{why}", file.name)
        mentions = dict.fromkeys(wrong, 0)
        for node, link, value in triples if wrong else ():
            for term in (term for term in (node, link, value) if term in wrong):
                line = shapes.line_of(term, file, mentions[term])
                mentions[term] += term != node
                flaws.append(Flaw(wrong[term], file.name, line, named_owner(shapes, node)))
                unsupported = link == TYPE and terms.name_of(value) in vocabulary.NOT_RUN
                statements += statements_of(shapes, node) if unsupported else [(node, link, value)]
    leave_out(shapes, statements)
    return flaws


def _wrong_term(term: Term) -> str | None:
    name = term[term.find("#") + 1 : -1]
    if term.startswith(f"<{SH}") and name:
        if name in vocabulary.NOT_RUN:
            return f"sh:{name} is not supported: {vocabulary.NOT_RUN[name]}"
        return _misspelt("sh", name, vocabulary.TERMS)
    if term.startswith(f"<{PROV}") and name:
        return None if term in _EVERYDAY_PROV else _misspelt("prov", name, _all_of_prov())
    if in_prov(term) != term or _NEAR_SHACL.fullmatch(term):
        return (
            f"{term} is in the wrong namespace; expected <{PROV if in_prov(term) != term else SH}>"
        )
    return None


def _all_of_prov() -> list[str]:
    from rdflib.namespace import PROV as DEFINED  # slow to import, and seldom needed

    return [*inspect.get_annotations(DEFINED), *map(terms.name_of, INVERSES)]


def _misspelt(prefix: str, name: str, known: list[str]) -> str | None:
    if name in known:
        return None
    # Of `Activity` and `activity`, the later is suggested.
    known = sorted(known, key=lambda word: word[0].isupper() == name[0].isupper())
    return unknown(f"{prefix}: term", name, known).partition("; expected one of")[0]


def _imports(shapes: Shapes) -> Iterator[_Mistake]:
    graph = shapes.graph
    loaded = {*graph.subjects(TYPE, f"<{OWL}Ontology>"), *shapes.having("declare")}
    loaded |= graph.inverse(f"<{OWL}versionIRI>").keys()
    names = {text_of(ontology).rstrip("#/") for ontology in loaded}
    for importer, imported in graph.edges(IMPORTS).items():
        for iri in map(text_of, imported):
            known = iri.rstrip("#/") in names or _KNOWN_ONTOLOGY.fullmatch(iri)
            if not known and not _names_a_file(iri, shapes.written):
                cause = f"owl:imports <{iri}> is not loaded, and an audit fetches nothing"
                yield _Mistake(f"{cause}; list its file under `shapes`", importer, IMPORTS, ())


def _names_a_file(iri: str, files: Iterable[File]) -> bool:
    name = PurePath(unquote(iri)).name
    return iri.startswith("file:") and any(PurePath(file.name).name == name for file in files)


def _parameter_values(shapes: Shapes) -> Iterator[_Mistake]:
    def is_list(head: Term) -> bool:
        try:
            shapes.items(head)
        except ValueError:
            return False
        return True

    def typed(pattern: str, datatype: str) -> Callable[[Term], object]:
        return re.compile(rf'"({pattern})"\^\^<{re.escape(XSD)}{datatype}>').fullmatch

    def is_target(target: Term) -> bool:
        holders = [target, *shapes.graph.objects(target, TYPE)]
        return any(shapes.values(holder, "select") for holder in holders)

    kinds = [sh(kind) for kind in vocabulary.NODE_KINDS]
    expectations: list[tuple[list[str], str, Callable[[Term], object]]] = [
        (vocabulary.TAKES_AN_IRI, "an IRI", lambda value: value[0] == "<"),
        (vocabulary.COUNTS, "a whole number", typed(r"\+?[0-9]{1,18}", "integer")),
        (vocabulary.TAKES_A_BOOLEAN, "true or false", typed("true|false|0|1", "boolean")),
        (vocabulary.TAKES_TEXT, "text", lambda value: value[-1] == '"'),
        (vocabulary.BOUNDS, "a literal", is_literal),
        (vocabulary.TAKES_A_LIST, "a list in ( )", is_list),
        (["nodeKind"], "a node kind, such as sh:IRI", kinds.__contains__),
        (["sparql"], "a node with sh:select", lambda value: shapes.values(value, "select")),
        (["target"], "a node with sh:select, or of a sh:SPARQLTargetType", is_target),
    ]
    for names, expected, fits in expectations:
        for name in names:
            for shape, values in shapes.graph.edges(sh(name)).items():
                for value in (value for value in values if not fits(value)):
                    found = value if is_literal(value) else shapes.graph.short(value)
                    found = "[ ]" if terms.is_blank(value) else found
                    cause = f"sh:{name} takes {expected}, found {found}"
                    yield _Mistake(cause, shape, sh(name), [value])
    for parameter in [*map(sh, vocabulary.AT_MOST_ONCE), *sorted(shapes.custom_parameters)]:
        for shape, values in shapes.graph.edges(parameter).items():
            if len(values) > 1:
                cause = f"{shapes.graph.short(parameter)} takes one value, found {len(values)}"
                yield _Mistake(cause, shape, parameter)
    for shape, patterns in shapes.graph.edges(sh("pattern")).items():
        try:
            for pattern in patterns:
                shapes.pattern(shape, pattern)
        except re.error as error:
            cause = f"sh:pattern is not a usable regular expression: {error.msg}"
            yield _Mistake(cause, shape, sh("pattern"))


def _paths(shapes: Shapes) -> Iterator[_Mistake]:
    for shape in shapes.having("path"):
        try:
            read_path(shapes, shape)
        except IllFormedPath as error:
            yield _Mistake(f"sh:path {error}", shape, sh("path"))


def _combinations(shapes: Shapes) -> Iterator[_Mistake]:
    paths = [(name, ["path"]) for name in vocabulary.NEEDS_A_PATH]
    for name, partners in [*paths, *vocabulary.NEEDS.items()]:
        for shape in shapes.having(name):
            if not any(shapes.values(shape, partner) for partner in partners):
                cause = f"sh:{name} needs sh:{' or sh:'.join(partners)} beside it"
                yield _Mistake(cause, shape, sh(name))
    for name in vocabulary.TIME_ORDERS:
        for shape in shapes.graph.edges(vocabulary.clock(name)):
            if vocabulary.clock(name) not in shapes.custom_parameters:
                cause = f"no loaded file defines clock:{name}; list builtin:prov under `shapes`"
                yield _Mistake(cause, shape, vocabulary.clock(name))
            elif not shapes.graph.objects(shape, TOLERANCE) or not shapes.values(shape, "path"):
                cause = f"clock:{name} needs sh:path and clock:tolerance beside it"
                yield _Mistake(cause, shape, vocabulary.clock(name))
    for shape in shapes.graph.subjects(TYPE, sh("NodeShape")):
        if shapes.values(shape, "path"):
            yield _Mistake("a sh:NodeShape cannot have a sh:path", shape, sh("path"))
    for shape in shapes.graph.subjects(TYPE, sh("PropertyShape")):
        if not shapes.values(shape, "path"):
            # Without a value to leave out, this one stands for the path, and takes the shape along.
            yield _Mistake("a sh:PropertyShape needs a sh:path", shape, sh("path"), [shape])


def _references(shapes: Shapes) -> Iterator[_Mistake]:
    for name in [*vocabulary.ONE_SHAPE, *vocabulary.SHAPE_LISTS]:
        for shape, values in shapes.graph.edges(sh(name)).items():
            for value in values:
                members = shapes.items(value) if name in vocabulary.SHAPE_LISTS else [value]
                causes = [_wrong_reference(shapes, name, member) for member in members]
                for cause in filter(None, causes or ["lists no shapes"]):
                    yield _Mistake(f"sh:{name} {cause}", shape, sh(name), [value])


def _wrong_reference(shapes: Shapes, parameter: str, shape: Term) -> str | None:
    # A shape with no statements is one that everything conforms to.
    if not terms.is_blank(shape) and not shapes.is_described(shape):
        return f"names {shapes.graph.short(shape)}, which no loaded file defines"
    has_path = bool(shapes.values(shape, "path"))
    if parameter == "property" and not has_path:
        return "takes a shape with a sh:path"
    if parameter == "node" and has_path:
        return "takes a shape with no sh:path; use sh:property"
    return None


def _queries(shapes: Shapes) -> Iterator[_Mistake]:
    for holder, form in shapes.queries:
        from labtrust.checks.shacl.queries import flaw_in_query  # rdflib is slow to import

        if cause := flaw_in_query(shapes, holder, form):
            yield _Mistake(cause, holder, sh(form))


def _refuse_deep_nesting(shapes: Shapes) -> None:
    """How deep a recursive shape goes depends on the evidence, so validation reports that."""
    for root in shapes.roots:
        level = {root}
        for _ in range(MAX_NESTING):
            parents = (shape for shape in level if not shapes.is_recursive(shape))
            level = {nested for shape in parents for nested in shapes.nested(shape)}
        if level:
            cause = (
                f"{shapes.graph.short(root)} nests shapes past the limit of {MAX_NESTING} levels"
            )
            raise InputError(cause, shapes.file_of(root))
