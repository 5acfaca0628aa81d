"""What one check, or one part of it, gives a clause in one scenario."""

from dataclasses import dataclass

from labtrust.audit.record import FAILING, CheckRecord, ScenarioRecord
from labtrust.report.check_descriptions import OVERSIGHT, codes_of, part_title, title
from labtrust.report.findings import groups
from labtrust.report.overview import LEFT_OUT, state_of
from labtrust.report.sentences import as_sentence, sentence
from labtrust.rules.clauses import PARTS
from labtrust.wording import counted

PARTIAL, ABSENT = "partial", "not_applicable"
NOT_RUN = "Not run."


@dataclass(frozen=True)
class Contribution:
    state: str
    """A state of a check, or PARTIAL for a pass that covers less than the clause asks."""
    reason: str = ""


def split(name: str) -> tuple[str, str | None]:
    """The check and the part that a mapping names. A gate's name may hold a dot of its own."""
    check, _, part = name.partition(".")
    return (check, part) if part in PARTS.get(check, ()) else (name, None)


def mapping_title(name: str) -> str:
    check, part = split(name)
    return f"{title(check)}: {PARTS[check][part]}" if part else title(check)


def contribution(scenario: ScenarioRecord, name: str) -> Contribution:
    check, part = split(name)
    state = state_of(scenario, check)
    if state == LEFT_OUT:
        return Contribution(state, "Left out of this run.")
    if state == ABSENT:
        return Contribution(state, NOT_RUN)
    result = scenario.checks[check]
    if part == "ledger" and not scenario.ledger and state != "error":
        return Contribution(ABSENT, "The evidence is not in a ledger.")
    if part in result.evidence.get("parts_not_required", ()):
        return Contribution(ABSENT, "Not required.")
    if state != "pass" and (own := _against(scenario, check, part)):
        return own
    if part == "approval" and not result.evidence.get("decisions_acted_on"):
        return Contribution(ABSENT, "No action was recorded.")
    doubts = _oversight_doubts(result, part) if check == OVERSIGHT else []
    if part == "ledger" and scenario.ledger and not scenario.ledger.extends:
        doubts.append("no earlier run anchors the ledger's end")
    # A decision that nobody reviewed has no finding about its time or its sources.
    if state != "pass":
        doubts.insert(0, "other parts of the check have findings")
    if doubts:
        return Contribution(PARTIAL, f"No finding, but {', and '.join(doubts)}.")
    return Contribution("pass", f"Passed{_exempt(result)}.")


def _against(scenario: ScenarioRecord, check: str, part: str | None) -> Contribution | None:
    """The worst of the findings that bear on the part."""
    state, found = state_of(scenario, check), groups(scenario, check)
    if state == "expected_fail":
        return Contribution(state, "A negative control.")
    if not found:
        return Contribution(state, as_sentence(scenario.checks[check].message))
    parts = {code: about.part for code, about in codes_of(check).items()}
    own = [it for it in found if part is None or parts.get(it.code) in (None, part)]
    if not own:
        return None
    # A violation says more than a file that could not be read.
    worst = next((it for it in own if it.state == "fail"), own[0])
    said = sentence(scenario, check, worst)
    return Contribution(worst.state, said if worst.state in FAILING else f"Waived: {said}")


def _oversight_doubts(result: CheckRecord, part: str | None) -> list[str]:
    facts, doubts = result.evidence, []
    if "parts_required" not in facts:
        return ["the record does not say which parts were required"]
    if part is None and (skipped := facts["parts_not_required"]):
        doubts.append(f"the spec does not require {' or '.join(map(part_title, skipped))}")
    if part is None and "approval" in facts["parts_required"] and not facts["decisions_acted_on"]:
        doubts.append("no action was recorded")
    judged, exempt, pending = (facts[f"decisions{it}"] for it in ("", "_exempt", "_pending"))
    if not judged + exempt + pending:
        doubts.append("no decision was judged")
    elif exempt + pending > judged:
        kinds = " or ".join(word for word, n in (("exempt", exempt), ("pending", pending)) if n)
        total = counted(judged + exempt + pending, "decision")
        doubts.append(f"{exempt + pending:,} of {total} were {kinds}")
    return doubts


def _exempt(result: CheckRecord) -> str:
    exempt = result.evidence.get("decisions_exempt")
    return f", with {counted(exempt, 'decision')} exempt" if exempt else ""
