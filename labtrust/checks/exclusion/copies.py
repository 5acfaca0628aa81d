"""Follows excluded data from bundle to bundle by content hash, through any number of caches."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple, Protocol

from labtrust.checks.exclusion import taint
from labtrust.checks.exclusion.taint import Contents
from labtrust.spill import in_order

_TAKER = taint.SOURCE | taint.LOADABLE
_RELEVANT = taint.ANCESTOR | taint.NEARBY


class Kept(Protocol):
    @property
    def contents(self) -> Contents: ...


class Listed(NamedTuple):
    """An entity in a bundle's `Contents`."""

    bundle: str
    number: int
    subject: str
    roles: int


class Copy(NamedTuple):
    entity: Listed
    original: Listed
    """It is excluded, or was made from excluded data."""
    is_sure: bool
    """False if, here or earlier on the way, a step may have worked the same content out anew."""


def find_copies(bundles: Mapping[str, Kept]) -> list[Copy]:
    """Those that reach a decision, or may. Only bundles that load a cache are held in memory."""
    direct = [pair for _, pair in _equal(bundles, taint.EXCLUDED | taint.TAINTED)]
    if not direct:
        return []
    reused: defaultdict[str, list[Listed]] = defaultdict(list)
    for key, (entity, _) in _equal(bundles, taint.PRODUCT):
        reused[key].append(entity)
    loading = {it.bundle for it, _ in direct} | {it.bundle for its in reused.values() for it in its}
    flows = {name: _Flow(name, it.contents) for name, it in bundles.items() if name in loading}
    waiting: deque[Copy] = deque()

    def suspect(entity: Listed, original: Listed, is_sure: bool) -> None:
        """The sure ones go first, so that a doubt hides no failure."""
        if is_sure and (entity.roles & taint.SOURCE or original.roles & taint.EXCLUDED):
            waiting.appendleft(Copy(entity, original, True))
        else:
            waiting.append(Copy(entity, original, False))

    for entity, original in direct:
        suspect(entity, original, True)
    found: dict[tuple[str, str], Copy] = {}
    while waiting:
        copy = waiting.popleft()
        entity, flow = copy.entity, flows[copy.entity.bundle]
        if entity.roles & _RELEVANT and (copy.is_sure or entity.number not in flow.reached):
            found.setdefault((entity.bundle, entity.subject), copy)
        for key, product in flow.made_from(entity.number):
            for taker in reused.pop(key, ()):
                suspect(taker, product, copy.is_sure)
    return [found[place] for place in sorted(found)]


class _Flow:
    """How far copies have spread within one bundle."""

    def __init__(self, bundle: str, contents: Contents) -> None:
        self._bundle, self._contents = bundle, contents
        self._users: dict[int, list[int]] | None = None
        self.reached: set[int] = set()

    def made_from(self, start: int) -> Iterator[tuple[str, Listed]]:
        """Each product that `start` went into and no earlier copy did, with its hash."""
        listing, roles, _ = self._contents
        if self._users is None:
            self._users = self._contents.users()
        waiting = self._users.pop(start, [])
        for number in waiting:
            if number not in self.reached:
                self.reached.add(number)
                waiting += self._users.pop(number, ())
                if number < len(roles) and roles[number] & taint.PRODUCT:
                    key, subject = listing[number]
                    yield key, Listed(self._bundle, number, subject, roles[number])


def _equal(bundles: Mapping[str, Kept], wanted: int) -> Iterator[tuple[str, tuple[Listed, Listed]]]:
    """Each hash with a copy and its original, which has one of the `wanted` roles.

    Any entity can be a copy of an excluded one. Only one that may have been loaded can be a copy
    of a product, since two steps may give the same answer.
    """

    def sortable() -> Iterator[tuple[str, tuple[str, int, str, int]]]:
        """Of one hash, the excluded sort first, then the products, and then the copies."""
        for name, kept in bundles.items():
            listing, roles, _ = kept.contents
            for number, (key, subject), its in zip(count(), listing, roles, strict=False):
                if its & wanted:
                    yield key + ("0" if its & taint.EXCLUDED else "1"), (name, number, subject, its)
                if its & (_TAKER | _RELEVANT) or its == taint.PRODUCT:
                    yield key + "2", (name, number, subject, its)

    last, originals = "", list[tuple[str, int, str, int]]()
    for marked, entity in in_order(sortable()):
        if (key := marked[:-1]) != last:
            last, originals = key, []
        if marked[-1] != "2":
            if len(originals) < 2:  # one of two is not the copy itself
                originals.append(entity)
            continue
        for original in originals:
            if original != entity and (original[3] & taint.EXCLUDED or entity[3] & _TAKER):
                yield key, (Listed(*entity), Listed(*original))
                break
