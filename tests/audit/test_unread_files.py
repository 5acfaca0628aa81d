from datetime import UTC, datetime
from pathlib import Path

import labtrust
from labtrust.audit.unread_files import MAX_NAMED
from tests.report.pages import Page
from tests.world import write_project

CASES = {"each": "runs/case-*"}


def audited(*extra, evidence=CASES, **options):
    write_project(Path(), evidence=evidence)
    Path("runs/0").rename("runs/case-0")
    for name in extra:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    return labtrust.validate("triage.yaml", out="run", **options).scenarios[0]


def own(scenario):
    """Leaving out the second workflow of the test's own bundle, which these specs do not name."""
    return [name for name in scenario.unread_files if "equity" not in name]


def test_files_in_a_bundle_and_beside_it_are_named_with_the_audited_folder():
    unread = [
        "runs/case-0/late.ttl",
        "runs/case-0/old/prov.ttl",
        "runs/Case_1/prov.ttl",
        "runs/a.ttl",
    ]
    scenario = audited(*unread, "runs/case-0/.DS_Store", "elsewhere/prov.ttl")
    assert own(scenario) == [*unread[:2], "runs/Case_1/", "runs/a.ttl"]
    page = Page(Path("run/report.html").read_text())
    assert page.says("folder is the one in which the audit ran, with the evidence in runs/case-*.")
    assert page.one(".files").says("runs/case-0/late.ttl")


def test_named_files_are_compared_with_their_own_folder():
    files = {
        "each": None,
        "others": None,
        "envelopes": "./runs/case-0/envelope.json",
        "prov": "runs/case-0/prov.ttl",
    }
    scenario = audited("runs/case-0/prov2.ttl", "runs/other.ttl", evidence=files)
    assert (own(scenario), scenario.places) == (["runs/case-0/prov2.ttl"], ["runs/case-0"])


def test_a_period_names_nothing_from_the_cases_outside_it():
    scenario = audited("runs/case-0/late.ttl", since=datetime(2026, 5, 1, tzinfo=UTC))
    assert (scenario.bundles_outside_period, scenario.unread_files) == (1, [])


def test_a_crowd_is_counted_and_a_direct_identifier_is_masked():
    scenario = audited("runs/a@example.org.pdf", *(f"runs/x{n}" for n in range(MAX_NAMED)))
    assert len(scenario.unread_files) == MAX_NAMED
    assert scenario.more_unread_files >= 1
    assert "example.org" not in "".join(scenario.unread_files)
