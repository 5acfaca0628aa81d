"""One plotting area of a figure: its two scales, with their ticks, grid and labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, isnan

from matplotlib.ticker import MaxNLocator

from labtrust.study.figures.canvas import (
    END,
    MIDDLE,
    TEXT,
    Canvas,
    Point,
    Stroke,
    Text,
    beside,
    text_width,
)
from labtrust.study.themes import Theme

Span = tuple[float, float]
TICK = 0.05


@dataclass
class PlotPanel:
    canvas: Canvas
    theme: Theme
    corner: Point
    size: Point
    x_span: Span = (0, 1)
    y_span: Span = (0, 1)
    """The values at its bottom and its top."""

    def at(self, x: float, y: float) -> Point:
        """Where a pair of values is on the canvas."""
        (left, right), (bottom, top) = self.x_span, self.y_span
        return self.within((x - left) / (right - left), (y - bottom) / (top - bottom))

    def within(self, across: float, up: float) -> Point:
        """A place on the canvas, from shares of the panel's width and height."""
        return self.corner[0] + across * self.size[0], self.corner[1] + up * self.size[1]

    def line(self, start: Point, end: Point, colour: str, width: float) -> None:
        """Between two pairs of values. Nothing is drawn if a value is missing."""
        if not isnan(sum(start) + sum(end)) and start != end:
            self.canvas.add(Stroke([self.at(*start), self.at(*end)], colour, width))

    def x_axis(self, ticks: Sequence[float], *, grid: bool = True, to: float | None = None) -> None:
        """Ticks are thinned until their numbers do not touch. The line may end early, at `to`."""
        (left, right), (bottom, top), theme = self.x_span, self.y_span, self.theme
        if len(ticks) > 1:
            gap = self.at(ticks[1], bottom)[0] - self.at(ticks[0], bottom)[0]
            ticks = ticks[:: ceil((max(map(text_width, numerals(ticks))) + TICK) / gap)]
        for tick, words in zip(ticks, numerals(ticks), strict=True):
            if grid:
                self.line((tick, bottom), (tick, top), theme.grid, 0.8)
            x, y = self.at(tick, bottom)
            self.canvas.add(
                Stroke([(x, y), (x, y - TICK)], theme.ink, 0.8),
                Text((x, y - 0.19), words, theme.ink, align=MIDDLE),
            )
        self.line((left, bottom), (right if to is None else to, bottom), theme.faint_ink, 0.8)

    def y_axis(self, ticks: Sequence[float] = ()) -> None:
        (left, right), (bottom, top), theme = self.x_span, self.y_span, self.theme
        for tick, words in zip(ticks, numerals(ticks), strict=True):
            self.line((left, tick), (right, tick), theme.grid, 0.8)
            x, y = self.at(left, tick)
            self.canvas.add(
                Stroke([(x, y), (x - TICK, y)], theme.ink, 0.8),
                Text(beside((x, y), -2 * TICK), words, theme.ink, align=END),
            )
        self.line((left, bottom), (left, top), theme.faint_ink, 0.8)

    def x_label(self, words: str) -> None:
        x, y = self.within(0.5, 0)
        self.canvas.add(Text((x, y - 0.38), words, self.theme.ink, TEXT, MIDDLE))

    def y_label(self, words: str, away: float) -> None:
        x, y = self.within(0, 0.5)
        self.canvas.add(Text((x - away, y), words, self.theme.ink, TEXT, MIDDLE, upright=True))

    def nothing(self, why: str) -> None:
        """Say why the panel is empty."""
        self.x_axis([])
        self.y_axis()
        self.canvas.add(Text(beside(self.within(0.5, 0.5)), why, self.theme.ink, TEXT, MIDDLE))


def span_of(values: Iterable[float], spare: float) -> Span:
    """From the least value to the greatest, with that share of the distance to spare each side."""
    known = [value for value in values if not isnan(value)]
    if not known:
        return 0, 1
    margin = (max(known) - min(known)) * spare or max(abs(known[0]) * 0.05, 1)
    return min(known) - margin, max(known) + margin


def round_ticks(span: Span, most: int, *, whole: bool = False) -> list[float]:
    """Round values within `span`, with at most that many gaps between them."""
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    ticks = (round(float(tick), 12) + 0.0 for tick in locator.tick_values(*span))
    return [tick for tick in ticks if span[0] <= tick <= span[1]]


def numerals(ticks: Sequence[float]) -> list[str]:
    decimals = next(n for n in range(13) if all(round(tick, n) == tick for tick in ticks))
    return [f"{tick:,.{decimals}f}".replace("-", "\N{MINUS SIGN}") for tick in ticks]
