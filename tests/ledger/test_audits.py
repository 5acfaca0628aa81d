"""Audits of a ledger: anchors, erasures, expected cases and workers."""

from pathlib import Path

import pytest
from distributed import LocalCluster

from labtrust import InputError, Recorder, validate
from labtrust.audit import engine
from labtrust.ledger.store import Ledger
from labtrust.runs.export.packing import export
from tests.cli.invoke import labtrust
from tests.ledger.conftest import only
from tests.ledger.projects import KEY, STRANGER, at, codes, day, decide, night, review, write_spec
from tests.runs.sealed import contents


def notes(record):
    return " ".join(record.scenarios[0].notes)


def message(record):
    return record.scenarios[0].checks["integrity"].message


def test_a_first_run_is_unanchored_and_the_next_extends_it(project):
    project.fill(3)
    first = project.audit()
    assert first.overall_passed
    assert "unanchored" in notes(first)
    assert "3 entries" in message(first)
    decide(project.ledger, "LATER", day(5))
    second = project.audit()
    assert second.overall_passed
    assert "unanchored" not in notes(second)
    assert "begins with the 3" in message(second)
    assert f"4 entries, head {second.scenarios[0].ledger.head}" in labtrust("verify", "v02").output


def test_a_cut_stays_red_until_it_is_accepted(project):
    project.fill(3)
    project.audit()
    project.put(project.rows()[:2])
    assert "saw 3 entries; the ledger now has 2" in message(project.audit())
    with Ledger(project.address) as fresh:
        decide(fresh, "IN-ITS-PLACE", day(5))
    project.audit(check="temporal_oversight")
    assert codes(project.audit()) == ["ledger_not_extended"]
    assert project.audit(extends="latest").overall_passed
    assert project.audit().overall_passed


@only("sqlite")
def test_a_ledger_that_was_replaced_whole_is_noticed_and_another_ledger_is_not_compared(project):
    project.fill(2)
    project.audit()
    with Ledger("other.db") as other:
        for number in range(3):
            decide(other, f"OTHER-{number}", day(number))
    write_spec({"ledger": "other.db"})
    assert project.audit().overall_passed
    project.ledger.close()
    for file in Path().glob("evidence.db*"):
        file.unlink()
    Path("other.db").rename("evidence.db")
    project.spec()
    assert codes(project.audit()) == ["ledger_not_extended"]


