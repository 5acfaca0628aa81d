"""Shape files, read as one graph."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import count

from labtrust.checks.shacl import vocabulary
from labtrust.checks.shacl.patterns import compile_pattern
from labtrust.checks.shacl.vocabulary import FIRST, IMPORTS, NIL, OWL, REST, SH, clock, sh
from labtrust.evidence.bundle import File
from labtrust.files import as_text
from labtrust.rdf import parsing
from labtrust.rdf.graph import Graph, reachable, triples_in
from labtrust.rdf.terms import RDF, RDFS, Term, is_blank, name_of, text_of

Triple = Sequence[Term]
_COMMENT = re.compile(r"(^|\s)#.*")


class Shapes:
    def __init__(self, files: Iterable[File]) -> None:
        self.graph = Graph()
        self.written: dict[File, list[Triple]] = {}
        self._origins: dict[Term, File] = {}
        self._prefixes: dict[File, dict[str, str]] = {}
        for number, file in enumerate(files):
            prefixes = self._prefixes[file] = {}
            triples = list(parsing.triples(file.data, file.name, prefixes, f"shapes{number}"))
            self.written[file] = triples
            self.graph.add(triples)
            self.graph.prefixes |= prefixes
            for subject, _, _ in triples:
                self._origins.setdefault(subject, file)
        self.graph.prefixes = {"sh": SH, "rdf": RDF} | self.graph.prefixes
        # A large published file may have one flaw in thousands of places.
        self._users, self._lines = cache(partial(_users_of, self.written)), cache(_lines_naming)

    def values(self, shape: Term, parameter: str) -> Sequence[Term]:
        term = clock if parameter in vocabulary.TIME_ORDERS else sh
        return self.graph.objects(shape, term(parameter))

    def one(self, shape: Term, parameter: str) -> Term | None:
        return next(iter(self.values(shape, parameter)), None)

    def is_set(self, shape: Term, parameter: str) -> bool:
        return any(text_of(value) in ("true", "1") for value in self.values(shape, parameter))

    def having(self, *parameters: str) -> list[Term]:
        return list({node: None for name in parameters for node in self.graph.edges(sh(name))})

    def is_described(self, node: Term) -> bool:
        return node in self._origins

    def items(self, head: Term) -> list[Term]:
        """The members of an RDF list. Raises ValueError if it is not one."""
        members: dict[Term, Term] = {}
        while head != NIL:
            if head in members:
                raise ValueError("the list never ends")
            (members[head],) = self.graph.objects(head, FIRST)
            (head,) = self.graph.objects(head, REST)
        return list(members.values())

    def nested(self, shape: Term) -> list[Term]:
        """The shapes that `shape` refers to."""
        found = [value for name in vocabulary.ONE_SHAPE for value in self.values(shape, name)]
        lists = [head for name in vocabulary.SHAPE_LISTS for head in self.values(shape, name)]
        return found + [member for head in lists for member in self.items(head)]

    def is_recursive(self, shape: Term) -> bool:
        return shape in reachable([shape], self.nested)

    @cached_property
    def custom_parameters(self) -> set[Term]:
        """The parameters of constraint components that these files define."""
        return self._parameters(self.components)

    def _parameters(self, components: Iterable[Term]) -> set[Term]:
        return {
            path
            for component in components
            for parameter in self.values(component, "parameter")
            for path in self.values(parameter, "path")
        }

    @cached_property
    def components(self) -> list[Term]:
        defined = self.having("validator", "nodeValidator", "propertyValidator")
        defined += sorted(self.graph.instances(sh("ConstraintComponent")))
        return [component for component in defined if not component.startswith(f"<{SH}")]

    @cached_property
    def time_orders(self) -> dict[Term, str]:
        """The components that are defined just as the shipped shapes define them, by name."""
        known = {}
        for component in self.components:
            parameters = self.values(component, "parameter")
            said = {path for parameter in parameters for path in self.values(parameter, "path")}
            validators = self.values(component, "propertyValidator")
            queries = [text for each in validators for text in self.values(each, "select")]
            others = [self.values(component, kind) for kind in ("validator", "nodeValidator")]
            for name, query in vocabulary.TIME_ORDERS.items():
                if (
                    said == {clock(name), vocabulary.TOLERANCE}
                    and [text_of(text).split() for text in queries] == [query.split()]
                    and not any(others)
                    and not any(self.is_set(parameter, "optional") for parameter in parameters)
                ):
                    known[component] = name
        return known

    @cached_property
    def queries(self) -> list[tuple[Term, str]]:
        """Each node that holds a user's query, and whether that is `select` or `ask`."""
        ours = {node for it in self.time_orders for node in self.values(it, "propertyValidator")}
        held = ((node, form) for form in ("select", "ask") for node in self.having(form))
        return [(node, form) for node, form in held if node not in ours]

    @cached_property
    def _users_parameters(self) -> set[Term]:
        return self._parameters(set(self.components).difference(self.time_orders))

    def constraints(self, shape: Term) -> list[str]:
        """The parameters that constrain it; `custom` stands for those of users' components."""
        if self.is_set(shape, "deactivated"):
            return []
        found = [name for name in vocabulary.CONSTRAINTS if self.values(shape, name)]
        found += (name for name in self.time_orders.values() if self.values(shape, name))
        custom = any(self.graph.objects(shape, name) for name in self._users_parameters)
        return [*found, "custom"] if custom else found

    def target_classes(self, shape: Term) -> list[Term]:
        return [*self.values(shape, "targetClass"), *({shape} & self._classes)]

    @cached_property
    def _classes(self) -> set[Term]:
        return self.graph.instances(f"<{RDFS}Class>") | self.graph.instances(f"<{OWL}Class>")

    @cached_property
    def roots(self) -> list[Term]:
        """The shapes that have a target, and that constrain something."""
        targeted = dict.fromkeys([*self.having(*vocabulary.TARGETS), *sorted(self._classes)])
        return [shape for shape in targeted if self._constrains(shape)]

    def _constrains(self, shape: Term) -> bool:
        def parts(whole: Term) -> Sequence[Term]:
            return self.values(whole, "property") if self.constraints(whole) else ()

        within = [shape, *reachable([shape], parts)]
        return any(name != "property" for part in within for name in self.constraints(part))

    def pattern(self, shape: Term, written: Term) -> re.Pattern[str]:
        return compile_pattern(text_of(written), text_of(self.one(shape, "flags") or '""'))

    def query(self, holder: Term, form: str) -> str:
        """A query under its prefixes: those that it declares, or else those of its own file."""
        named = self.values(holder, "prefixes")
        sources = [*sorted(reachable(named, self.graph.edges(IMPORTS).get)), *named]
        prefixes = self._declared(self.having("declare")) | self._prefixes[self._origins[holder]]
        prefixes |= self._declared(sources)
        lines = [f"PREFIX {name}: <{iri}>" for name, iri in prefixes.items()]
        return "\n".join([*lines, text_of(self.values(holder, form)[0])])

    def _declared(self, sources: Iterable[Term]) -> dict[str, str]:
        return {
            text_of(prefix): text_of(namespace)
            for source in sources
            for declaration in self.values(source, "declare")
            for prefix in self.values(declaration, "prefix")
            for namespace in self.values(declaration, "namespace")
        }

    def file_of(self, node: Term) -> str:
        return self._origins[node].name

    def label(self, shape: Term) -> str:
        """How findings name a shape."""
        name = "a shape" if is_blank(shape) else self.graph.short(shape)
        return f"{name} in {self.file_of(shape)}"

    def place(self, subject: Term, predicate: Term) -> tuple[str, int | None]:
        """A statement's file and line. The parser keeps no places, so the line is searched for."""
        for file, users in self._users(predicate).items():
            if subject in users:
                return file.name, self.line_of(predicate, file, users[subject])
        return self.file_of(subject), None

    def line_of(self, term: Term, file: File, skip: int = 0) -> int | None:
        """The line on which a file names `term`, after `skip` earlier mentions."""
        found = self._lines(term, file)
        return found[min(skip, len(found) - 1)] if found else None

    def remove(self, statements: Collection[Triple]) -> None:
        if not statements:
            return
        whole, self.graph = self.graph, Graph()
        self.graph.prefixes = whole.prefixes
        said = triples_in(whole.index)
        self.graph.add(statement for statement in said if statement not in statements)
        for name, attribute in vars(Shapes).items():
            if isinstance(attribute, cached_property):
                vars(self).pop(name, None)


def _users_of(written: dict[File, list[Triple]], predicate: Term) -> dict[File, dict[Term, int]]:
    """For each file, the subjects of a predicate, numbered in order."""
    subjects = {
        file: dict.fromkeys(start for start, link, _ in triples if link == predicate)
        for file, triples in written.items()
    }
    return {file: dict(zip(its, count())) for file, its in subjects.items()}


def _lines_naming(term: Term, file: File) -> list[int]:
    name = name_of(term)
    word = re.compile(rf"[:#/\"]{re.escape(name)}(?![\w-])")
    return [
        number
        for number, line in enumerate(as_text(file.data, file.name).split("\n"), 1)
        if name in line
        for _ in word.finditer(_COMMENT.sub("", line))
    ]
