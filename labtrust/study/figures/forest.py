"""The forest plot: each axis's effect on the headline metrics, with its interval."""

from collections import Counter
from math import isnan

from labtrust.study.data_tables import Tables
from labtrust.study.figure_list import leading_metrics
from labtrust.study.figures.canvas import MIDDLE, Canvas, Circle, Stroke, Text, beside
from labtrust.study.figures.panel import PlotPanel, round_ticks, span_of
from labtrust.study.figures.sheet import Sheet, axis_label
from labtrust.study.table import Table

MAX_ROWS = 32


def effects_forest(tables: Tables, sheet: Sheet) -> Canvas:
    title = "Effect of each axis, with 95% intervals"
    effects = tables["effects"].where("kind", "main", "interaction")
    shown = leading_metrics(set(effects.texts("metric")))
    metrics = [effects.where("metric", metric) for metric in shown]
    fullest = max(metrics, key=lambda table: sum(table.numbers("n")))
    if not fullest.rows:
        canvas, (panel,) = sheet.rows(title, "", [], [""])
        panel.nothing("No axis has two values, so there is nothing to compare")
        return canvas
    names = _row_names(fullest)
    counts = [int(n) for table in metrics for n in table.numbers("n") if n] or [0]
    episodes = " to ".join(map(str, sorted({min(counts), max(counts)})))
    caption = (
        f"{fullest.texts('design')[0].capitalize()} differences, n = {episodes}, "
        "averaged over the other axes. A filled mark's interval excludes zero. "
        "A \N{MULTIPLICATION SIGN} B is how much the effect of A changes with B."
    )
    if len(names) > MAX_ROWS:
        caption += f" These are the first {MAX_ROWS} of {len(names):,} rows; effects.csv has all."
    units = [axis_label(metric) for metric in shown]
    canvas, panels = sheet.rows(title, caption, names[:MAX_ROWS], units, across=3)
    for panel, table in zip(panels, metrics, strict=True):
        _intervals(panel, Table(table.columns, table.rows[:MAX_ROWS]))
    return canvas


def _row_names(effects: Table) -> list[str]:
    changes = Counter(effects.where("kind", "main").texts("axis"))
    names = []
    parts = ("axis", "level", "baseline", "by_axis", "by_level", "exercised")
    for axis, level, baseline, by_axis, by_level, exercised in zip(
        *map(effects.texts, parts), strict=True
    ):
        name = f"{axis}: {level} vs {baseline}"
        if by_axis:
            sides = ((axis, level), (by_axis, by_level))
            crossed = [f"{side} {at}" if changes[side] > 1 else side for side, at in sides]
            name = " \N{MULTIPLICATION SIGN} ".join(crossed)
        idle = " (one never exercised)" if by_axis else " (never exercised)"
        names.append(name + idle * (exercised == "no"))
    return names


def _intervals(panel: PlotPanel, effects: Table) -> None:
    if not any(effects.numbers("n")):
        panel.nothing("no value")
        return
    theme, canvas = panel.theme, panel.canvas
    middles, lows, highs = map(effects.numbers, ("difference", "ci_low", "ci_high"))
    left, right = panel.x_span = span_of([0, *middles, *lows, *highs], 0.1)
    panel.x_axis(round_ticks(panel.x_span, 4), grid=False)
    for row in range(len(middles)):
        panel.line((left, row), (right, row), theme.grid, 0.6)
    panel.line((0, panel.y_span[0]), (0, panel.y_span[1]), theme.faint_ink, 0.8)
    if (mains := len(effects.where("kind", "main").rows)) < len(middles):
        ends = [panel.at(left, mains - 0.5), panel.at(right, mains - 0.5)]
        canvas.add(Stroke(ends, theme.faint_ink, 0.6, dashes=(0.6, 1)))
    for row, (middle, low, high) in enumerate(zip(middles, lows, highs, strict=True)):
        if isnan(middle):
            at = beside(panel.at((left + right) / 2, row))
            canvas.add(Text(at, "no value", theme.ink, align=MIDDLE))
            continue
        panel.line((low, row), (high, row), theme.ink, 1.3)
        fill = theme.accent if low > 0 or high < 0 else theme.paper
        canvas.add(Circle(panel.at(middle, row), 0.035, fill, theme.ink))
