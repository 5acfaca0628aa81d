"""An RDF graph, indexed by predicate, and the walk that all lineage uses."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from urllib.parse import unquote

from labtrust.rdf import ontology
from labtrust.rdf.terms import JH, PREFIXES, SUBCLASS_OF, TYPE, Term, escaped, node, text_of

Edges = Mapping[Term, Sequence[Term]]
Index = dict[Term, dict[Term, Sequence[Term]]]
_NO_EDGES: Edges = {}
_IN_JH = f"<{JH}"
_SHORT_LIST = 16
"""Up to here the objects are searched for a repeat. Past it, repeats are removed at the end."""
_BARE_NAME = re.compile(r"[\w.-]+", re.ASCII)


class Graph:
    def __init__(self) -> None:
        self.index: Index = {}
        """Predicate, then subject, then that pair's distinct objects, in a tuple."""
        self.prefixes: dict[str, str] = {}
        self._inverses: dict[Term, Edges] = {}

    def __len__(self) -> int:
        return sum(sum(map(len, edges.values())) for edges in self.index.values())

    def __bool__(self) -> bool:
        return bool(self.index)

    def add(self, triples: Iterable[Sequence[Term]]) -> None:
        index = self.index
        grown: dict[tuple[Term, Term], list[Term]] = {}
        for subject, predicate, value in triples:
            edges = index.get(predicate)
            if edges is None:
                index[predicate] = {subject: (value,)}
            elif subject not in edges:
                edges[subject] = (value,)
            elif len(values := edges[subject]) > _SHORT_LIST:
                grown.setdefault((predicate, subject), []).append(value)
            elif value not in values:
                edges[subject] = (*values, value)
        for (predicate, subject), more in grown.items():
            index[predicate][subject] = tuple(dict.fromkeys([*index[predicate][subject], *more]))
        self._inverses.clear()

    def edges(self, predicate: Term) -> Edges:
        return self.index.get(predicate, _NO_EDGES)

    def inverse(self, predicate: Term) -> Edges:
        if predicate not in self.index:
            return _NO_EDGES
        if predicate not in self._inverses:
            self._inverses[predicate] = inverted(self.index[predicate])
        return self._inverses[predicate]

    def objects(self, subject: Term, predicate: Term) -> Sequence[Term]:
        return self.index.get(predicate, _NO_EDGES).get(subject, ())

    def subjects(self, predicate: Term, value: Term) -> Sequence[Term]:
        return (self._inverses.get(predicate) or self.inverse(predicate)).get(value, ())

    def subclasses(self, parent: Term) -> set[Term]:
        """`parent` and all below it, in PROV's hierarchy and the graph's own."""
        if SUBCLASS_OF not in self.index:
            return set(_subclasses_in_prov(parent))
        declared = self.inverse(SUBCLASS_OF)
        return {parent} | reachable(
            [parent], lambda kind: (*ontology.SUBCLASSES.get(kind, ()), *declared.get(kind, ()))
        )

    def instances(self, kind: Term) -> set[Term]:
        members = self.inverse(TYPE)
        kinds = self.subclasses(kind) if SUBCLASS_OF in self.index else _subclasses_in_prov(kind)
        found: set[Term] = set()
        for each in kinds:
            if each in members:
                found.update(members[each])
        return found

    def mentions(self, term: Term) -> bool:
        return any(term in edges for edges in self.index.values()) or any(
            term in self.inverse(predicate) for predicate in self.index
        )

    def resolve(self, name: str) -> Term:
        """The node for an id: a full IRI, a prefixed name, or a bare name under `jh:`."""
        if bare := _bare(name):
            return bare
        if name.startswith("<") and name.endswith(">"):
            return name
        prefix, colon, local = name.partition(":")
        namespace = self.prefixes.get(prefix, PREFIXES.get(prefix))
        if colon and namespace and not local.startswith("//"):
            return f"<{namespace}{local}>"
        as_written = (
            (f"<{name}>", f"<{JH}{name}>", escaped(name)) if colon or not name.isascii() else ()
        )
        return next((term for term in as_written if self.mentions(term)), node(name))

    def short(self, term: Term) -> str:
        """The id that `resolve` reads back as `term`, as briefly as it can be written."""
        if name := bare_name(term):
            return name
        text = text_of(term)
        if text.startswith(JH):
            name = text[len(JH) :]
            if (
                "%" in name
                and (plain := unquote(name)).isprintable()
                and self.resolve(plain) == term
            ):
                name = plain
            return name
        for prefix, namespace in (PREFIXES | self.prefixes).items():
            if text.startswith(namespace) and term[0] == "<":
                return f"{prefix}:{text[len(namespace) :]}"
        return text


@lru_cache(maxsize=1024)  # summaries keep these for every bundle, and so share them
def bare_name(term: Term) -> str | None:
    """The short name of a term under `jh:`, if that is the same in every graph."""
    return term[len(_IN_JH) : -1] if term.startswith(_IN_JH) and "%" not in term else None


@lru_cache(maxsize=1024)
def _bare(name: str) -> Term | None:
    return f"<{JH}{name}>" if _BARE_NAME.fullmatch(name) else None


@lru_cache(maxsize=64)
def _subclasses_in_prov(parent: Term) -> frozenset[Term]:
    return frozenset({parent} | reachable([parent], ontology.SUBCLASSES.get))


def triples_in(index: Index) -> Iterator[tuple[Term, Term, Term]]:
    for predicate, edges in index.items():
        for subject, values in edges.items():
            for value in values:
                yield subject, predicate, value


def inverted(edges: Edges) -> dict[Term, list[Term]]:
    inverse: dict[Term, list[Term]] = {}
    for subject, values in edges.items():
        for value in values:
            if value in inverse:
                inverse[value].append(subject)
            else:
                inverse[value] = [subject]
    return inverse


def reachable(starts: Iterable[Term], step: Callable[[Term], Iterable[Term] | None]) -> set[Term]:
    """All that one or more steps lead to. Linear, and with no recursion to overflow."""
    seen: set[Term] = set()
    waiting = list(starts)
    while waiting:
        for neighbour in step(waiting.pop()) or ():
            if neighbour not in seen:
                seen.add(neighbour)
                waiting.append(neighbour)
    return seen
