"""A bundle's laboratory log, parsed, chained and replayed once for the four checks that read it."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple, NotRequired
from weakref import WeakKeyDictionary

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from labtrust.checks.lab.roster import read_roster, stated
from labtrust.documents import explain, parse_json
from labtrust.errors import InputError
from labtrust.evidence.bundle import Bundle, Log
from labtrust.rdf.terms import lt
from labtrust.rules.lab.events import CLOSING, LOG_FORMAT, Args, Chain, Event, Roster
from labtrust.rules.lab.monitor.monitor import FORBIDDEN, Monitor, RoleWatch
from labtrust.rules.lab.policy import LabPolicy


@with_config(ConfigDict(strict=True))
class _Written(TypedDict):
    """The part of a line that checks read. They ignore its own verdicts, such as `violations`."""

    event_id: str
    t_s: int
    agent_id: str
    action_type: str
    status: Literal["ACCEPTED", "BLOCKED"]
    args: NotRequired[Args]
    reason_code: NotRequired[str | None]
    token_refs: NotRequired[list[str]]
    key_id: NotRequired[str | None]
    signature: NotRequired[str | None]


class LogFault(NamedTuple):
    """A reason not to believe the log."""

    code: str
    message: str


class Line(NamedTuple):
    number: int
    event: Event
    detailed: bool
    """Whether it gives its arguments, tokens and signature."""


class Breach(NamedTuple):
    invariant: str
    line: Line


@dataclass
class Replay:
    file: str | None = None
    faults: list[LogFault] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)
    """If some line lacks detail, only those of roles."""
    overdue: list[str] = field(default_factory=list)
    """For each breach of the deadline for a call, in order, the specimen."""

    @property
    def accepted(self) -> Iterator[Line]:
        return (line for line in self.lines if line.event.status == "ACCEPTED")

    @property
    def thin(self) -> list[Line]:
        return [line for line in self.lines if not line.detailed]


_replays: WeakKeyDictionary[Bundle, tuple[LabPolicy, Replay]] = WeakKeyDictionary()


def replay(bundle: Bundle, policy: LabPolicy) -> Replay:
    if bundle not in _replays or _replays[bundle][0] is not policy:
        _replays[bundle] = policy, _replay(bundle, policy)
    return _replays[bundle][1]


def _replay(bundle: Bundle, policy: LabPolicy) -> Replay:
    if bundle.log is None or not bundle.log.data.removeprefix(BOM_UTF8).strip():
        return Replay(faults=[LogFault("log_missing", "found no log; expected the episode's")])
    found = Replay(bundle.log.file)
    chain = _read(bundle.log, found)
    graph = bundle.graph
    head, length = stated(graph, "logHead"), stated(graph, "logLength")
    roster = read_roster(graph)
    if head is None or length is None or roster is None:
        cause = "the graph does not state one log head, one length and a well-formed roster"
        found.faults.append(LogFault("log_unbound", cause))
    elif not found.faults and (chain.last, str(chain.length)) != (head, length):
        cause = f"the log has {chain.length:,} lines and ends in hash {chain.last[:12]}"
        found.faults.append(
            LogFault("log_not_bound", f"{cause}; the graph says {length} and {head[:12]}")
        )
    if roster and not found.faults:
        # Format 1 did not state its number. Anything else is held to every rule.
        version = LOG_FORMAT if graph.edges(lt("logFormat")) else 1
        breaches = _breaches(found, policy, roster)
        found.breaches = [b for b in breaches if policy.invariants[b.invariant].since <= version]
    return found


@cache
def _line_reader() -> TypeAdapter[_Written]:
    return TypeAdapter(_Written)


def _read(log: Log, found: Replay) -> Chain:
    """Stops at the first fault, since nothing after a break can be believed."""
    chain, validate = Chain(), _line_reader().validate_python
    texts = log.data.removeprefix(BOM_UTF8).rstrip(b"\r\n").splitlines()
    closing = texts.pop() if texts[-1].startswith(CLOSING) else None
    latest_s = 0
    for number, text in enumerate(texts, log.first_line):
        before = chain.last
        if not chain.follows(text):
            cause = f"line {number}: its hash does not follow from its content and the line before"
            found.faults.append(LogFault("chain_broken", cause))
            return chain
        try:
            written = validate(parse_json(text, log.file))
        except (InputError, ValidationError) as error:
            cause = error.cause if isinstance(error, InputError) else _explained(error)
            found.faults.append(LogFault("line_malformed", f"line {number}: {cause}"))
            return chain
        event = Event(**written, prev_hash=before)
        if event.t_s < latest_s:
            cause = f"line {number}: found time {event.t_s} s; expected at least {latest_s} s"
            found.faults.append(LogFault("time_reversed", cause))
            return chain
        latest_s = event.t_s
        found.lines.append(Line(number, event, "args" in written))
    if closing:
        chain.add(closing)
    return chain


def _explained(error: ValidationError) -> str:
    cause, place = explain(error)
    return f"{'.'.join(map(str, place))}: {cause}" if place else cause


def _breaches(found: Replay, policy: LabPolicy, roster: Roster) -> Iterator[Breach]:
    if not found.thin:
        monitor = Monitor(policy, roster)
        found.overdue = monitor.overdue
        for line in found.lines:
            for invariant in monitor.observe(line.event):
                yield Breach(invariant, line)
        return
    roles = RoleWatch(policy, roster)
    for line in found.accepted:
        if not roles.permits(line.event):
            yield Breach(FORBIDDEN, line)
        if line.event.action_type == "UPDATE_ROSTER" and not line.detailed:
            return  # From here on, nobody's role is known.
