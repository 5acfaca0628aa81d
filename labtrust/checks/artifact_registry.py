"""The envelopes' registries and the graph agree on what was produced."""

import re
from collections.abc import Iterator, Mapping

from labtrust.checks import content_files
from labtrust.checks.base import Check, Conclusion, Examination, Options
from labtrust.decisions.cast import folded_name
from labtrust.decisions.reading import read_decisions
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.envelope import bare_hash
from labtrust.evidence.format import COMMONPLACE, KEPT
from labtrust.evidence.sameness import HASHES_OF_NOTHING
from labtrust.findings import Code, Finding
from labtrust.rdf import terms
from labtrust.rdf.terms import Term
from labtrust.rules.evidence import folded
from labtrust.wording import counted

_SHA256 = re.compile(r"[0-9a-f]{64}")
_FULL_HASH = "Record the full SHA-256 of each artifact, in the registry and in the graph."


class ArtifactRegistry(Check[Options, int]):
    name = "artifact_registry"
    shows = (
        "Every generated entity, model versions aside, has an entry in some envelope. Hashes are "
        "well formed and equal to the graph's, a hash of nothing does not stand in for several "
        "outputs, the artifact pointer resolves, and kept content is there and unchanged."
    )
    cannot_show = "That artifacts which were not kept still exist, or have these hashes."
    codes = {
        "artifact_unregistered": Code(
            "fail",
            "A generated entity is in no envelope's registry.",
            "Register each step's output, the reviewer's too, before sealing.",
        ),
        "hash_missing": Code("unproven", "An artifact has no hash to compare.", _FULL_HASH),
        "hash_malformed": Code("fail", "A hash is not 64 hexadecimal digits.", _FULL_HASH),
        "hash_repeated": Code(
            "fail",
            "Two artifacts have the hash of no bytes or of a null, and no recorder saw them empty.",
            "Hash each step's own output, and not a placeholder.",
        ),
        "hash_differs": Code("fail", "One artifact has two different hashes.", _FULL_HASH),
        "pointer_dangling": Code(
            "fail",
            "`passed_artifact_pointer` names no registered artifact.",
            "Point it at the id of the pipeline's last output.",
        ),
        **content_files.CODES,
        "content_missing": Code(
            "unproven",
            "Content that the evidence says was kept is not with it.",
            "Copy the `content` folder with the envelopes.",
        ),
        "nothing_generated": Code(
            "unproven",
            "The graph has no generated entity to compare with the registry.",
            "Record each output with prov:wasGeneratedBy.",
        ),
    }

    def examine(self, bundle: Bundle) -> Examination[int]:
        findings: list[Finding] = []
        count = 0
        for workflow in bundle.workflows:
            if workflow is bundle.main or workflow.envelopes:
                registered = {entity for entity, _, _ in workflow.registry}
                findings += self._generated(workflow, registered)
                findings += self._entries(workflow)
                findings += self._pointers(workflow, registered)
                findings += self._not_kept(bundle, workflow)
                count += len(registered)
        for file, cause in content_files.changed(bundle):
            findings.append(self.finding("content_changed", cause, file=file.name))
        idle = not count and read_decisions(bundle.main, self.context.policy.roles).idle
        if idle:
            findings = [finding for finding in findings if finding.code != "nothing_generated"]
        return Examination(count, list(dict.fromkeys(findings)), count, idle=idle)

    def _generated(self, workflow: Workflow, registered: set[Term]) -> Iterator[Finding]:
        graph = workflow.graph
        exempt = set(map(folded, self.context.policy.artifact_types.unregistered))
        generated = graph.edges(terms.GENERATED_BY).keys() - workflow.joined
        if not generated:
            yield self.about(workflow, None, "nothing_generated", f"{workflow.name} has no output")
        for entity in sorted(generated):
            kinds = set(map(folded_name, graph.objects(entity, terms.ARTIFACT_TYPE)))
            if entity not in registered and not (kinds and kinds <= exempt):
                cause = "expected an entry in an envelope's artifacts_registry, found none"
                yield self.about(workflow, entity, "artifact_unregistered", cause)
            elif entity in registered and not graph.objects(entity, terms.CONTENT_HASH):
                cause = "expected a jh:contentHash in the graph, found none"
                yield self.about(workflow, entity, "hash_missing", cause)
        for entity, written in sorted(graph.edges(terms.CONTENT_HASH).items()):
            for content_hash in sorted(bare_hash(terms.text_of(value)) for value in written):
                if not _SHA256.fullmatch(content_hash):
                    cause = f"in the graph, {_malformed(content_hash)}"
                    yield self.about(workflow, entity, "hash_malformed", cause)

    def _entries(self, workflow: Workflow) -> Iterator[Finding]:
        holder_of: dict[str, Term] = {}
        hash_of: dict[Term, str] = {}
        seen_empty = workflow.graph.edges(COMMONPLACE)
        for entity, artifact, envelope in workflow.registry:
            own = bare_hash(artifact.content_hash or "")
            faults = []
            if not own:
                faults.append(("hash_missing", "expected a content_hash, found none"))
            elif not _SHA256.fullmatch(own):
                faults.append(("hash_malformed", f"in the registry, {_malformed(own)}"))
            else:
                stands_in = own in HASHES_OF_NOTHING and entity not in seen_empty
                if stands_in and (holder := holder_of.setdefault(own, entity)) != entity:
                    faults.append(("hash_repeated", f"{workflow.graph.short(holder)} has it too"))
                others = {"another entry": [hash_of.setdefault(entity, own)]}
                written = workflow.graph.objects(entity, terms.CONTENT_HASH)
                others["the graph"] = sorted(bare_hash(terms.text_of(value)) for value in written)
                faults += [
                    ("hash_differs", f"the registry has {own[:12]}; {place} has {other[:12]}")
                    for place, hashes in others.items()
                    for other in hashes
                    if other != own and _SHA256.fullmatch(other)
                ]
            for code, cause in faults:
                yield self.in_envelope(envelope, code, cause, artifact.artifact_id)

    def _not_kept(self, bundle: Bundle, workflow: Workflow) -> Iterator[Finding]:
        present = set(map(content_files.signed_hash, bundle.files.kept))
        for entity in sorted(workflow.graph.edges(KEPT)):
            hashes = map(terms.text_of, workflow.graph.objects(entity, terms.CONTENT_HASH))
            if present.isdisjoint(hashes):
                cause = "expected its content in the `content` folder, found none"
                yield self.about(workflow, entity, "content_missing", cause)

    def _pointers(self, workflow: Workflow, registered: set[Term]) -> Iterator[Finding]:
        for envelope in workflow.envelopes:
            pointer = envelope.body.passed_artifact_pointer
            if pointer is not None and workflow.node(pointer, envelope) not in registered:
                cause = "expected the id of a registered artifact"
                yield self.in_envelope(envelope, "pointer_dangling", cause, pointer)

    def conclude(self, summaries: Mapping[str, int], outside: Mapping[str, int]) -> Conclusion:
        count = sum(summaries.values())
        said = f"{counted(count, 'artifact')} registered, with the graph's hashes"
        return Conclusion(said, {"artifact_count": count})


def _malformed(content_hash: str) -> str:
    found = "one that is cut short" if content_hash.endswith("...") else "something else"
    return f"expected a hash of 64 hexadecimal digits, found {found}"
