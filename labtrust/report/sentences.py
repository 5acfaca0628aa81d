"""One plain sentence for each kind of finding, and for each check's result."""

from labtrust.audit.record import CheckRecord, ScenarioRecord
from labtrust.report.check_descriptions import GATE, OVERSIGHT, codes_of, plain
from labtrust.report.findings import Group, groups
from labtrust.wording import counted, printable, some_of

MAX_SENTENCES = 3

# Each follows "13 of 40 decisions".
_OF_DECISIONS = {
    "no_reviewer": "{were} reviewed by no person",
    "reviewer_unknown": "{have} no reviewer whom the evidence names and policy accepts",
    "review_too_short": "{were} reviewed for less than {minimum}",
    "review_late": "{were} not reviewed by the deadline",
    "review_left_open": "had a review that was left open for too long to be believed",
    "review_time_unknown": "{have} no record of how long the review took",
    "no_source_opened": "{were} reviewed with no source document open",
    "source_unknown": "{have} no record of what the reviewer opened",
    "acted_before_review": "{were} acted on before any person gave a verdict",
    "acted_against_verdict": "{were} acted on against a reviewer's verdict",
    "verdict_unknown": "{were} acted on with no record of what the reviewer decided",
    "action_unknown": "{have} no record of whether or when an action followed",
}

# These take the place of meanings that are written in a programmer's words.
_PLAINER = {
    "adverse_impact": "A group had the favourable outcome much less often than chance explains",
    "impact_uncertain": "A group had the favourable outcome much less often, perhaps by chance",
    "excluded_type": "Data of an excluded kind went into the decision",
    "excluded_field": "An excluded field went into the decision",
    "excluded_entity": "An excluded record went into the decision",
    "excluded_content": "A copy of an excluded record went into the decision",
    "untyped_ancestor": "Data of no stated kind went into the decision, and could be excluded data",
    "lineage_incomplete": "The record of what went into the decision has gaps",
    "hash_mismatch": "The record of the case was changed after it was closed",
    "prov_digest_mismatch": "The record of the steps is not the one that was signed",
    "action_unmarked": "A step may have acted on the decision, and the evidence does not say",
    "sample_too_small": "Fewer of the exempt decisions were reviewed than the spec asks for",
    "period_empty": "No evidence falls in the audited period",
}


def sentence(scenario: ScenarioRecord, check: str, group: Group) -> str:
    result = scenario.checks[check]
    about_decisions = all(it.bundle and it.subject for it in group.findings)
    if check == OVERSIGHT and group.code in _OF_DECISIONS and about_decisions:
        return _of_decisions(result, group)
    code = codes_of(check).get(group.code)
    if code is None or check.startswith(GATE):
        return _of_its_first(group)
    meaning = _PLAINER.get(group.code) or plain(code.meaning).partition(". ")[0].removesuffix(".")
    subjects = list(dict.fromkeys(it.subject for it in group.findings if it.subject))
    if subjects and not group.bundles and not group.unlisted and check not in scenario.attestations:
        return f"{meaning}: {printable(some_of(subjects, 3), 300)}."
    if scenario.bundles > 1 and 0 < group.bundles <= scenario.bundles:
        cases = f"{'at least ' * bool(group.unlisted)}{group.bundles:,} of {scenario.bundles:,}"
        noun = "episodes" if scenario.kind == "condition" else "cases"
        return f"In {cases} {noun}, {meaning[:1].lower()}{meaning[1:]}."
    return f"{meaning} ({counted(group.total, 'finding')})." if group.total > 1 else f"{meaning}."


def result_text(scenario: ScenarioRecord, check: str) -> str:
    """What one check came to. Findings that are waived are left out if others are not."""
    result, found = scenario.checks[check], groups(scenario, check)
    if not found or (result.outcome == "error" and found[0].total == 1):
        return as_sentence(result.message)
    told = [group for group in found if group.state != "waived"] or found
    said = [sentence(scenario, check, group) for group in told[:MAX_SENTENCES]]
    if rest := sum(group.total for group in told[MAX_SENTENCES:]):
        said.append(f"{counted(rest, 'more finding is', 'more findings are')} of other kinds.")
    if result.outcome == "expected_fail":
        said.insert(0, as_sentence(expectation(scenario, check)))
    return " ".join(said)


def expectation(scenario: ScenarioRecord, check: str) -> str:
    by_test, by_study = "the test expects it to fail", "the study names it as a negative control"
    reason = scenario.expected_because.get(check, by_test if scenario.kind == "test" else by_study)
    return f"expected, because {reason}"


def as_sentence(text: str) -> str:
    """A message may start with an id or a file's name, whose letters must stay as they are."""
    first = text.partition(" ")[0].removesuffix(",")
    text = text[:1].upper() + text[1:] if first.isalpha() else text
    return text if " " not in text or text.endswith((".", "!", "?")) else f"{text}."


def _of_its_first(group: Group) -> str:
    first = group.findings[0] if group.findings else None
    message = printable(first.message if first else group.code, 300)
    if first and first.subject and first.subject not in message:
        message = f"{printable(first.subject, 120)}: {message}"
    several = f"{counted(group.total, 'finding')}, such as: " if group.total > 1 else ""
    return as_sentence(several + message)


def _of_decisions(result: CheckRecord, group: Group) -> str:
    count = len({(it.bundle, it.subject) for it in group.findings}) + group.unlisted
    total = result.evidence.get("decisions")
    # An exempt decision is not judged, but a verdict on it must still be obeyed.
    if not isinstance(total, int) or group.code == "acted_against_verdict":
        total = result.examined
    among = f"{count:,} of {counted(total, 'decision')}" if count <= total else None
    if among and total < result.examined:
        among += " that needed review"
    if count == result.examined == 1:
        among = "The decision"
    seconds = result.evidence.get("min_required_seconds")
    told = _OF_DECISIONS[group.code].format(
        were="was" if count == 1 else "were",
        have="has" if count == 1 else "have",
        minimum=f"{seconds:,.10g} s" if isinstance(seconds, int | float) else "the minimum time",
    )
    return f"{among or counted(count, 'decision')} {told}."
