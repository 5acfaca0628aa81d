"""Tables as offices keep them: typed to the minute, a sheet for each month, and many accounts."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

from labtrust import check
from labtrust.checks import registry
from labtrust.sources.tables.people import reviewer_node
from tests.sources.tables.lender import CHECKS, GROUPS, REVIEWS, audited, codes
from tests.tables.saved import as_xlsx

OVERSIGHT = {"temporal_oversight": {"require": ["person", "time", "approval"]}}


def one_case(at="09:00:00", acted_at="11:00:00", keys=None, **review):
    def cells(row):
        return ",".join(
            f"2025-03-03 {cell}" if cell and key in ("start", "end") else cell
            for key, cell in row.items()
        )

    return audited(
        OVERSIGHT,
        keys and {"reviews": {"file": "reviews.csv"} | keys},
        decisions=f"id,outcome,at,acted_at\n1,no,2025-03-03 {at},2025-03-03 {acted_at}\n",
        reviews=f"decision,reviewer,verdict,{','.join(review)}\n1,Ann,ok,{cells(review)}\n",
        inputs=None,
        groups=None,
    )


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (("09:00:30", "09:00", "09:10", "09:10:20"), set()),
        (("09:00", "09:00:10", "09:10:40", "09:10"), set()),
        (("09:01:00", "09:00", "09:10", "09:10:20"), {"review_before_ai_end"}),
        (("09:00", "09:00:10", "09:11:00", "09:10"), {"acted_before_review"}),
        (("09:00", "09:00:10", "09:10:40", "09:10:00"), {"acted_before_review"}),
        (("09:00:30", "09:00:00", "09:10:00", "09:10"), {"review_before_ai_end"}),
        (("09:00:30", "09:00", "09:00", "09:10:20"), {"review_too_short"}),
    ],
)
def test_a_time_without_seconds_is_not_before_another_in_its_minute(times, expected):
    at, start, end, acted_at = times
    assert codes(one_case(at, acted_at, start=start, end=end)) == expected


def test_many_reviews_on_the_whole_minute_were_typed_without_seconds():
    hours = [datetime(2025, 3, 3) + timedelta(hours=n) for n in range(10)]
    decisions = [f"{at},no,{at + timedelta(seconds=30)}," for at in hours]
    reviews = [f"{at},Ann,{at},{at + timedelta(minutes=9)},ok" for at in hours]
    record = audited(
        OVERSIGHT,
        decisions="\n".join(["id,outcome,at,acted_at", *decisions]),
        reviews="\n".join(["decision,reviewer,start,end,verdict", *reviews]),
    )
    assert codes(record) == set()


@pytest.mark.parametrize(
    ("review", "expected"),
    [
        ({"end": "10:00", "seconds": "300"}, set()),
        ({"end": "10:00", "seconds": "299.9"}, {"review_too_short"}),
        ({"start": "10:00", "minutes": "5.5"}, set()),
        ({"start": "10:58", "minutes": "0:06:00"}, {"acted_before_review", "review_too_short"}),
        ({"start": "09:30", "end": "10:00", "seconds": "20"}, {"review_too_short"}),
        ({"start": "09:59", "end": "10:00", "seconds": "600"}, {"review_too_short"}),
        ({"end": "10:00", "seconds": "n/a"}, {"review_time_unknown"}),
        ({"end": "10:00", "minutes": "5:30"}, {"input_unusable"}),
    ],
)
def test_a_review_may_give_how_long_it_took(review, expected):
    assert codes(one_case(**review)) == expected


def test_a_time_that_a_duration_supplies_is_treated_like_a_column():
    assert codes(one_case(acted_at="10:05", start="10:00:30", seconds="300")) == set()
    assert codes(one_case("09:00:30", end="09:06", minutes="6")) == set()


def test_a_review_that_ends_earlier_on_its_date_is_not_moved_to_the_next():
    keys = {"start": ["day", "from"], "end": ["day", "to"]}
    record = one_case(keys=keys, day="2025-03-03", **{"from": "10:30", "to": "10:20"})
    assert codes(record) == {"time_contradictory", "review_too_short"}


def test_a_reviewer_is_one_person():
    people = ["Autumn Lee", "Ai Tanaka", "Officer 1", "user01", "4711", "ann@service.gov.uk"]
    people += ["Ann Lee (Credit Team)", "Jo Root", "Jo Doe, LLM", "https://api.example.org/ann"]
    people += ["Test Mensah", "{Ann Lee}", "Staff: Ann Lee"]
    others = ["AI", "AI Agent", "gpt-4o", "Power Automate", "rpa_user01", "ServiceAccount", "Bot 3"]
    others += [
        "admin",
        "Test User",
        "Credit Team",
        "n/a - auto",
        "Ann (bot)",
        "did:bank:review-bot",
    ]
    others += ["(blank)", "", '{"name": "Ann"}', "system@bank.example"]
    assert [name for name in people + others if reviewer_node(name)] == people
    assert (reviewer_node("did:bank:Ann"), reviewer_node(None)) == ("<did:bank:Ann>", None)


def test_an_id_that_a_tool_has_respelled_is_named_with_the_near_one():
    reviews = "decision,reviewer,verdict\n7.0,Bo,ok\n"
    findings = audited(OVERSIGHT, reviews=reviews).checks["temporal_oversight"].findings
    (message,) = (it.message for it in findings if it.code == "review_unmatched")
    assert message.endswith("no decision has that id; one has '007', and ids are text")


def test_a_table_may_have_a_sheet_for_each_month():
    def audit_of(sheet, *february):
        header = ["id", "outcome", "at"]
        sheets = {"M01": [header, [1, "no"]], "M02": [header, *february], "Notes": [["Read me"]]}
        Path("year.xlsx").write_bytes(as_xlsx(**sheets))
        tables = dict.fromkeys(["decisions", "reviews", "inputs", "groups"])
        return audited(OVERSIGHT, {"decisions": {"file": "year.xlsx", "sheet": sheet}}, **tables)

    def messages(record):
        return [it.message for it in record.checks["temporal_oversight"].findings]

    record = audit_of("M01", [2, "no"])
    assert (record.bundles, record.notes[0]) == (1, "year.xlsx has 2 sheets that were not read.")
    record = audit_of("M*", [2, "no"], [1, "yes"])
    conflict = "row 3 of sheet 'M02' has the id of row 2 of sheet 'M01'"
    assert record.bundles == 2 and any(it.startswith(conflict) for it in messages(record))
    (error,) = messages(audit_of(["M01", "M02"], [2, "no", "soon"]))
    assert error.startswith("line 2: sheet 'M02': column 'at': expected a date")


def test_a_faulty_row_bears_on_the_checks_that_read_its_table(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    check(name="mine")(lambda decisions: True)
    fairness = {"by": "sex", "favourable": "approve"}
    checks = CHECKS | {"fairness": fairness, "mine": {}}
    record = audited(checks, reviews=REVIEWS.replace("007", "07"), groups=GROUPS + ",male\n")

    def having(code):
        return {n for n, it in record.checks.items() if any(f.code == code for f in it.findings)}

    assert having("review_unmatched") == {"temporal_oversight", "fairness", "mine"}
    assert having("row_incomplete") == {"fairness", "mine"}


def test_a_column_called_name_holds_fields_only_beside_one_of_values():
    assert codes(audited(inputs="id,name,value\n007,gender,f\n7,a,1\n")) == {"excluded_field"}
    assert codes(audited(inputs="id,key,income\n007,gender,1\n7,a,1\n")) == set()


def test_a_faulty_row_is_named_by_its_id_and_an_unnamed_column_by_its_place():
    decisions = "id,outcome,\n1,no,a\n1,no,b\n2,,\n,no,\n"
    record = audited({"shacl": {}}, decisions=decisions, reviews=None)
    findings = {it.subject: it.message for it in record.checks["shacl"].findings}
    assert findings["1"].endswith("another value in the column 'column 3'")
    assert (findings["2"][:5], findings[None][:5]) == ("row 4", "row 5")


@pytest.mark.parametrize(
    ("others", "refused"), [(["400"], True), (["400.250"], False), (["400", "0.5"], False)]
)
def test_a_length_with_a_mark_for_thousands_is_not_read_as_a_short_one(others, refused):
    rows = [f"7,Bo,2025-03-04 10:00,{it}" for it in ("1.200", *others)]
    record = audited(OVERSIGHT, reviews="\n".join(["decision,reviewer,end,seconds", *rows]))
    assert ("input_unusable" in codes(record)) == refused


@pytest.mark.parametrize(
    ("name", "text", "failed"),
    [
        ("jsonl", '{"id": "007", "pay": 1}\n{"id": 7, "pay": 1, "sex": null}', {"7"}),
        ("jsonl", '{"id": "007", "cv": {"dob": 1}}\n\n{"id": 7, "cv": {"pay": 1}}', {"007"}),
        ("jsonl", '{"id": "007", "pay": 1}\n{"id": 7, "sex": 1}\n{"id": 7, "pay": 1}', {"7"}),
        ("csv", "id,cv\n007,{'pay': 1}\n7,{'dob': 1}", {"7"}),
        ("csv", "id,sex\n007,\n7,f", {"007", "7"}),
    ],
)
def test_a_key_is_a_field_only_of_the_rows_that_have_it_and_a_column_of_all(name, text, failed):
    Path(f"read.{name}").write_text(text)
    record = audited({"negative_proof": {}}, {"inputs": f"read.{name}"}, reviews=None, groups=None)
    found = {(it.bundle, it.code) for it in record.checks["negative_proof"].findings}
    assert found == {(case, "excluded_field") for case in failed}
