"""The Markdown pages of a study's folder."""

from collections.abc import Sequence

from labtrust.lab.metric_definitions import METRICS
from labtrust.study import layout
from labtrust.study.figure_list import FIGURES, HEADLINE_METRICS
from labtrust.study.manifest import SMOKE_NOTE, Manifest
from labtrust.study.table import Cell, Table
from labtrust.wording import counted, markdown_text

SIMULATION = "The laboratory is a simulation: these figures describe the model, not a real one."

_LAYOUT = Table(
    ("Path", "Holds"),
    [
        (layout.MANIFEST, "The spec, the versions behind the run, and each condition's hashes"),
        (layout.CONDITIONS, "One line for each condition, with its values and seed"),
        ("results/cond_N/results.json", "Each episode's seed and metrics"),
        ("logs/cond_N/episodes.jsonl", "Every action of every episode"),
        ("evidence/cond_N/", "Each episode's signed envelopes and PROV graphs"),
        (f"{layout.FIGURES}/", "From make-plots: figures, data tables and RUN_REPORT.md"),
    ],
)
_COLUMNS = Table(
    ("Column", "Meaning"),
    [
        ("X_mean, X_std, X_se", "Mean, sample deviation and standard error over the episodes"),
        ("p50_tat, p95_tat", "The metrics p50_turnaround_s and p95_turnaround_s"),
        ("critical_compliance", "The metric critical_communication_compliance_rate"),
        ("violations_total", "In summary.csv, the sum over a condition's episodes"),
        (
            "kind",
            "main: averaged over the other axes; conditional: only at by_level; "
            "interaction: how the effect changes from by_baseline to by_level",
        ),
        ("difference", "The metric's mean at level, less its mean at baseline"),
        ("ci_low, ci_high", "A 95% t interval, with no correction for the number of rows"),
        ("ratio", "The mean at level over that at baseline; for an interaction, of the effects"),
        ("ratio_low, ratio_high", "Fieller's 95% interval; none if the divisor may be zero"),
        ("n", "Paired episodes; unpaired, the fewest episodes of any condition"),
        ("exercised", "no if nothing tested the control, so that a zero says nothing of its worth"),
    ],
)


def readme(manifest: Manifest) -> str:
    warnings = [SMOKE_NOTE] if manifest.smoke else []
    if not manifest.complete:
        warnings.append("Incomplete: some conditions have no results. --resume finishes them.")
    return _page(
        "Study",
        manifest,
        warnings,
        _LAYOUT.markdown(),
        "## Next",
        "In this folder, `labtrust make-plots --run .` draws the figures, and "
        "`labtrust validate .` audits the evidence. A run under pytest has done both.",
    )


def run_summary(manifest: Manifest, warnings: Sequence[str]) -> str:
    conditions = zip(manifest.condition_ids, manifest.condition_labels, strict=True)
    return _page(
        "Run summary",
        manifest,
        warnings,
        Table(("Condition", "Label"), list(conditions)).markdown(),
        "## Layout of the study's folder",
        _LAYOUT.markdown(),
        "## See also",
        f"- [The report]({layout.REPORT}): effects, figures and what each metric means\n"
        f"- [The table for a paper]({layout.TABLES}/paper_table.md)\n"
        f"- [Every effect and its interval]({layout.TABLES}/effects.csv)",
    )


def paper_table(table: Table, warnings: Sequence[str]) -> str:
    return "".join(f"{line}\n\n" for line in _quoted(warnings)) + table.markdown()


def run_report(
    manifest: Manifest, warnings: Sequence[str], effects: Table, metrics: Sequence[str]
) -> str:
    guide = ["| Question | Figure | Data |", "| --- | --- | --- |"]
    for name, (question, tables) in FIGURES.items():
        data = ", ".join(f"[{table}.csv](data_tables/{table}.csv)" for table in tables)
        guide.append(f"| {question} | [{name}]({name}.svg), [PNG]({name}.png) | {data} |")
    glossary = [(name, *METRICS[name][1:]) for name in metrics if name in METRICS]
    return _page(
        "Run report",
        manifest,
        warnings,
        "## Main effects",
        *_main_effects(effects.where("kind", "main")),
        "## Which figure for which question",
        "\n".join(guide),
        "## Columns",
        _COLUMNS.markdown(),
        "## Metrics",
        Table(("Metric", "Unit", "Definition"), glossary).markdown(),
    )


def _main_effects(effects: Table) -> list[str]:
    if not effects.rows:
        return ["No axis has two values, so there is nothing to compare."]
    idle = dict.fromkeys(effects.where("exercised", "no").texts("axis"))
    said = [
        f"**{markdown_text(axis)} was never exercised.** No episode put it to the test, so a "
        "difference of zero does not show that it prevents nothing."
        for axis in idle
    ]
    columns = ("axis", "level", "baseline", "metric", "difference", "ci_low", "ci_high", "n")
    rows: list[list[Cell]] = [
        [f"{axis}: {level} vs {baseline}", metric, *figures, n]
        for name in HEADLINE_METRICS
        for axis, level, baseline, metric, *figures, n in (
            effects.where("metric", name).select(*columns).rows
        )
    ]
    heads = ("Change", "Metric", "Difference", "95% from", "to", "n")
    design = effects.texts("design")[0].capitalize()
    intro = f"{design} differences. `effects.csv` has every metric, and the interactions."
    return [*said, intro, Table(heads, rows).markdown()]


def _quoted(warnings: Sequence[str]) -> list[str]:
    return [f"> **{markdown_text(warning)}**" for warning in warnings]


def _page(title: str, manifest: Manifest, warnings: Sequence[str], *blocks: str) -> str:
    workload = "the same workloads" if manifest.paired_workload else "workloads of its own"
    what = (
        f"{counted(manifest.num_conditions, 'condition')}, each with "
        f"{counted(manifest.episodes, 'episode')} and {workload}, from seed {manifest.seed_base}."
    )
    opening = [
        f"# {title}: {markdown_text(manifest.task)}",
        *_quoted(warnings),
        f"{what} {SIMULATION}",
    ]
    return "\n\n".join(block.strip() for block in (*opening, *blocks)) + "\n"
