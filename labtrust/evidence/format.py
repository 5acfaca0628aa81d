"""The version of labtrust's own evidence, and the terms that only its recorder writes."""

import re
from collections.abc import Iterable
from functools import lru_cache

from labtrust.errors import InputError
from labtrust.rdf.terms import Term, lt

EVIDENCE_FORMAT = 2
"""Format 2 adds verdicts, fields and keyed hashes, and sorts a graph by subject."""
_READABLE = ("1", "2")

CONTENT_FOLDER = "content"
"""Beside a case's envelopes. It holds kept content, each file under its SHA-256."""
PART_FILE = re.compile(r"envelope(_\d+)?\.json|prov(_\d+)?\.ttl")
CLAIM_PREFIX = ".sealing"
"""A hidden folder named so, and after a part's number, holds the part's files while they move."""
_REPEAT = re.compile(r"-\d+>$")
ARTIFACT_KEY = "artifact"
"""In a payload item, the artifact whose facts it states."""

FIELD_HASHES = lt("fieldHashes")
"""On an entity or a selection: the names of its fields that policy does not know, hashed."""
SELECTED, SELECTED_FROM = lt("selected"), lt("selectedFrom")
"""From a step to a selection, which lists the only fields that it got; and on to their entity."""
HASH_KEY = lt("hashKey")
"""On an entity whose content hash is an HMAC: an id of the key, which is secret."""
COMMONPLACE = lt("commonplace")
"""True on an entity whose content is so slight that an equal one need not be a copy."""
ONE_VALUE = lt("oneValue")
"""True on an output that only wraps one such value, as `{"status": "ok"}` does."""
DISTINCTIVE = lt("distinctive")
"""True on an output whose content is so rich that two steps would not both give it by chance."""
KEPT = lt("kept")
"""True on an entity whose content is stored with the case."""
BORROWED_FROM = lt("borrowedFrom")
"""On an entity that another recorder recorded: that case's context id."""
BORROWED_OUTPUT = lt("borrowedOutput")
"""On an output that another case recorded: the id that it has there."""
DETACHED = lt("detached")
"""On a record: keyed hashes of its suppressed values, by which a later part finds them in text."""
EXPOSES = lt("exposes")
"""On a record: a suppressed feature whose value is in the context id."""
EXPOSED_EARLIER = lt("exposedEarlier")
"""On a record: a suppressed feature whose value an earlier part stored before it was known."""
EXPOSED_LABEL = lt("exposedLabel")
"""On a record: the SHA-256 of an earlier part's label that holds such a value."""


def require_readable(versions: Iterable[str], file: str | None) -> None:
    for version in sorted(set(versions).difference(_READABLE)):
        cause = f"evidence format {version} is newer than this release reads"
        raise InputError(f"{cause}; upgrade labtrust", file)


@lru_cache(maxsize=1024)
def first_run(node: Term) -> Term:
    """A repeated name gets a number: `act-score-2` is a re-run of `act-score`."""
    return _REPEAT.sub(">", node)


def suffix(number: int) -> str:
    return f"_{number:03}" if number > 1 else ""


def file_names(number: int) -> tuple[str, str]:
    """The names of a part's envelope and graph."""
    return f"envelope{suffix(number)}.json", f"prov{suffix(number)}.ttl"
