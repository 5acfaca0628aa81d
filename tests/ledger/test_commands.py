import shutil
from pathlib import Path

import pytest
from jhcontext.crypto import verify_envelope
from jhcontext.models import Envelope

from labtrust import Facts, Recorder
from tests.cli.invoke import labtrust
from tests.ledger.conftest import only
from tests.ledger.projects import KEY, at, day, decide, review


def files(folder):
    return {f.relative_to(folder): f.read_bytes() for f in Path(folder).rglob("*") if f.is_file()}


@pytest.fixture
def folders(project):
    for number in range(2):
        decide(Path(f"cases/{number}"), f"APP-{number}", day(number), reviewed=False)
        with at(day(5)), Recorder.resume(f"cases/{number}") as recorder:
            recorder.source("scan", bytes([255, number]), keep=True)
            review(recorder, day(number + 2))


def test_folders_go_in_once_and_come_out_the_same(project, folders):
    assert (
        "Added 2 parts from 1 bundle"
        in labtrust("ledger", "add", project.address, "cases/0").output
    )
    assert "2 there already" in labtrust("ledger", "add", project.address, "cases").output
    with Recorder.resume(project.ledger, "APP-1") as recorder:
        review(recorder, day(9))
    assert project.audit().overall_passed
    labtrust("export", "latest", "--out", "run.zip")
    shutil.unpack_archive("run.zip", "unpacked")
    for out, ledger in {"a": project.address, "b": "unpacked/inputs/credit.ledger.jsonl"}.items():
        assert labtrust("ledger", "extract", ledger, "APP-0", "--out", out).exit_code == 0
        assert files(out) == files("cases/0")


@only("sqlite")
def test_each_mistake_has_its_message(project, folders):
    def refusal(*arguments):
        result = labtrust("ledger", *arguments)
        assert result.exit_code == 2
        return result.output

    Path("cases/0/notes.txt").touch()
    assert "Left out" in labtrust("ledger", "add", "evidence.db", "cases/0").output
    decide(Path("twin"), "APP-0", day(9))
    assert "another part 1" in refusal("add", "evidence.db", "twin")
    Path("twin/prov.ttl").write_text("not turtle")
    assert "twin/prov.ttl" in refusal("add", "evidence.db", "twin")
    Path("cases/1/prov_002.ttl").unlink()
    assert "part 2 lacks" in refusal("add", "evidence.db", "cases/1")
    assert "no case 'APP-1'" in refusal("extract", "evidence.db", "APP-1", "--out", "x")
    assert "new or empty folder" in refusal("extract", "evidence.db", "APP-0", "--out", "twin")
    assert "needs a reason" in refusal("erase", "evidence.db", "APP-0", "--reason", " ")
    assert "no such ledger" in refusal("erase", "typo.db", "APP-0", "--reason", "asked")
    labtrust("ledger", "erase", "evidence.db", "APP-0", "--reason", "asked")
    assert "was erased" in refusal("extract", "evidence.db", "APP-0", "--out", "x")


@only("sqlite")
def test_the_sdk_verifies_an_extracted_case(project, monkeypatch, tmp_path):
    monkeypatch.setenv("JHCONTEXT_KEYSTORE_DIR", str(tmp_path))
    Path(f"{KEY.did.replace(':', '_')}.pub").write_bytes(KEY.public)
    recorder = Recorder(project.ledger, context_id="APP-1", scope="credit", risk_level="high")
    with recorder, recorder.step("score") as step:
        # The file and the hash come from two encoders, which spell these differently.
        step.output(Facts(risk_score=[1e-7, 1e-5, 1e22, -0.0, 2**70], note="é \u2028\x7f\0"))
    assert labtrust("ledger", "extract", project.address, "APP-1", "--out", "case").exit_code == 0
    assert verify_envelope(Envelope.model_validate_json(Path("case/envelope.json").read_text()))
    project.spec({"integrity": None})
    assert project.audit().overall_passed
