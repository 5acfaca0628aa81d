"""What the recorder notes of fields and content, as the checks then read it."""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pydantic import BaseModel

from labtrust import Facts, Recorder, RecordingError, SigningKey, recorded
from labtrust.audit.engine import audit
from tests.recorder.cases import (
    FILES,
    KEY,
    PHYSICIAN,
    audited,
    decide,
    new_recorder,
    plan_of,
    review,
    said,
    settings,
)

COLUMNS = {"income": [1.5, None], "race": ["a", "b"]}
FORM = {"potassium": 6.4, "shoe_size": 9, "patient": {"Sex": "F", "weight": 70}}
EQUITY = {"others": {"equity": {name: f"equity/{glob}" for name, glob in FILES.items()}}}


@dataclass
class Applicant:
    income: int
    gender: str


class Upload(BaseModel):
    scan: Path


def decided_from(content, fields=None, name="form", **more):
    with new_recorder(**more) as recorder, recorder.decision() as step:
        given = step.use(recorder.source(name, content), fields=fields)
        step.output(Facts(risk_assessment="urgent"))
    return given


def findings(**options):
    return audited([], options={"negative_proof": options}).get("negative_proof", set())


PROTECTED = {
    "a nested key": FORM,
    "rows": [{"income": 1}, {"income": 2, "applicant_age": 40}],
    "a dataclass": Applicant(1, "F"),
    "a name and a value": {"income": 1, "answers": [{"name": "gender", "value": "F"}]},
    "pairs": [("income", 1), ("sex", "F")],
    "rows under a header": [["income", "town", "sex"], [1, "x", "F"]],
    "pandas, in bands": pd.DataFrame({"age": pd.cut([20, 60], 2)}),
    "pandas records with gaps": [{"seen": pd.NaT, "children": pd.NA, "sex": "F"}],
    "JSON in text": json.dumps(FORM),
    "JSON in a value": {"status": 200, "body": json.dumps(FORM)},
    "JSON in a column": pl.DataFrame({"body": ["{not JSON", json.dumps(FORM)]}),
    "a long table": pd.DataFrame({"name": ["applicant_sex", "income"], "value": ["F", 1]}),
    "a melted table": pd.DataFrame(COLUMNS).melt(),
    "melted rows": pd.DataFrame(COLUMNS).melt().to_dict("records"),
    "a table split into columns and data": pd.DataFrame(COLUMNS).to_dict("split"),
    "a transposed table": pd.DataFrame(COLUMNS).T,
    "a transposed table with a named index": pd.DataFrame(COLUMNS).T.rename_axis("feature"),
    "pandas": pd.DataFrame(COLUMNS),
    "pandas, as its index": pd.DataFrame(COLUMNS).set_index("race"),
    "pandas, one-hot": pd.get_dummies(pd.DataFrame(COLUMNS)),
    "a pandas row": pd.DataFrame(COLUMNS).iloc[0],
    "a pandas column": pd.DataFrame(COLUMNS)["race"],
    "Polars": pl.DataFrame(COLUMNS),
    "Polars, in a struct": pl.DataFrame({"who": [{"sex": "F"}]}),
    "Arrow": pa.table(COLUMNS),
    "a NumPy record": np.array([(1, 40)], dtype=[("income", int), ("age", int)]),
}


@pytest.mark.parametrize("content", PROTECTED.values(), ids=PROTECTED)
def test_a_protected_field_fails_however_it_is_held(content):
    decided_from(content)
    assert findings() == {"excluded_field"}


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (PROTECTED["JSON in a column"], ["body"]),
        (pd.DataFrame({"body": [*["text"] * 200, {"sex": "F"}]}), ["body"]),
        (pl.DataFrame({"name": ["sex"], "value": ["F"], "n": [1]}), ["name", "value"]),
        (pd.DataFrame({"APP-1": {"sex": "F"}, "APP-2": {"sex": "M"}}), ["APP-1"]),
    ],
)
def test_a_selection_of_columns_keeps_the_fields_that_its_rows_name(content, fields):
    decided_from(content, fields)
    assert findings() == {"excluded_field"}


NO_FIELD = {
    "prose": {"note": "ask about {sex} and [age]", "quote": 'she wrote {"sex": "F"} on it'},
    "a column of words": pd.DataFrame({"name": ["Race", "Age"], "income": [1, 2]}),
    "rows by id": pd.DataFrame({"income": [1, 2]}, index=["APP-1", "APP-2"]),
    "rows by day": pd.DataFrame({"income": [1, 2]}, index=pd.date_range("2026-01-01", periods=2)),
    "rows by a named index": pd.DataFrame({"town": ["Male"], "income": [1]}).set_index("town"),
}


