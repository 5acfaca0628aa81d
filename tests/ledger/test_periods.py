"""One rule for periods and their exports, on folders and on a ledger."""

import json
import shutil
from pathlib import Path

import pytest

import labtrust as library
from labtrust import InputError, Recorder
from labtrust.ledger.catalogue import Catalogue
from labtrust.ledger.entries import HEADER, NO_LINK, PART, Header
from labtrust.ledger.store import Ledger
from labtrust.runs.export.packing import export
from tests.cli.invoke import labtrust
from tests.ledger.conftest import only
from tests.ledger.projects import KEY, at, codes, day, decide, night, review, write_spec
from tests.runs.sealed import contents

FOLDERS = {"each": "cases/*", "envelopes": "envelope*.json", "prov": "prov*.ttl"}


class Store:
    def __init__(self, kind):
        self.ledger = Ledger("evidence.db") if kind == "ledger" else None
        self.evidence = {"ledger": "evidence.db"} if self.ledger else FOLDERS
        write_spec(self.evidence)

    def decide(self, case, when, **more):
        decide(self.ledger or Path("cases", case), case, when, **more)

    def resume(self, case):
        return Recorder.resume(*([self.ledger, case] if self.ledger else [Path("cases", case)]))


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("LABTRUST_SIGNING_KEY", KEY.to_text())


@pytest.fixture(params=["folders", "ledger"])
def store(request):
    return Store(request.param)


def audited(number):
    return library.validate("credit.yaml", **night(number))


def nights_with_a_case(count):
    return [number for number in range(count) if audited(number).scenarios[0].bundles]


def repeated(record):
    """Export the run, take the evidence away, and audit the zip."""
    export(record.directory, Path("run.zip"))
    shutil.rmtree("cases", ignore_errors=True)
    for file in Path().glob("evidence.db*"):
        file.unlink()
    assert library.verify("run.zip").intact
    again = library.validate("run.zip", as_of=record.as_of, out="again")
    assert not again.problems
    for other in (again, library.validate("again", as_of=record.as_of)):
        assert verdicts(other) == verdicts(record)
    assert labtrust("diff", "run.zip", "again").exit_code == 0
    return again


def verdicts(record):
    [scenario] = record.scenarios
    found = {name: (check.outcome, set(check.findings)) for name, check in scenario.checks.items()}
    return found, scenario.bundles, scenario.bundles_outside_period, scenario.expected


def test_a_case_is_in_the_periods_of_its_work_and_sealings_and_not_between(store):
    store.decide("APP", day(0), reviewed=False, sealed=day(1))
    with at(day(5)), store.resume("APP") as recorder:
        review(recorder, day(3, 23, 57))
    assert nights_with_a_case(7) == [0, 1, 3, 4, 5]


def test_a_late_review_fixes_the_finding_of_an_earlier_night(store):
    for case in ("APP-1", "APP-2"):
        store.decide(case, day(0), reviewed=False)
    audited(0)
    with at(day(1, 1)), store.resume("APP-1") as recorder:
        review(recorder, day(1))
    audited(1)
    assert "0 new, 1 fixed, 0 remaining, 1 not examined" in labtrust("diff", "v01", "v02").output


def test_a_case_is_in_the_period_in_which_it_falls_due(store):
    store.decide("APP", day(0, 12), reviewed=False)
    write_spec(store.evidence, {"integrity": None, "temporal_oversight": {"review_within": "P3D"}})
    assert nights_with_a_case(5) == [0, 3]
    assert audited(3).exit_code == 1


def test_an_export_holds_only_the_judged_cases_and_is_repeated_from_the_zip(store):
    for number in range(12):
        store.decide(f"APP-{number}.", day(number))
    with at(day(7, 13)), store.resume("APP-2.") as recorder:
        review(recorder, day(7, 12))
    Path("intake.csv").write_text("id,name\nAPP-1.,Ada\nAPP-7.,Bo\n")
    write_spec(store.evidence | {"expected_ids": {"file": "intake.csv"}})
    record = audited(7)
    assert record.overall_passed
    store.decide("AFTERWARDS", day(7, 20))
    Path("intake.csv").write_text("id,name\nAPP-1.,Ada\n")
    assert "after the seal: intake.csv" in str(library.validate(record.directory).problems)
    assert "expected ids is not in this export" in " ".join(repeated(record).scenarios[0].notes)
    packed = b"".join(contents(Path("run.zip")).values())
    assert [n for n in range(12) if f"APP-{n}.".encode() in packed] == [2, 7]
    assert b"payload-of-APP-7" in packed
    assert b"AFTERWARDS" not in packed
    with pytest.raises(InputError, match="its own period"):
        library.validate("run.zip", since=day(0))


