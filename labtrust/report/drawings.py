"""Where things go in an exhibit's two drawings. The template turns the numbers into SVG."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from labtrust.audit.exhibit import Exhibit, Node, Overseer, Oversight, Span
from labtrust.report.overview import moment

RAIL_RIGHT, NODE_HEIGHT = 64, 42

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TICK_STEPS = (
    *(0.001, 0.005, 0.02, 0.1, 0.5, 1, 2, 5, 10, 15, 30),
    *(n * _MINUTE for n in (1, 2, 5, 10, 15, 30)),
    *(n * _HOUR for n in (1, 2, 6, 12)),
    *(n * _DAY for n in (1, 2, 7, 30, 100, 365, 3650, 36500, 365000, 3650000)),
)
_MOST_TICKS = 4
_THINNEST = 0.8
_KINDS = {"ai": "AI decision", "review": "Review", "action": "Action", "step": "Other step"}
_KIND_OF_PART = {"person": "review", "time": "review", "source": "review", "approval": "action"}


def duration(seconds: float) -> str:
    size = abs(seconds)
    sign = "-" if seconds < 0 else ""
    for unit, name, part, part_name in (
        (_DAY, "d", _HOUR, "h"),
        (_HOUR, "h", _MINUTE, "min"),
        (_MINUTE, "min", 1, "s"),
    ):
        if size >= unit:
            whole, rest = int(size // unit), int(size % unit // part)
            return f"{sign}{whole} {name}" + (f" {rest} {part_name}" if rest else "")
    return f"{sign}{round(size * 1e6) // 1000 / 1000:g} s"


@dataclass
class Track:
    """One row of a timeline. Its numbers are seconds from the origin, until it is scaled."""

    kind: str
    """An activity's kind, or else "required", "verdict" or "deadline"."""
    title: str
    name: str
    said: str
    start: float
    end: float
    solid: list[tuple[float, float]] = field(default_factory=list)
    """The parts that are drawn in full colour. The rest is pale."""
    fault: str | None = None
    """The outcome of the worst finding that concerns it."""


@dataclass(frozen=True)
class TimelineDrawing:
    tracks: list[Track]
    """With positions in percent of the width."""
    ticks: list[tuple[float, str]]
    origin: float
    """Where the AI's work ends, or else where the first activity starts."""
    origin_text: str


def timeline(exhibit: Exhibit, faults: Mapping[str, str]) -> TimelineDrawing | None:
    """`faults` has the worst outcome for each part of oversight, and each code, that has one."""
    spans = exhibit.spans
    if not spans:
        return None
    ai_ends = [span.end for span in spans if span.kind == "ai"]
    origin = max(ai_ends) if ai_ends else min(span.start for span in spans)
    tracks = [_track(span, origin, exhibit.oversight is not None, faults) for span in spans]
    for span, track in zip(spans, tracks, strict=True):
        if any(_is_part_of(span, other) for other in spans):
            track.title, track.name = "Part of a review", span.activity
    if exhibit.oversight:
        tracks += _demands(exhibit.oversight, tracks, origin, faults)
    tracks.sort(key=lambda track: (track.start, track.kind == "action"))
    first = min(track.start for track in tracks)
    extent = (max(track.end for track in tracks) - first) or 1

    def x(seconds: float) -> float:
        return round(2 + (seconds - first) / extent * 95, 2)

    def bar(start: float, end: float) -> tuple[float, float]:
        return x(start), max(x(end), x(start) + _THINNEST)

    for track in tracks:
        track.start, track.end = bar(track.start, track.end)
        track.solid = [bar(*part) for part in track.solid]
    step = next(step for step in _TICK_STEPS if extent / step <= _MOST_TICKS)
    marks = (n * step for n in range(-_MOST_TICKS, _MOST_TICKS + 1))
    ticks = [
        (x(mark), f"{'+' * (mark > 0)}{duration(mark)}" if mark else "0")
        for mark in marks
        if first <= mark <= first + extent
    ]
    event = "the end of the AI's work" if ai_ends else "the first activity's start"
    return TimelineDrawing(tracks, ticks, x(0), f"{event}, {moment(origin)}")


def _track(span: Span, origin: datetime, judged: bool, faults: Mapping[str, str]) -> Track:
    def offset(time: datetime) -> float:
        return (time - origin).total_seconds()

    start, end = offset(span.start), offset(span.end)
    said, solid = duration(end - start), [(min(start, end), max(start, end))]
    if span.kind == "action" or (0 <= end - start < 1 and span.kind != "review"):
        said = f"at {_clock(span.start, origin)}"
    if span.is_a_wait:
        said, solid = f"waited {said}", []
    elif span.kind == "review" and judged:
        solid = [(offset(first), offset(last)) for first, last in span.counted]
        counts = sum((last - first).total_seconds() for first, last in span.counted)
        if counts < end - start - 0.001:
            said += f", of which {duration(counts) if counts else 'none'} counts"
    parts = [part for part, kind in _KIND_OF_PART.items() if kind == span.kind]
    fault = worst([*span.codes, *parts], faults)
    name = " by ".join(filter(None, [span.activity, span.agent]))
    first, last = sorted((start, end))
    return Track(span.kind, _KINDS[span.kind], name, said, first, last, solid, fault)


