"""The recorder: turns a pipeline's steps into signed evidence, in production or in a test.

- It stores hashes. Content is written only as Facts, or where `keep` asks for it.
- One recorder may be shared by threads and asyncio tasks.
- An envelope is signed once, when it is sealed. A later addition is a new part that cites it.
"""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from labtrust.evidence.envelope import Privacy
from labtrust.evidence.keys import Signer, did_of, secret_of
from labtrust.evidence.writer import GraphWriter, hashed_fields, signed
from labtrust.ledger.entries import Dates
from labtrust.ledger.store import Ledger
from labtrust.rdf import terms
from labtrust.recorder import settings
from labtrust.recorder.artifacts import Artifact, RecorderState, Reference
from labtrust.recorder.clock import SimulatedClock
from labtrust.recorder.content import checked_text
from labtrust.recorder.earlier_parts import EarlierParts
from labtrust.recorder.intake import Intake
from labtrust.recorder.journal import DECISION
from labtrust.recorder.names import RecordingError, checked_agent, checked_name
from labtrust.recorder.part_writer import PartWriter
from labtrust.recorder.parts import Part
from labtrust.recorder.selection import checked_fields
from labtrust.recorder.settings import Forwarding
from labtrust.recorder.snapshots import Snapshot
from labtrust.recorder.steps import Review, Step
from labtrust.recorder.stores import Folder, LedgerStore, Store, folder_store
from labtrust.recorder.tokens import Secret
from labtrust.rules.policy import Policy

T = TypeVar("T")
_now = partial(datetime.now, UTC)
REVIEWER_ROLE = "human_oversight"


