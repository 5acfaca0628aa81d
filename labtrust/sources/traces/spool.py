"""Groups spans into cases, whatever order and files they came in."""

import marshal
import tempfile
import weakref
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import IO

from labtrust.files import MIB
from labtrust.sources.traces.case import CALLS, matcher
from labtrust.sources.traces.otlp import RawSpan, SpanFields
from labtrust.sources.traces.places import AttributeReader
from labtrust.sources.traces.spans import Conventions

IN_MEMORY = 4 * MIB
"""More than this waits in a temporary file that has no name, so that none can be left behind."""
_WRITTEN_AT_ONCE = 2**16

_Extent = tuple[int, int]
_TRACE, _START = (itemgetter(RawSpan._fields.index(name)) for name in ("trace", "start"))
_EARLIEST = attrgetter("start", "file")


class _Store:
    """Bytes that are written once, and read back in any order."""

    def __init__(self) -> None:
        self._recent = bytearray()
        """It is written over and never emptied, since fresh memory is slow."""
        self._held = self._written = 0
        self._file: IO[bytes] | None = None

    def add(self, data: bytes) -> _Extent:
        if self._held > (_WRITTEN_AT_ONCE if self._file else IN_MEMORY):
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with this object
                weakref.finalize(self, self._file.close)
            self._file.seek(self._written)
            self._written += self._file.write(memoryview(self._recent)[: self._held])
            self._held = 0
        start, self._held = self._held, self._held + len(data)
        self._recent[start : self._held] = data
        return self._written + start, len(data)

    def read(self, extent: _Extent) -> bytes:
        start, size = extent
        if self._file and start < self._written:
            self._file.seek(start)
            return self._file.read(size)
        start -= self._written
        return bytes(self._recent[start : start + size])


class _Trace:
    __slots__ = ("extents", "file", "has_calls", "named", "sessions", "start")

    def __init__(self, file: str, start: int) -> None:
        self.file, self.start = file, start
        self.extents: list[_Extent] = []
        self.named: Collection[str] = ()
        """The values in it of the attribute that the spec's `case` names."""
        self.sessions: Collection[str] = ()
        self.has_calls = False