def _is_part_of(span: Span, review: Span) -> bool:
    """Opening a source is an activity of its own, but it is no second review."""
    is_inside = review.start <= span.start and span.end <= review.end
    is_shorter = (span.start, span.end) != (review.start, review.end)
    is_same_work = span.kind == review.kind == "review" and span.agent == review.agent
    return is_same_work and is_inside and is_shorter


def worst(codes: Iterable[str], faults: Mapping[str, str]) -> str | None:
    found = {faults.get(code) for code in codes}
    return next((outcome for outcome in ("fail", "unproven") if outcome in found), None)


def _demands(
    oversight: Oversight, tracks: list[Track], origin: datetime, faults: Mapping[str, str]
) -> Iterator[Track]:
    """The time required, each verdict and the deadline."""
    if oversight.required_seconds and not oversight.exempt_because:
        start = min((max(it.start, 0) for it in tracks if it.kind == "review"), default=0)
        said, end = duration(oversight.required_seconds), start + oversight.required_seconds
        yield Track("required", "Time required", "", said, start, end)
    for person in oversight.reviewers:
        for verdict in person.verdicts:
            if verdict.at:
                at, when = (verdict.at - origin).total_seconds(), _clock(verdict.at, origin)
                title = f"Verdict: {verdict.kind or 'unknown'}"
                yield Track("verdict", title, f"by {person.name}", f"at {when}", at, at)
    if oversight.due and (late := faults.get("review_late")):
        at, when = (oversight.due - origin).total_seconds(), _clock(oversight.due, origin)
        yield Track("deadline", "Deadline", "", f"at {when}", at, at, fault=late)


def _clock(time: datetime, origin: datetime) -> str:
    """With the day only if it is another than the origin's."""
    shown, day = moment(time), moment(origin).partition(" ")[0]
    return shown.removeprefix(f"{day} ")


def oversight_facts(oversight: Oversight, faults: Mapping[str, str]) -> dict[str, list[str]]:
    """What was asked of a decision and what happened, under a few headings."""
    seconds, people, hidden = oversight.required_seconds, oversight.reviewers, oversight.cannot_show
    required = "No minimum" if seconds is None else duration(seconds)
    if oversight.due:
        required += f", by {moment(oversight.due)}"
    if oversight.exempt_because:
        required = f"None: it is exempt, because {oversight.exempt_because}"
    counted = [f"{_counted(it, 'times' in hidden)}, by {it.name}" for it in people]
    if oversight.reviewers_left_out:
        counted.append(f"and {oversight.reviewers_left_out:,} more")
    if counted and "review_late" in faults:
        counted.append("Too little of it came before the deadline")
    verdicts = [
        f"{(it.kind or 'an unknown word').capitalize()}, by {person.name}{_at(it.at)}"
        for person in people
        for it in person.verdicts
    ]
    unseen = "This evidence does not record it"
    no_action = unseen if "actions" in hidden else "None is recorded"
    return {
        "Time required": [required],
        "Time counted": counted or [unseen if "reviews" in hidden else "No review is recorded"],
        "Verdict": verdicts or ["None is recorded"],
        "Action": [
            f"{oversight.action}{_at(oversight.acted_at)}" if oversight.action else no_action
        ],
    }


def _counted(person: Overseer, untimed: bool) -> str:
    if untimed and not person.seconds:
        return "Unknown"
    shared = " (their share, with other decisions open)" * person.shared
    return f"{'At most ' * person.is_a_wait}{duration(person.seconds)}{shared}"


def _at(time: datetime | None) -> str:
    return f", at {moment(time)}" if time else ", at no usable time"


@dataclass(frozen=True)
class Arrow:
    path: str
    tip: int
    direct: bool


@dataclass(frozen=True)
class LineageDrawing:
    rows: list[tuple[Node, int]]
    """Each node and the top of its row: sources first, the decision last."""
    arrows: list[Arrow]
    height: int


def lineage(exhibit: Exhibit) -> LineageDrawing | None:
    nodes = exhibit.lineage
    if not nodes:
        return None
    tops = [(len(nodes) - 1 - position) * NODE_HEIGHT for position in range(len(nodes))]
    arrows = []
    for position, node in enumerate(nodes):
        targets = [target for target in node.feeds if 0 <= target < len(nodes)]
        for target in targets or [0] * (position > 0):
            leaves, arrives = tops[position] + 26, tops[target] + 14
            bend = RAIL_RIGHT - min(18 + 9 * abs(position - target), 80)
            curve = f"C{bend},{leaves} {bend},{arrives} {RAIL_RIGHT - 6},{arrives}"
            arrows.append(Arrow(f"M{RAIL_RIGHT},{leaves} {curve}", arrives, bool(targets)))
    return LineageDrawing(list(zip(nodes, tops, strict=True)), arrows, len(nodes) * NODE_HEIGHT)