class Recorder:
    """Records one case. As a `with` block it seals itself on the way out, even after an error."""

    def __init__(
        self,
        folder: Folder | Ledger | None,
        *,
        scope: str,
        risk_level: str,
        context_id: str | None = None,
        producer: str | None = None,
        forwarding: Forwarding | None = None,
        privacy: Privacy | None = None,
        suppress: Iterable[str] = (),
        token_key: bytes | None = None,
        policy: Policy | Folder | None = None,
        key: Signer | None = None,
        signer: str | None = None,
        clock: SimulatedClock | None = None,
    ) -> None:
        """`folder` is where `seal` writes, or a ledger. With None it only returns the part."""
        case = f"ctx-{uuid.uuid4()}" if context_id is None else checked_name(context_id)
        self.clock = clock
        self._key = key or settings.project_key()
        self._signer = signer and checked_agent(signer)
        self._store = None if folder is None else _store(folder, case, self._key)
        if self._store and (context_id or not isinstance(folder, Ledger)):
            self._store.require_unused()
        checked_text("scope", scope)
        producer = producer or self._signer or did_of(self._key.public)
        profile = settings.profile(settings.policy(policy), scope, risk_level, forwarding, producer)
        self._heading = profile.heading
        self._privacy = settings.suppressing(privacy, suppress)
        secret = Secret(token_key, partial(secret_of, self._key, b"labtrust token key"))
        self._intake = Intake(case, profile, self._privacy["feature_suppression"], secret)
        self._recording = RecorderState(case, clock.now if clock else _now, profile, self._intake)
        self._journal = self._recording.journal
        self._number, self._continues = 1, ""
        self._part: Part | None = None
        self._drafted_after = -1

    @classmethod
    def resume(
        cls,
        folder: Folder | Ledger,
        context_id: str | None = None,
        *,
        token_key: bytes | None = None,
        policy: Policy | Folder | None = None,
        key: Signer | None = None,
        signer: str | None = None,
        clock: SimulatedClock | None = None,
    ) -> Self:
        """Continue a sealed case with a new part, under the same settings.

        A folder holds one case. A ledger holds many, so it needs the `context_id`.
        """
        if isinstance(folder, Ledger) and context_id is None:
            raise RecordingError("name the case to continue: Recorder.resume(ledger, context_id)")
        key, policy = key or settings.project_key(), settings.policy(policy)
        store = _store(folder, context_id or "", key)
        earlier = EarlierParts(store, policy)
        last = earlier.last
        if context_id not in (None, last.body.context_id):
            raise RecordingError(f"expected the case {context_id!r}, found another", store.place)
        body = last.body
        recorder = cls(
            None,
            scope=body.scope,
            risk_level=body.compliance.risk_level or "",
            context_id=body.context_id,
            producer=body.producer,
            forwarding=(
                "raw_forward"
                if body.compliance.forwarding_policy == "raw_forward"
                else "semantic_forward"
            ),
            privacy=settings.as_stated(body.privacy) if earlier.is_format_1 else body.privacy,
            token_key=token_key,
            policy=policy,
            key=key,
            signer=signer,
            clock=clock,
        )
        recorder._store, recorder._journal.earlier = store, earlier
        recorder._number, recorder._continues = earlier.count + 1, last.proof.content_hash or ""
        if body.privacy.feature_suppression:
            recorder._intake.detacher.known.recall(earlier.detached())
        return recorder

    @property
    def folder(self) -> Path | None:
        """Where `seal` writes, if that is a folder."""
        place = self._store and self._store.place
        return place if isinstance(place, Path) else None

    @property
    def context_id(self) -> str:
        return self._recording.context_id

    @property
    def vault(self) -> Mapping[str, Any]:
        """What each token stands for, to store wherever you keep personal data."""
        return dict(self._intake.detacher.vault)

    def __getitem__(self, name: str) -> Artifact[Any]:
        return self._recording.artifact(name)

    def source(
        self,
        name: str,
        content: T,
        *,
        type: str = "source_document",
        keep: bool = False,
        fields: Sequence[str] | None = None,
    ) -> Artifact[T]:
        """Record an input from outside. `negative_proof` can exclude its `type` and its fields.

        `fields` names the columns of content in which the recorder cannot see them, such as a file.
        """
        checked_name(name)
        checked_text("type", type)
        declared = None if fields is None else checked_fields(fields)
        return self._recording.add_source(name, Snapshot(content), type, keep=keep, fields=declared)

    def step(
        self,
        name: str,
        *uses: Reference,
        agent: str | None = None,
        role: str | None = None,
        model: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        acts: bool | None = None,
    ) -> Step:
        """A `with` block that records what software does inside it.

        A step that uses a decision counts as acting on it, unless it is marked `acts=False`.
        """
        return Step(
            self._recording,
            name,
            uses,
            agent=agent,
            role=role,
            model=model,
            start=start,
            end=end,
            acts=acts,
        )

    def action(
        self,
        name: str,
        *uses: Reference,
        agent: str | None = None,
        role: str | None = None,
        model: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        person: str | None = None,
    ) -> Step:
        """A step that puts a decision into effect, such as sending the letter.

        `person` takes the place of `agent` if a person carries it out.
        """
        if person is not None and agent is not None:
            raise RecordingError("give `agent` for software or `person` for a person, not both")
        return Step(
            self._recording,
            name,
            uses,
            agent=agent if person is None else person,
            role=role,
            model=model,
            start=start,
            end=end,
            acts=True,
            by_person=person is not None,
        )

    def decision(
        self,
        name: str = DECISION,
        *uses: Reference,
        agent: str | None = None,
        model: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> Step:
        """The step whose output is the decision that oversight and lineage are judged for."""
        return self.step(name, *uses, agent=agent, role=DECISION, model=model, start=start, end=end)

    def review(
        self,
        decision: Reference,
        *,
        reviewer: str,
        name: str = "oversight",
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> Review:
        """A `with` block for a person's review. Give its times if a review screen measured them."""
        return Review(
            self._recording,
            name,
            [decision],
            agent=reviewer or "",
            role=REVIEWER_ROLE,
            start=start,
            end=end,
        )

    def draft(self) -> Part:
        """What `seal` would sign now. It writes nothing, and the recording stays open."""
        journal = self._journal
        with journal.lock:
            now = self._recording.now()
            if self.clock:  # a review may have been given times that this clock has not reached
                now = max([now, *(a.end for a in journal.activities if a.reviews and a.end)])
            graph = GraphWriter(self.context_id, simulated=self.clock is not None)
            if self._continues:
                graph.add(graph.record, terms.CONTINUES, terms.literal(self._continues))
            detached = self._intake.detach(journal, graph, self._privacy)
            writer = PartWriter(journal, graph, now, self._intake.field_lines)
            writer.describe()
            fields = {
                **self._heading,
                "context_id": self.context_id,
                "created_at": now.isoformat(),
                "compliance": dict(self._heading["compliance"]),  # other recorders share it
                "privacy": self._privacy,
                **writer.lists(),
                **detached,
            }
            kept = {
                it.content_hash or "": it.kept for it in journal.entities if it.kept is not None
            }
        turtle = graph.turtle()
        envelope = signed(hashed_fields(fields, turtle), self._key, self._signer)
        return Part(self._number, envelope, turtle, kept, Dates.of(writer.times, now))

    def seal(self) -> Part:
        """Sign and store the evidence. Nothing can be added afterwards.

        A step that is still running is recorded as unfinished. If storing fails, the recording
        stays open, and sealing can be tried again.
        """
        journal = self._journal
        with journal.lock:
            # A failed attempt may have been stored after all, so the very same part is sent again.
            if self._part is None or self._drafted_after != journal.changes:
                self._part, self._drafted_after = self.draft(), journal.changes
            if self._store and not journal.sealed:
                self._store.add(self._number, self._part.files(), self._part.dates)
            journal.sealed = True
            return self._part

    def __enter__(self) -> Self:
        with self._journal.lock:
            if self._journal.sealed:
                self._journal.require_open()
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if not (kind and self._journal.is_forked):  # a child's own exit is not ours to replace
            self.seal()


def _store(where: Folder | Ledger, case: str, key: Signer) -> Store:
    return LedgerStore(where, case, key) if isinstance(where, Ledger) else folder_store(where)
