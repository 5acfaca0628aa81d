"""`labtrust init FILE...` on tables that it has to guess at."""

from pathlib import Path

import yaml

from labtrust import shipped, validate
from tests.cli.invoke import labtrust
from tests.tables.saved import as_xlsx

CREDIT = shipped.SCENARIOS / "inputs" / "credit"
SPEC = Path("compliance/spec.yaml")


def guessed(**files):
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text)
    result = labtrust("init", *(f"{name}.csv" for name in files))
    assert result.exit_code == 0, result.output
    return yaml.safe_load(SPEC.read_text())["evidence"], result.output


def test_it_guesses_the_shipped_spec_from_its_tables_whatever_their_names():
    names = {"d": "reviews", "c": "intake", "b": "decisions", "a": "features"}
    evidence, _ = guessed(
        **{new: (CREDIT / f"{old}.csv").read_text() for new, old in names.items()}
    )
    wanted = yaml.safe_load((shipped.SCENARIOS / "credit.yaml").read_text())["evidence"]
    for key, name in {"decisions": "b", "inputs": "a", "reviews": "d", "groups": "c"}.items():
        assert evidence[key] == wanted[key] | {"file": f"../{name}.csv"}
    assert "outcome: decision  # guess" in SPEC.read_text()


def test_one_table_can_hold_decisions_and_reviews_and_a_report_follows():
    evidence, _ = guessed(
        cases="Case Ref;Model Decision;Scored At;Reviewed By;Reviewed At;Review Result\n"
        "X1;decline;25/01/2025 10:00;Ann;25/01/2025 11:00;Agreed\n"
        "X2;decline;25/01/2025 10:05;;;\n"
    )
    assert evidence["decisions"] == {
        "file": "../cases.csv",
        "id": "Case Ref",
        "outcome": "Model Decision",
        "at": "Scored At",
    }
    assert evidence["reviews"] == {
        "file": "../cases.csv",
        "decision": "Case Ref",
        "reviewer": "Reviewed By",
        "end": "Reviewed At",
        "verdict": "Review Result",
    }
    (scenario,) = validate(SPEC).scenarios
    found = {(f.bundle, f.code) for f in scenario.checks["temporal_oversight"].findings}
    assert ("X2", "no_reviewer") in found and ("X1", "no_reviewer") not in found
    assert scenario.checks["integrity"].outcome == "unproven"
    assert "# require: [person]  #" in SPEC.read_text()


def test_features_with_a_sensitive_column_are_not_taken_for_groups():
    evidence, _ = guessed(out="id,outcome\n1,a\n", data="id,income,debt,gender\n1,2,3,f\n")
    assert evidence["inputs"]["file"] == "../data.csv" and "groups" not in evidence


def test_a_time_that_may_be_the_actions_is_only_suggested():
    evidence, _ = guessed(out="id,outcome,at,updated\n1,a,2025-01-20 10:00,2025-01-21 10:00\n")
    assert "acted_at" not in evidence["decisions"] and "# acted_at: updated  #" in SPEC.read_text()


def test_ambiguous_dates_are_left_to_the_user():
    evidence, said = guessed(out="id,outcome,at\n1,a,01/02/2025 10:00\n")
    assert "date_format" not in evidence and "# date_format:" in SPEC.read_text()
    assert "'01/02/2025' could be" in said


def test_it_overwrites_nothing_and_says_what_it_cannot_guess():
    guessed(out="id,outcome\n1,a\n")
    before = SPEC.read_text()
    assert "overwrites nothing" in labtrust("init", "out.csv").output
    assert labtrust("init", "out.csv", "--out", "b.yaml", "--risk-level", "low").exit_code == 0
    assert "file: out.csv" in Path("b.yaml").read_text() and SPEC.read_text() == before
    Path("odd.csv").write_text("x,y\n1,2\n")
    assert "name two `id` and `outcome`" in labtrust("init", "odd.csv", "--out", "c.yaml").output
    assert not Path("c.yaml").exists()


def test_each_sheet_of_a_workbook_is_a_table():
    decided = [["id", "outcome"], ["1", "decline"]]
    reviewed = [["id", "reviewer", "outcome"], ["1", "Bo", "decline"]]
    Path("may.xlsx").write_bytes(as_xlsx(Notes=[["Read me"]], Reviews=reviewed, Cases=decided))
    assert "Put this right" not in labtrust("init", "may.xlsx").output
    evidence = yaml.safe_load(SPEC.read_text())["evidence"]
    assert (evidence["decisions"]["sheet"], evidence["reviews"]["sheet"]) == ("Cases", "Reviews")
    assert evidence["reviews"]["outcome"] == "outcome"


