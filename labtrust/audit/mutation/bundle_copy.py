"""A copy of a bundle, in memory, that can be edited and signed again."""

import copy
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from labtrust.evidence.bundle import Bundle, BundleFiles, File, Workflow, WorkflowFiles
from labtrust.evidence.envelope import bare_hash
from labtrust.evidence.keys import SigningKey
from labtrust.evidence.writer import SORTED_JSON, signed
from labtrust.files import canonical_json, digest
from labtrust.rdf import ontology, parsing, terms
from labtrust.rdf.terms import Term, literal

Triple = Sequence[Term]


class WorkflowCopy:
    def __init__(self, original: Workflow) -> None:
        self.original = original
        self.envelopes: list[dict[str, Any]] = [
            copy.deepcopy(envelope.written) for envelope in original.envelopes
        ]
        self._added: list[Triple] = []
        self._retracted: set[tuple[Term, Term]] = set()

    def add(self, subject: Term, predicate: Term, value: Term) -> None:
        self._added.append((subject, predicate, value))

    def set(self, subject: Term, predicate: Term, value: Term) -> None:
        """Replace what the graph says of `subject` by `predicate`, in its qualified form too."""
        self._retracted.add((subject, predicate))
        for qualified, (plain, _) in ontology.QUALIFIED.items():
            if predicate in (plain, ontology.QUALIFIED_TIMES.get(qualified)):
                self._retracted.add((subject, qualified))
        self.add(subject, predicate, value)

    def tampered(self) -> WorkflowFiles:
        """As someone without the key would leave it: what was not edited keeps its bytes."""
        prov = self.original.files.prov
        if self._added or self._retracted:
            prov = [self._graph_file(number, {}) for number in range(len(prov))]
        names = (envelope.file for envelope in self.original.envelopes)
        return WorkflowFiles(_as_files(list(zip(names, self.envelopes, strict=True))), prov)

    def signed_again(self, key: SigningKey) -> WorkflowFiles:
        """As a faulty producer would seal it: each graph bound, and each part citing the last."""
        numbers = {file.sha256: number for number, file in enumerate(self.original.files.prov)}
        graphs: dict[int, File] = {}
        renamed: dict[Term, Term] = {}
        sealed = []
        pairs = zip(self.original.envelopes, self.envelopes, strict=True)
        for before, edited in sorted(pairs, key=lambda pair: pair[0].body.created_at or ""):
            body = {name: value for name, value in edited.items() if name != "proof"}
            number = numbers.get(bare_hash(before.body.provenance_ref.prov_digest or ""))
            if number is not None:
                if number not in graphs:
                    graphs[number] = self._graph_file(number, renamed)
                binding = {"prov_digest": graphs[number].sha256}
                body["provenance_ref"] = body["provenance_ref"] | binding
            content_hash = digest(canonical_json(body))
            renamed[literal(before.proof.content_hash or "")] = literal(content_hash)
            proof = {"canonicalization": SORTED_JSON, "content_hash": content_hash}
            sealed.append((before.file, signed(body | {"proof": proof}, key)))
        prov = [
            graphs.get(number) or self._graph_file(number, renamed)
            for number in range(len(self.original.files.prov))
        ]
        return WorkflowFiles(_as_files(sealed), prov)

    def _graph_file(self, number: int, renamed: dict[Term, Term]) -> File:
        """One of the graph's files as Turtle, with the additions about the nodes that it has."""
        file = self.original.files.prov[number]
        prefixes: dict[str, str] = {}
        kept = [
            (
                subject,
                predicate,
                renamed.get(value, value) if predicate == terms.CONTINUES else value,
            )
            for subject, predicate, value in parsing.triples(
                file.data, file.name, prefixes, f"w0f{number}"
            )
            if (subject, predicate) not in self._retracted
        ]
        alone = len(self.original.files.prov) == 1
        added = [it for it in self._added if alone or self.original.file_of(it[0]) == file.name]
        lines = [f"@prefix {prefix}: <{iri}>" for prefix, iri in prefixes.items()]
        lines += map(" ".join, [*kept, *added])
        name = file.name if file.name.endswith(".ttl") else f"{file.name}.ttl"
        return File(name, "".join(f"{line} .\n" for line in lines).encode())


def _as_files(envelopes: list[tuple[str, dict[str, Any]]]) -> list[File]:
    by_file: dict[str, list[dict[str, Any]]] = {}
    for name, envelope in envelopes:
        by_file.setdefault(name, []).append(envelope)
    return [File(name, json.dumps(held).encode()) for name, held in by_file.items()]


class BundleCopy:
    def __init__(self, original: Bundle) -> None:
        self.original = original
        self.main = WorkflowCopy(original.main)
        self.others = {name: WorkflowCopy(other) for name, other in original.others.items()}
        self.log = original.log

    def files(self, key: SigningKey | None) -> BundleFiles:
        """With a key, everything is signed again, so that `integrity` has nothing to notice."""

        def written(workflow: WorkflowCopy) -> WorkflowFiles:
            return workflow.signed_again(key) if key else workflow.tampered()

        others = {name: written(other) for name, other in self.others.items()}
        return replace(self.original.files, main=written(self.main), others=others, log=self.log)
