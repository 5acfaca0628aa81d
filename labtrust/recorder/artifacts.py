"""Artifacts, and the state that a recorder shares with its steps to keep track of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

from labtrust.evidence.facts import Facts, facts_in
from labtrust.evidence.fields import Fields
from labtrust.recorder.content import Handle, as_json
from labtrust.recorder.intake import Intake
from labtrust.recorder.journal import SOURCE, Entity, Journal
from labtrust.recorder.names import RecordingError
from labtrust.recorder.settings import ServiceProfile
from labtrust.recorder.snapshots import FactsWatch, Snapshot, Watch

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, eq=False)
class Artifact(Handle, Generic[T_co]):
    """A recorded source or output. Hand it to a later step, to record that the step used it."""

    value: T_co = field(repr=False)
    """What was recorded. For an artifact of an earlier part: its facts, its verdict or None."""
    entity: Entity
    recording: "RecorderState" = field(repr=False)

    @property
    def id(self) -> str:
        return self.entity.id

    @property
    def content_hash(self) -> str | None:
        return self.entity.finished().content_hash

    @property
    def facts(self) -> Facts:
        """A copy of what the envelope states for it, so with suppressed features detached."""
        return Facts(as_json(facts_in(self.entity.payload)))

    def require_unchanged(self) -> None:
        watch = self.recording.watches.get(self.entity)
        if watch and watch.changed():
            raise RecordingError(
                f"{self.id} has changed since it was recorded, so its hash is not of what this "
                "step would get; change a copy, and record that as a step's output"
            )


Reference = Artifact[Any] | str
"""An artifact, or its name."""


@dataclass(eq=False)
class RecorderState:
    context_id: str
    now: Callable[[], datetime]
    profile: ServiceProfile
    intake: Intake
    journal: Journal = field(default_factory=Journal)
    watches: dict[Entity, Watch | FactsWatch] = field(default_factory=dict)

    def artifact(self, reference: Reference) -> Artifact[Any]:
        if isinstance(reference, Artifact):
            return reference
        if not isinstance(reference, str):
            cause = f"expected an Artifact or its name, found a {type(reference).__name__}"
            raise RecordingError(f"{cause}; record it first with Recorder.source")
        with self.journal.lock:
            entity = self.journal.find(reference, self.intake.detached_id)
        if entity in self.watches:
            return Artifact(self.watches[entity].value, entity, self)
        return Artifact(facts_in(as_json(entity.payload)) or entity.verdict, entity, self)

    def add_source(
        self,
        name: str,
        snapshot: Snapshot | None,
        kind: str | None,
        *,
        keep: bool = False,
        fields: Sequence[str] | None = None,
        known_as: str | None = None,
    ) -> Artifact[Any]:
        """A lone value is a field by itself, called `known_as` or else `name`."""
        journal = self.journal
        with journal.lock:
            journal.require_open()
            entity = Entity(SOURCE + name, kind)
            if snapshot:
                lone = {known_as or name: snapshot.plain} if snapshot.is_lone else None
                if lone:
                    self.intake.detacher.learn(lone)
                self.intake.content(entity, snapshot, keep=keep, fields=fields)
                if lone:
                    entity.fields = entity.fields.joined(Fields(frozenset(lone), complete=True))
                self.watches[entity] = snapshot.watch()
            entity.id = journal.claim(entity.id)
            return Artifact(snapshot and snapshot.value, journal.add(entity), self)

    def entity_of(self, artifact: Artifact[Any]) -> Entity:
        """The artifact as this recording knows it, wherever it was recorded."""
        if artifact.recording is self:
            return artifact.entity
        case = artifact.recording.context_id
        known = self.journal.entity(artifact.id) if case == self.context_id else None
        if known and known.finished().content_hash == artifact.content_hash:
            return known
        if self.intake.detacher.features and (
            watch := artifact.recording.watches.get(artifact.entity)
        ):
            self.intake.detacher.learn(Snapshot(watch.value).plain)
        return self.journal.own(artifact.entity, case)

    def facts_of(self, artifact: Artifact[Any]) -> Facts:
        """Another recording may not have suppressed all that this one does."""
        if artifact.recording is self:
            return artifact.facts
        with self.journal.lock:
            return facts_in(self.intake.detacher.detached(as_json(artifact.entity.payload)))
