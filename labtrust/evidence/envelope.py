"""The PAC-AI envelope: its fields, and reading it from an object, a list or JSON Lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from labtrust.documents import explain, parse_json
from labtrust.errors import InputError
from labtrust.files import as_text


class Artifact(BaseModel):
    artifact_id: str
    type: str | None = None
    content_hash: str | None = None
    timestamp: str | None = None
    deterministic: bool = False
    model: str | None = None
    storage_ref: str | None = None
    metadata: dict[str, Any] = {}


class Influence(BaseModel):
    agent: str = ""
    categories: list[str] = []
    abstraction_level: str = "situation"
    temporal_scope: str = "current"
    influence_weights: dict[str, float] = {}
    confidence: float = 0.0


class Privacy(BaseModel):
    data_category: str = "behavioral"
    legal_basis: str = "consent"
    retention: str = "P7D"
    storage_policy: str = "centralized-encrypted"
    feature_suppression: list[str] = []
    pii_detached: bool = False


class Compliance(BaseModel):
    """No defaults: what an envelope leaves unsaid is not assumed in its favour."""

    risk_level: str | None = None
    human_oversight_required: bool | None = None
    forwarding_policy: str | None = None


class ProvenanceRef(BaseModel):
    prov_graph_id: str | None = None
    prov_digest: str | None = None


class Proof(BaseModel):
    canonicalization: str | None = None
    content_hash: str | None = None
    signature: str | None = None
    signer: str | None = None


class Body(BaseModel):
    """The signed fields that labtrust reads or writes. Others are hashed, and otherwise ignored."""

    context_id: str | None = None
    schema_version: str = "jh:0.5"
    producer: str | None = None
    created_at: str | None = None
    ttl: str = "PT30M"
    status: str = "active"
    scope: str = ""
    semantic_payload: list[Any] = []
    artifacts_registry: list[Artifact] = []
    passed_artifact_pointer: str | None = None
    decision_influence: list[Influence] = []
    privacy: Privacy = Privacy()
    compliance: Compliance = Compliance()
    provenance_ref: ProvenanceRef = ProvenanceRef()


@dataclass(frozen=True, slots=True)
class Envelope:
    file: str
    written: dict[str, Any]
    """The JSON exactly as it was written, which is what gets hashed."""
    body: Body
    proof: Proof


def bare_hash(text: str) -> str:
    return text.strip().lower().removeprefix("sha256:")


def parse_envelopes(data: bytes, name: str) -> list[Envelope]:
    return [_envelope(value, name, line, at) for value, line, at in _json_values(data, name)]


def _json_values(data: bytes, name: str) -> Iterator[tuple[Any, int | None, tuple[int, ...]]]:
    text = as_text(data, name).encode()
    try:
        whole = parse_json(text, name)
    except InputError as error:
        if "trailing characters" not in error.cause or not text.lstrip().startswith(b"{"):
            raise
        lines = [(line, n) for n, line in enumerate(text.split(b"\n"), 1) if line.strip()]
        if lines[0][0].strip() == b"{":
            raise
        yield from ((parse_json(line, name, number), number, ()) for line, number in lines)
        return
    if isinstance(whole, list):
        yield from ((value, None, (position,)) for position, value in enumerate(whole))
    else:
        yield whole, None, ()


def _envelope(value: Any, name: str, line: int | None, at: tuple[int, ...]) -> Envelope:
    part: tuple[str, ...] = ()
    try:
        body = Body.model_validate(value)
        part = ("proof",)
        return Envelope(name, value, body, Proof.model_validate(value.get("proof") or {}))
    except ValidationError as invalid:
        cause, place = explain(invalid)
        path = ".".join(map(str, (*at, *part, *place)))
        raise InputError(
            f"not an envelope: {path or 'top level'}: {cause}", name, line
        ) from invalid
