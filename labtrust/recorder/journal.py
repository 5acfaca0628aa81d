"""The steps and artifacts that one part has recorded so far."""

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from labtrust.errors import unknown
from labtrust.evidence.fields import Fields
from labtrust.recorder.names import RecordingError

SOURCE, OUTPUT, ACTIVITY = "ent-", "art-", "act-"
DECISION = "decision"

Inputs = dict["Entity", Fields | None]
"""Each input, with the fields that were selected from it, or None if it was taken whole."""


@dataclass(eq=False, slots=True)
class Entity:
    id: str
    type: str | None
    content_hash: str | None = None
    derived_from: Inputs = field(default_factory=dict, repr=False)
    payload: Any = field(default=None, repr=False)
    """Its item in the envelope's `semantic_payload`, if it has one."""
    kept: bytes | None = field(default=None, repr=False)
    fields: Fields = field(default=Fields(), repr=False)
    hash_key: str | None = None
    commonplace: bool = False
    one_value: bool = False
    distinctive: bool = False
    generated_at: datetime | None = None
    verdict: str | None = None
    supports: "Entity | None" = None
    borrowed_from: str | None = None
    """The context id of the other case that recorded it."""
    borrowed_output: str | None = None
    """The id that it has there, if a step made it."""
    recall_inputs: Callable[[], Inputs] | None = field(default=None, repr=False)
    """An earlier part's lineage is read only if another recorder asks for it."""
    unfinished: Callable[[], None] | None = field(default=None, repr=False)
    """Works out the hash and the fields of its facts. Doing that twice is harmless."""

    def finished(self) -> "Entity":
        if finish := self.unfinished:
            finish()
            self.unfinished = None
        return self

    def inputs(self) -> Inputs:
        return self.recall_inputs() if self.recall_inputs else self.derived_from

    def borrowed(self, id: str, case: str) -> "Entity":
        """A copy for another case, without its content or its inputs."""
        self.finished()
        return Entity(
            id,
            self.type,
            self.content_hash,
            fields=self.fields,
            hash_key=self.hash_key,
            commonplace=self.commonplace,
            one_value=self.one_value,
            distinctive=self.distinctive,
            verdict=self.verdict,
            borrowed_from=self.borrowed_from or case,
            borrowed_output=self.borrowed_output
            or (self.id if self.id.startswith(OUTPUT) else None),
        )


@dataclass(eq=False, slots=True)
class Activity:
    id: str
    agent: str
    role: str
    human: bool
    start: datetime
    end: datetime | None = None
    model: str | None = None
    acts: bool | None = None
    """Whether it is an action. With None, an audit tells from what it used."""
    used: Inputs = field(default_factory=dict)
    outputs: list[Entity] = field(default_factory=list)
    failure: str | None = None
    """The type of the exception that ended it. Its message could hold personal data."""
    retries: "Activity | None" = None
    during: "Activity | None" = None
    """The review in which this access to a source took place."""

    @property
    def reviews(self) -> bool:
        """All that a person does is part of a review, unless it is marked as an action."""
        return self.human and not self.acts

    @property
    def fault(self) -> str | None:
        return self.failure if self.end else "unfinished"

    @property
    def played(self) -> str:
        """A deciding step that raised before any output decided nothing."""
        undecided = self.role == DECISION and self.fault and not self.outputs
        return "failed_attempt" if undecided else self.role


class History(Protocol):
    """What a case's earlier parts recorded."""

    def has(self, id: str) -> bool: ...
    def entity(self, id: str) -> Entity | None: ...
    def is_person(self, agent: str) -> bool | None: ...
    def some_ids(self) -> Iterable[str]: ...
    def stored(self) -> Iterable[Any]: ...


class Journal:
    """Callers hold `lock` while they read or change it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process = os.getpid()
        self.sealed = False
        self.changes = 0
        self.earlier: History | None = None
        self.known: dict[str, Entity] = {}
        """This part's entities, by each id that they have had."""
        self.entities: list[Entity] = []
        self.activities: list[Activity] = []
        self.humans: dict[str, bool] = {}
        self.failed: dict[str, Activity] = {}
        """By step name, the attempt that last failed."""
        self._taken: dict[str, int] = {}
        self._adopted: dict[Entity, Entity] = {}

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._process

    @property
    def lock(self) -> threading.RLock:
        if os.getpid() != self._process:
            raise RecordingError(
                "this recorder belongs to the parent process, which would never see what a child "
                "records; return the result and record it there, or make a recorder in the child"
            )
        return self._lock

    def require_open(self) -> None:
        """Every change asks this first."""
        if self.sealed:
            raise RecordingError("the recording is sealed; continue it with Recorder.resume")
        self.changes += 1

    def claim(self, wanted: str) -> str:
        """`wanted`, or when a loop or a retry has used it, `wanted-2`, `wanted-3` and so on."""
        free = wanted
        if self._is_taken(wanted):
            # Earlier parts may have used thousands, so the first free number is found by halving.
            taken, stride = self._taken.get(wanted, 1), 1
            while self._is_taken(f"{wanted}-{taken + stride}"):
                taken, stride = taken + stride, stride * 2
            while stride := stride // 2:
                taken += stride * self._is_taken(f"{wanted}-{taken + stride}")
            self._taken[wanted] = taken + 1
            free = f"{wanted}-{taken + 1}"
        self._taken[free] = 1
        return free

    def _is_taken(self, id: str) -> bool:
        return id in self._taken or bool(self.earlier and self.earlier.has(id))

    def add(self, entity: Entity) -> Entity:
        self.known[entity.id] = entity
        self.entities.append(entity)
        return entity

    def begin(self, activity: Activity) -> Activity:
        agent = activity.agent
        human = self.humans.get(agent)
        if human is None and self.earlier:
            human = self.earlier.is_person(agent)
        if human and activity.acts:
            activity.human = True
        if human not in (None, activity.human):
            cause = f"{agent} cannot be both a person and software"
            raise RecordingError(f"{cause}; if a person carries out an action, give `person=`")
        self.humans[agent] = activity.human
        self.activities.append(activity)
        return activity

    def entity(self, id: str) -> Entity | None:
        return self.known.get(id) or (self.earlier.entity(id) if self.earlier else None)

    def find(self, name: str, detached: Callable[[str], str]) -> Entity:
        """`detached` gives the name under which an earlier part stored one that was personal."""
        ids = (name, SOURCE + name, OUTPUT + name)
        found = [*filter(None, map(self.entity, ids))]
        found = found or [*filter(None, map(self.entity, map(detached, ids)))]
        if len(found) > 1:
            choices = " or ".join(entity.id for entity in found)
            raise RecordingError(f"{name!r} names more than one artifact; write {choices}")
        if not found:
            known = (*self.known, *(self.earlier.some_ids() if self.earlier else ()))
            raise RecordingError(unknown("artifact", name, [id.partition("-")[2] for id in known]))
        return found[0]

    def own(self, entity: Entity, case: str) -> Entity:
        """Another case's entity comes with its ancestors, so that an audit sees them too."""
        copied: dict[Entity, Inputs] = {}
        waiting = [entity]
        while waiting:
            foreign = waiting.pop()
            if self.known.get(foreign.id) is not foreign and foreign not in self._adopted:
                self._adopted[foreign] = self.add(foreign.borrowed(self.claim(foreign.id), case))
                copied[foreign] = dict(foreign.inputs())
                waiting += copied[foreign]
        for foreign, inputs in copied.items():
            parents = {self._adopted.get(parent, parent): its for parent, its in inputs.items()}
            self._adopted[foreign].derived_from.update(parents)
        return self._adopted.get(entity, entity)
