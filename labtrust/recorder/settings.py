"""A recorder's arguments, checked and with their defaults filled in."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

from labtrust.errors import unknown
from labtrust.evidence.envelope import UNSPECIFIED, Body, Compliance, Privacy
from labtrust.evidence.facts import layers_of
from labtrust.evidence.fields import FieldListing, Fields
from labtrust.evidence.keys import KEY_VARIABLE, Signer, find_signer
from labtrust.evidence.vocabulary import FIELD, FIELDS_RECORDED
from labtrust.evidence.writer import line, word_line
from labtrust.recorder.journal import DECISION
from labtrust.recorder.names import RecordingError, checked_agent
from labtrust.rules.evidence import folded
from labtrust.rules.policy import Policy

Forwarding = Literal["semantic_forward", "raw_forward"]
_NOTHING_STATED = Privacy().model_dump()
_FORMAT_1_DEFAULTS = {
    "legal_basis": "consent",
    "retention": "P7D",
    "storage_policy": "centralized-encrypted",
}


def project_key() -> Signer:
    if key := find_signer():
        return key
    raise RecordingError(f"no signing key: set {KEY_VARIABLE}, or run `labtrust keygen`")


def policy(given: Policy | str | os.PathLike[str] | None) -> Policy:
    if isinstance(given, Policy):
        return given
    return _read_policy(Path(given).absolute() if given else None)


@lru_cache(maxsize=16)
def _read_policy(overlay: Path | None) -> Policy:
    return Policy(overlay)


class ServiceProfile:
    """What all of a service's cases share. It is worked out once, and not for each recorder."""

    def __init__(
        self,
        policy: Policy,
        scope: str,
        risk_level: str,
        forwarding: Forwarding | None,
        producer: str,
    ) -> None:
        stated = _compliance(policy, risk_level.lower(), forwarding)
        body = Body(producer=checked_agent(producer), scope=scope, compliance=stated)
        self.heading = body.model_dump(exclude_none=True)
        """The envelope's fields, before a case fills in its own."""
        self.semantic = stated.forwarding_policy == "semantic_forward"
        self.types, self.identifiers = policy.artifact_types, policy.identifiers
        self.verdicts = policy.verdicts
        self.layers = layers_of(scope, policy.vocabularies)
        self._deciding = set(map(folded, policy.roles.deciding))
        self.field_lines = lru_cache(maxsize=256)(self._field_lines)
        self.holds_personal = lru_cache(maxsize=256)(self._holds_personal)

    def default_role(self, step: str) -> str:
        """A step's role is its name, but being called `classifier` does not make it decide."""
        return f"{step}_step" if step != DECISION and folded(step) in self._deciding else step

    def _field_lines(self, fields: Fields) -> tuple[str, FieldListing, str]:
        """The lines of a graph before and after the hashed names, which differ in each case."""
        listing = FieldListing(fields, self.types, self.layers)
        before = line(FIELD, *listing.clear) if listing.clear else ""
        return before, listing, word_line(FIELDS_RECORDED, True) if listing.complete else ""

    def _holds_personal(self, names: frozenset[str]) -> bool:
        return any(self.identifiers.field_in(it) or self.types.is_sensitive(it) for it in names)


profile = lru_cache(maxsize=64)(ServiceProfile)


def _compliance(policy: Policy, risk_level: str, forwarding: Forwarding | None) -> Compliance:
    if risk_level not in policy.risk_levels:
        raise RecordingError(unknown("risk level", risk_level, policy.risk_levels))
    if forwarding and forwarding not in get_args(Forwarding):
        raise RecordingError(unknown("forwarding policy", forwarding, get_args(Forwarding)))
    level = policy.risk_levels[risk_level]
    required = "semantic_forward" if level.semantic_forwarding else "raw_forward"
    return Compliance(
        risk_level=risk_level,
        human_oversight_required=level.human_oversight,
        forwarding_policy=forwarding or required,
    )


def suppressing(privacy: Privacy | None, suppress: Iterable[str]) -> dict[str, Any]:
    """The envelope's `privacy`."""
    stated = (
        _NOTHING_STATED if privacy is None else privacy.model_dump(mode="json", exclude_none=True)
    )
    added = [suppress] if isinstance(suppress, str) else suppress
    features = list(dict.fromkeys([*stated["feature_suppression"], *added]))
    return stated | {"feature_suppression": features, "pii_detached": bool(features)}


def as_stated(privacy: Privacy) -> Privacy:
    """Format 1 signed PAC-AI's defaults when nobody gave any. A new part does not repeat them."""
    unstated = [name for name, its in _FORMAT_1_DEFAULTS.items() if getattr(privacy, name) == its]
    return privacy.model_copy(update=dict.fromkeys(unstated, UNSPECIFIED))