def test_a_review_shared_with_a_case_outside_the_period_fails_in_the_export_too(store):
    store.decide("EARLY", day(0))
    store.decide("LATE", day(0), sealed=day(2))
    Path("ids.txt").write_text("EARLY\nLATE\nLOST\n")
    write_spec(store.evidence | {"expected_ids": "ids.txt"})
    record = audited(2)
    assert codes(record, "temporal_oversight") == ["review_too_short"]
    assert codes(record) == ["expected_id_missing"]
    assert "evidence outside the export" in " ".join(repeated(record).scenarios[0].notes)
    assert b"payload-of-EARLY" not in b"".join(contents(Path("run.zip")).values())


def test_an_export_with_no_period_holds_its_list_and_compares_it_again(store):
    store.decide("APP", day(0))
    Path("ids.txt").write_text("APP\nLOST\n")
    write_spec(store.evidence | {"expected_ids": "ids.txt"})
    again = repeated(library.validate("credit.yaml"))
    assert codes(again) == ["expected_id_missing"]
    assert "inputs/ids.txt" in contents(Path("run.zip"))
    assert "not in this export" not in " ".join(again.scenarios[0].notes)


def test_no_export_holds_a_table_that_was_read_only_for_its_ids(store):
    store.decide("APP", day(0))
    Path("intake.csv").write_text("id,diagnosis\nAPP,asthma\nLOST,eczema\n")
    write_spec(store.evidence | {"expected_ids": {"file": "intake.csv"}})
    again = repeated(library.validate("credit.yaml"))
    assert codes(again) == ["expected_id_missing"]
    assert b"asthma" not in b"".join(contents(Path("run.zip")).values())
    assert "expected ids is not in this export" in " ".join(again.scenarios[0].notes)


