"""The source for traces: the spans in a spec's files, read as one bundle for each case."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import Field

from labtrust.documents import Document, Model, parse_json
from labtrust.errors import InputError
from labtrust.evidence.bundle import File
from labtrust.evidence.trust import Trust
from labtrust.findings import Finding
from labtrust.rules.policy import Policy
from labtrust.sources import detached
from labtrust.sources.base import Authenticity, MissingEvidenceError, Source
from labtrust.sources.traces.bundles import CaseFiles, SpooledCase, saved_case
from labtrust.sources.traces.history import CaseHistory
from labtrust.sources.traces.interpreter import Interpreter
from labtrust.sources.traces.names import UnseenName, unseen_names
from labtrust.sources.traces.otlp import RawSpan, read_spans
from labtrust.sources.traces.spec import TraceEvidence
from labtrust.sources.traces.spool import SpanSpool
from labtrust.wording import counted

SAVED = ".cases.json"
"""Ends the name of a file that holds cases as graphs, in place of the spans that they came from."""

# A wrong name cannot change the verdict of these checks, and one in `types` changes only one.
_UNAFFECTED = {"integrity", "shacl"}
_ONLY_AFFECTED = {"types": "negative_proof"}


class _SavedCases(Model):
    format: Literal[1]
    cases: dict[str, str] = Field(min_length=1)
    """Each case's graph, as N-Triples."""
    unseen: list[UnseenName]
    passed_over: int


def open_traces(spec: TraceEvidence, root: Path, policy: Policy) -> Source:
    if len(spec.files) == 1 and spec.files[0].endswith(SAVED):
        return SavedTraces(spec, root)
    return Traces(spec, root, policy)


class _TraceSource(Source):
    def __init__(self, spec: TraceEvidence, root: Path) -> None:
        self._spec, self._root = spec, root
        self._digests: dict[str, str] = {}

    @property
    @abstractmethod
    def _unseen(self) -> list[UnseenName]: ...

    @property
    @abstractmethod
    def _passed_over(self) -> int: ...

    @cached_property
    def _files(self) -> list[str]:
        return detached.matching_files(self._root, self._spec.files)

    def probe(self) -> None:
        self.shared_files()

    def shared_files(self) -> list[str]:
        return [*self._files, *detached.signature_files(self._root, self._files)]

    def digests(self) -> Mapping[str, str]:
        return self._digests

    def authenticity(self, trust: Trust, now: datetime) -> Authenticity:
        len(self)  # reading the files hashes them
        return detached.authenticity(self._root, self._digests, trust)

    def findings(self, check: str) -> list[Finding]:
        return [
            Finding("trace_name_unknown", f"{it.key}: {it.message}", it.name, outcome="unproven")
            for it in self._unseen
            if it.is_slip and check not in _UNAFFECTED
            if _ONLY_AFFECTED.get(it.key, check) == check
        ]

    def notes(self) -> list[str]:
        notes = [
            "The evidence is traces. They cannot show that a person gave an answer, what that "
            "person opened, or for how long."
        ]
        notes += [f"Under `{it.key}`, {it.message}." for it in self._unseen if not it.is_slip]
        if self._passed_over:
            notes.append(f"Left out: {counted(self._passed_over, 'trace')} with no agent's span.")
        return notes


class Traces(_TraceSource):
    def __init__(
        self, spec: TraceEvidence, root: Path, policy: Policy, spans: list[RawSpan] | None = None
    ) -> None:
        """`spans` stand in for the spec's files."""
        super().__init__(spec, root)
        self._policy, self._spans = policy, spans

    def __iter__(self) -> Iterator[SpooledCase]:
        return map(self.find, self.spool.cases)

    def __len__(self) -> int:
        return len(self.spool)

    def find(self, name: str) -> SpooledCase:
        return SpooledCase(name, *self.spool.packed(name), self._interpreter)

    def packed_whole(self) -> list[str]:
        return self._files

    def histories(self) -> Iterator[CaseHistory]:
        for case in self:
            with suppress(InputError):  # the audit of that case reports it
                yield self._interpreter.history(case.batches)

    def saved(self) -> bytes:
        """A file that gives the same audit, and holds no prompt or value."""
        cases = {case.name: case.read().main.prov[0].data.decode() for case in self}
        kept = _SavedCases(
            format=1, cases=cases, unseen=self._unseen, passed_over=self._passed_over
        )
        return kept.model_dump_json(indent=1).encode()

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self._spec, self._policy)

    @cached_property
    def spool(self) -> SpanSpool:
        spec = self._spec
        spool = SpanSpool(self._interpreter.conventions, spec.case, spec.actions + spec.decision)
        spool.add(self._spans or (), spec.files[0])
        for name in self._files if self._spans is None else ():
            path, hashed = self._root / name, sha256()
            for spans in read_spans(path, name, spool.case_attributes, hashed.update):
                spool.add(spans, name)
            self._digests[name] = hashed.hexdigest()
        spool.close()
        if not spool:
            cause = "no span is here"
            if spool.passed_over:
                cause = "no span here is a model's or a tool's, by the conventions in policy"
            raise MissingEvidenceError(cause, ", ".join(spec.files))
        return spool

    @cached_property
    def _unseen(self) -> list[UnseenName]:
        unseen = list(unseen_names(self._interpreter, self.spool.tools, self.histories))
        if (case := self._spec.case) and not self.spool.case_is_named:
            unseen.append(UnseenName("case", case, f"no span has the attribute {case!r}", True))
        return unseen

    @property
    def _passed_over(self) -> int:
        return self.spool.passed_over


class SavedTraces(_TraceSource):
    """What a run directory keeps of the spans that a test emitted."""

    is_sample = True
    """A table that joins it may have rows for other cases too."""

    def __iter__(self) -> Iterator[CaseFiles]:
        for name, graph in self._saved.cases.items():
            yield saved_case(name, self._files[0], graph.encode())

    def __len__(self) -> int:
        return len(self._saved.cases)

    @cached_property
    def _saved(self) -> _SavedCases:
        file = File.read(self._root, self._files[0])
        self._digests[file.name] = file.sha256
        return Document(file.name, parse_json(file.data, file.name)).parse(_SavedCases)

    @property
    def _unseen(self) -> list[UnseenName]:
        return self._saved.unseen

    @property
    def _passed_over(self) -> int:
        return self._saved.passed_over
