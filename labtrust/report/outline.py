"""Which findings and decisions the page has room for, and the anchor that leads to each."""

from dataclasses import dataclass

from labtrust.audit.exhibit import Exhibit
from labtrust.audit.record import Record, ScenarioRecord
from labtrust.findings import Finding
from labtrust.report import findings, studies
from labtrust.report.check_descriptions import OVERSIGHT, codes_of
from labtrust.report.overview import STATES

MAX_IN_FULL, MAX_IN_BRIEF, MAX_CONTROLS = 50, 300, 100
MAX_DRAWN = 24
MAX_EXAMPLES = 3
"""Of decisions with no finding, or only expected ones."""


@dataclass(frozen=True)
class Drawn:
    """A decision that the page draws."""

    scenario: ScenarioRecord
    exhibit: Exhibit
    remarks: list[tuple[str, str, Finding]]
    """The check, the state and the finding, for each finding about this decision."""

    @property
    def faults(self) -> dict[str, str]:
        """For each code and each part of oversight, the worst outcome that is not waived."""
        live = [(check, it) for check, _, it in self.remarks if it.waiver is None]
        parts = {code: about.part for code, about in codes_of(OVERSIGHT).items()}
        return {
            key: it.outcome
            for check, it in sorted(live, key=lambda pair: pair[1].outcome == "fail")
            for key in (it.code, parts.get(it.code) if check == OVERSIGHT else None)
            if key
        }

    @property
    def concerns_lineage(self) -> bool:
        return any(check != OVERSIGHT for check, _, _ in self.remarks)


class PageOutline:
    def __init__(self, record: Record) -> None:
        self.with_findings = findings.with_findings(record)
        self.in_full = self.with_findings[:MAX_IN_FULL]
        self.in_brief = self.with_findings[MAX_IN_FULL:][:MAX_IN_BRIEF]
        self.controls = studies.controls(record)
        self.shown_controls = self.controls[:MAX_CONTROLS]
        self.drawn = _drawn(record)
        self._anchors = {
            (scenario.scenario, check): f"finding-{number}"
            for number, (scenario, check) in enumerate([*self.in_full, *self.in_brief])
        }
        for number, control in enumerate(self.shown_controls):
            for scenario in control.scenarios:
                self._anchors[scenario.scenario, control.check] = f"control-{number}"
        self._timelines: dict[tuple[str, Finding], str] = {}
        for number, drawn in enumerate(self.drawn):
            for _, _, it in drawn.remarks:
                self._timelines.setdefault((drawn.scenario.scenario, it), f"decision-{number}")

    def anchor(self, scenario: ScenarioRecord, check: str) -> str | None:
        return self._anchors.get((scenario.scenario, check))

    def timeline(self, scenario: ScenarioRecord, finding: Finding) -> str | None:
        return self._timelines.get((scenario.scenario, finding))


def _drawn(record: Record) -> list[Drawn]:
    """Those with findings first, and every scenario's first before any one's second."""
    ranked = [
        (position, Drawn(scenario, exhibit, _remarks(scenario, exhibit)))
        for scenario in record.scenarios
        for position, exhibit in enumerate(scenario.exhibits)
    ]
    explaining, examples = list[Drawn](), list[Drawn]()
    for _, it in sorted(ranked, key=lambda pair: (not pair[1].scenario.failed, pair[0])):
        explains = any(state != "expected_fail" for _, state, _ in it.remarks)
        if explains:
            explaining.append(it)
        elif it.exhibit.spans or it.exhibit.lineage[1:]:
            examples.append(it)
    # On paper there are no links, so a reader looks a case up by its name.
    chosen = sorted(
        explaining[:MAX_DRAWN], key=lambda it: (it.scenario.scenario, it.exhibit.bundle)
    )
    return [*chosen, *examples[:MAX_EXAMPLES]][:MAX_DRAWN]


def _remarks(scenario: ScenarioRecord, exhibit: Exhibit) -> list[tuple[str, str, Finding]]:
    found = []
    for remark in exhibit.remarks:
        if result := scenario.checks.get(remark.check):
            for it in result.findings[remark.position : remark.position + 1]:
                found.append((remark.check, findings.cover(result, it.outcome, it.waiver), it))
    return sorted(found, key=lambda remark: list(STATES).index(remark[1]))
