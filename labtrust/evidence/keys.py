"""Signing keys: what a signer is, where the project's key is kept, and how it is made."""

import base64
import binascii
import hmac
import os
import pkgutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Protocol, Self, cast, runtime_checkable

from nacl.bindings import crypto_sign, crypto_sign_BYTES, crypto_sign_open, crypto_sign_seed_keypair
from nacl.exceptions import BadSignatureError

from labtrust.errors import InputError
from labtrust.files import as_text, digest, read_bytes, write_file

KEY_VARIABLE = "LABTRUST_SIGNING_KEY"
SIGNER_VARIABLE = "LABTRUST_SIGNER"
KEY_FOLDER = ".labtrust"
KEY_FILE = "signing.key"
PRIVATE_MARK = "labtrust-private-key-"
PEM_MARK = "-----BEGIN "
_VERSION = "v1"


@runtime_checkable
class Signer(Protocol):
    """An Ed25519 key that signs, wherever it is kept. It need never leave a KMS or an HSM."""

    @property
    def public(self) -> bytes:
        """The 32 bytes of the public key."""

    def sign(self, message: bytes, /) -> bytes:
        """The 64 bytes of the pure Ed25519 signature of `message`."""


def decode_base64(text: str) -> bytes:
    """Standard or URL-safe base64, padded or not. Empty if the text is neither."""
    with suppress(binascii.Error, ValueError):
        bare = text.rstrip("=").replace("-", "+").replace("_", "/")
        return base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    return b""


def fingerprint(public_key: bytes) -> str:
    return digest(public_key)


@lru_cache(maxsize=64)
def did_of(public_key: bytes) -> str:
    return f"did:labtrust:{fingerprint(public_key)[:16]}"


def signers_yaml(public_key: bytes) -> str:
    return f"signers:\n  {did_of(public_key)}: {base64.b64encode(public_key).decode()}\n"


def public_from_pem(text: str) -> bytes:
    """The 32 bytes of an Ed25519 public key in PEM. Any other text raises ValueError."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        key = load_pem_public_key(text.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("this is not a public key in PEM; it may be cut short") from None
    if not isinstance(key, Ed25519PublicKey):
        raise ValueError(_not_ed25519(key))
    return key.public_bytes_raw()


def _not_ed25519(key: object) -> str:
    kind = type(key).__name__.removesuffix("PublicKey").removesuffix("PrivateKey")
    return f"expected an Ed25519 key, found {kind}; `openssl genpkey -algorithm ed25519` makes one"


@dataclass(frozen=True)
class SigningKey:
    """A Signer whose secret is in memory."""

    seed: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(32))

    @classmethod
    def from_pem(cls, data: bytes | str, password: bytes | None = None) -> Self:
        """A private key as `openssl genpkey -algorithm ed25519` writes it."""
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        data = data.encode() if isinstance(data, str) else data
        if b"PUBLIC KEY-----" in data and b"PRIVATE KEY-----" not in data:
            raise InputError("this is a public key; signing needs the private one")
        try:
            key = load_pem_private_key(data, password)
        except TypeError:
            cause = "is not encrypted" if password else "is encrypted, and needs its password"
            raise InputError(f"the PEM key {cause}") from None
        except (ValueError, UnsupportedAlgorithm):
            cause = "not a PKCS #8 private key in PEM"
            raise InputError(cause + ", or the password is wrong" * bool(password)) from None
        if not isinstance(key, Ed25519PrivateKey):
            raise InputError(_not_ed25519(key))
        return cls(key.private_bytes_raw())

    @classmethod
    def from_text(cls, text: str, source: str) -> Self:
        if PEM_MARK in text:
            try:
                # A variable that must be one line holds PEM with its line breaks escaped.
                return cls.from_pem(text.replace("\\n", "\n"))
            except InputError as error:
                raise InputError(error.cause, source) from None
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
    def _pair(self) -> tuple[bytes, bytes]:
        return crypto_sign_seed_keypair(self.seed)

    @cached_property
    def public(self) -> bytes:
        return self._pair[0]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.public)

    @property
    def did(self) -> str:
        return did_of(self.public)

    def sign(self, message: bytes) -> bytes:
        return crypto_sign(message, self._pair[1])[:crypto_sign_BYTES]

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


# Each recorder that is given no key looks for the project's.
_parsed_key = lru_cache(maxsize=4)(SigningKey.from_text)


def find_key(start: Path | None = None) -> SigningKey | None:
    if text := os.environ.get(KEY_VARIABLE):
        return _parsed_key(text, KEY_VARIABLE)
    path = key_folder(start) / KEY_FILE
    return read_key(path) if path.exists() else None


def find_signer(start: Path | None = None) -> Signer | None:
    """What signs for the project: the signer that LABTRUST_SIGNER names, or else its key."""
    if name := os.environ.get(SIGNER_VARIABLE, "").strip():
        return _named_signer(name, str(start or Path.cwd()))
    return find_key(start)


def ensure_signer(start: Path | None = None) -> Signer:
    return find_signer(start) or create_key(key_folder(start))


@cache
def _named_signer(name: str, project: str) -> Signer:
    """Made once, since it may log in to a device. One signature shows that it works."""
    if project not in sys.path:  # the `labtrust` command does not start with it there
        sys.path.append(project)
    try:
        signer = pkgutil.resolve_name(name)()
        public, message = signer.public, b"labtrust signer test"
        signature = signer.sign(message)
    except Exception as error:
        cause = f"{name} gave no signer: {type(error).__name__}: {error}"
        raise InputError(f"{cause}; expected module:factory", SIGNER_VARIABLE) from error
    if not (isinstance(public, bytes) and verifies(public, message, signature)):
        cause = "expected `public` to be 32 bytes, and `sign` to give that key's Ed25519 signature"
        raise InputError(f"{name}: {cause}", SIGNER_VARIABLE)
    return cast(Signer, signer)


def verifies(public_key: bytes, message: bytes, signature: bytes) -> bool:
    if len(signature) != 64 or len(public_key) != 32:
        return False
    try:
        crypto_sign_open(signature + message, public_key)
    except BadSignatureError:
        return False
    return True


def secret_of(signer: Signer, purpose: bytes) -> bytes:
    """A secret that only the key's holder can make. Ed25519 signs a message the same each time."""
    root = signer.seed if isinstance(signer, SigningKey) else signer.sign(purpose)
    return hmac.digest(root, purpose, "sha256")


def read_key(path: Path) -> SigningKey:
    return _parsed_key(as_text(read_bytes(path), path), str(path))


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
