"""The record as one page, with no script and nothing to fetch.

Caps keep the page small at any number of bundles. Each says what it left out.
"""

from pathlib import Path

from labtrust.audit.record import Input, Record, ScenarioRecord
from labtrust.report.check_descriptions import descriptions
from labtrust.report.clauses import clause_tables
from labtrust.report.figures import figures
from labtrust.report.outline import PageOutline
from labtrust.report.templating import environment
from labtrust.rules.policy import Policy


def report_html(record: Record, directory: Path, *policies: Policy) -> str:
    return (
        environment(html=True)
        .get_template("report.html")
        .render(
            record=record,
            outline=PageOutline(record),
            descriptions=descriptions(record),
            clause_tables=clause_tables(record, policies),
            figures=figures(record, directory),
            inputs=_inputs(record),
            policy_fingerprint=", ".join(dict.fromkeys(it.fingerprint for it in policies)),
        )
    )


def findings_html(scenario: ScenarioRecord, check: str) -> str:
    """One check's findings, as a fragment for another tool's page."""
    template = environment(html=True).get_template("fragment.html")
    return template.render(scenario=scenario, check=check)


def _inputs(record: Record) -> list[tuple[Input, list[str]]]:
    """Each input and its scenarios. Rules come first, then evidence that has findings."""
    found: dict[tuple[str, str], tuple[Input, list[str]]] = {}
    named = set()
    for scenario in record.scenarios:
        named |= {finding.file for check in scenario.checks.values() for finding in check.findings}
        for file in scenario.inputs:
            found.setdefault((file.path, file.sha256), (file, []))[1].append(scenario.scenario)
    return sorted(
        found.values(),
        key=lambda pair: (pair[0].role in ("evidence", "results"), pair[0].path not in named),
    )