@only("sqlite")
def test_extends_takes_an_export_under_pytest_too_and_only_a_trusted_one(
    project, pytester, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    project.fill(3)
    export(project.audit(out="night").directory, Path("night.zip"))
    project.put(project.rows()[:2])
    arguments = ("--labtrust-spec=credit.yaml", "--labtrust-out=a", "--labtrust-extends=night.zip")
    result = pytester.runpytest_inprocess(*arguments)
    result.stdout.fnmatch_lines(["*ledger_not_extended*", "*--extends night.zip*"])
    monkeypatch.setenv("LABTRUST_SIGNING_KEY", STRANGER.to_text())
    with pytest.raises(InputError, match="a key that you trust"):
        project.audit(extends="night.zip")
    assert "ledger_not_extended" in codes(project.audit(extends="night", signer=KEY.fingerprint))


def test_a_night_reads_only_its_own_cases_and_their_neighbours(project):
    project.fill(6, a_day=2)
    project.sql("UPDATE labtrust_entries SET content = ? WHERE position = 1", b"junk")
    [scenario] = project.audit(**night(3)).scenarios
    assert (scenario.failed, scenario.bundles, scenario.bundles_outside_period) == (False, 2, 10)
    whole = project.audit()
    assert codes(whole) == ["evidence_missing", "ledger_content_altered"]
    assert codes(whole, "temporal_oversight") == ["evidence_missing"]


def test_a_part_that_arrives_late_is_audited_on_that_day(project):
    with at(day(0, 23)):
        recorder = Recorder(None, context_id="LATE", scope="credit", risk_level="high")
        recorder.source("application", "text")
        recorder.seal().write(Path("late"))
    with at(day(3)):
        assert labtrust("ledger", "add", project.address, "late").exit_code == 0
    assert [project.audit(**night(n)).scenarios[0].bundles for n in range(4)] == [1, 0, 0, 1]


def test_an_erasure_is_counted_and_an_early_one_is_a_finding(project):
    project.fill(3)
    for case, when in {"APP-0-0": day(200), "APP-1-0": day(100)}.items():
        with at(when):
            assert (
                labtrust("ledger", "erase", project.address, case, "--reason", "Art. 17").exit_code
                == 0
            )
    record = project.audit()
    [finding] = record.scenarios[0].checks["integrity"].findings
    assert (finding.code, finding.subject) == ("erased_early", "APP-1-0")
    assert "2 cases erased" in notes(record)
    assert codes(project.audit(**night(2))) == []
    assert "erased_early" in codes(project.audit(**night(100)))
    Path("policy.yaml").write_text("retention: {months: 3}")
    project.spec(policy="policy.yaml")
    assert "2 cases erased" in message(project.audit())
    with pytest.raises(InputError, match="was erased"):
        Recorder.resume(project.ledger, "APP-0-0")


@only("sqlite")
def test_erased_content_is_gone_from_the_file_and_a_stranger_cannot_erase(project):
    project.fill(3)
    stored = project.rows()[1][5]
    with at(day(300)):
        project.ledger.erase("APP-1-0", "asked", STRANGER)
    assert not any(stored[-40:] in file.read_bytes() for file in Path().glob("evidence.db*"))
    assert codes(project.audit(**night(0))) == ["ledger_key_untrusted"]


@only("sqlite")
def test_erased_content_that_is_put_back_is_noticed_and_not_exported(project):
    project.fill(3)
    stored = project.rows()[1][5]
    with at(day(300)):
        project.ledger.erase("APP-1-0", "asked", KEY)
    project.sql("UPDATE labtrust_entries SET content = ? WHERE position = 2", stored)
    assert codes(project.audit(**night(0))) == ["ledger_content_altered"]
    export(project.audit().directory, Path("run.zip"))
    assert b"payload-of-APP-1" not in b"".join(contents(Path("run.zip")).values())
    assert codes(validate("run.zip")) == ["ledger_content_altered"]


@only("sqlite")
def test_expected_ids_may_be_a_column_and_are_counted(project):
    project.fill(4)
    Path("intake.csv").write_text("name;app_id\nA;APP-0-0\nB;APP-1-0\nC;APP-2-0\n")
    project.spec(evidence={"expected_ids": {"file": "intake.csv", "id": "app_id"}})
    assert "3 of 3 expected, and 1 case not on the list" in message(project.audit())
    assert "intake.csv" not in labtrust("export", "latest", "--out", "run.zip").output
    assert "3 of 3 expected (2 outside the period" in message(project.audit(**night(0)))
    assert "intake.csv" not in labtrust("export", "latest", "--out", "run.zip").output
    Path("intake.csv").write_text("app_id\nAPP-0-0\nAPP-9\n")
    assert codes(project.audit(**night(0))) == ["expected_id_missing"]


@only("sqlite")
def test_workers_and_a_cluster_give_the_same_findings(project, monkeypatch):
    project.fill(5)
    decide(project.ledger, "UNSEEN", day(6), reviewed=False)
    with at(day(8)), Recorder.resume(project.ledger, "APP-1-0") as recorder:
        review(recorder, day(7))
    monkeypatch.setattr(engine, "MAX_BATCH", 2)

    def found(**options):
        checks = project.audit(since=day(1), **options).scenarios[0].checks
        return {name: (check.examined, check.findings) for name, check in checks.items()}

    alone = found()
    assert alone["temporal_oversight"][1]
    assert found(jobs=2) == alone
    with LocalCluster(
        n_workers=1, processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp"
    ) as cluster:
        assert found(cluster=cluster.scheduler_address) == alone


@pytest.mark.parametrize(
    ("ledger", "cause"),
    [
        ("gone.db", "no such ledger"),
        ("postgresql://ann:s3cret@127.0.0.1/db", "may hold no password"),
        ({"url_from": "NOT_SET"}, "NOT_SET is not set"),
        ({"url_from": "NOT_A_URL"}, "neither a postgresql:// URL nor a file"),
    ],
)
def test_a_spec_that_names_no_usable_ledger_says_why(ledger, cause, monkeypatch):
    monkeypatch.setenv("NOT_A_URL", "s3cret")
    write_spec({"ledger": ledger})
    result = labtrust("validate", "credit.yaml")
    assert (result.exit_code, cause in result.output, "s3cret" in result.output) == (2, True, False)
    assert not Path("gone.db").exists()


@only("sqlite")
def test_an_empty_ledger_does_not_pass(project):
    assert project.audit().exit_code == 1


@only("sqlite")
def test_a_finding_shows_no_id_that_is_personal(project):
    decide(project.ledger, "123-45-6789", day(0), reviewed=False)
    Path("ids.txt").write_text("bob@example.org\n")
    project.spec(evidence={"expected_ids": "ids.txt"})
    [scenario] = project.audit().scenarios
    assert scenario.failing == ["integrity", "temporal_oversight"]
    written = scenario.model_dump_json(include={"checks", "excerpt"})
    assert "example.org" not in written
    assert "6789" not in written


@only("sqlite")
def test_extends_is_refused_where_nothing_would_check_it(project):
    project.fill(1)
    project.audit()
    project.spec({"temporal_oversight": None})
    with pytest.raises(InputError, match="whose spec runs `integrity`"):
        project.audit(extends="v01")
