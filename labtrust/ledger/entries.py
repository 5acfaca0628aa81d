"""An entry of a ledger: what it says, what is signed, and how it is linked to earlier ones.

An entry links to the one before it, and to one further back. The second link gives a short path
between any two entries, so an export shows an entry's place without the entries in between.
"""

import struct
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple, Self

from labtrust.evidence.keys import Signer, verifies

LEDGER_FORMAT = 1
PART, ERASURE = 0, 1
NO_LINK = bytes(32)
HEADER = struct.Struct(">32s32s32sB?qqqqqq32s")
"""The fields of `Header`, in order."""

_SIGNED_AS = b"labtrust ledger entry v1\0"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Dates(NamedTuple):
    """In microseconds: the first and last time in a part's graph, and when it was sealed."""

    first: int
    last: int
    created: int

    @classmethod
    def of(cls, times: Iterable[datetime], sealed: datetime) -> Self:
        # Two times of one zone compare by the wall clock, so each is first counted from 1970.
        since_1970 = [time - _EPOCH for time in times] or [sealed - _EPOCH]
        first, last = min(since_1970) // _MICROSECOND, max(since_1970) // _MICROSECOND
        return cls(first, last, microseconds(sealed))


class Header(NamedTuple):
    """Times are in microseconds since 1970."""

    previous: bytes
    """The hash of the entry before this one."""
    skip: bytes
    """The hash of the entry at `skip_target`."""
    key: bytes
    kind: int
    alarm: bool
    """Whether the writer saw that the ledger had been tampered with."""
    root: int
    """The position of the case's first entry."""
    first: int
    last: int
    """Every time in the part's graph is from `first` to `last`."""
    created: int
    appended: int
    size: int
    digest: bytes
    """The length and SHA-256 of the content, before it is compressed."""


class Entry(NamedTuple):
    """A row as it was read. Nothing in it is known to be true."""

    position: int
    case: str
    part: int
    packed_header: bytes
    signature: bytes
    has_content: bool = True

    @classmethod
    def signed(cls, position: int, case: str, part: int, header: Header, signer: Signer) -> Self:
        packed = HEADER.pack(*header)
        signature = signer.sign(_message(position, packed[:96], _facts(packed, part, case)))
        return cls(position, case, part, packed, signature)

    @property
    def header(self) -> Header:
        return Header._make(HEADER.unpack(self.packed_header))

    @property
    def outline(self) -> "Outline":
        packed = self.packed_header
        facts = _facts(packed, self.part, self.case)
        return Outline(
            self.position, packed[:32], packed[32:64], packed[64:96], facts, self.signature
        )

    @property
    def hash(self) -> bytes:
        return entry_hash(*self[:5])

    @property
    def is_well_formed(self) -> bool:
        """SQLite lets any column hold any type."""
        return (
            (type(self.case), type(self.part)) == (str, int)
            and type(self.packed_header) is type(self.signature) is bytes
            and len(self.packed_header) == HEADER.size
        )

    @property
    def is_signed(self) -> bool:
        """Whether the key that it names has signed it. That key may be anyone's."""
        return self.is_well_formed and self.outline.is_signed


class Outline(NamedTuple):
    """An entry with its case and dates hidden behind a hash. Its signature can still be checked."""

    position: int
    previous: bytes
    skip: bytes
    key: bytes
    facts: bytes
    signature: bytes

    @property
    def is_signed(self) -> bool:
        message = _message(self.position, self.previous + self.skip + self.key, self.facts)
        return verifies(self.key, message, self.signature)

    @property
    def link(self) -> "Link":
        rest = sha256(self.key + self.facts + self.signature).digest()
        return Link(self.position, self.previous, self.skip, rest)

    @property
    def hash(self) -> bytes:
        return self.link.hash


class Link(NamedTuple):
    """An entry with all but its place hidden behind a hash."""

    position: int
    previous: bytes
    skip: bytes
    rest: bytes

    @property
    def hash(self) -> bytes:
        return sha256(b"%r\0%b%b%b" % self).digest()


def entry_hash(position: int, case: str, part: int, header: bytes, signature: bytes) -> bytes:
    """The hash of an entry's Link, without building one: an audit does this for every entry."""
    rest = sha256(header[64:96] + _facts(header, part, case) + signature).digest()
    return sha256(b"%r\0%b%b" % (position, header[:64], rest)).digest()


def _message(position: int, links_and_key: bytes, facts: bytes) -> bytes:
    return b"%b%r\0%b%b" % (_SIGNED_AS, position, links_and_key, facts)


def _facts(header: bytes, part: int, case: str) -> bytes:
    return sha256(b"%b%r\0%b" % (header[96:], part, case.encode())).digest()


def skip_target(position: int) -> int:
    """The position with its lowest set bit cleared. 0 means that there is none."""
    return position & (position - 1)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def moment_of(count: int) -> datetime:
    """A forged header can hold any number, so it is kept within the years that Python has."""
    return _EPOCH + _MICROSECOND * max(-(2**55), min(count, 2**57))
