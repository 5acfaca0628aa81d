"""Numbering a scatter plot's points, so that no label covers another or a point. In inches."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import cos, dist, radians, sin
from textwrap import fill
from typing import NamedTuple

from labtrust.study.figures.canvas import Point
from labtrust.study.figures.sheet import room_for

COINCIDENT = 0.07
POINT_RADIUS = 0.06
LINE_HEIGHT = 0.14
PADDING = 0.03
# Always aslant: a level or upright line would hide in the point's error bars.
DIRECTIONS = [
    (cos(radians(angle)), sin(radians(angle) * side))
    for angle in (40, 140, 20, 160, 65, 115)
    for side in (1, -1)
]


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, centre: Point, half_width: float, half_height: float) -> "Box":
        x, y = centre
        return cls(x - half_width, y - half_height, x + half_width, y + half_height)

    def touches(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top


class Label(NamedTuple):
    text: str
    anchor: Point
    centre: Point


def place_labels(points: Mapping[int, Point], panel: Box) -> Iterator[Label]:
    """Each label takes the nearest free place, one whose line crosses nothing if it can."""
    marks = [_dot(point, POINT_RADIUS) for point in points.values()]
    labels: list[Box] = []
    lines: list[Box] = []
    for anchor, numbers in _clusters(points).items():
        text = fill(_runs(numbers), 22)
        rows = text.splitlines()
        size = (room_for(rows) / 2 + PADDING, LINE_HEIGHT * len(rows) / 2 + PADDING)
        obstacles = labels + [mark for mark in marks if not mark.touches(_dot(anchor, COINCIDENT))]
        best = None
        for centre in _places(anchor, size, panel):
            box = Box.around(centre, *size)
            if any(map(box.touches, marks + labels)):
                continue
            line = _along(anchor, centre)
            crossings = any(map(box.touches, lines)) or any(
                dot.touches(other) for dot in line for other in obstacles
            )
            if best is None or not crossings:
                best = centre
            if not crossings:
                break
        centre = best or anchor
        labels.append(Box.around(centre, *size))
        lines += _along(anchor, centre)
        yield Label(text, anchor, centre)


def _dot(centre: Point, radius: float) -> Box:
    return Box.around(centre, radius, radius)


def _clusters(points: Mapping[int, Point]) -> dict[Point, list[int]]:
    clusters: dict[Point, list[int]] = {}
    for number, point in points.items():
        anchor = next((near for near in clusters if dist(near, point) < COINCIDENT), point)
        clusters.setdefault(anchor, []).append(number)
    return clusters


def _runs(numbers: Sequence[int]) -> str:
    """0, 1, 2, 5 as `0-2, 5`."""
    parts = []
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]}\N{EN DASH}{run[-1]}"] if len(run) > 2 else run
    return ", ".join(parts)


def _places(anchor: Point, half: Point, panel: Box) -> Iterator[Point]:
    for step in range(30):
        gap = 0.13 + 0.08 * step
        for across, up in DIRECTIONS:
            x, y = anchor[0] + across * (gap + half[0]), anchor[1] + up * (gap + half[1])
            fits_across = panel.left + half[0] <= x <= panel.right - half[0]
            if fits_across and panel.bottom + half[1] <= y <= panel.top - half[1]:
                yield x, y


def _along(start: Point, end: Point) -> list[Box]:
    """A line, as dots close enough that no label fits between two."""
    steps = int(dist(start, end) / 0.05) + 1
    (x, y), run, rise = start, end[0] - start[0], end[1] - start[1]
    return [_dot((x + run * n / steps, y + rise * n / steps), 0) for n in range(steps)]
