"""The content of an entry: a part's files as one run of bytes, and the dates in them."""

import re
import struct
import zlib
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal, NamedTuple

from labtrust.files import MAX_FILE_BYTES
from labtrust.ledger.entries import Dates, Header, microseconds

MAX_CONTENT_BYTES = MAX_FILE_BYTES
KEPT_FOLDER = "content/"

_SIZES = struct.Struct(">HI")
_TIME = re.compile(rb"-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_CREATED = re.compile(rb'"created_at"\s*:\s*"([^"]{19,40})"')
_ANY_ZONE = 15 * 3600 * 10**6

# What most parts say, so that no entry need store it. It is part of the format: never change it.
_COMMON = (
    b'{"@context":{"jh":"https://jhcontext.com/vocab#","prov":"http://www.w3.org/ns/prov#","xsd'
    b'":"http://www.w3.org/2001/XMLSchema#","@vocab":"https://jhcontext.com/vocab#"},"@type":"j'
    b'h:Envelope","context_id":"","schema_version":"jh:0.5","producer":"did:labtrust:","created'
    b'_at":"+00:00","ttl":"PT30M","status":"active","scope":"","passed_artifact_pointer":"art-o'
    b'versight","decision_influence":[{"agent":"did:labtrust:decision-agent","categories":["sou'
    b'rce_document"],"abstraction_level":"situation","temporal_scope":"current","influence_weig'
    b'hts":{},"confidence":0.0}],"privacy":{"data_category":"sensitive","legal_basis":"unspecif'
    b'ied","retention":"unspecified","storage_policy":"unspecified","feature_suppression":[],"p'
    b'ii_detached":false},"compliance":{"risk_level":"high","human_oversight_required":true,"fo'
    b'rwarding_policy":"semantic_forward"},"provenance_ref":{"prov_graph_id":"prov:","prov_dige'
    b'st":""},"proof":{"canonicalization":"deterministic-json","content_hash":"","signature":"='
    b'=","signer":"did:labtrust:"},"semantic_payload":[\n{"@model":"UserML","layers":{"applicat'
    b'ion":[{"predicate":"","object":""}]},"artifact":"art-decision"}\n],"artifacts_registry":['
    b'{"artifact_id":"art-","type":"semantic_extraction","content_hash":"","timestamp":"+00:00"'
    b',"deterministic":false,"model":"","metadata":{}}]}\nenvelope.json prov.ttl# Sorted by sub'
    b"ject.\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n@prefix xsd: <http://www."
    b"w3.org/2001/XMLSchema#> .\n@prefix jh: <https://jhcontext.com/vocab#> .\n@prefix prov: <h"
    b"ttp://www.w3.org/ns/prov#> .\n@prefix lt: <urn:labtrust:> .\n<did: a prov:Agent , prov:Pe"
    b'rson , prov:SoftwareAgent ;\n\tjh:role "human_oversight" ;\n a lt:Record ;\n\tlt:formatVe'
    b"rsion 2 ;\n\tlt:continues ;\n\tlt:hashKey ;\n\tprov:wasInformedBy\njh:act-decision a prov"
    b':Activity ;\n\trdfs:label "" ;\n\tprov:startedAtTime "+00:00"^^xsd:dateTime ;\n\tprov:end'
    b'edAtTime " ;\n\tprov:used jh:ent- ;\n\tprov:wasAssociatedWith <did:\njh:art-decision a pr'
    b'ov:Entity ;\n\tjh:artifactType "tool_result" ;\n\tjh:contentHash "" ;\n\tprov:wasGenerate'
    b'dBy jh:act- ;\n\tprov:wasDerivedFrom jh:art- ;\n\tprov:generatedAtTime ;\n\tlt:field "" ;'
    b'\n\tlt:fieldHashes "" ;\n\tlt:fieldsRecorded true ;\n\tlt:commonplace true ;\n\tlt:verdic'
    b't "approved" ;\n\tlt:verdictOn jh:art-'
)
# A small window and table: copying the usual ones costs more than compressing a part.
_PACKER = zlib.compressobj(1, zlib.DEFLATED, -13, 6, zdict=_COMMON)


def role_of(name: str) -> Literal["kept", "envelope", "graph"]:
    if name.startswith(KEPT_FOLDER):
        return "kept"
    return "envelope" if "envelope" in name.lower() else "graph"


def joined(files: Mapping[str, bytes]) -> bytes:
    pieces: list[bytes] = []
    for name in sorted(files):
        written, data = name.encode(), files[name]
        pieces += (_SIZES.pack(len(written), len(data)), written, data)
    return b"".join(pieces)


def split(content: bytes) -> dict[str, bytes]:
    files, at = {}, 0
    while at + _SIZES.size <= len(content):
        name_size, data_size = _SIZES.unpack_from(content, at)
        start = at + _SIZES.size + name_size
        name = content[start - name_size : start].decode(errors="replace")
        files[name], at = content[start : start + data_size], start + data_size
    return files


class Packed(NamedTuple):
    stored: bytes
    size: int
    digest: bytes
    """The size and the SHA-256 are of the content before it is compressed."""


def packed(files: Mapping[str, bytes]) -> Packed:
    content, packer = joined(files), _PACKER.copy()
    return Packed(packer.compress(content) + packer.flush(), len(content), sha256(content).digest())


def unpacked(stored: object, header: Header) -> bytes | None:
    """None unless it is the content that the header names. No more than its size is inflated."""
    if isinstance(stored, bytes) and 0 <= header.size <= MAX_CONTENT_BYTES:
        with suppress(zlib.error):
            unpacker = zlib.decompressobj(-15, _COMMON)
            content = unpacker.decompress(stored, header.size + 1)
            is_whole = unpacker.eof and not unpacker.unused_data
            return content if is_whole and sha256(content).digest() == header.digest else None
    return None


def dates_in(files: Mapping[str, bytes], now: int) -> Dates:
    """The dates of files that another tool may have written.

    An audit uses them only to choose which cases to read, so a range may be too wide. That lets a
    writer search the text for times, and not parse it.
    """
    times: list[int] = []
    created: list[int] = []
    for name, data in files.items():
        if (role := role_of(name)) == "graph":
            for text in {data[found.start() - 4 : found.end()] for found in _TIME.finditer(data)}:
                times += _readings(text)
        elif role == "envelope":
            created += (time for text in _CREATED.findall(data) for time in _readings(text))
    sealed = max(created, default=now)
    if len(created) > 1:
        times += created
    return Dates(min(times, default=sealed), max(times, default=sealed), sealed)


def _readings(text: bytes) -> tuple[int, ...]:
    """A time with no zone gives the earliest and the latest that it can mean."""
    try:
        time = datetime.fromisoformat(text.decode().replace("T24:", "T23:"))
    except ValueError:
        return ()
    if time.tzinfo and b"T24:" not in text:
        return (microseconds(time),)
    middle = microseconds(time.replace(tzinfo=time.tzinfo or UTC))
    return middle - _ANY_ZONE, middle + _ANY_ZONE
