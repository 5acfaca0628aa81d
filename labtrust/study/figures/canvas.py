"""A figure as a list of shapes and texts. Positions are inches from the bottom left corner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.font_manager import get_font
from matplotlib.ft2font import FT2Font, LoadFlags

Point = tuple[float, float]

POINTS_PER_INCH, DOTS_PER_INCH = 72, 150
TITLE, TEXT, SMALL = 12, 9, 8
"""Sizes of text, in points."""
START, MIDDLE, END = 0, 0.5, 1
"""The share of a text's width that comes before its position."""


class Stroke(NamedTuple):
    points: Sequence[Point]
    colour: str
    width: float
    """In points, as the dashes are."""
    dashes: tuple[float, float] | None = None


class Polygon(NamedTuple):
    points: Sequence[Point]
    fill: str
    edge: str | None = None


class Circle(NamedTuple):
    centre: Point
    radius: float
    fill: str
    edge: str


class Text(NamedTuple):
    at: Point
    """On its baseline."""
    words: str
    colour: str
    size: int = SMALL
    align: float = START
    bold: bool = False
    upright: bool = False
    """Whether it reads from bottom to top."""

    @property
    def width(self) -> float:
        return text_width(self.words, self.size, bold=self.bold)


Shape = Stroke | Polygon | Circle | Text
EDGE_WIDTH = 0.8


@dataclass
class Canvas:
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    """Later ones cover earlier ones."""

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes


def rectangle(corner: Point, opposite: Point) -> list[Point]:
    return [corner, (opposite[0], corner[1]), opposite, (corner[0], opposite[1])]


def diamond(centre: Point, radius: float) -> list[Point]:
    x, y = centre
    return [(x - radius, y), (x, y + radius), (x + radius, y), (x, y - radius)]


def beside(point: Point, gap: float = 0) -> Point:
    """Where a small text goes so that it is level with `point`, and `gap` to the right of it."""
    return point[0] + gap, point[1] - 0.35 * SMALL / POINTS_PER_INCH


@cache
def font_file(*, bold: bool) -> Path:
    """DejaVu Sans comes with matplotlib, so it is the same on every machine."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(matplotlib.get_data_path(), "fonts", "ttf", name)


def typeset(words: str, size: int, *, bold: bool) -> FT2Font:
    """The font, holding these words until the next call. It measures in 64ths of a dot."""
    face = get_font(font_file(bold=bold))
    face.set_size(size, DOTS_PER_INCH)
    face.set_text(words, flags=LoadFlags.NO_HINTING)
    return face


@cache
def text_width(words: str, size: int = SMALL, *, bold: bool = False) -> float:
    return typeset(words, size, bold=bold).get_width_height()[0] / 64 / DOTS_PER_INCH
