"""The seal of a run: an in-toto statement in a DSSE envelope, signed with Ed25519.

- The statement's subjects are every file in the run directory but the seal. Its predicate has the
  verdict and the hash of every input.
- Links are never followed. A run that holds one is not sealed, and one found later is a change.
- The seal carries its public key, so that a fingerprint is enough to check it. That key is trusted
  only when the caller names it.
"""

import base64
import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from labtrust.audit.record import Record
from labtrust.documents import Document, require_format
from labtrust.errors import InputError
from labtrust.evidence import dsse
from labtrust.evidence.keys import Signer, find_signer, fingerprint
from labtrust.evidence.trust import Trust
from labtrust.files import canonical_json, file_digest, read_bytes, write_file
from labtrust.runs.directory import SEAL_FILE
from labtrust.runs.seal.statement import RUN_FOLDER, SEAL_FORMAT, SealStatement

State = Literal["intact", "altered", "unsealed", "unknown signer"]

_CLUTTER = re.compile(r"(.*/)?(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)")


@dataclass(frozen=True)
class Verification:
    statement: SealStatement | None = None
    """What the seal says, if its signature holds under the key that it carries."""
    trusted: bool = False
    """Whether the caller named that key."""
    packed: bool = False
    """Whether this is an export, whose inputs were checked too."""
    changed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    clutter: list[str] = field(default_factory=list)
    """Files that a file manager added. They are named, and are no alteration."""

    @property
    def state(self) -> State:
        if self.changed or self.missing or self.added:
            return "altered"
        if self.statement is None:
            return "unsealed"
        return "intact" if self.trusted else "unknown signer"

    @property
    def intact(self) -> bool:
        return self.state == "intact"

    @property
    def public_key(self) -> bytes | None:
        """The key that made the seal. Trust it only if the run is intact."""
        return self.statement.predicate.key if self.statement else None


def seal(directory: Path, record: Record, key: Signer) -> None:
    """The last write of an audit. The reports and `run.json` must be there already."""
    files = hashes(directory)
    if SEAL_FILE in files:
        raise InputError("the run is sealed, and is never written again", directory)
    for name, sha256 in files.items():
        if sha256 is None:
            raise InputError("a run cannot be sealed with a link or device in it", directory / name)
    statement = SealStatement.of(
        directory, {n: h for n, h in files.items() if h}, record, key.public
    )
    payload = canonical_json(statement.model_dump(mode="json", by_alias=True))
    write_file(directory / SEAL_FILE, dsse.sign(payload, dsse.IN_TOTO, key))


def verify(directory: Path, signers: Collection[str]) -> Verification:
    """Check a run directory against its seal. `signers` are the fingerprints to trust."""
    return compare(directory, hashes(directory), signers)


def compare(
    directory: Path, found: Mapping[str, str | None], signers: Collection[str], packed: bool = False
) -> Verification:
    """Check the files `found` in a run or, if `packed`, in an export of it."""
    name = f"{RUN_FOLDER}/{SEAL_FILE}" if packed else SEAL_FILE
    if name not in found:
        return Verification()
    statement = read_statement(directory) if found[name] else None
    if statement is None:
        return Verification(changed=[name])
    if packed:
        in_run = {n.removeprefix(f"{RUN_FOLDER}/"): sha256 for n, sha256 in found.items()}
        statement = statement.with_all_inputs(directory, in_run)
    sealed = statement.packed_files() if packed else statement.files()
    extra = found.keys() - sealed.keys() - {name}
    clutter = {n for n in extra if found[n] and _CLUTTER.fullmatch(n)}
    return Verification(
        statement,
        trusted=statement.predicate.signer in signers,
        packed=packed,
        changed=sorted(n for n in sealed.keys() & found.keys() if sealed[n] != found[n]),
        missing=sorted(sealed.keys() - found.keys()),
        added=sorted(extra - clutter),
        clutter=sorted(clutter),
    )


def read_statement(directory: Path) -> SealStatement | None:
    """The statement, or None unless the key that it names has signed it."""
    path = directory / SEAL_FILE
    envelope = dsse.read(read_bytes(path), dsse.IN_TOTO)
    if envelope is None:
        return None
    try:
        data = json.loads(envelope.payload)
        key = base64.b64decode(data["predicate"]["public_key"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not dsse.is_signed_by(envelope, key):
        return None
    require_format(data["predicate"], SEAL_FORMAT, str(path))
    return Document(str(path), data).parse(SealStatement)


def trusted_signers(fingerprints: Collection[str] = (), trust: Path | None = None) -> set[str]:
    """The fingerprints given and those of a trust file's live keys; or else the project's own."""
    named = {text.strip().lower().removeprefix("sha256:") for text in fingerprints}
    if not all(re.fullmatch(r"[0-9a-f]{64}", text) for text in named):
        raise InputError("--signer needs a whole fingerprint: 64 hexadecimal digits")
    if named and trust is None:
        return named
    keys = Trust.read(trust) if trust else Trust.of_project(find_signer())
    # Judged now, since whoever holds an expired key could put any date in a seal.
    return named | set(map(fingerprint, keys.live_keys(datetime.now(UTC))))


def hashes(directory: Path) -> dict[str, str | None]:
    """The SHA-256 of each file below `directory`, and None for each link or device."""
    found: dict[str, str | None] = {}
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        with os.scandir(f"{directory}/{folder}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{folder}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    found[folder + entry.name] = file_digest(entry.path)
                else:
                    found[folder + entry.name] = None
    return dict(sorted(found.items()))
