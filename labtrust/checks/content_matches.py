"""Finds equal content in different bundles, in memory that does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from labtrust.evidence.sameness import COMPARED_LENGTH
from labtrust.rdf.terms import Term
from labtrust.spill import in_order

Listing = Sequence[tuple[str, str]]
"""As much of each hash as a summary keeps, with the id of its entity."""
Origin = tuple[str, str, str | None, str | None]
"""Where a listing is from: all of a `Holder` but its subject."""

_SHORTEST_DIGEST = 32


class Holder(NamedTuple):
    side: str
    """Content is compared only between different sides, such as two workflows."""
    bundle: str
    file: str | None
    context_id: str | None
    subject: str

    @property
    def place(self) -> dict[str, str | None]:
        """What a finding says of where it is."""
        return dict(zip(self._fields[1:], self[1:], strict=True))


def is_digest(content_hash: str) -> bool:
    """False for a placeholder, which every bundle may have."""
    return len(content_hash) >= _SHORTEST_DIGEST


def listing(hashes: Mapping[str, Sequence[Term]], name: Callable[[Term], str]) -> Listing:
    return [
        (content_hash[:COMPARED_LENGTH], name(node))
        for content_hash in filter(is_digest, hashes)
        for node in hashes[content_hash]
    ]


def matches(listings: Iterable[tuple[Origin, Listing]]) -> Iterator[tuple[Holder, Holder]]:
    """Each holder of a hash, with an earlier one of another side and another bundle."""
    pairs = ((key, (origin, subject)) for origin, listed in listings for key, subject in listed)
    last = ""
    first: dict[str, tuple[Origin, str]] = {}
    for key, held in in_order(pairs):
        origin, subject = held
        if key != last:
            last, first = key, {origin[0]: held}
            continue
        for side, (its_origin, its_subject) in first.items():
            if side != origin[0] and its_origin[1] != origin[1]:
                yield Holder(*origin, subject), Holder(*its_origin, its_subject)
                break
        first.setdefault(origin[0], held)
