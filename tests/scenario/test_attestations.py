"""Attestations, from the spec to the export."""

import shutil
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

import labtrust
from labtrust.errors import InputError
from labtrust.shipped import SCENARIOS
from tests.cli.invoke import labtrust as invoke
from tests.report.pages import Page
from tests.world import write_project

ITEM = "attestation_eu_ai_act_art_26_2"
TRAINED = {
    "clause": "eu_ai_act: Art. 26(2)",
    "statement": "Officers were trained in 2026",
    "by": "Head of credit",
    "date": "2026-04-02",
    "expires": "2099-11-02",
    "files": "papers/training.pdf",
}


def project(*attestations, folder=Path(), **spec):
    (folder / "papers").mkdir(parents=True)
    (folder / "papers/training.pdf").write_text("%PDF")
    write_project(folder, attestations=list(attestations or [TRAINED]), **spec)


def result(**options):
    return labtrust.validate("triage.yaml", **options).scenarios[0].checks[ITEM]


def test_its_clause_reads_attested_and_its_file_is_sealed_and_exported():
    project(folder=Path("project"))
    record = labtrust.validate("project/triage.yaml", out="run")
    page = Page(Path("run/report.html").read_text())
    assert record.overall_passed
    assert next(it for it in page.all("tr") if it.says("assign overseers")).says("Attested")
    assert page.one(".attestations").says("Officers were trained in 2026")
    assert "Head of credit" in Path("run/summary.md").read_text()

    assert invoke("export", "run", "--out", "run.zip").exit_code == 0
    assert any(it.endswith("papers/training.pdf") for it in zipfile.ZipFile("run.zip").namelist())
    Path("project/papers/training.pdf").write_text("another")
    assert "training.pdf" in labtrust.validate("run").problems[0]
    shutil.rmtree("project")
    assert labtrust.validate("run.zip").scenarios[0].checks[ITEM].passed


@pytest.mark.parametrize(
    ("day", "codes"),
    [
        ((2026, 3, 31), ["attestation_postdated"]),
        ((2026, 4, 1), []),
        ((2099, 11, 2), []),
        ((2099, 11, 3), ["attestation_expired"]),
    ],
)
def test_it_holds_from_its_date_through_its_last_day(day, codes):
    project()
    found = result(as_of=datetime(*day, 23, tzinfo=UTC))
    assert ([it.code for it in found.findings], found.passed) == (codes, not codes)


@pytest.mark.parametrize("fault", ["missing", "empty", "a folder"])
def test_it_fails_without_its_file(fault):
    project()
    file = Path("papers/training.pdf")
    file.unlink()
    {"missing": file.exists, "empty": file.touch, "a folder": file.mkdir}[fault]()
    found = result()
    assert (found.outcome, found.message) == ("fail", f"papers/training.pdf is {fault}")


def test_each_is_a_pytest_item(pytester):
    project(TRAINED, TRAINED | {"expires": "2026-04-03"}, folder=pytester.path)
    ran = pytester.runpytest("--labtrust-spec=triage.yaml", "-k", "attestation")
    ran.assert_outcomes(passed=1, failed=1)
    ran.stdout.fnmatch_lines([f"*{ITEM}_no2*", "*expired on 2026-04-03*"])
    assert pytester.runpytest("--labtrust-spec=triage.yaml", "-k", "26_2 and not no2").ret == 0


def test_a_pipeline_finds_the_file_beside_its_spec():
    project()
    shutil.copytree(SCENARIOS / "inputs", "inputs")
    spec = (SCENARIOS / "recommendation.yaml").read_text()
    Path("shop.yaml").write_text(f"{spec}\nattestations: [{TRAINED}]\n")
    assert labtrust.validate("shop.yaml", out="run").scenarios[0].checks[ITEM].passed
    assert invoke("export", "run", "--out", "run.zip").exit_code == 0
    shutil.rmtree("papers")
    assert labtrust.validate("run.zip").scenarios[0].checks[ITEM].passed


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"clause": "Art. 26(2)"}, "give a framework and a clause"),
        ({"clause": {"eu_ai_act": "Art. 26(2)"}}, "in quotes"),
        ({"clause": "ai_act: Art. 26(2)"}, "did you mean 'eu_ai_act'"),
        ({"clause": "eu_ai_act: Art 26(2)"}, r"did you mean 'Art. 26\(2\)'"),
        ({"expires": "2025-01-01"}, "before `date`"),
        ({"by": ""}, "by"),
    ],
)
def test_a_mistake_is_placed_in_the_spec(change, said):
    project(TRAINED | change)
    with pytest.raises(InputError, match=rf"triage.yaml:\d+: .*{said}"):
        labtrust.validate("triage.yaml")
