"""From a study's results to its tables, figures and reports."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from labtrust.errors import InputError, unknown
from labtrust.files import replacing, write_file
from labtrust.lab.controls import AXES
from labtrust.study import layout, pages
from labtrust.study.axis_words import default_label, word
from labtrust.study.data_tables import PAPER_COLUMNS, Tables, data_tables
from labtrust.study.figures import charts, forest, scatter
from labtrust.study.figures.canvas import Canvas
from labtrust.study.figures.rendering import write_pdf, write_png
from labtrust.study.figures.sheet import Sheet
from labtrust.study.figures.svg import svg
from labtrust.study.manifest import ConditionLine
from labtrust.study.outcomes import Outcomes
from labtrust.study.themes import THEMES, Theme
from labtrust.wording import counted

DRAWINGS: list[Callable[[Tables, Sheet], Canvas]] = [
    forest.effects_forest,
    scatter.harm_vs_turnaround,
    charts.metrics_overview,
    scatter.throughput_vs_violations,
    scatter.trust_cost_vs_p95_tat,
    charts.violations_by_invariant_id,
    charts.blocked_by_reason_code_top10,
    charts.critical_compliance_by_condition,
    charts.throughput_box_by_condition,
]
"""Each is named as its files are."""


class Plots(NamedTuple):
    figures: dict[str, Path]
    """The SVG files, by name."""
    warnings: list[str]


def make_plots(folder: Path, out_dir: Path, theme: str = "light", *, pdf: bool = False) -> Plots:
    colours = THEMES.get(theme.casefold())
    if colours is None:
        raise InputError(unknown("theme", theme, THEMES))
    outcomes = Outcomes.read(folder)
    tables = data_tables(outcomes)
    manifest, said = outcomes.manifest, outcomes.warnings
    for name, table in tables.items():
        write_file(out_dir / layout.TABLES / f"{name}.csv", table.csv())
    paper = pages.paper_table(tables["summary"].select(*PAPER_COLUMNS), said)
    write_file(out_dir / layout.TABLES / "paper_table.md", paper)
    with warnings.catch_warnings():
        # A label in a script that the font lacks is still right in the SVG.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figures = draw(tables, sheet_for(outcomes, colours))
        files = {name: _save(figure, out_dir, name) for name, figure in figures.items()}
        if pdf or (out_dir / layout.PDF).exists():  # an earlier one must not go stale
            with replacing(out_dir / layout.PDF) as file:
                write_pdf(figures.values(), file)
    report = pages.run_report(manifest, said, tables["effects"], outcomes.metric_names)
    write_file(out_dir / layout.REPORT, report)
    write_file(out_dir / layout.SUMMARY, pages.run_summary(manifest, said))
    return Plots(files, said)


def draw(tables: Tables, sheet: Sheet) -> dict[str, Canvas]:
    return {drawing.__name__: drawing(tables, sheet) for drawing in DRAWINGS}


def sheet_for(outcomes: Outcomes, theme: Theme) -> Sheet:
    manifest = outcomes.manifest
    names = {c.line.condition_id: _name(c.line, outcomes) for c in outcomes.conditions}
    source = f"Simulated {manifest.task}, {counted(manifest.episodes, 'episode')} per condition."
    return Sheet(theme, names, source, outcomes.warnings, outcomes.turnaround)


def _name(line: ConditionLine, outcomes: Outcomes) -> str:
    """Its number and its own label, or else its swept values, which are shorter than a default."""
    label = line.condition_label
    if outcomes.axes and label == default_label(line.condition):
        label = ", ".join(
            f"{axis.partition('_')[0] if axis in AXES else axis} {word(line.condition[axis])}"
            for axis in outcomes.axes
        )
    return f"{line.condition_id.removeprefix('cond_')}: {label}"


def _save(figure: Canvas, out_dir: Path, name: str) -> Path:
    with replacing(out_dir / layout.FIGURES / f"{name}.png") as file:
        write_png(figure, file)
    path = out_dir / layout.FIGURES / f"{name}.svg"
    write_file(path, svg(figure))
    return path