@pytest.mark.parametrize("content", NO_FIELD.values(), ids=NO_FIELD)
def test_an_ordinary_value_is_not_taken_for_a_field(content):
    decided_from(content)
    assert findings(exclude_fields="school") == set()


@pytest.mark.parametrize(
    "table",
    [
        lambda labels: pd.DataFrame({"name": labels, "value": [1, 2]}),
        lambda labels: pd.DataFrame({"score": [1, 2]}, index=labels),
    ],
)
def test_a_label_that_policy_does_not_know_is_not_stored_and_leaves_doubt(table):
    stored = []
    for folder, labels in (("other", ["Bo Li", "Cy Po"]), ("case", ["Ann Race", "school"])):
        decided_from(table(labels), folder=folder, context_id="one")
        stored.append([said("ent-form", it, folder) for it in ("lt:field", "lt:fieldHashes")])
    assert stored[0] == stored[1]
    assert (findings(), findings(exclude_fields="school")) == (set(), {"fields_unknown"})


@pytest.mark.parametrize(
    ("column", "fails"),
    [
        *((it, True) for it in ("high_school_a", "high_school_St. Mary's", "high_school=a")),
        *((it, True) for it in ("cat__high_school_a", "form.highSchool_2")),
        *((it, False) for it in ("high_schooling", "near_high_school_gate", "high_income")),
    ],
)
def test_a_named_exclusion_covers_the_columns_that_encode_it(column, fails):
    decided_from(pd.DataFrame({column: [True]}))
    assert findings(exclude_fields="high_school") == ({"excluded_field"} if fails else set())


def test_a_column_that_only_starts_with_an_excluded_name_can_be_allowed():
    decided_from({"school_fees": 1200})
    assert findings(exclude_fields="school") == {"excluded_field"}
    assert findings(exclude_fields="school", allow="school_fees") == set()


def test_a_lone_value_is_a_field_by_its_name():
    decided_from(36, name="age")
    assert (findings(), findings(allow="age")) == ({"excluded_field"}, set())


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_selection_from_a_table_is_a_table_and_passes(kind):
    given = decided_from(kind(COLUMNS), ["income"])
    assert (type(given), given.shape) == (type(kind(COLUMNS)), (2, 1))
    assert findings(exclude_fields="postcode") == set()


def test_a_table_has_one_hash_in_every_library():
    recorder = new_recorder(None)
    tables = [kind(COLUMNS) for kind in (dict, pd.DataFrame, pl.DataFrame, pa.table)]
    assert len({recorder.source("table", it).content_hash for it in tables}) == 1


@pytest.mark.parametrize(
    ("fields", "given", "expected"),
    [
        (["potassium"], {"potassium": 6.4}, set()),
        (["patient.weight"], {"patient": {"weight": 70}}, set()),
        (["patient"], {"patient": FORM["patient"]}, {"excluded_field"}),
        (["shoe_size"], {"shoe_size": 9}, {"excluded_field"}),
    ],
)
def test_only_the_selected_fields_arrive_and_count(fields, given, expected):
    assert decided_from(FORM, fields) == given
    assert findings(exclude_fields="Shoe Size") == expected
    assert audited(["shacl", "integrity", "artifact_registry", "pii_detachment"]) == {}


def test_a_selection_does_not_excuse_another_use_of_the_whole():
    with new_recorder() as recorder:
        form = recorder.source("form", FORM)
        with recorder.step("score", form) as step:
            score = step.output(Facts(lab_result=1))
        with recorder.decision("decision", score) as step:
            step.use(form, fields=["potassium"])
            step.output(Facts(risk_assessment="urgent"))
    assert findings() == {"excluded_field"}


@pytest.mark.parametrize(
    ("field", "expected"), [("potassium", set()), ("patient", {"excluded_field"})]
)
def test_a_selection_goes_with_an_artifact_into_another_case(field, expected):
    @recorded(fields={"form": [field]})
    def features(form):
        return Facts(lab_result=len(form))

    with new_recorder("earlier") as earlier:
        features(earlier.source("form", FORM))
    with new_recorder() as recorder:
        cached = Recorder.resume("earlier", key=KEY)["features"]
        with recorder.decision("decision", cached) as step:
            step.output(Facts(risk_assessment="urgent"))
    assert findings() == expected


@pytest.mark.parametrize(
    ("content", "message"), [(FORM, "no field 'sodium'"), ("text", "cannot select fields of a str")]
)
def test_a_selection_that_cannot_be_made_is_refused(content, message):
    with pytest.raises(RecordingError, match=message):
        decided_from(content, ["sodium"])


@pytest.mark.parametrize("content", ["a long note " * 9, np.ones((2, 2)), {"x": [[1, 2]]}, [1, 2]])
def test_fields_that_cannot_be_seen_leave_a_named_exclusion_unproven(content):
    decided_from(content)
    assert (findings(), findings(exclude_fields="postcode")) == (set(), {"fields_unknown"})