class SpanSpool:
    """Call `add` for every batch of spans, and then `close`."""

    def __init__(self, conventions: Conventions, case: str | None, steps: Sequence[str]) -> None:
        """`steps` are the spec's names for spans that count, whatever emitted them."""
        self._conventions, self._is_step = conventions, matcher(tuple(steps))
        self._named = conventions.places_of(case) if case else []
        self._store = _Store()
        self._traces: dict[str, _Trace] = {}
        self._cases: dict[str, tuple[str, tuple[_Extent, ...]]] = {}
        """The file in which each case starts, and where its spans are kept."""
        self.tools: dict[str, RawSpan] = {}
        """Every tool and retriever that has a span, with its first one that went well."""
        self.passed_over = 0
        """Traces that are not of an agent, such as those of a health check."""
        self.case_is_named = False

    @property
    def case_attributes(self) -> list[str]:
        return [it.attribute for it in (*self._named, *self._conventions.sessions) if not it.steps]

    def add(self, spans: Iterable[SpanFields], file: str) -> None:
        for id_, group in groupby(sorted(spans, key=_TRACE), _TRACE):
            batch = list(group)
            start = min(map(_START, batch))
            if (trace := self._traces.get(id_)) is None:
                trace = self._traces[id_] = _Trace(file, start)
            elif start < trace.start:
                trace.file, trace.start = file, start
            trace.extents.append(self._write(batch))
            self._survey(trace, batch)

    def _survey(self, trace: _Trace, spans: list[SpanFields]) -> None:
        """Note whose spans these are, and which tools they show."""
        conventions, named, hidden = self._conventions, self._named, self._conventions.hidden
        sessions, names, session = set(), set(), ""
        for span in spans:
            _, id_, _, name, start, _, attributes, _, error, dropped, _ = span
            emitter, kind = conventions.classify(attributes)
            places = emitter.session or conventions.sessions
            # Most spans repeat the session of the one before.
            if not session or places[0].steps or attributes.get(places[0].attribute) != session:
                sessions.add(session := AttributeReader(attributes, hidden).word(places))
            if named:
                names.add(AttributeReader(attributes, hidden).word(named))
            if kind in ("tool", "retriever"):
                read = AttributeReader(attributes, hidden)
                tool = read.word(emitter.tool) or read.word(emitter.name) or name
                first = self.tools.get(tool)
                if not first or (error, start, id_) < (first.error, first.start, first.id):
                    self.tools[tool] = RawSpan._make(span)
            if not trace.has_calls:
                trace.has_calls = bool(kind or dropped or self._is_step(name))
        trace.sessions = _with(trace.sessions, sessions)
        if named:
            trace.named = _with(trace.named, names)

    def close(self) -> None:
        # The run that resumes a session need not repeat the attribute that names its case.
        of_session: dict[str, set[str]] = {}
        for trace in self._traces.values():
            self.case_is_named |= bool(trace.named)
            for session in trace.sessions if trace.named else ():
                of_session.setdefault(session, set()).update(trace.named)
        cases: dict[str, list[_Trace]] = {}
        for id_, trace in self._traces.items():
            ids = trace.named or trace.sessions
            parts = self._split(id_, trace) if len(ids) > 1 else {next(iter(ids), id_): trace}
            for case, part in parts.items():
                if not trace.named and len(of_session.get(case, ())) == 1:
                    (case,) = of_session[case]
                cases.setdefault(case, []).append(part)
        for case, traces in sorted(cases.items()):
            if any(trace.has_calls for trace in traces):
                extents = tuple([extent for trace in traces for extent in trace.extents])
                self._cases[case] = min(traces, key=_EARLIEST).file, extents
            else:
                self.passed_over += len(traces)
        self._traces.clear()

    def _split(self, id_: str, trace: _Trace) -> dict[str, _Trace]:
        """One trace of many cases, as a batch job writes. The outermost id holds for a span."""
        conventions = self._conventions
        spans = list(map(RawSpan._make, unpacked(map(self._store.read, trace.extents))))
        by_id = {span.id: span for span in spans}
        case_of: dict[str, str] = {}
        for span in spans:
            line: dict[str, RawSpan] = {}
            above: RawSpan | None = span
            while above and above.id not in case_of and above.id not in line:
                line[above.id] = above
                above = by_id.get(above.parent)
            case = case_of.get(above.id, "") if above else ""
            for each in reversed(line.values()):
                own = conventions.classify(each.attributes)[0].session or conventions.sessions
                read = AttributeReader(each.attributes, conventions.hidden)
                case = case_of[each.id] = case or read.word(self._named if trace.named else own)
        members: dict[str, list[RawSpan]] = {}
        for span in spans:
            case = case_of[span.id]
            is_top = case_of.get(span.parent, case) != case
            members.setdefault(case or id_, []).append(span._replace(parent="") if is_top else span)
        parts = {}
        for case, its in members.items():
            part = parts[case] = _Trace(trace.file, trace.start)
            part.extents.append(self._write(its))
            part.has_calls = any(map(self._is_call, its))
        return parts

    def _is_call(self, span: RawSpan) -> bool:
        emitter, kind = self._conventions.classify(span.attributes)
        is_call = kind in CALLS or span.dropped or self._is_step(span.name)
        return bool(is_call or (emitter.marks and span.events))

    @property
    def cases(self) -> Sequence[str]:
        return list(self._cases)

    def __len__(self) -> int:
        return len(self._cases)

    def packed(self, case: str) -> tuple[str, list[bytes]]:
        """The file in which a case starts, and its spans for `unpacked`."""
        file, extents = self._cases[case]
        return file, list(map(self._store.read, extents))

    def _write(self, spans: Iterable[SpanFields]) -> _Extent:
        return self._store.add(marshal.dumps(list(map(tuple, spans))))


def _with(known: Collection[str], more: set[str]) -> Collection[str]:
    """Nearly every trace has one id or none, and a set for each would be most of the memory."""
    ids = known if isinstance(known, set) else set(known)
    ids |= more - {""}
    return ids if len(ids) > 1 else tuple(ids)


def unpacked(batches: Iterable[bytes]) -> list[SpanFields]:
    """Only bytes that a spool packed are read here, never a user's."""
    return list(chain.from_iterable(map(marshal.loads, batches)))
