"""The scatter plots: one point for each condition, and the Pareto front."""

from itertools import pairwise
from math import isnan
from typing import NamedTuple

from labtrust.study.data_tables import Tables
from labtrust.study.figure_list import HARM
from labtrust.study.figures import charts
from labtrust.study.figures.canvas import (
    MIDDLE,
    Canvas,
    Circle,
    Polygon,
    Stroke,
    Text,
    beside,
    diamond,
    rectangle,
)
from labtrust.study.figures.labels import LINE_HEIGHT, Box, place_labels
from labtrust.study.figures.panel import PlotPanel, Span, numerals, round_ticks, span_of
from labtrust.study.figures.sheet import (
    LINE,
    MAX_NAMED_ROWS,
    Sheet,
    axis_label,
    room_for,
    shortened,
)

FRONT_MARK = "\N{BLACK DIAMOND}"
PANEL = (5.4, 4.2)


class Scale(NamedTuple):
    label: str
    column: str
    error_column: str | None = None


class Spot(NamedTuple):
    id: str
    x: float
    y: float
    x_error: float
    y_error: float


def throughput_vs_violations(tables: Tables, sheet: Sheet) -> Canvas:
    x = Scale(f"{charts.VIOLATIONS}; fewer is better", "violations_total")
    y = Scale(f"Mean {charts.THROUGHPUT.lower()}", "throughput_mean", "throughput_se")
    title = "Throughput against violations"
    return _scatter(
        tables, "throughput_vs_violations", "throughput_vs_violations", sheet, title, x, y
    )


def harm_vs_turnaround(tables: Tables, sheet: Sheet) -> Canvas:
    x, y, title = _per_shift(sheet.turnaround), _per_shift(HARM), "Harm against turnaround"
    return _scatter(tables, "harm_vs_turnaround", "headline", sheet, title, x, y)


def trust_cost_vs_p95_tat(tables: Tables, sheet: Sheet) -> Canvas:
    """The cost is in approvers' time, since a count of tokens cannot see a second approver."""
    x, y = _per_shift(sheet.turnaround), _per_shift("approver_minutes")
    title = "Trust cost against turnaround"
    return _scatter(tables, "trust_cost_vs_p95_tat", "headline", sheet, title, x, y)


def _per_shift(metric: str) -> Scale:
    return Scale(f"{axis_label(metric)}, mean; less is better", f"{metric}_mean", f"{metric}_se")


def _scatter(
    tables: Tables, name: str, source: str, sheet: Sheet, title: str, x: Scale, y: Scale
) -> Canvas:
    table = tables[source]
    errors = [
        table.numbers(scale.error_column) if scale.error_column else [0.0] * len(table.rows)
        for scale in (x, y)
    ]
    columns = (table.texts("condition_id"), table.numbers(x.column), table.numbers(y.column))
    everything = [Spot(*fields) for fields in zip(*columns, *errors, strict=True)]
    spots = {spot.id: spot for spot in everything if not isnan(spot.x + spot.y)}
    on_front = tables["pareto_front"].where("figure", name).texts("condition_id")
    front = [spots[condition] for condition in on_front]
    named = list(spots.values()) if len(spots) <= MAX_NAMED_ROWS else front[:MAX_NAMED_ROWS]
    key = [
        shortened(sheet.names[spot.id]) + (f" {FRONT_MARK}" if spot in front else "")
        for spot in named
    ]
    caption = f"{FRONT_MARK} Pareto front: no other condition's means beat these on both axes."
    caption += f" {charts.ERROR_BARS} Points that nearly coincide share a label."
    if omitted := len(everything) - len(spots):
        caption += f" Left out for lack of a value: {omitted:,} of {len(everything):,} conditions."
    x_span = _span([(spot.x, spot.x_error) for spot in spots.values()])
    y_span = _span([(spot.y, spot.y_error) for spot in spots.values()])
    y_ticks = round_ticks(y_span, 7)
    size, left = (PANEL[0], max(PANEL[1], LINE * len(key))), room_for(numerals(y_ticks)) + 0.35
    canvas, (panel,) = sheet.page(title, caption, size, left=left, right=room_for(key) + 0.3)
    panel.x_span, panel.y_span = x_span, y_span
    panel.x_label(x.label)
    panel.y_label(y.label, left - 0.12)
    if not spots:
        panel.nothing("No condition has both values")
        return canvas
    panel.x_axis(round_ticks(x_span, 7, whole=x.error_column is None))
    panel.y_axis(y_ticks)
    _marks(panel, list(spots.values()), front)
    _label(panel, named)
    right, top = panel.within(1, 1)
    for row, line in enumerate(key):
        canvas.add(Text(beside((right, top - (row + 0.5) * LINE), 0.25), line, sheet.theme.ink))
    return canvas


def _span(values: list[tuple[float, float]]) -> Span:
    """It takes in each value and its error bar."""
    ends = (end for value, error in values for end in (value - error, value, value + error))
    return span_of(ends, 0.12)


def _marks(panel: PlotPanel, spots: list[Spot], front: list[Spot]) -> None:
    theme, canvas = panel.theme, panel.canvas
    for _, x, y, x_error, y_error in spots:
        panel.line((x - x_error, y), (x + x_error, y), theme.main, 0.9)
        panel.line((x, y - y_error), (x, y + y_error), theme.main, 0.9)
    canvas.add(*(Circle(panel.at(it.x, it.y), 0.038, theme.paper, theme.ink) for it in spots))
    best = [panel.at(it.x, it.y) for it in front]
    for start, end in pairwise(best):
        canvas.add(Stroke([start, (end[0], start[1]), end], theme.accent, 1.1, dashes=(4, 1.8)))
    canvas.add(*(Polygon(diamond(at, 0.06), theme.accent, theme.accent) for at in best))


def _label(panel: PlotPanel, spots: list[Spot]) -> None:
    theme, canvas = panel.theme, panel.canvas
    points = {int(it.id.removeprefix("cond_")): panel.at(it.x, it.y) for it in spots}
    labels = list(place_labels(points, Box(*panel.corner, *panel.within(1, 1))))
    canvas.add(*(Stroke([it.anchor, it.centre], theme.ink, 0.5) for it in labels))
    for label in labels:
        (x, y), lines = label.centre, label.text.splitlines()
        reach, top = room_for(lines) / 2 + 0.01, y + LINE_HEIGHT * len(lines) / 2
        canvas.add(Polygon(rectangle((x - reach, top), (x + reach, 2 * y - top)), theme.paper))
        for row, line in enumerate(lines):
            at = beside((x, top - (row + 0.5) * LINE_HEIGHT))
            canvas.add(Text(at, line, theme.ink, align=MIDDLE))
