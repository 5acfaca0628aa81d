"""A run shows nothing of the machine that made it, and leaves nothing behind on it."""

import base64
import json
import tempfile
from pathlib import Path

import pytest

import labtrust
from labtrust.ledger.store import Ledger
from labtrust.runs.directory import SEAL_FILE
from labtrust.runs.export.packing import export
from tests.ledger.projects import KEY, day, decide, write_spec
from tests.runs.sealed import contents

FOLDERS = {"each": "cases/*", "envelopes": "envelope.json", "prov": "prov.ttl"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    project = tmp_path / "ann-smith" / "loans"
    project.mkdir(parents=True)
    monkeypatch.chdir(project)
    monkeypatch.setenv("LABTRUST_SIGNING_KEY", KEY.to_text())
    (project.parent / "signers.yaml").write_text(KEY.signers_yaml())
    with Ledger("evidence.db") as ledger:
        for target in (ledger, "cases/1"):
            decide(target, "APP-1", day(0))
    return project


def exported(record):
    export(record.directory, Path("run.zip"))
    files = contents(Path("run.zip"))
    statement = base64.b64decode(json.loads(files[f"run/{SEAL_FILE}"])["payload"])
    return b"".join([*map(str.encode, files), *files.values(), statement])


@pytest.mark.parametrize("evidence", [FOLDERS, {"ledger": "evidence.db"}])
@pytest.mark.parametrize("out", [None, "../audits/first"])
def test_an_export_names_no_folder_above_the_project(project, evidence, out):
    write_spec(evidence)
    trust = project.parent / "signers.yaml"
    record = labtrust.validate(project / "credit.yaml", trust=trust, out=out)
    assert b"ann-smith" not in exported(record)
    assert labtrust.validate("run.zip").overall_passed
    assert labtrust.validate(record.directory).overall_passed


def test_evidence_at_an_absolute_path_does_not_bring_in_the_projects(project, tmp_path):
    (project / "cases").rename(tmp_path / "archive")
    write_spec(FOLDERS | {"each": f"{tmp_path}/archive/*"}, trust="../signers.yaml")
    assert b"ann-smith" not in exported(labtrust.validate("credit.yaml"))
    assert labtrust.validate("run.zip").overall_passed


@pytest.mark.parametrize("each", ["../../ann-smith/loans/cases/*", "{project}/cases/*"])
def test_a_path_that_spells_such_a_folder_still_works(project, each):
    write_spec(FOLDERS | {"each": each.format(project=project)}, trust="../loans/../signers.yaml")
    exported(labtrust.validate("credit.yaml"))
    assert labtrust.validate("run.zip").overall_passed


def test_sealing_a_run_later_leaves_no_lock(tmp_path, monkeypatch):
    write_spec(FOLDERS)
    (labtrust.validate("credit.yaml").directory / SEAL_FILE).unlink()
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    for _ in ("unsealed", "sealed"):
        assert labtrust.validate("latest").overall_passed
        assert list((tmp_path / "temp").iterdir()) == []
