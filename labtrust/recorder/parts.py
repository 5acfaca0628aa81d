"""A recording's sealed part, and the files that it is stored as."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from mmap import mmap
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from labtrust.evidence.envelope import Envelope, parse_envelopes
from labtrust.evidence.format import ARTIFACT_KEY, CONTENT_FOLDER, file_names
from labtrust.ledger.entries import Dates
from labtrust.recorder.folder_store import FolderStore

ENVELOPES, GRAPHS = "envelope*.json", "prov*.ttl"
"""Globs that match every part's files."""
Buffer = bytes | mmap

_PAYLOAD, _REGISTRY = "semantic_payload", "artifacts_registry"
_BEFORE_PAYLOAD, _BEFORE_REGISTRY = f',"{_PAYLOAD}":[\n'.encode(), f'\n],"{_REGISTRY}":'.encode()


@dataclass(frozen=True)
class Part:
    """One signed envelope and the graph that it binds."""

    number: int
    envelope: dict[str, Any] = field(repr=False)
    turtle: bytes = field(repr=False)
    content: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """What was to be kept, by its hash."""
    dates: Dates | None = field(default=None, repr=False)
    """They spare a ledger a search of the files."""

    def files(self) -> dict[str, bytes]:
        """Each file by its name in the case's folder."""
        envelope, graph = file_names(self.number)
        files = {envelope: self._envelope_file(), graph: self.turtle}
        for name, content in self.content.items():
            files[f"{CONTENT_FOLDER}/{name}"] = content
        return files

    def write(self, folder: Path) -> None:
        FolderStore(folder).add(self.number, self.files())

    def _envelope_file(self) -> bytes:
        """The small fields are on the first line, and each payload item is on its own.

        A later part can then read what it needs, and not parse the rest.
        """
        heading = dict(self.envelope)
        items = b"\n,".join(map(to_json, heading.pop(_PAYLOAD)))
        registry = to_json(heading.pop(_REGISTRY))
        pieces = (to_json(heading)[:-1], _BEFORE_PAYLOAD, items, _BEFORE_REGISTRY, registry, b"}\n")
        return b"".join(pieces)


def heading_of(file: Buffer, name: str) -> list[Envelope]:
    """The envelopes of a file. If this release wrote it, their two long lists are left empty."""
    first_line = file[: file.find(b"\n") + 1]
    if first_line.endswith(_BEFORE_PAYLOAD):
        return parse_envelopes(first_line + b"]}", name)
    return parse_envelopes(file[:], name)


def payload_line(file: Buffer, id: str) -> Any:
    """An artifact's payload item, if the file has it on a line of its own."""
    ending = to_json({ARTIFACT_KEY: id})[1:] + b"\n"
    if (at := file.find(ending)) < 0:
        return None
    return json.loads(file[file.rfind(b"\n", 0, at) + 1 : at + len(ending)].removeprefix(b","))
