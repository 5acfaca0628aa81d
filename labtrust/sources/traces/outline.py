"""A case's graph in short form, which is quick to build and compare, and its PROV statements."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from labtrust.decisions.times import as_datetime
from labtrust.evidence import vocabulary as lt
from labtrust.evidence.fields import Fields, statements
from labtrust.rdf import terms
from labtrust.rdf.terms import Term, literal
from labtrust.rules.evidence import ArtifactTypes, folded

Triple = tuple[Term, Term, Term]
OutlinedActivity = tuple[Term, str, Term | int, bool | None]
"""Its id, its label, its agent or a reviewer's number, and whether it is an action, if known."""
OutlinedEntity = tuple[Term, tuple[str, ...], Term | None, frozenset[str] | None, bool]
"""Its id, types and maker, its fields if they are shown, and whether those are all."""
FieldWriter = Callable[[frozenset[str], bool], list[tuple[Term, Term]]]


class CaseOutline(NamedTuple):
    """The times and the reviewers are kept apart, since cases often differ in nothing else."""

    activities: tuple[OutlinedActivity, ...]
    entities: tuple[OutlinedEntity, ...]
    links: tuple[Triple, ...]
    """Every other statement."""
    times: tuple[int, ...]
    """Each activity's start and then its end, in microseconds since 1970."""
    reviewers: tuple[Term, ...]

    @property
    def size(self) -> int:
        return len(self.links) + sum([len(entity[3] or ()) for entity in self.entities])

    def triples(self, fields: FieldWriter) -> Iterator[Triple]:
        times = (literal(as_datetime(time)) for time in self.times)
        for activity, label, by, acts in self.activities:
            yield activity, terms.TYPE, terms.ACTIVITY
            yield activity, terms.LABEL, literal(label)
            yield activity, terms.ASSOCIATED_WITH, self.reviewers[by] if isinstance(by, int) else by
            yield activity, terms.STARTED_AT, next(times)
            yield activity, terms.ENDED_AT, next(times)
            if acts is not None:
                yield activity, lt.ACTS, literal(acts)
        for entity, kinds, maker, names, complete in self.entities:
            yield entity, terms.TYPE, terms.ENTITY
            yield from ((entity, terms.ARTIFACT_TYPE, literal(kind)) for kind in kinds)
            if maker:
                yield entity, terms.GENERATED_BY, maker
            if names is not None:
                yield from ((entity, *said) for said in fields(names, complete))
        yield from ((person, terms.TYPE, terms.PERSON) for person in self.reviewers)
        yield from self.links


def field_writer(types: ArtifactTypes) -> FieldWriter:
    """States field names as the recorder does. The cases of one agent have the same ones."""

    def is_heading(name: str, names: frozenset[str]) -> bool:
        """In `{"demographics": {"age": 40}}` the field is the age, which a spec may allow."""
        kind = folded(name).removesuffix("s")
        members = types.members([kind]) - {kind} if kind in types.kinds else set()
        return bool(members) and any(members & types.names_in(other) for other in names)

    @lru_cache(maxsize=4096)
    def stated(names: frozenset[str], complete: bool) -> list[tuple[Term, Term]]:
        listed = Fields(names - {it for it in names if is_heading(it, names)}, complete)
        return list(statements(listed, types, "traces"))

    return stated