def test_fields_can_be_declared_for_a_file():
    Path("rows.csv").write_text("income,postcode\n1,AB1\n")
    with new_recorder() as recorder:
        rows = recorder.source("rows", Path("rows.csv"), fields=["income", "postcode"])
        with recorder.decision("decision", rows) as step:
            step.output(Facts(risk_assessment="urgent"))
    assert findings(exclude_fields="town") == set()
    assert findings(exclude_fields="zip_code") == {"excluded_field"}


def test_allowing_a_field_covers_the_heading_above_it_and_nothing_beside_it():
    decided_from({"demographics": {"age": 40}, "wine_age": 3})
    assert findings(allow="age") == set()
    assert findings(allow="wine_age") == {"excluded_field"}
    assert findings(allow="age", exclude_fields="wine_age") == {"excluded_field"}


def test_an_auditors_own_kinds_find_a_name_that_the_recorder_hashed():
    decided_from({"clan": "x"})
    Path("policy.yaml").write_text("artifact_types: {kinds: {demographic: [clan]}}")
    assert said("ent-form", "lt:field") == []
    assert audited(["negative_proof"], policy="policy.yaml") == {
        "negative_proof": {"excluded_field"}
    }


@pytest.mark.parametrize(
    ("content", "keyed"),
    [
        ("1961-04-09", True),
        (36, True),
        ({"sex": "F"}, True),
        ({"ward": 7}, True),
        ({"potassium": 6.4}, False),
        ("a long note " * 9, False),
        (b"1961-04-09", False),
    ],
)
def test_what_could_be_guessed_has_a_keyed_hash(content, keyed):
    decided_from(content, suppress="ward")
    same, other = (
        new_recorder(None, suppress="ward", key=it) for it in (KEY, SigningKey.generate())
    )
    (stored,) = said("ent-form", "contentHash")
    assert same.source("copy", content).content_hash == stored
    assert (other.source("copy", content).content_hash != stored) is keyed
    assert bool(said("ent-form", "lt:hashKey")) is keyed


@pytest.mark.parametrize("holding", [lambda path: {"scan": path}, lambda path: Upload(scan=path)])
def test_a_path_inside_a_value_counts_as_its_file(holding):
    Path("a").write_bytes(b"pixels")
    as_text = f'{{"scan":"sha256:{sha256(b"pixels").hexdigest()}"}}'
    source = new_recorder(None).source("upload", holding(Path("a")))
    assert source.content_hash == sha256(as_text.encode()).hexdigest()


CHANGES = {
    "a dict": (lambda: {"k": [1]}, lambda it: it["k"].append(2)),
    "a table": (lambda: pd.DataFrame(COLUMNS), lambda it: it.pop("race")),
    "an array": (lambda: np.zeros(3), lambda it: it.fill(1)),
    "a file": (lambda: Path("scan"), lambda it: it.write_text("after!")),
    "a file in a dict": (lambda: {"k": Path("scan")}, lambda it: it["k"].write_text("after!")),
}


@pytest.mark.parametrize(("make", "change"), CHANGES.values(), ids=CHANGES)
def test_a_value_that_changed_cannot_be_used_under_its_old_hash(make, change):
    Path("scan").write_text("before")
    recorder = new_recorder(None)
    source = recorder.source("labs", make())
    with recorder.step("first") as step:
        change(step.use(source))
        with pytest.raises(RecordingError, match="has changed"):
            step.use(source)
    with pytest.raises(RecordingError, match="has changed"), recorder.step("second", "labs"):
        pass


def two_workflows(ours, theirs, *, borrow=False):
    with new_recorder("case/equity") as equity:
        cohort = equity.source("labs", theirs, type="demographic")
        with equity.step("load", cohort) as step:
            step.output(Facts(lab_result="clear"))
    with new_recorder() as recorder:
        with recorder.step("load", cohort if borrow else recorder.source("labs", ours)) as step:
            step.output(Facts(lab_result="clear"))
        with recorder.decision("decision", "load") as step:
            step.output(Facts(risk_assessment="urgent"))
    return audited(["negative_proof", "workflow_isolation", "artifact_registry"], EQUITY)


@pytest.mark.parametrize(
    ("ours", "theirs"), [({"k": 1}, {"n": 40}), (3600, 3600), ([], []), ("amber", "amber")]
)
def test_two_recorders_equal_names_and_slight_values_are_different_things(ours, theirs):
    assert two_workflows(ours, theirs) == {}


def test_equal_content_in_two_recorders_is_shared():
    expected = {"negative_proof": {"excluded_content"}, "workflow_isolation": {"shared_entity"}}
    assert two_workflows({"k": 1}, {"k": 1}) == expected


