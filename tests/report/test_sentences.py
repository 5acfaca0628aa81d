"""The sentence that tells what a check came to, and that its counts are true."""

import pytest

from labtrust.audit.record import Unlisted
from labtrust.checks import registry
from labtrust.report import sentences
from labtrust.report.check_descriptions import codes_of
from labtrust.report.sentences import result_text
from tests.report.records import check, finding, oversight, scenario, waiver

OVERSIGHT = "temporal_oversight"
SHORT = "reviewed for less than 300 s."


def several(code, count, **fields):
    return [finding(code, f"runs/{n}", **fields) for n in range(count)]


def with_unlisted(result, count):
    rest = Unlisted(code=result.findings[0].code, outcome="fail", count=count)
    return result.model_copy(update={"unlisted": [rest]})


@pytest.mark.parametrize(
    ("result", "said"),
    [
        (oversight("fail", finding(), judged=1), f"The decision was {SHORT}"),
        (with_unlisted(oversight("fail", finding()), 9), f"10 of 40 decisions were {SHORT}"),
        (
            oversight("fail", finding(), exempt=60),
            f"1 of 40 decisions that needed review was {SHORT}",
        ),
        (
            oversight("fail", finding("acted_against_verdict"), exempt=60),
            "1 of 100 decisions was acted on against a reviewer's verdict.",
        ),
        (oversight("waived", finding(waiver=0)), f"1 of 40 decisions was {SHORT}"),
        (
            oversight("fail", finding(), finding("no_reviewer", waiver=0)),
            f"1 of 40 decisions was {SHORT}",
        ),
        (
            oversight("fail", finding("no_reviewer", subject=None)),
            "In 1 of 4 cases, no person reviewed the decision.",
        ),
    ],
)
def test_decisions_are_counted_out_of_those_that_the_rule_applies_to(result, said):
    assert result_text(scenario(checks={OVERSIGHT: result}, waivers=[waiver()]), OVERSIGHT) == said


CHANGED = "the record of the case was changed after it was closed"


@pytest.mark.parametrize(
    ("result", "fields", "said"),
    [
        (check("fail", *several("hash_mismatch", 2)), {}, f"In 2 of 4 cases, {CHANGED}."),
        (
            with_unlisted(check("fail", *several("hash_mismatch", 2)), 1),
            {"kind": "condition"},
            f"In at least 2 of 4 episodes, {CHANGED}.",
        ),
        (check("fail", finding("hash_mismatch")), {"bundles": 1}, f"{CHANGED.capitalize()}."),
        (
            check("fail", finding("hash_mismatch", None, subject="a.json")),
            {},
            f"{CHANGED.capitalize()}: a.json.",
        ),
        (check("fail", finding("own", message="it is odd")), {}, "act-review: it is odd."),
        (
            check("fail", *several("own", 2, message="act-review is odd")),
            {},
            "2 findings, such as: act-review is odd.",
        ),
        (check("error", finding("input_unusable"), message="a.csv: no id"), {}, "a.csv: no id."),
        (
            check("error", *several("check_crashed", 3, outcome="error")),
            {},
            "In 3 of 4 cases, a check of your own raised.",
        ),
        (
            check("fail", *(finding(it, message=it, subject=None) for it in "abcde")),
            {},
            "A B C 2 more findings are of other kinds.",
        ),
    ],
)
def test_other_findings_are_told_by_their_meaning(result, fields, said):
    assert result_text(scenario(checks={"integrity": result}, **fields), "integrity") == said


def test_every_code_that_has_its_own_words_exists():
    known = {code for name in registry.SHIPPED for code in codes_of(name)}
    assert {*sentences._OF_DECISIONS, *sentences._PLAINER} <= known
