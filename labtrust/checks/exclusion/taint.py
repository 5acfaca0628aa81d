"""What is kept of a bundle's content, so that excluded data can be followed through a cache."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import count, filterfalse
from operator import itemgetter
from typing import NamedTuple

from labtrust.checks.content_matches import Listing, is_digest
from labtrust.checks.exclusion.search import Search
from labtrust.evidence.format import DISTINCTIVE, ONE_VALUE
from labtrust.evidence.sameness import COMPARED_LENGTH
from labtrust.rdf import terms
from labtrust.rdf.graph import Edges, inverted, reachable
from labtrust.rdf.terms import Term

# What an entity is to the search for copies. Each is one bit of its byte in `Contents.roles`.
EXCLUDED = 1
PRODUCT = 2
"""A step made it, and it is more than one value or an input that was handed on."""
TAINTED = 4
"""A product that excluded data went into."""
SOURCE = 8
LOADABLE = 16
"""A clean product that is so distinctive that its step may have loaded it, if it has a twin."""
ANCESTOR = 32
NEARBY = 64
"""The evidence does not show whether it is an ancestor."""


class Contents(NamedTuple):
    """The entities that have a telling hash. It is packed, since every bundle leaves one."""

    listing: Listing = ()
    roles: bytes = b""
    links: bytes = b""
    """Pairs of numbers: an input, then what it went into. The listed entities come first."""

    @property
    def has_originals(self) -> bool:
        return any(its & (EXCLUDED | TAINTED) for its in self.roles)

    def users(self) -> dict[int, list[int]]:
        numbers, users = iter(array("I", self.links)), dict[int, list[int]]()
        for given, user in zip(numbers, numbers, strict=True):
            users.setdefault(given, []).append(user)
        return users


def contents_of(search: Search, violators: Collection[Term]) -> Contents:
    lineage, hashes = search.lineage, search.hashes
    held = [(node, key) for key in filter(is_digest, hashes) for node in hashes[key]]
    held.sort(key=itemgetter(0))  # not by hash, so that bundles of one structure list alike
    if not held:
        return Contents()
    nodes = [node for node, _ in held]
    users = inverted(lineage.inputs)
    tainted = _tainted(search, users)
    sources = lineage.sources_among(nodes) - tainted
    products = set(nodes).difference(sources, lineage.marked(ONE_VALUE), _handed_on(search, users))
    roles = dict.fromkeys(nodes, 0)
    for role, holders in (
        (PRODUCT, products),
        (TAINTED, products & tainted),
        (SOURCE, sources),
        (LOADABLE, (products & lineage.marked(DISTINCTIVE)) - tainted),
        (ANCESTOR, lineage.reached.difference(violators)),
        (NEARBY, {*lineage.at_hand, *lineage.behind_unknown_links}),
    ):
        for node in holders.intersection(roles):
            roles[node] |= role
    for node in search.excluded_whole:  # a copy of one within the bundle is already known
        roles[node] = EXCLUDED if node in search.excluded else 0
    short = lineage.workflows[0].graph.short
    listing = [(key[:COMPARED_LENGTH], short(node)) for node, key in held]
    return Contents(listing, bytes(map(roles.__getitem__, nodes)), _packed(nodes, users))


def _tainted(search: Search, users: Edges) -> set[Term]:
    """All that an excluded entity or field went into."""
    takers = {user for node in search.excluded_whole for user in users.get(node, ())}
    if fields := search.fields:
        taken = search.lineage.taken
        takers.update(it for node in users for it in users[node] if taken(it, node) in fields)
    return takers | reachable(takers, users.get)


def _handed_on(search: Search, users: Edges) -> Iterator[Term]:
    """The outputs that only repeat an input of their step, which has put nothing into them."""
    for holders in search.hashes.values():
        if len(holders) > 1:
            handlers = {user for holder in holders for user in users.get(holder, ())}
            for node in holders:
                if handlers.intersection([node, *search.lineage.objects(node, terms.GENERATED_BY)]):
                    yield node


def _packed(listed: Sequence[Term], users: Edges) -> bytes:
    ends = [end for given, its in users.items() for user in its for end in (given, user)]
    others = dict.fromkeys(filterfalse(set(listed).__contains__, ends))
    numbers = dict(zip([*listed, *others], count()))
    links = array("I", map(numbers.__getitem__, ends))
    for number, node in enumerate(listed):
        if numbers[node] != number:  # it is listed twice, under two hashes
            links.extend((number, numbers[node], numbers[node], number))
    return links.tobytes()