def test_an_artifact_that_crossed_is_shared_however_slight():
    expected = {"negative_proof": {"excluded_type"}, "workflow_isolation": {"shared_entity"}}
    assert two_workflows(None, 36, borrow=True) == expected


def test_an_artifact_that_crossed_from_another_bundle_is_shared_too():
    lent = None
    for name in "ab":
        with new_recorder(f"cases/{name}/equity") as equity:
            cohort = lent or equity.source("cohort", 40)
            with equity.step("count") as step:
                step.use(cohort)
        with new_recorder(f"cases/{name}") as recorder:
            lent = recorder.source("age", 36)
    found = audited(["workflow_isolation"], EQUITY | {"each": "cases/*"})
    assert found == {"workflow_isolation": {"shared_entity"}}


@pytest.mark.parametrize("token_key", [None, b"k" * 16])
def test_the_report_says_when_keyed_hashes_could_not_be_compared(token_key):
    for folder, key in (("case", None), ("case/equity", token_key)):
        with new_recorder(folder, token_key=key) as recorder:
            recorder.source(folder[-4:], {"sex": "F", "income": 1})
    record = audit(plan_of(["workflow_isolation"], EQUITY), settings())
    assert any("one `token_key`" in note for note in record.notes) is bool(token_key)
    assert record.checks["workflow_isolation"].passed is bool(token_key)


@pytest.mark.parametrize("reviewed", ["ab", "a", "b"])
def test_two_cases_that_are_read_as_one_bundle_are_judged_apart(reviewed):
    clock = new_recorder(None).clock
    for name in "ab":
        with new_recorder(f"case/{name}", clock=clock) as recorder:
            decide(recorder)
            if name in reviewed:
                review(recorder)
    found = audited(evidence={name: f"*/{glob}" for name, glob in FILES.items()})
    assert list(found) == ([] if reviewed == "ab" else ["temporal_oversight"])


def test_kept_content_is_checked_against_its_hash():
    with new_recorder() as recorder:
        decide(recorder)
        kept = Path(
            "case/content", recorder.source("letter", "Give 10 units", keep=True).content_hash
        )
    checks = ["integrity", "artifact_registry"]
    assert audited(checks) == {}
    kept.write_text("Give 1 unit")
    assert audited(checks) == {name: {"content_changed"} for name in checks}
    kept.unlink()
    assert audited(checks) == {"artifact_registry": {"content_missing"}}


@pytest.mark.parametrize("nothing", [[], {}, None, "", b""], ids=repr)
def test_two_steps_may_both_find_nothing(nothing):
    with new_recorder() as recorder:
        for name in ("sanctions", "interactions"):
            with recorder.step(name) as step:
                step.output(nothing, Facts(lab_result="no hits"))
    assert audited(["artifact_registry"]) == {}


def decided_again(answer, first_fields=("potassium",)):
    with new_recorder() as recorder:
        form = recorder.source("form", FORM)
        with recorder.decision() as step:
            step.use(form, fields=first_fields)
            first = step.output(Facts(risk_assessment="urgent"))
        with recorder.review(first, reviewer=PHYSICIAN) as block:
            block.open(form)
            verdict = answer(block)
        with recorder.decision("again", verdict) as step:
            step.use(form, fields=["potassium"])
            step.output(Facts(risk_assessment="routine"))
    check = audit(plan_of(["negative_proof"]), settings()).checks["negative_proof"]
    return [finding.message.partition("decision by ")[2] for finding in check.findings]


def test_a_bare_verdict_carries_nothing_that_the_reviewer_opened():
    assert decided_again(lambda block: block.reject()) == []


@pytest.mark.parametrize(
    "answer",
    [
        lambda block: block.override(Facts(risk_assessment="routine")),
        lambda block: block.output("rejected", Facts(clinical_pattern="see the form")),
        lambda block: block.output("look at the form again"),
    ],
)
def test_a_reviewers_own_content_carries_it_and_the_path_says_so(answer):
    assert decided_again(answer) == ["ent-form -> art-oversight -> art-again"]


def test_a_bare_verdict_still_leads_to_the_draft_that_it_is_on():
    (path,) = decided_again(lambda block: block.reject(), ["patient"])
    assert path == "ent-form -> act-decision -> art-decision -> art-oversight -> art-again"


def test_a_draft_that_the_reviewer_only_opened_is_still_judged():
    with new_recorder() as recorder:
        with recorder.decision("other", recorder.source("form", FORM)) as step:
            other = step.output(Facts(risk_assessment="routine"))
        with recorder.review(decide(recorder), reviewer=PHYSICIAN) as block:
            block.open(other)
            verdict = block.reject()
        with recorder.decision("again", verdict) as step:
            step.output(Facts(risk_assessment="routine"))
    assert findings() == {"excluded_field"}
