"""No suppressed feature or direct identifier is left in anything that is stored."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from labtrust.checks.base import Check, Conclusion, Context, Examination, Options
from labtrust.checks.content_scanner import Fault, Scanner
from labtrust.decisions.cast import Cast
from labtrust.decisions.reading import read_decisions
from labtrust.documents import Many
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.envelope import Body, Envelope, RegistryEntry
from labtrust.evidence.format import DETACHED, EXPOSED_EARLIER, EXPOSED_LABEL, EXPOSES, FIELD_HASHES
from labtrust.findings import Code, Finding
from labtrust.rdf import terms
from labtrust.rdf.terms import Term
from labtrust.wording import counted

_ENVELOPE_KEYS = {"@context", "@type", "proof", *Body.model_fields}
_ENTRY_KEYS = set(RegistryEntry.model_fields)
_BLOCKS = {"privacy", "compliance", "decision_influence"}
_STAFF = ("agent", "escalation_path")
"""Evidence is meant to name those who answer for it."""
_HASHES_AND_TIMES = {
    *(terms.CONTENT_HASH, terms.CONTINUES, FIELD_HASHES, DETACHED, EXPOSED_LABEL),
    *(terms.STARTED_AT, terms.ENDED_AT, terms.GENERATED_AT),
}
_OWNED_UP_TO = {
    EXPOSES: "the context id",
    EXPOSED_EARLIER: "an earlier part, which was sealed before the case held it under that name",
}


class PiiOptions(Options):
    suppress: Many[str] = []
    """Features to detach from the main workflow, besides its own `feature_suppression`."""


class PiiDetachment(Check[PiiOptions, int]):
    name = "pii_detachment"
    shows = (
        "No suppressed feature or direct identifier is left in any workflow's payloads, labels, "
        "ids, metadata or kept content, as a key, a predicate or text that policy's patterns "
        "match. A token may stand in its place."
    )
    cannot_show = (
        "That the data is anonymous. A name in free text, an identifier that policy has no pattern "
        "for, and kept content that is not text go unseen, and unkeyed tokens can be reversed by "
        "guessing. Reviewers are meant to be named, so what describes them is not read."
    )
    options_model = PiiOptions
    codes = {
        "suppressed_feature": Code(
            "fail",
            "A feature that is declared suppressed has a value in clear.",
            "Remove it from the evidence, or replace its value with a token.",
        ),
        "direct_identifier": Code(
            "fail",
            "The evidence holds a direct identifier.",
            "Remove it, or list its field in the recorder's `suppress`, which stores a token.",
        ),
    }

    def __init__(self, options: PiiOptions, context: Context) -> None:
        super().__init__(options, context)
        identifiers = context.policy.identifiers
        self._scanner = lru_cache(maxsize=64)(lambda features: Scanner(identifiers, features))

    def examine(self, bundle: Bundle) -> Examination[int]:
        findings: list[Finding] = []
        for workflow in bundle.workflows:
            declared = [it for e in workflow.envelopes for it in e.body.privacy.feature_suppression]
            features = [*self.options.suppress, *declared] if workflow is bundle.main else declared
            scanner = self._scanner(tuple(features))
            for envelope in workflow.envelopes:
                findings += self._in_envelope(envelope, scanner)
            findings += self._in_graph(workflow, scanner)
            findings += self._in_kept(bundle, workflow, scanner)
        count = sum(bool(item) for e in bundle.envelopes for item in e.body.semantic_payload)
        idle = not count and read_decisions(bundle.main, self.context.policy.roles).idle
        return Examination(count, findings, count, idle=idle)

    def _in_envelope(self, envelope: Envelope, scanner: Scanner) -> Iterator[Finding]:
        body, written = envelope.body, envelope.written
        places = {f"semantic_payload.{n}": item for n, item in enumerate(body.semantic_payload)}
        # The envelope's own keys are not read as features: a team may suppress `type` or `status`.
        places["context_id"], places["scope"] = body.context_id, body.scope
        places["artifacts_registry"] = [
            [entry.artifact_id, entry.type, entry.model, entry.storage_ref, entry.metadata]
            for entry in body.artifacts_registry
        ]
        for key in sorted(written.keys() & _BLOCKS):
            blocks = written[key] if isinstance(written[key], list) else [written[key]]
            places[key] = [
                [value for name, value in block.items() if name not in _STAFF]
                for block in blocks
                if isinstance(block, dict)
            ]
        entries = written.get("artifacts_registry") or ()
        places["an added field"] = [
            {key: written[key] for key in written.keys() - _ENVELOPE_KEYS},
            *({key: entry[key] for key in entry.keys() - _ENTRY_KEYS} for entry in entries),
        ]
        for place, value in places.items():
            for code, cause, subject in scanner.in_data(value):
                case = self.context.policy.identifiers.masked(body.context_id or "") or None
                where = {"subject": subject, "file": envelope.file, "context_id": case}
                yield self.finding(code, f"{place}: {cause}", **where)

    def _in_graph(self, workflow: Workflow, scanner: Scanner) -> Iterator[Finding]:
        faults: dict[tuple[Term, Fault], None] = {}
        for link, edges in workflow.graph.index.items():
            if link in _HASHES_AND_TIMES:
                continue
            for node, values in edges.items():
                for value in values:
                    if found := scanner.in_statement(link, value):
                        culprit = node if terms.is_literal(value) else value
                        faults |= {(culprit, fault): None for fault in found}
        for node in set().union(*workflow.graph.index.values()):
            faults |= {(node, fault): None for fault in scanner.in_statement(terms.TYPE, node)}
        staff = self._reviewers(workflow) if faults else set()
        masked = self.context.policy.identifiers.masked
        for node, (code, cause, subject) in sorted(faults):
            if node not in staff and node not in workflow.joined:
                message = f"the graph's {masked(workflow.graph.short(node))}: {cause}"
                yield self.finding(code, message, subject=subject, file=workflow.file_of(node))
        for link, place in _OWNED_UP_TO.items():
            for feature in sorted(map(terms.text_of, workflow.graph.inverse(link))):
                cause = f"the recorder found a value of {feature} in {place}"
                yield self.finding("suppressed_feature", cause, subject=feature)

    def _in_kept(self, bundle: Bundle, workflow: Workflow, scanner: Scanner) -> Iterator[Finding]:
        for file in bundle.files.kept:
            owner = next((it for it in bundle.workflows if file.sha256 in it.hashes), bundle.main)
            for code, cause, subject in scanner.in_file(file.data) if owner is workflow else ():
                yield self.finding(code, f"kept content: {cause}", subject=subject, file=file.name)

    def _reviewers(self, workflow: Workflow) -> set[Term]:
        cast = Cast(workflow, self.context.policy.roles)
        return {
            person
            for person in cast.people
            for activity in workflow.graph.subjects(terms.ASSOCIATED_WITH, person)
            if cast.may_review(person, activity)
        }

    def conclude(self, summaries: Mapping[str, int], outside: Mapping[str, int]) -> Conclusion:
        count = sum(summaries.values())
        read = f"{counted(count, 'payload item')}, or in the graphs, metadata and kept content"
        said = f"no suppressed feature or direct identifier in {read}"
        return Conclusion(said, {"payload_items": count})