def test_pytest_audits_a_period_and_refuses_an_anchor_that_nothing_checks(
    pytester, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    store = Store("ledger")
    store.decide("UNREVIEWED", day(0), reviewed=False)
    store.decide("APP", day(1))

    def run(*options):
        options = ("spec=credit.yaml", *options)
        return pytester.runpytest_inprocess(*(f"--labtrust-{option}" for option in options))

    assert run("until=2026-01-02").ret == 1
    assert run("since=2026-01-02", "until=2026-01-03", "out=night").ret == 0
    assert library.validate("night").scenarios[0].bundles_outside_period == 1
    refused = run("since=2026-01-03", "until=2026-01-02")
    refused.stderr.fnmatch_lines(["*--labtrust-since must be before --labtrust-until"])
    Store("folders").decide("APP", day(1))
    unchecked = run("extends=night")
    unchecked.stdout.fnmatch_lines(["*--extends is for a ledger*"])
    assert unchecked.ret == 1


def test_an_empty_period_is_repeated_as_empty(store):
    store.decide("APP", day(0))
    assert codes(repeated(audited(4))) == ["period_empty"]


def test_a_folder_whose_dates_are_unverified_is_kept_and_counted():
    store = Store("folders")
    for number in range(3):
        store.decide(f"APP-{number}", day(number))
    graph = Path("cases/APP-0/prov.ttl")
    graph.write_text(graph.read_text() + "# edited\n")
    write_spec(FOLDERS | {"each": ["cases/APP-0", "cases/APP-1", "cases/APP-2"]})
    [scenario] = (record := audited(2)).scenarios
    assert (scenario.bundles, scenario.bundles_with_unverified_dates) == (2, 1)
    assert "1 bundle audited only for want" in " ".join(scenario.notes)
    repeated(record)


def test_a_gap_elsewhere_in_the_ledger_fails_in_the_export_too(project):
    project.fill(20)
    project.audit()
    project.sql("DELETE FROM labtrust_entries WHERE position = 11")
    assert codes(repeated(project.audit(**night(2)))) == ["ledger_entry_missing"]


FAULTS = {
    "gap": "DELETE FROM labtrust_entries WHERE position BETWEEN {0} AND {1}",
    "forged": "UPDATE labtrust_entries SET part = 7 WHERE position BETWEEN {0} AND {1}",
    "malformed": "UPDATE labtrust_entries SET header = x'00' WHERE position = {0}",
}


@only("sqlite")
@pytest.mark.parametrize("fault", FAULTS)
def test_an_export_links_across_a_waived_fault(project, fault):
    project.fill(20)
    rows = project.rows()
    for number, span in enumerate([(1, 2), (4, 4), (5, 5), (7, 9), (8, 8), (15, 16)]):
        project.put(rows)
        project.sql(FAULTS[fault].format(*span))
        project.spec({"integrity": None})
        found = project.audit(**night(5), out=f"red-{number}").scenarios[0].checks["integrity"]
        reason = {"check": "integrity", "owner": "QA", "reason": "lost", "expires": "2999-01-01"}
        waivers = [reason | {"code": it.code, "subject": it.subject} for it in found.findings]
        project.spec({"integrity": None, "temporal_oversight": None}, waivers=waivers)
        record = project.audit(**night(5), out=f"waived-{number}")
        export(record.directory, Path("run.zip"))
        again = library.validate("run.zip")
        assert (len(waivers), record.overall_passed, again.overall_passed) == (1, True, True), span
        assert verdicts(again) == verdicts(record)


def test_a_case_erased_since_the_audit_is_not_exported(project):
    project.fill(2)
    record = project.audit(**night(1))
    project.ledger.erase("APP-0-0", "asked", KEY)
    export(record.directory, Path("kept.zip"))
    project.ledger.erase("APP-1-0", "asked", KEY)
    with pytest.raises(InputError, match="erased or changed"):
        export(record.directory, Path("refused.zip"))
    assert not list(Path().glob("*refused*"))


def test_no_line_of_an_extract_can_be_changed_or_dropped():
    store = Store("ledger")
    for number in range(11):
        store.decide(f"APP-{number}", day(number))
    export(audited(5).directory, Path("run.zip"))
    heading, *lines = contents(Path("run.zip"))["inputs/credit.ledger.jsonl"].decode().splitlines()
    write_spec({"ledger": "part.jsonl"}, {"integrity": None})

    def passes(lines):
        Path("part.jsonl").write_text("\n".join([heading, *lines, ""]))
        return library.validate(
            "credit.yaml", out=f"run-{len(list(Path().iterdir()))}"
        ).overall_passed

    assert passes(lines)
    for number, line in enumerate(map(json.loads, lines)):
        key = "rest" if "rest" in line else "signature"
        changed = json.dumps(line | {key: line[key][::-1]})
        assert not passes([*lines[:number], changed, *lines[number + 1 :]])
        if "case" in line or number == len(lines) - 1:
            assert not passes(lines[:number] + lines[number + 1 :])


def cases_chosen(dated, **more):
    """Of cases with these first, last, created and appended times, for the period from 10 to 20."""
    catalogue = Catalogue((10, 20), **more)
    for position, times in enumerate(dated, 1):  # one to a block, as a block may be passed over
        header = Header(NO_LINK, NO_LINK, NO_LINK, PART, False, position, *times, 0, NO_LINK)
        catalogue.add([(position, times, 1, HEADER.pack(*header), b"", True)], [header])
    return {rows[0][1]: wanted for wanted, rows in catalogue.chosen(neighbours=True)}


@pytest.mark.parametrize("column", ["work", "created", "appended", "due"])
def test_a_ledgers_period_holds_its_first_microsecond_and_not_its_end(column):
    def dated(time):
        work = {"work": time, "due": time - 100}.get(column, 1000 + time)
        return (work, work, *(time if it == column else 0 for it in ("created", "appended")))

    chosen = cases_chosen(map(dated, (9, 10, 19, 20)), deadlines=[100])
    assert chosen == {dated(10): True, dated(19): True}


def test_a_neighbour_is_read_if_it_touches_any_of_the_work_in_the_period():
    own = [(30, 60, 15, 15), (35, 40, 15, 15), (80, 90, 15, 15)]
    near = [(25, 30, 0, 0), (60, 65, 0, 0), (50, 55, 0, 0), (85, 86, 0, 0)]
    apart = [(25, 29, 0, 0), (61, 79, 0, 0), (91, 95, 0, 0)]
    assert cases_chosen(near + own + apart) == dict.fromkeys(own, True) | dict.fromkeys(near, False)
