"""The `with` blocks of a recording: a software step, and a person's review."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import TracebackType
from typing import Any, ClassVar, Self, TypeVar

from labtrust.evidence.facts import states_itself
from labtrust.evidence.fields import Fields
from labtrust.recorder.artifacts import Artifact, RecorderState, Reference
from labtrust.recorder.content import as_json, checked_text
from labtrust.recorder.journal import ACTIVITY, OUTPUT, SOURCE, Activity, Entity
from labtrust.recorder.names import RecordingError, checked_agent, checked_name
from labtrust.recorder.selection import checked_fields, selected
from labtrust.recorder.snapshots import FactsWatch, Snapshot, fields_of
from labtrust.rules.oversight import VerdictKind

T = TypeVar("T")
CLOCK_TOLERANCE = timedelta(seconds=2)


class _Block:
    _human: ClassVar[bool]

    def __init__(
        self,
        recording: RecorderState,
        name: str,
        uses: Sequence[Reference] = (),
        *,
        agent: str | None,
        role: str | None,
        model: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        acts: bool | None = None,
        by_person: bool = False,
    ) -> None:
        if start is not None or end is not None:
            _check_times(start, end, latest=None if end else recording.now())
        if self._human and end and end > datetime.now(UTC) + CLOCK_TOLERANCE:
            cause = f"the review ends at {end.isoformat()}, which is still to come"
            raise RecordingError(f"{cause}; record a review when it is over")
        if acts is not None and not isinstance(acts, bool):
            raise RecordingError(f"`acts` must be True or False, found a {type(acts).__name__}")
        self._acts, self._by_person = acts, by_person or self._human
        self._recording = recording
        self._journal = recording.journal
        self._name = checked_name(name)
        self._uses = list(map(recording.artifact, uses))
        self._agent = checked_agent(f"did:labtrust:{name}-agent" if agent is None else agent)
        self._role = checked_text("role", role) or recording.profile.default_role(name)
        self._model, self._start, self._end = checked_text("model", model), start, end
        self._activity: Activity | None = None

    def __enter__(self) -> Self:
        journal = self._journal
        for artifact in self._uses:
            artifact.require_unchanged()
        with journal.lock:
            journal.require_open()
            if self._activity:
                raise RecordingError(f"the step {self._name!r} has run; ask for a new one")
            used = dict.fromkeys(map(self._recording.entity_of, self._uses))
            id, start = journal.claim(ACTIVITY + self._name), self._start or self._recording.now()
            activity = Activity(id, self._agent, self._role, self._by_person, start, used=used)
            activity.model, activity.acts = self._model, self._acts
            activity.retries = None if self._human else journal.failed.pop(self._name, None)
            self._activity = journal.begin(activity)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind and self._journal.is_forked:
            return  # such as the child's own SystemExit
        with self._journal.lock:
            if kind and self._journal.sealed:
                return  # the step's own exception says more than ours would
            activity = self._running()
            activity.end = self._end or max(self._recording.now(), activity.start)
            if kind:
                activity.failure = kind.__name__
                self._journal.failed[self._name] = activity
            self._ended(activity.end)

    @property
    def activity(self) -> Activity:
        """What has been recorded: its id, agent and times."""
        return self._activity or self._running()

    def _ended(self, end: datetime) -> None:
        """Close whatever lasts no longer than the block."""

    def _running(self) -> Activity:
        self._journal.require_open()
        if self._activity is None or self._activity.end:
            raise RecordingError(f"the step {self._name!r} records only inside its `with` block")
        return self._activity

    def _use(self, artifact: Artifact[Any], fields: Fields | None = None) -> Entity:
        with self._journal.lock:
            activity = self._running()
            entity = self._recording.entity_of(artifact)
            if entity.derived_from is not activity.used:  # its own output is no input
                before = activity.used.get(entity, fields)
                activity.used[entity] = before and fields and before.joined(fields)
        return entity

    def output(
        self,
        value: T,
        facts: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        type: str | None = None,
        keep: bool = False,
        supports: Reference | None = None,
        fields: Sequence[str] | None = None,
    ) -> Artifact[T]:
        """Record the hash of `value`, and write `facts` into the envelope.

        A value that is Facts, or UserML, is its own facts. `keep` also stores the content.
        `supports` names the decision that this rationale or score goes with. `fields` names the
        columns of a value in which the recorder cannot see them.
        """
        verdict = self._verdict_in(value)
        return self._output(value, facts, name, type, keep, verdict, supports, fields)

    def _output(
        self,
        value: T,
        facts: Mapping[str, Any] | None,
        name: str | None,
        type: str | None,
        keep: bool,
        verdict: VerdictKind | None,
        supports: Reference | None = None,
        fields: Sequence[str] | None = None,
    ) -> Artifact[T]:
        recording, journal, intake = self._recording, self._journal, self._recording.intake
        id, kind = OUTPUT + (checked_name(name) if name else self._name), checked_text("type", type)
        supported = None if supports is None else recording.artifact(supports)
        declared = None if fields is None else checked_fields(fields)
        if facts and not isinstance(facts, Mapping):
            raise RecordingError(f"`facts` must be a mapping, found a {facts.__class__.__name__}")
        given = value if facts is None and states_itself(value) else facts
        stated = as_json(given) if given else None
        snapshot = None if stated and given is value else Snapshot(value)
        with journal.lock:
            activity = self._running()
            kind = kind or ("semantic_extraction" if stated else "tool_result")
            entity = Entity(journal.claim(id), kind, derived_from=activity.used, verdict=verdict)
            if snapshot:
                intake.content(
                    entity, snapshot, keep=keep, fields=declared, by_reviewer=self._human
                )
            if stated:
                intake.facts(entity, stated, as_content=not snapshot, keep=keep)
            # A reviewer's note has no time, since a time on a review's output ends the review.
            if self._end is None and (verdict or not self._human):
                entity.generated_at = max(recording.now(), activity.start)
            entity.supports = recording.entity_of(supported) if supported else None
            activity.outputs.append(journal.add(entity))
            recording.watches[entity] = snapshot.watch() if snapshot else FactsWatch(value, stated)
        return Artifact(value, entity, recording)

    def _verdict_in(self, value: object) -> VerdictKind | None:
        return None


class Step(_Block):
    """What software did. It is recorded even if it raises."""

    _human = False

    def use(self, reference: Reference, *, fields: Sequence[str] | None = None) -> Any:
        """Record an input, and return as much of it as the forwarding policy lets through.

        A source arrives whole. So does an output under `raw_forward`; under `semantic_forward`,
        only its facts do, or a review's verdict. With `fields`, only those keys or columns arrive.
        """
        artifact = self._recording.artifact(reference)
        if fields is None:
            self._use(artifact)
            return self._forwarded(artifact)
        part = selected(self._forwarded(artifact), checked_fields(fields))
        self._use(artifact, fields_of(part, self._recording.profile.types))
        return part

    def _forwarded(self, artifact: Artifact[Any]) -> Any:
        entity = artifact.entity
        if entity.payload is not None and states_itself(artifact.value):
            return self._recording.facts_of(artifact)
        semantic = self._recording.profile.semantic or artifact.recording.profile.semantic
        if artifact.id.startswith(SOURCE) or not semantic:
            artifact.require_unchanged()
            return artifact.value
        if entity.payload is not None:
            return self._recording.facts_of(artifact)
        if entity.verdict:
            return entity.verdict
        raise RecordingError(
            f"{artifact.id} states no facts, and semantic_forward passes on nothing else; "
            "have its step output Facts(...)"
        )


class Review(_Block):
    """A person's review. One that raises is recorded, but never counts as oversight."""

    _human = True
    _access: Activity | None = None

    def open(
        self, source: Reference, *, start: datetime | None = None, end: datetime | None = None
    ) -> Any:
        """Record that the person opened `source`, and return all of it.

        The access lasts until the next one or the review's end, unless its times are given.
        """
        artifact = self._recording.artifact(source)
        artifact.require_unchanged()
        with self._journal.lock:
            review = self._running()
            now = max(self._recording.now(), review.start)
            if start is not None or end is not None:
                _check_times(start, end, earliest=review.start, latest=self._end or now)
            entity = self._use(artifact)
            if start is None and self._end:
                return artifact.value  # the review is over, and nobody said when this happened
            self._ended(start or now)
            id = self._journal.claim(f"{ACTIVITY}access-{entity.id.partition('-')[2]}")
            access = Activity(id, self._agent, self._role, True, start or now, end)
            access.used, access.during = {entity: None}, review
            self._access = self._journal.begin(access)
        return artifact.value

    def approve(self) -> Artifact[str]:
        """Record that the person let the decision stand."""
        return self.output("approved")

    def reject(self) -> Artifact[str]:
        """Record that the person refused the decision. Nothing may then act on it."""
        return self.output("rejected")

    def override(
        self,
        value: T,
        facts: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        type: str | None = None,
        keep: bool = False,
    ) -> Artifact[T]:
        """Record the person's own decision. Later steps act on it in place of the AI's."""
        return self._output(value, facts, name, type, keep, "overridden")

    def _verdict_in(self, value: object) -> VerdictKind | None:
        return self._recording.profile.verdicts.kind_of(value) if isinstance(value, str) else None

    def _ended(self, end: datetime) -> None:
        if self._access and not self._access.end:
            self._access.end = max(end, self._access.start)


def _check_times(
    start: datetime | None,
    end: datetime | None,
    *,
    earliest: datetime | None = None,
    latest: datetime | None,
) -> None:
    if start is None:
        raise RecordingError("an `end` needs its `start`")
    for name, time in (("start", start), ("end", end or start)):
        if not isinstance(time, datetime) or time.utcoffset() is None:
            raise RecordingError(f"`{name}` must be a datetime with a time zone, found {time!r}")
    for before, after in pairwise(filter(None, (earliest, start, end, latest))):
        # Two times of one zone compare by the wall clock, which repeats an hour every autumn.
        if before.astimezone(UTC) > after.astimezone(UTC):
            raise RecordingError(
                f"times are out of order: {before.isoformat()} is after {after.isoformat()}"
            )
