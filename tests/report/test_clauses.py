import pytest

from labtrust.checks import registry
from labtrust.errors import InputError
from labtrust.report.clauses import clause_tables
from labtrust.report.html import report_html
from labtrust.rules.clauses import frameworks
from labtrust.rules.policy import Policy
from tests.report.records import check, record, scenario


@pytest.fixture
def overlay(tmp_path):
    def read(text):
        (tmp_path / "policy.yaml").write_text(text)
        return Policy(tmp_path / "policy.yaml")

    return read


def row(run, number, policy=None):
    rows = (row for table in clause_tables(run, policy or Policy()) for row in table.covered)
    return next(row for row in rows if row.number == number)


def outcomes(*said, **fields):
    return [scenario(f"s{n}", {"integrity": check(o)}, **fields) for n, o in enumerate(said)]


def test_every_shipped_mapping_names_a_real_check():
    clauses = [c for framework in frameworks(Policy()).values() for c in framework.clauses.values()]
    assert {name for clause in clauses for name in clause.checks} <= {*registry.names(), "gate_*"}


def test_the_mappings_that_the_law_does_not_support_are_absent():
    shipped = frameworks(Policy())
    act = shipped["eu_ai_act"].clauses
    for number in ("Art. 13", "Art. 14(5)", "Art. 86(1)", "Art. 10(2)-(3)"):
        assert act[number].checks == []
    assert "integrity" not in act["Art. 12(1)-(2)"].checks
    assert "no minimum review time" in act["Art. 14(1)-(3)"].limits
    assert shipped["part_11"].clauses["11.50"].checks == []
    assert "unchecked against the standard" in shipped["iso_15189"].source


@pytest.mark.parametrize(
    ("scenarios", "result"),
    [
        (outcomes("pass"), "Evidence"),
        (outcomes("pass", simulated=True), "Simulated only"),
        (outcomes("pass", unsigned_files=["prov.ttl"]), "Unsigned evidence"),
        (outcomes("pass", "unproven"), "Findings"),
        (outcomes("pass", "error"), "Findings"),
        (outcomes("pass", "waived"), "Waived findings"),
        (outcomes("expected_fail"), "Controls only"),
        (outcomes("not_applicable"), "Not examined"),
        ([scenario(checks={"shacl": check()})], "Not examined"),
        ([*outcomes("pass"), scenario(checks={}, left_out=["integrity"])], "Incomplete"),
    ],
)
def test_a_clause_is_as_good_as_its_worst_check(scenarios, result):
    assert row(record(*scenarios), "11.70").result == result


def test_gates_are_matched_by_a_glob():
    run = record(scenario(checks={"gate_on_time_rate_at_least_0.9": check("fail")}))
    assert row(run, "Art. 9(6), (8)").checks == {"gate_on_time_rate_at_least_0.9": {"fail": 1}}


def test_a_project_adds_its_own_framework_and_drops_a_shipped_one(overlay, tmp_path):
    policy = overlay("""
clauses:
  iso_15189:
  sop:
    title: Ward procedure
    clauses:
      4.10: {topic: Records are signed, checks: integrity}
      4.11: {topic: Staff are trained}
""")
    assert row(record(scenario()), "4.10", policy).result == "Evidence"
    page = report_html(record(scenario()), tmp_path, policy)
    assert "No check covers it" in page.partition("Staff are trained")[2][:200]
    assert "ISO 15189" not in page
    assert "GDPR" in page


def test_a_mistake_in_a_framework_is_placed(overlay):
    policy = overlay("clauses:\n  sop:\n    title: T\n    clauses:\n      1: {topic: A, check: b}")
    with pytest.raises(InputError, match=r"policy.yaml:5: .*did you mean 'checks'"):
        frameworks(policy)
