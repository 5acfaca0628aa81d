"""Finds equal content in different bundles, in memory that does not grow with their number."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from labtrust.evidence.sameness import COMPARED_LENGTH, HASH_LENGTH
from labtrust.rdf.terms import Term
from labtrust.spill import in_order

Listing = Sequence[tuple[str, str]]
"""As much of each hash as a summary keeps, with the id of its entity."""
Origin = tuple[str, str, str | None, str | None]
"""Where a listing is from: all of a `Holder` but its subject."""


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


def listing(
    hashes: Mapping[str, Sequence[Term]], name: Callable[[Term], str], only: set[Term] | None = None
) -> Listing:
    """A placeholder for a hash, which every bundle may have, is left out."""
    if only is not None and not only:
        return ()
    return [
        (content_hash[:COMPARED_LENGTH], name(node))
        for content_hash, holders in hashes.items()
        if len(content_hash) == HASH_LENGTH
        for node in holders
        if only is None or node in only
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
