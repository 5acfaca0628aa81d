"""What each check is called and what it says about itself, for a reader who does not program."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from labtrust.audit import attestation, attestation_check, gates, verdicts
from labtrust.audit.record import Record, ScenarioRecord
from labtrust.checks import registry
from labtrust.findings import Code
from labtrust.rules.clauses import PARTS

GATE, MUTANT = "gate_", "mutant_"
OVERSIGHT, INTEGRITY = "temporal_oversight", "integrity"

# Each names a subject and makes no claim, since it stands beside FAIL as often as beside a pass.
_TITLES = {
    INTEGRITY: "Signatures and integrity",
    "artifact_registry": "Register of outputs",
    "shacl": "Form of the records",
    OVERSIGHT: "Human oversight",
    "negative_proof": "Excluded data",
    "workflow_isolation": "Separation of workflows",
    "semantic_conformance": "Agreed vocabulary",
    "risk_level": "Declared risk level",
    "forwarding_policy": "Forwarding of raw data",
    "pii_detachment": "Personal identifiers",
    "fairness": "Outcomes by group",
    "reviewer_behaviour": "Reviewers' behaviour",
    "audit_trail": "Laboratory log",
    "authorization": "Authority to act",
    "dual_approval": "Dual approval",
    "invariants": "Laboratory rules",
    f"{GATE}*": "Targets of a study",
}
_KINDS = {GATE: "Target", MUTANT: "Tamper test", attestation.PREFIX: "Attestation"}


@dataclass(frozen=True)
class Description:
    title: str
    shows: str
    cannot_show: str


def title(check: str, scenario: ScenarioRecord | None = None) -> str:
    """A user's own check is called by its name, in words."""
    if scenario and check in scenario.attestations:
        return f"Attestation for {scenario.attestations[check].number}"
    if check in _TITLES:
        return _TITLES[check]
    for prefix, kind in _KINDS.items():
        if check.startswith(prefix):
            return f"{kind}: {check.removeprefix(prefix).replace('_', ' ')}"
    words = check.replace("_", " ").strip() or check
    return words[:1].upper() + words[1:]


def codes_of(check: str) -> Mapping[str, Code]:
    """Every finding that the check can have, its source's included, as far as is known here."""
    from labtrust.ledger import codes as ledger
    from labtrust.sources.detached_codes import SIGNATURE_CODES
    from labtrust.sources.tables import spec as tables
    from labtrust.sources.traces import spec as traces

    own = registry.find(check).codes if check in registry.names() else {}
    of_sources = {**ledger.CODES, **tables.ROW_CODES, **SIGNATURE_CODES, **traces.CODES}
    return {**verdicts.CODES, **gates.CODES, **attestation_check.CODES, **of_sources, **own}


def plain(text: str) -> str:
    """Text that was written for the manual, with quotes for its marks of code."""
    return text.replace("`", '"')


def is_tables_or_traces(scenario: ScenarioRecord) -> bool:
    return bool(scenario.packed_whole) and not scenario.metrics.envelope_bytes


def parts_not_required(scenario: ScenarioRecord) -> list[str]:
    result = scenario.checks.get(OVERSIGHT)
    return list(result.evidence.get("parts_not_required", ())) if result else []


def part_title(part: str) -> str:
    return PARTS[OVERSIGHT].get(part, part)


def _of_oversight(record: Record, whole: Description) -> Description:
    """The check describes itself with all its parts, and a spec may require fewer."""
    parts = dict.fromkeys(part for it in record.scenarios for part in parts_not_required(it))
    if not parts:
        return whole
    where = "some of this run's specs" if record.scenarios[1:] else "this run's spec"
    less = f"Under {where} it shows less, since these were not required"
    return replace(whole, shows=f"{whole.shows} {less}: {', '.join(map(part_title, parts))}.")


def _of_integrity(record: Record, enveloped: Description) -> Description:
    """The check describes itself by envelopes. A table or a trace is signed as a whole file."""
    kinds = {is_tables_or_traces(it) for it in record.scenarios if INTEGRITY in it.checks}
    shows = "Each table or file of traces is unchanged since a trusted key signed it."
    cannot_show = "That a file was true or complete when it was signed."
    if False in kinds:
        shows = f"{enveloped.shows} {shows}" if True in kinds else enveloped.shows
        cannot_show = enveloped.cannot_show
    return Description(enveloped.title, shows, cannot_show)


_OF_KINDS = {
    GATE: Description(
        "Targets",
        "The metric's mean over the condition's episodes meets a bound fixed in advance.",
        "How a real laboratory would perform.",
    ),
    MUTANT: Description(
        "Tamper tests",
        "A check notices this kind of tampering with a copy of the evidence.",
        "That it would notice any other kind.",
    ),
    attestation.PREFIX: Description(
        "Attestations",
        "The team's statement is within its dates, and the files that it names are there.",
        "That the statement is true, or that the person named made it.",
    ),
}


def descriptions(record: Record) -> dict[str, Description]:
    """For each check that ran and is installed here, and once for each other kind of item."""
    installed = set(registry.names())
    found = {}
    for name in dict.fromkeys(name for scenario in record.scenarios for name in scenario.checks):
        if name in installed:
            check = registry.find(name)
            found[name] = Description(title(name), plain(check.shows), plain(check.cannot_show))
        else:
            found |= {f"{kind}*": it for kind, it in _OF_KINDS.items() if name.startswith(kind)}
    for name, in_this_run in {INTEGRITY: _of_integrity, OVERSIGHT: _of_oversight}.items():
        if name in found:
            found[name] = in_this_run(record, found[name])
    return found
