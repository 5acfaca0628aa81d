"""When equal content shows that one thing is a copy of another.

An empty value, a lone number and a short word do not: an age of 36 is not a term of 36 months.
"""

from functools import cache
from string import ascii_letters
from typing import cast

from labtrust.evidence.bundle import Workflow
from labtrust.evidence.format import COMMONPLACE
from labtrust.files import digest
from labtrust.rdf.terms import Term

Hashes = dict[str, list[Term]]

MAX_WORD = 20
MIN_DIGITS, MIN_BYTES = 8, 200
HASH_LENGTH, COMPARED_LENGTH = 64, 24
"""The digits of a hash, and how many of them are kept to compare it across bundles."""
HASHES_OF_NOTHING = frozenset(map(digest, [b"", b"null", b'""', b"None"]))
"""What a producer gets by hashing content that it never had. An empty list is an answer."""
_USUAL_WORDS = "true false yes no ok none clear pass fail low medium high unknown male female"


def is_commonplace(value: object) -> bool:
    """Whether plain JSON is empty, a lone number, or one word of up to 20 characters."""
    if isinstance(value, str):
        return len(value) <= MAX_WORD and len(value.split()) <= 1
    return not value if isinstance(value, dict | list) else True


def wraps_one_value(value: object) -> bool:
    """Whether plain JSON is only a commonplace value under a key or in a list."""
    inner = value
    while isinstance(inner, dict | list) and len(inner) == 1:
        (inner,) = inner.values() if isinstance(inner, dict) else inner
    return inner is not value and is_commonplace(inner)


def is_distinctive(data: bytes | None) -> bool:
    """Whether content is long or has many digits, as features do. None stands for a file."""
    if data is None or len(data) >= MIN_BYTES:
        return True
    return len(data) - len(data.translate(None, b"0123456789")) >= MIN_DIGITS


def telling_hashes(workflow: Workflow) -> Hashes:
    """Each content hash that could show a copy, with its nodes in order. Checks share it."""
    if telling_hashes not in workflow.derived:
        marked, usual = workflow.graph.edges(COMMONPLACE), usual_hashes()
        workflow.derived[telling_hashes] = {
            content_hash: sorted(set(holders)) if len(holders) > 1 else holders
            for content_hash, holders in workflow.hashes.items()
            if content_hash not in usual and not (marked and all(it in marked for it in holders))
        }
    return cast("Hashes", workflow.derived[telling_hashes])


@cache
def usual_hashes() -> frozenset[str]:
    """Other tools and format 1 mark nothing as commonplace, so the usual values are tried."""
    said = [form for word in _USUAL_WORDS.split() for form in (word, word.title(), word.upper())]
    numbers = [*range(-1, 1001), *(n / 10 for n in range(101))]
    values = ("[]", "{}", *said, *ascii_letters, *numbers)
    return HASHES_OF_NOTHING | {digest(str(it).encode()) for it in values}
