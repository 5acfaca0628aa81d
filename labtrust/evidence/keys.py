"""The project's signing key: where it is kept, and how it is made."""

import base64
import binascii
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import nacl.signing

from labtrust.errors import InputError
from labtrust.files import as_text, digest, read_bytes, write_file

KEY_VARIABLE = "LABTRUST_SIGNING_KEY"
KEY_FOLDER = ".labtrust"
KEY_FILE = "signing.key"
PRIVATE_MARK = "labtrust-private-key-"
_VERSION = "v1"


def decode_base64(text: str) -> bytes:
    """Standard or URL-safe base64, padded or not. Empty if the text is neither."""
    with suppress(binascii.Error, ValueError):
        bare = text.rstrip("=").replace("-", "+").replace("_", "/")
        return base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    return b""


def fingerprint(public_key: bytes) -> str:
    return digest(public_key)


def did_of(public_key: bytes) -> str:
    return f"did:labtrust:{fingerprint(public_key)[:16]}"


def signers_yaml(public_key: bytes) -> str:
    return f"signers:\n  {did_of(public_key)}: {base64.b64encode(public_key).decode()}\n"


@dataclass(frozen=True)
class SigningKey:
    seed: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(32))

    @classmethod
    def from_text(cls, text: str, source: str) -> Self:
        label, _, encoded = text.strip().rpartition(":")
        version = label.removeprefix(PRIVATE_MARK)
        if label.startswith(PRIVATE_MARK) and version != _VERSION:
            cause = f"this release reads key format {_VERSION}, and this key is newer"
            raise InputError(f"{cause}; upgrade labtrust", source)
        seed = decode_base64(encoded)
        if len(seed) != 32 or version not in ("", _VERSION):
            raise InputError("not a signing key; `labtrust keygen` makes one", source)
        return cls(seed)

    def to_text(self) -> str:
        return f"{PRIVATE_MARK}{_VERSION}:{base64.b64encode(self.seed).decode()}"

    @cached_property
    def _key(self) -> nacl.signing.SigningKey:
        return nacl.signing.SigningKey(self.seed)

    @property
    def public(self) -> bytes:
        return bytes(self._key.verify_key)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.public)

    @property
    def did(self) -> str:
        return did_of(self.public)

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message).signature

    def signers_yaml(self) -> str:
        """A trust file that names this key."""
        return signers_yaml(self.public)


def key_folder(start: Path | None = None) -> Path:
    """The project's `.labtrust/`: the nearest at or above `start`, within its repository."""
    start = (start or Path.cwd()).resolve()
    folders = [start, *start.parents]
    top = next((folder for folder in folders if (folder / ".git").exists()), start)
    within = (folder / KEY_FOLDER for folder in folders[: folders.index(top) + 1])
    return next((folder for folder in within if folder.is_dir()), top / KEY_FOLDER)


def find_key(start: Path | None = None) -> SigningKey | None:
    if text := os.environ.get(KEY_VARIABLE):
        return SigningKey.from_text(text, KEY_VARIABLE)
    path = key_folder(start) / KEY_FILE
    return read_key(path) if path.exists() else None


def read_key(path: Path) -> SigningKey:
    return SigningKey.from_text(as_text(read_bytes(path), path), str(path))


def ensure_key(start: Path | None = None) -> SigningKey:
    """The project's key, made now if there is none."""
    return find_key(start) or create_key(key_folder(start))


def create_key(folder: Path) -> SigningKey:
    """Make a key in `folder`. One that is there, or that another process makes first, is kept."""
    from filelock import FileLock

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_file(folder / ".gitignore", "*\n")
    path = folder / KEY_FILE
    with FileLock(folder / "lock"):
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as owner_only:
                owner_only.write(SigningKey.generate().to_text() + "\n")
            Path(owner_only.name).replace(path)
    return read_key(path)
