"""A case as a bundle. Its own graph is built only for a check that its pattern cannot serve."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from labtrust.decisions.rows import DecisionRow
from labtrust.decisions.times import as_datetime
from labtrust.errors import InputError
from labtrust.evidence.bundle import MAIN, Bundle, BundleFiles, File, Workflow, WorkflowFiles
from labtrust.evidence.homonyms import Homonyms
from labtrust.lazy import cached_property
from labtrust.rdf.graph import Graph
from labtrust.rdf.provenance import Provenance
from labtrust.rdf.terms import ENDED_AT, STARTED_AT, Term
from labtrust.sources.base import Outlined
from labtrust.sources.traces.interpreter import Interpreter
from labtrust.sources.traces.outline import CaseOutline, Triple
from labtrust.sources.traces.pattern import Pattern, made_up

GRAPH_FILE = "case.nt"
MAX_SHARED_STATEMENTS = 1000
"""A larger graph is not kept as a pattern: it takes room, and is seldom seen twice."""
_NO_HOMONYMS = Homonyms()


@dataclass
class _Unwritten(Sequence[File]):
    """A case's one PROV file, which is written only if it is read."""

    outline: CaseOutline
    interpreter: Interpreter

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: Any) -> Any:
        return [File(GRAPH_FILE, self.data)][index]

    def triples(self) -> Iterator[Triple]:
        return self.outline.triples(self.interpreter.fields)

    @cached_property
    def data(self) -> bytes:
        return " .\n".join([*map(" ".join, self.triples()), ""]).encode()


@dataclass(frozen=True)
class CaseFiles(BundleFiles):
    origin: str = ""
    """The file that findings point to."""

    def stored(self) -> Iterable[File]:
        return ()

    def parse(self, timezone: tzinfo | None = None) -> Bundle:
        if isinstance(self.main.prov, _Unwritten) and not self.others:
            return _OutlinedCase(self, self.main.prov, timezone)
        # It was saved, or rewritten by a mutant.
        bundle = Bundle(BundleFiles(self.name, WorkflowFiles(), self.others), timezone)
        main = _CaseWorkflow(MAIN, self.main, timezone)
        main.origin, main.context_id = self.origin, self.name
        bundle.files, bundle.main, bundle.workflows[0] = self, main, main
        return bundle


class _CaseWorkflow(Workflow):
    origin = ""
    splits_decisions = True
    """What one call decided is a row for each action, since each is approved on its own."""

    def file_of(self, subject: Term | None = None) -> str:
        return self.origin


class _OutlinedWorkflow(_CaseWorkflow):
    def __init__(self, files: CaseFiles, graph: _Unwritten, timezone: tzinfo | None) -> None:
        self._unwritten, self._timezone = graph, timezone
        self.name, self.files = MAIN, files.main
        self.origin, self.context_id = files.origin, files.name
        self.envelopes, self.derived = [], {}
        self.joined, self._homonyms = frozenset(), _NO_HOMONYMS

    @cached_property
    def graph(self) -> Graph:
        graph = Graph()
        graph.add(self._unwritten.triples())
        return graph

    @cached_property
    def prov(self) -> Provenance:
        return Provenance(self.graph, self._timezone)

    @property
    def simulated(self) -> bool:
        return False


class _OutlinedCase(Bundle, Outlined):
    def __init__(self, files: CaseFiles, graph: _Unwritten, timezone: tzinfo | None) -> None:
        self.name, self.files, self.log = files.name, files, None
        self._origin, self._outline = files.origin, graph.outline
        self.main = _OutlinedWorkflow(files, graph, timezone)
        self.others, self.workflows = {}, [self.main]
        self.columns, self.groups = {}, {}
        self._pattern = None
        if graph.outline.size <= MAX_SHARED_STATEMENTS:
            shared, self._own = made_up(graph.outline)
            self._pattern = graph.interpreter.pattern(shared)

    @property
    def pattern(self) -> Pattern | None:
        """None once a table of reviews has added to its graph."""
        return self._pattern if getattr(self.files, "reviews", None) is None else None

    @cached_property
    def rows(self) -> Sequence[DecisionRow] | None:
        pattern = self.pattern
        return pattern.rows_of(self.name, self._origin, self._own) if pattern else None

    def sizes(self) -> Sequence[int]:
        if pattern := self.pattern:
            return 0, 0, *pattern.counts, 0
        prov = self.main.prov
        return 0, 0, len(prov.entities), len(prov.activities), len(prov.agents), 0

    def activity_times(self) -> Iterator[Sequence[datetime | None]]:
        times = map(as_datetime, self._outline.times)
        yield from zip(times, times, strict=True)
        for review in self.main.joined:
            given = [self.main.prov.time(review, end) for end in (STARTED_AT, ENDED_AT)]
            yield [it if isinstance(it, datetime) else None for it in given if it != "time_missing"]


def saved_case(name: str, origin: str, graph: bytes) -> CaseFiles:
    return CaseFiles(name, WorkflowFiles(prov=[File(GRAPH_FILE, graph)]), origin=origin)


@dataclass(slots=True)
class SpooledCase:
    name: str
    file: str
    batches: list[bytes] = field(repr=False)
    interpreter: Interpreter

    def read(self) -> CaseFiles:
        try:
            graph = _Unwritten(self.interpreter.outline(self.batches), self.interpreter)
        except InputError as error:
            raise InputError(error.cause, self.file) from error
        return CaseFiles(self.name, WorkflowFiles(prov=graph), origin=self.file)
