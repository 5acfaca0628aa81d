"""A case's graph in short form, which is quick to build and compare, and its PROV statements."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from labtrust.decisions.times import as_datetime
from labtrust.evidence import vocabulary as lt
from labtrust.evidence.fields import Fields, statements
from labtrust.rdf import terms
from labtrust.rdf.terms import Term, jh, literal
from labtrust.rules.evidence import ArtifactTypes, folded

Triple = tuple[Term, Term, Term]
Node = int
"""An activity by its place among them, or an entity by the complement of its place."""
OutlinedActivity = tuple[str, str, str | int | None, bool | None]
"""Its name and label, who did it, and whether it is an action, if known.

It was done by the software of that name, by the reviewer of that number, or by an unnamed one.
"""
OutlinedEntity = tuple[str, tuple[str, ...], Node | None, frozenset[str] | None, bool]
"""Its name, types and maker, its fields if they are shown, and whether those are all."""
Link = tuple[Node, Term, Node | Term]
FieldWriter = Callable[[frozenset[str], bool], list[tuple[Term, Term]]]

MAX_NAME_LENGTH = 100
_OWN_NAMES = ("act-", "ent-", "software", "unidentified-reviewer")
_UNNAMED = jh("unidentified-reviewer")


class CaseOutline(NamedTuple):
    """The times and the reviewers are kept apart, since cases often differ in nothing else."""

    activities: tuple[OutlinedActivity, ...]
    entities: tuple[OutlinedEntity, ...]
    links: tuple[Link, ...]
    """Every other statement."""
    cannot_show: frozenset[str]
    times: tuple[int, ...]
    """Each activity's start and then its end, in microseconds since 1970."""
    reviewers: tuple[Term, ...]

    @property
    def size(self) -> int:
        return len(self.links) + sum([len(entity[3] or ()) for entity in self.entities])

    def triples(self, fields: FieldWriter) -> Iterator[Triple]:
        entities = _ids(f"ent-{it[0]}" for it in self.entities)
        ids = _ids(f"act-{it[0]}" for it in self.activities) + entities[::-1]
        times = (literal(as_datetime(time)) for time in self.times)
        agents = dict.fromkeys(self.reviewers, terms.PERSON)
        for activity, (name, label, by, acts) in zip(ids, self.activities, strict=False):
            if isinstance(by, str):
                agents[agent := _id(f"software-{by}" if by else "software")] = terms.SOFTWARE_AGENT
            else:
                agents[agent := _UNNAMED if by is None else self.reviewers[by]] = terms.PERSON
            yield activity, terms.TYPE, terms.ACTIVITY
            yield activity, terms.LABEL, literal(label[:MAX_NAME_LENGTH] or name)
            yield activity, terms.ASSOCIATED_WITH, agent
            yield activity, terms.STARTED_AT, next(times)
            yield activity, terms.ENDED_AT, next(times)
            if acts is not None:
                yield activity, lt.ACTS, literal(acts)
        for entity, (_, kinds, maker, names, complete) in zip(entities, self.entities, strict=True):
            yield entity, terms.TYPE, terms.ENTITY
            yield from ((entity, terms.ARTIFACT_TYPE, literal(kind)) for kind in kinds)
            if maker is not None:
                yield entity, terms.GENERATED_BY, ids[maker]
            if names is not None:
                yield from ((entity, *said) for said in fields(names, complete))
        yield from ((agent, terms.TYPE, kind) for agent, kind in agents.items())
        if _UNNAMED in agents:
            yield _UNNAMED, lt.UNIDENTIFIED, literal(True)
        for node, link, value in self.links:
            yield ids[node], link, ids[value] if isinstance(value, int) else value
        yield from ((ids[0], lt.CANNOT_SHOW, literal(it)) for it in sorted(self.cannot_show))


def reviewer_id(name: str) -> Term:
    # No other node has the number 0, so a reviewer cannot be taken for one.
    return _id(name, 0 if name.startswith(_OWN_NAMES) else 1)


def _ids(names: Iterable[str]) -> list[Term]:
    """Names follow the order of events, so a waiver's subject holds from run to run."""
    taken: dict[str, int] = {}
    ids = []
    for whole in names:
        name = whole[:MAX_NAME_LENGTH]
        taken[name] = taken.get(name, 0) + 1
        ids.append(_id(name, taken[name]))
    return ids


@lru_cache(maxsize=4096)
def _id(name: str, number: int = 1) -> Term:
    # No name can hold the `~` that is written here, so no two nodes are ever one.
    safe = quote(name, safe="@:+", errors="replace").replace("~", "%7E")
    return jh(safe if number == 1 else f"{safe}~{number}")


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
