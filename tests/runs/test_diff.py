import pytest

from labtrust.audit.record import Input
from labtrust.runs.diff import difference, difference_lines
from tests.report.records import NOW, check, finding, many_bundles, record, scenario

SHORT = finding()


def run(*findings, outcome="fail", files=("runs/17/prov.ttl",), **fields):
    inputs = [Input(path=file, role="evidence", sha256="0") for file in files]
    result = check(outcome if findings else "pass", *findings)
    return record(scenario(checks={"oversight": result}, inputs=inputs, **fields))


def with_checks(**outcomes):
    return record(scenario(checks={name: check(outcome) for name, outcome in outcomes.items()}))


def in_context(context_id, kind):
    return run(finding(subject=context_id, context_id=context_id), kind=kind)


def later_period(*findings, files=(), **fields):
    return run(*findings, files=files, bundles_outside_period=1, **fields).model_copy(
        update={"since": NOW}
    )


def ledger(**state):
    return {"files": (), "ledger": {"id": "a", "location": "", "size": 9, "head": ""} | state}


IN_LEDGER = run(SHORT, **ledger(judged="1-3", flagged={SHORT.bundle: 3}))
WAIVED = run(finding(waiver=0), outcome="waived")
UNREADABLE = run(finding("unreadable", outcome="error"), outcome="error")

CASES = {
    "nothing": (run(), run(), {}),
    "new": (run(), run(SHORT), {"new": 1}),
    "fixed": (run(SHORT), run(), {"fixed": 1}),
    "another measurement": (run(SHORT), run(finding(message="11 s")), {"remaining": 1}),
    "another code": (run(SHORT), run(finding("no_source")), {"new": 1, "fixed": 1}),
    "another bundle": (run(SHORT), run(SHORT, finding(bundle="b")), {"new": 1, "remaining": 1}),
    "one more of the same": (run(SHORT), run(SHORT, SHORT), {"new": 1, "remaining": 1}),
    "now waived": (run(SHORT), WAIVED, {"remaining": 1}),
    "waiver expired": (WAIVED, run(SHORT), {"new": 1}),
    "new, though waived": (run(), WAIVED, {"new": 1}),
    "evidence deleted": (run(SHORT), run(files=()), {"not_examined": 1}),
    "another period": (run(SHORT), later_period(), {"not_examined": 1}),
    "in both periods": (run(SHORT), later_period(files=[SHORT.file]), {"fixed": 1}),
    "a table of all periods": (
        run(SHORT),
        later_period(files=[SHORT.file], packed_whole=[SHORT.file]),
        {"not_examined": 1},
    ),
    "another night's case": (
        IN_LEDGER,
        later_period(**ledger(judged="2,4-9")),
        {"not_examined": 1},
    ),
    "a case continued": (IN_LEDGER, later_period(**ledger(judged="1,3,9")), {"fixed": 1}),
    "another ledger": (IN_LEDGER, later_period(**ledger(judged="3", id="b")), {"not_examined": 1}),
    "a case erased": (IN_LEDGER, run(**ledger(judged="3", erased=1)), {"not_examined": 1}),
    "another finding of the case": (
        IN_LEDGER,
        later_period(finding("late"), **ledger()),
        {"new": 1, "fixed": 1},
    ),
    "hidden by an error": (run(SHORT), UNREADABLE, {"new": 1, "not_examined": 1}),
    "check dropped": (run(SHORT), with_checks(a="pass"), {"stopped_checks": 1, "not_examined": 1}),
    "check off": (with_checks(a="pass"), with_checks(a="not_applicable"), {"stopped_checks": 1}),
    "scenario dropped": (run(), record(), {"stopped_checks": 1}),
    "check added": (with_checks(a="pass"), with_checks(a="pass", b="pass"), {}),
    "failure without findings": (with_checks(a="pass"), with_checks(a="fail"), {"new": 1}),
    "crash": (record(scenario()), record(scenario(), problems=["crash"]), {"new_problems": 1}),
    "rerecorded": (in_context("a", "pipeline"), in_context("b", "pipeline"), {"remaining": 1}),
    "another decision": (
        in_context("a", "evidence"),
        in_context("b", "evidence"),
        {"new": 1, "fixed": 1},
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_what_changed(before, after, expected):
    result = difference(before, after)
    assert {kind: len(found) for kind, found in vars(result).items() if found} == expected
    assert result.worse == bool(expected.keys() & {"new", "stopped_checks", "new_problems"})


@pytest.mark.parametrize(("every", "listed"), [(False, 10 + 5), (True, 25 + 5)])
def test_long_lists_are_cut_unless_all_are_asked_for(every, listed):
    before, after = many_bundles(5), many_bundles(30)
    lines = difference_lines(difference(before, after), before, after, every)
    assert sum("prov.ttl" in line for line in lines) == listed
    assert ("    ... and 15 more; --all lists them" in lines) != every
    assert lines[-1] == "Findings: 25 new, 0 fixed, 5 remaining, 0 not examined again"
