"""Turns what a step gives the recorder into what may be stored of it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from labtrust.evidence.facts import as_userml, facts_in
from labtrust.evidence.fields import Fields, fields_in, without_detached
from labtrust.evidence.format import (
    ARTIFACT_KEY,
    DETACHED,
    EXPOSED_EARLIER,
    EXPOSED_LABEL,
    EXPOSES,
    FIELD_HASHES,
)
from labtrust.evidence.sameness import is_commonplace, is_distinctive, wraps_one_value
from labtrust.evidence.writer import GraphWriter, line
from labtrust.files import MAX_FILE_BYTES, MIB, canonical_json, digest
from labtrust.rdf.terms import literal
from labtrust.recorder.content import content_bytes
from labtrust.recorder.journal import Entity, Journal
from labtrust.recorder.names import RecordingError
from labtrust.recorder.settings import ServiceProfile
from labtrust.recorder.snapshots import Snapshot
from labtrust.recorder.tokens import Detacher, Secret
from labtrust.rules.evidence import folded


class Intake:
    """Callers hold the journal's lock."""

    def __init__(
        self, context_id: str, profile: ServiceProfile, features: Sequence[str], secret: Secret
    ) -> None:
        self._context_id, self._profile = context_id, profile
        self._features, self._secret = features, secret
        self._salt = digest(context_id.encode())[:8]
        self.detacher = Detacher(features, secret, context_id, profile.identifiers, profile.layers)
        self._detached: list[tuple[Entity, str, int, Callable[[], None]]] = []
        """Each entity with stored content: its id and what was known then, and how to redo it."""
        self._stated: dict[Fields, str] = {}

    def content(
        self,
        entity: Entity,
        snapshot: Snapshot,
        *,
        keep: bool,
        fields: Sequence[str] | None = None,
        by_reviewer: bool = False,
    ) -> None:
        """Give an entity the hash and fields of a value and, if it is to be kept, its bytes."""
        if self._features:
            self.detacher.learn(snapshot.plain)
        entity.fields = snapshot.fields(self._profile.types)
        if fields is not None:
            entity.fields = Fields(entity.fields.names.union(fields), complete=True)
        guessable = not snapshot.is_raw and (snapshot.is_lone or self._is_personal(entity.fields))
        if by_reviewer:  # many reviews end in one word, and none is a copy of another
            value = snapshot.value
            guessable &= not (isinstance(value, str) and self._profile.verdicts.kind_of(value))
            outcome = value.read_bytes() if isinstance(value, Path) else value
            about = {"context_id": self._context_id, "artifact": entity.id}
            snapshot = Snapshot(about | {"outcome": outcome})
        entity.commonplace = snapshot.is_commonplace
        entity.one_value = wraps_one_value(snapshot.plain)
        entity.distinctive = not by_reviewer and is_distinctive(snapshot.data)
        if keep:
            is_json = not snapshot.is_raw and not isinstance(snapshot.value, str)
            content = snapshot.plain if is_json else _bounded(snapshot)
            self._store(entity, partial(self._keep, entity, content))
        elif guessable and snapshot.data is not None:
            entity.content_hash = self._secret.keyed(b"content\0" + snapshot.data)
            entity.hash_key = self._secret.id
        else:
            entity.content_hash = snapshot.sha256

    def facts(self, entity: Entity, plain: Any, *, as_content: bool, keep: bool) -> None:
        """Give an entity its payload item. With `as_content`, that item is what is hashed."""
        item = plain if "@model" in plain else as_userml(plain, self._profile.layers)
        if not self._features:
            # After a step's own work the processor's caches are cold, and all of this is several
            # times slower than when it is done for every step together, at sealing.
            entity.payload = _payload(item, entity.id)
            entity.unfinished = partial(self._describe, entity, plain, as_content, keep)
            return

        def store() -> None:
            entity.payload = _payload(self.detacher.detached(item), entity.id)
            self._describe(entity, plain, as_content, keep)

        self.detacher.learn(item)
        self._store(entity, store)

    def _describe(self, entity: Entity, plain: Any, as_content: bool, keep: bool) -> None:
        said = facts_in(plain) if "@model" in plain else plain
        fields = fields_in(said, self._profile.types)
        if self._features:
            fields = without_detached(fields, self._features, self._profile.identifiers)
        entity.fields = fields if as_content else entity.fields.joined(fields)
        if as_content:
            data = canonical_json(entity.payload)
            entity.content_hash, entity.kept = digest(data), data if keep else None
            entity.commonplace = all(map(is_commonplace, said.values()))

    def _keep(self, entity: Entity, content: Any) -> None:
        if isinstance(content, bytes):
            entity.kept = self.detacher.in_bytes(content)
        else:
            entity.kept = canonical_json(self.detacher.detached(content))
        _require_readable(len(entity.kept))
        entity.content_hash = digest(entity.kept)

    def _store(self, entity: Entity, store: Callable[[], None]) -> None:
        store()
        if self._features:
            self._detached.append((entity, entity.id, self.detacher.known.version, store))

    def _is_personal(self, fields: Fields) -> bool:
        suppressed = self._features and any(map(self.detacher.feature_of, fields.names))
        return bool(suppressed) or self._profile.holds_personal(fields.names)

    def detached_id(self, id: str) -> str:
        prefix, dash, name = id.partition("-")
        return prefix + dash + self.detacher.text(name, as_id=True)

    def detach(
        self, journal: Journal, graph: GraphWriter, privacy: dict[str, Any]
    ) -> dict[str, Any]:
        """Replace the known values in all that is stored. It returns the envelope's changes."""
        detacher, known = self.detacher, self.detacher.known
        if not known.version:
            return {}
        self._catch_up(journal)
        if remembered := known.remembered():
            graph.add(graph.record, DETACHED, literal(remembered))
        # The case is found by its id, so that cannot be replaced. The evidence owns up to it.
        exposed = {feature for _, _, feature in known.found_in(self._context_id)}
        graph.add(graph.record, EXPOSES, *map(literal, sorted(exposed - {""})))
        # Nor can a sealed part be changed, when a value that it holds becomes known only now.
        left = list(detacher.left_in(journal.earlier.stored())) if journal.earlier else []
        labels = {digest(value.encode()) for value, _ in left if isinstance(value, str)}
        graph.add(graph.record, EXPOSED_EARLIER, *map(literal, sorted({it for _, it in left})))
        graph.add(graph.record, EXPOSED_LABEL, *map(literal, sorted(labels)))
        return {
            "privacy": privacy | {"pii_detached": not (exposed or left or known.lost)},
            "scope": detacher.text(self._profile.heading["scope"], as_id=True),
        }

    def _catch_up(self, journal: Journal) -> None:
        """A value may have become known after something that holds it was recorded."""

        def text(value: str | None) -> str | None:
            return value and self.detacher.text(value, as_id=True)

        def renamed(id: str) -> str:
            return id if (clean := self.detached_id(id)) == id else journal.claim(clean)

        for activity in journal.activities:
            activity.id, activity.model = renamed(activity.id), text(activity.model)
            if not activity.human:  # a person must stay named
                activity.agent = text(activity.agent) or activity.agent
            if not activity.reviews:
                activity.role = text(activity.role) or activity.role
        for entity in journal.entities:
            entity.id, entity.type = renamed(entity.id), text(entity.type)
            entity.borrowed_from = text(entity.borrowed_from)
            if entity.borrowed_output:
                entity.borrowed_output = self.detached_id(entity.borrowed_output)
            journal.known[entity.id] = entity
        for entity, id, version, store in self._detached:
            if (id, version) != (entity.id, self.detacher.known.version):
                store()
        self._stated.clear()

    def field_lines(self, fields: Fields) -> str:
        """What the graph says of these fields. The items of a batch mostly have the same ones."""
        if (lines := self._stated.get(fields)) is None:
            clean = fields
            if self.detacher.known.version:  # the hash of a key that is a name could be guessed
                public = self._profile.types.field_names
                names = (
                    it if folded(it) in public else self.detacher.text(it) for it in fields.names
                )
                clean = fields._replace(names=frozenset(names))
            before, listing, after = self._profile.field_lines(clean)
            hashes = listing.hashes(self._salt)
            lines = before + (line(FIELD_HASHES, *hashes) if hashes else "") + after
            self._stated[fields] = lines
        return lines


def _payload(item: dict[str, Any], id: str) -> dict[str, Any]:
    payload = dict(item)
    payload.pop(ARTIFACT_KEY, None)  # it must come last, where a later part looks for it
    payload[ARTIFACT_KEY] = id
    return payload


def _bounded(snapshot: Snapshot) -> bytes:
    if isinstance(snapshot.value, Path):
        _require_readable(snapshot.value.stat().st_size)
    return content_bytes(snapshot.value)


def _require_readable(size: int) -> None:
    if size > MAX_FILE_BYTES:
        cause = f"cannot keep {size // MIB:,} MiB; an audit reads files of up to"
        raise RecordingError(f"{cause} {MAX_FILE_BYTES // MIB} MiB")
