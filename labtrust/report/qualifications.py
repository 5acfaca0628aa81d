"""What qualifies a verdict: what was not examined, the notes, and the files that are unsigned."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from labtrust.audit.record import NEW_KEY_NOTE, Record, ScenarioRecord
from labtrust.report.check_descriptions import (
    INTEGRITY,
    OVERSIGHT,
    is_tables_or_traces,
    parts_not_required,
)
from labtrust.report.overview import grids, state_of
from labtrust.sources.location import NEED_ENVELOPES
from labtrust.wording import counted, some_of


def not_examined(record: Record, called: Callable[[str], str] = str) -> list[str]:
    """`called` gives the name by which the report knows a check."""
    said = []
    for scenario in record.scenarios:
        impossible = NEED_ENVELOPES if is_tables_or_traces(scenario) else ()
        unasked = scenario.not_requested
        for why, names in {
            "Left out of this run": scenario.left_out,
            "In policy, but not asked for": [it for it in unasked if it not in impossible],
            "Cannot run on tables or traces": [it for it in unasked if it in impossible],
        }.items():
            if names:
                said.append((scenario, f"{why}: {', '.join(map(called, names))}."))
        if outside := scenario.bundles_outside_period:
            were = counted(outside, "bundle was", "bundles were")
            said.append((scenario, f"{were} outside the period, and not judged."))
    return _by_scenarios(record, said)


def oversight(record: Record, called: Callable[[str], str] = str) -> list[str]:
    """The parts of oversight that were not required, and the exempt decisions by value."""
    said = [(it, remark) for it in record.scenarios for remark in _not_required(it, called)]
    totals = []
    for grid in grids(record):
        if grid.study:
            exempt = sum((Counter(_exempt(it)) for it in grid.scenarios), Counter[str]())
            totals += [f"In all of {grid.study}, {remark}" for remark in _exemptions(exempt)]
        else:
            said += [(it, remark) for it in grid.scenarios for remark in _exemptions(_exempt(it))]
    return [*_by_scenarios(record, said), *totals]


def notes(record: Record) -> list[str]:
    """All but those that `oversight` gives, and the one that stands beside the verdict."""
    simulated = "The evidence is simulated: it records no real decision and no real review."
    said = [(it, simulated) for it in record.scenarios if it.simulated]
    for it in record.scenarios:
        told = {*_not_required(it), *_exemptions(_exempt(it))}
        said += [(it, note) for note in dict.fromkeys(it.notes) if note not in told]
    own = [note for note in record.notes if note != NEW_KEY_NOTE]
    return list(dict.fromkeys([*own, *_by_scenarios(record, said)]))


def new_key(record: Record) -> str | None:
    return NEW_KEY_NOTE if NEW_KEY_NOTE in record.notes else None


def signatures(record: Record) -> list[str]:
    """Whose signatures counted. Trusting a key means nothing where none was checked."""
    checked = [it for it in record.scenarios if INTEGRITY in it.checks]
    keys = list(dict.fromkeys(it.trust for it in checked if it.trust))
    trusted = [f"Trusted keys: {some_of(keys, 4)}."] if keys else []
    return [*trusted, *unchecked_signatures(record)] or ["No trusted key was used."]


def unchecked_signatures(record: Record) -> list[str]:
    unchecked = (it for it in record.scenarios if it.checks and INTEGRITY not in it.checks)
    said = "No signature was checked, so nothing shows that the evidence is unchanged."
    return _by_scenarios(record, ((it, said) for it in unchecked))


def unsigned_files(record: Record) -> list[str]:
    """Those that the record names. `unsigned_count` counts the rest too."""
    return _named(record, ((it, it.unsigned_files) for it in record.scenarios))


def unsigned_count(record: Record) -> int:
    return sum(len(it.unsigned_files) + it.more_unsigned_files for it in record.scenarios)


def where_unsigned(record: Record) -> str:
    scenarios = [scenario for scenario in record.scenarios if scenario.unsigned_files]
    if all(state_of(scenario, INTEGRITY) == "expected_fail" for scenario in scenarios):
        return f", all in {counted(len(scenarios), 'negative control')}"
    return ""


def unread_files(record: Record) -> list[str]:
    return _named(record, ((it, it.unread_files) for it in record.scenarios))


def unread_count(record: Record) -> int:
    return sum(len(it.unread_files) + it.more_unread_files for it in record.scenarios)


def _named(record: Record, files: Iterable[tuple[ScenarioRecord, Sequence[str]]]) -> list[str]:
    several = len(record.scenarios) > 1
    return [f"{it.scenario}: {name}" if several else name for it, names in files for name in names]


def _by_scenarios(record: Record, said: Iterable[tuple[ScenarioRecord, str]]) -> list[str]:
    """Each remark once, with the scenarios that it is about unless it is about all."""
    about: dict[str, list[ScenarioRecord]] = {}
    for scenario, remark in said:
        about.setdefault(remark, []).append(scenario)

    def where(scenarios: list[ScenarioRecord]) -> str:
        if len(scenarios) == len(record.scenarios):
            return ""
        if scenarios[1:] and all(it.kind == "test" for it in scenarios):
            return f"{counted(len(scenarios), 'test')}: "
        return f"{some_of([it.scenario for it in scenarios], 3)}: "

    return [where(scenarios) + remark for remark, scenarios in about.items()]


# These two use the words of the check's own notes, so that `notes` can leave those out.
def _not_required(scenario: ScenarioRecord, called: Callable[[str], str] = str) -> list[str]:
    parts = ", ".join(map(called, parts_not_required(scenario)))
    return [f"These parts of oversight were not required: {parts}."] if parts else []


def _exemptions(exempt: Mapping[str, int]) -> list[str]:
    return [
        f"{counted(count, 'decision was', 'decisions were')} exempt from review, because {reason}."
        for reason, count in exempt.items()
    ]


def _exempt(scenario: ScenarioRecord) -> dict[str, int]:
    result = scenario.checks.get(OVERSIGHT)
    return dict(result.evidence.get("exempt_by_value", {})) if result else {}
