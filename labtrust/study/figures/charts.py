"""The figures with one row for each condition, invariant or reason code."""

from collections.abc import Sequence
from math import isnan

from matplotlib.cbook import boxplot_stats

from labtrust.study.data_tables import Tables
from labtrust.study.figure_list import HARM
from labtrust.study.figures.canvas import (
    END,
    Canvas,
    Circle,
    Polygon,
    Text,
    beside,
    diamond,
    rectangle,
)
from labtrust.study.figures.panel import PlotPanel, round_ticks, span_of
from labtrust.study.figures.sheet import MAX_NAMED_ROWS, Sheet, axis_label, room_for
from labtrust.study.table import Table

ERROR_BARS = "Error bars are \N{PLUS-MINUS SIGN}1 standard error."
THROUGHPUT = "Throughput (results per episode)"
VIOLATIONS = "Violations (total)"


def violations_by_invariant_id(tables: Tables, sheet: Sheet) -> Canvas:
    table = tables["violations_by_invariant_id"]
    return _counts(table, sheet, "Violations by invariant", VIOLATIONS, "No invariant was violated")


def blocked_by_reason_code_top10(tables: Tables, sheet: Sheet) -> Canvas:
    table, title = tables["blocked_by_reason_code_top10"], "Blocked actions by reason, top 10"
    return _counts(table, sheet, title, "Blocked actions (total)", "No action was blocked")


def critical_compliance_by_condition(tables: Tables, sheet: Sheet) -> Canvas:
    table = tables["critical_compliance_by_condition"]
    unit = "Critical results read back by their deadline (mean share)"
    title = "Critical communication compliance"
    canvas, (panel,) = sheet.rows(title, ERROR_BARS, _names(table, sheet), [unit])
    means, errors = map(table.numbers, ("critical_compliance_mean", "critical_compliance_se"))
    _bars(panel, means, errors, decimals=2)
    return canvas


def throughput_box_by_condition(tables: Tables, sheet: Sheet) -> Canvas:
    table = tables["throughput_box_by_condition"]
    episodes: dict[str, list[float]] = {}
    for name, value in zip(table.texts("condition_id"), table.numbers("throughput"), strict=True):
        episodes.setdefault(sheet.names[name], []).extend([] if isnan(value) else [value])
    caption = "Boxes span the quartiles, with a line at the median and a diamond at the mean."
    canvas, (panel,) = sheet.rows("Throughput by condition", caption, list(episodes), [THROUGHPUT])
    if not any(episodes.values()):
        panel.nothing("no value")
        return canvas
    panel.x_span = span_of(table.numbers("throughput"), 0.05)
    panel.x_axis(round_ticks(panel.x_span, 6, whole=True))
    panel.y_axis()
    for row, values in enumerate(episodes.values()):
        if values:
            _box(panel, row, values)
    return canvas


def metrics_overview(tables: Tables, sheet: Sheet) -> Canvas:
    table = tables["headline"]
    units = [axis_label(HARM), axis_label(sheet.turnaround), "Throughput (results)", VIOLATIONS]
    caption = f"Violations are summed over episodes, and the rest are means. {ERROR_BARS}"
    canvas, panels = sheet.rows("Overview", caption, _names(table, sheet), units, across=4)
    for panel, metric in zip(panels, (HARM, sheet.turnaround, "throughput"), strict=False):
        means, errors = table.numbers(f"{metric}_mean"), table.numbers(f"{metric}_se")
        _bars(panel, means, errors, decimals=int(metric != sheet.turnaround))
    _bars(panels[3], tables["summary"].numbers("violations_total"))
    return canvas


def _names(table: Table, sheet: Sheet) -> list[str]:
    return [sheet.names[name] for name in table.texts("condition_id")]


def _counts(table: Table, sheet: Sheet, title: str, unit: str, if_none: str) -> Canvas:
    caption = "Summed over all conditions and episodes."
    canvas, (panel,) = sheet.rows(title, caption, table.texts(table.columns[0]), [unit])
    if table.rows:
        _bars(panel, table.numbers("count"))
    else:
        panel.nothing(if_none)
    return canvas


def _box(panel: PlotPanel, row: int, values: Sequence[float]) -> None:
    [box], theme = boxplot_stats(values), panel.theme
    panel.line((box["whislo"], row), (box["whishi"], row), theme.ink, 0.9)
    corners = panel.at(box["q1"], row - 0.3), panel.at(box["q3"], row + 0.3)
    panel.canvas.add(Polygon(rectangle(*corners), theme.main, theme.ink))
    panel.line((box["med"], row - 0.3), (box["med"], row + 0.3), theme.ink, 0.9)
    panel.canvas.add(
        *(Circle(panel.at(far, row), 0.028, theme.paper, theme.ink) for far in {*box["fliers"]}),
        Polygon(diamond(panel.at(box["mean"], row), 0.04), theme.paper, theme.ink),
    )


def _bars(
    panel: PlotPanel, values: Sequence[float], errors: Sequence[float] = (), decimals: int = 0
) -> None:
    """Bars from zero. Their values stand apart, where no error bar can pass for a minus sign."""
    theme, canvas = panel.theme, panel.canvas
    margins = [0 if isnan(error) else error for error in errors] or [0] * len(values)
    bars = [(row, value, margins[row]) for row, value in enumerate(values) if not isnan(value)]
    longest = max([1, *(value + margin for _, value, margin in bars)])
    texts = ["no value" if isnan(value) else f"{value:,.{decimals}f}" for value in values]
    for_texts = min((room_for(texts) + 0.15) / panel.size[0], 0.6)
    panel.x_span = (0, right := longest / (1 - for_texts))
    most = 6 if panel.size[0] > 3 else 4
    panel.x_axis(round_ticks((0, longest), most, whole=not decimals), to=longest)
    for row, value, margin in bars:
        corners = panel.at(0, row - 0.33), panel.at(value, row + 0.33)
        canvas.add(Polygon(rectangle(*corners), theme.main))
        panel.line((max(value - margin, 0), row), (value + margin, row), theme.ink, 1.1)
    panel.y_axis()
    if len(values) <= MAX_NAMED_ROWS:
        for row, text in enumerate(texts):
            canvas.add(Text(beside(panel.at(right, row)), text, theme.ink, align=END))
