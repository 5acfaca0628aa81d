"""Recorded cases of one pipeline share their search, though each hashes its fields anew."""

import pytest

from labtrust import Facts
from labtrust.audit.engine import audit
from labtrust.checks import negative_proof
from labtrust.evidence.structure.sharing import SharedWork
from tests.recorder.cases import new_recorder, plan_of, settings


def recorded(*keys):
    for number, key in enumerate(keys):
        with new_recorder(f"cases/{number}") as recorder:
            form = recorder.source("form", {key: number, "potassium": 6.4})
            with recorder.decision("decision", form) as step:
                step.output(Facts(risk_assessment="urgent"))


def findings(**options):
    plan = plan_of([], {"each": "cases/*"}, options={"negative_proof": options})
    return [
        (it.bundle, it.message) for it in audit(plan, settings()).checks["negative_proof"].findings
    ]


def test_only_the_case_whose_decision_has_an_excluded_hash_is_searched_on_its_own(monkeypatch):
    searched, search = [], negative_proof.Search

    def counted(lineage, *rest):
        searched.append(lineage.workflows[0].file_of())
        return search(lineage, *rest)

    monkeypatch.setattr(negative_proof, "Search", counted)
    monkeypatch.setattr(SharedWork, "result", SharedWork.result.shortcut)
    recorded(*["shoe_size"] * 5, "hat_size")
    ((bundle, _),) = findings(exclude_fields="hat_size")
    assert (bundle, searched[2:]) == ("cases/5", ["cases/5/prov.ttl"])  # after two stand-ins


@pytest.mark.parametrize(("key", "shown"), [("hat_size_7", "hat_size_*"), ("age of Ada", "age")])
def test_a_finding_shows_only_the_part_of_a_hashed_name_that_is_excluded(key, shown):
    recorded(key)
    ((_, message),) = findings(exclude_fields="hat_size")
    assert f"it has the excluded field {shown}, and" in message


def test_cases_of_one_structure_differ_in_which_source_has_the_excluded_hash():
    for number, keys in enumerate([("shoe_size", "hat_size"), ("hat_size", "shoe_size")] * 2):
        with new_recorder(f"cases/{number}") as recorder:
            used, _ = (
                recorder.source(name, {key: 1, "n": 2})
                for name, key in zip("ab", keys, strict=True)
            )
            with recorder.decision("decision", used) as step:
                step.output(Facts(risk_assessment="urgent"))
    assert [bundle for bundle, _ in findings(exclude_fields="hat_size")] == ["cases/1", "cases/3"]