def test_it_finds_the_case_among_the_ids_of_a_warehouse_and_a_ticket_system():
    evidence, _ = guessed(
        scores="CUSTOMER_ID,APPLICATION_KEY,PREDICTION\n9,1,deny\n8,2,allow\n",
        tasks="id,applicationKey,Assignee,claimedAt,resolvedAt,Resolution\n"
        "1,2,Jo,2025-03-03 09:10,2025-03-03 09:20,Approved\n",
    )
    assert evidence["decisions"]["id"] == "APPLICATION_KEY"
    assert list(evidence["reviews"].values())[1:] == [
        *("applicationKey", "Assignee", "claimedAt", "resolvedAt", "Resolution")
    ]


def test_a_column_of_verdicts_is_not_read_as_outcomes_which_could_never_be_against_an_action():
    evidence, _ = guessed(
        out="id,outcome\n1,approve\n2,reject\n", reviews="id,reviewer,verdict\n1,Jo,reject\n"
    )
    assert evidence["reviews"]["verdict"] == "verdict" and "outcome" not in evidence["reviews"]


def test_it_suggests_excels_encoding():
    Path("out.csv").write_text("id,outcome,Loan £\n1,refusé,5\n", encoding="cp1252")
    assert "Put this right" not in labtrust("init", "out.csv").output
    assert "encoding: windows-1252  # guess" in SPEC.read_text()


def test_it_joins_each_time_of_day_to_its_date():
    evidence, _ = guessed(
        out="id,outcome,Decision Date,Decision Time,Sent Time,Sent Date\n"
        "1,decline,25/01/2025,23:30,09:00,26/01/2025\n",
        reviews="id,officer,Date,From,To,verdict\n1,Jo,25/01/2025,23:55,00:05,approved\n",
    )
    assert evidence["decisions"]["at"] == ["Decision Date", "Decision Time"]
    assert evidence["decisions"]["acted_at"] == ["Sent Date", "Sent Time"]
    assert [evidence["reviews"][key] for key in ("start", "end")] == [
        ["Date", "From"],
        ["Date", "To"],
    ]
    assert "# require: [person, time, approval]  #" in SPEC.read_text()
    findings = validate(SPEC).scenarios[0].checks["temporal_oversight"].findings
    assert {finding.code for finding in findings} == {"source_unknown"}


def test_every_month_is_audited_whether_it_is_a_sheet_or_a_file_with_a_further_column():
    def month(id_, *more):
        return [["id", "outcome", *more], [id_, "decline", *more]]

    Path("q1.xlsx").write_bytes(as_xlsx(Jan=month(1), Feb=month(2), Mar=month(3, "model")))
    Path("apr.xlsx").write_bytes(as_xlsx(April=month(4)))
    Path("may.xlsx").write_bytes(as_xlsx(May=month(5, "model")))
    for files, count in (["q1.xlsx"], 3), (["apr.xlsx", "may.xlsx"], 2):
        assert labtrust("init", *files, "--out", f"{count}.yaml").exit_code == 0
        assert validate(f"{count}.yaml").scenarios[0].bundles == count


def test_it_tells_the_ais_outcome_from_a_persons_and_finds_a_duration():
    evidence, _ = guessed(
        log="Candidate No,Recruiter Decision,AI Recommendation,Recruiter,Done At,Time Spent (mins)\n"
        "1,Reject,Reject,Ann,2025-03-03 10:00,7\n"
    )
    assert evidence["decisions"]["outcome"] == "AI Recommendation"
    assert evidence["reviews"]["outcome"] == "Recruiter Decision"
    assert evidence["reviews"]["minutes"] == "Time Spent (mins)"


def test_headers_in_another_language_are_guessed_from_their_values():
    evidence, _ = guessed(
        liste="Antrag;Entscheidung;Datum;Uhrzeit\n1;nein;13.03.2025;09:00\n2;ja;13.03.2025;09:10\n"
    )
    assert list(evidence["decisions"].values())[1:] == [
        *("Antrag", "Entscheidung", ["Datum", "Uhrzeit"])
    ]
