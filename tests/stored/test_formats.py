"""What a release stored opens in every later one. Add a sample for each format; never remake one.

Each sample is a project, with a key made for this test.

- `format_N.zip` has evidence in two parts, a sealed run, an unsealed run and a study.
  `format_2.zip` also has the export of one night of a ledger, which has an anchor, a case from the
  night before, and a list of expected ids that it withholds.
- `ledger_format_N.zip` has a ledger of six cases, one of them erased, a folder of evidence in
  format 2, and one night's sealed run with its export.
"""

import zipfile
from pathlib import Path

import pytest

from labtrust import Facts, Ledger, Recorder, validate
from tests.cli.invoke import labtrust

COMMANDS = {
    "format_*": [
        "validate triage.yaml",
        "validate sealed",
        "validate unsealed",
        "validate study",
        "verify sealed",
        "diff sealed sealed",
        "export sealed --out run.zip",
    ],
    "ledger_*": [
        "validate folders.yaml",
        "validate sealed",
        "validate night.zip",
        "verify night.zip",
        "export sealed --out again.zip",
        "ledger extract evidence.db APP-2 --out case",
    ],
}


def samples(pattern):
    return sorted(path.stem for path in Path(__file__).parent.glob(f"{pattern}.zip"))


@pytest.fixture(autouse=True)
def _project(sample, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name(f"{sample}.zip")) as stored:
        stored.extractall(tmp_path)


@pytest.mark.parametrize(
    ("sample", "command"),
    [(name, it) for kind, its in COMMANDS.items() for name in samples(kind) for it in its],
)
def test_it_opens_and_passes(command):
    result = labtrust(*command.split())
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("sample", ["format_2"])
def test_a_nights_export_is_repeated_as_it_was_sealed():
    record = validate("night.zip", out="again")
    [scenario] = record.scenarios
    assert (record.overall_passed, scenario.bundles, scenario.expected.listed) == (True, 2, 2)
    assert labtrust("diff", "night.zip", "again").exit_code == 0


@pytest.mark.parametrize("sample", samples("ledger_*"))
def test_its_ledger_can_be_continued():
    recorder = Recorder.resume(Ledger("evidence.db"), "APP-2")
    with recorder, recorder.step("note", "application") as step:
        step.output(Facts(risk_score=1))
    result = labtrust("validate", "credit.yaml", "--extends", "night.zip")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("sample", samples("format_*"))
def test_its_evidence_can_be_continued():
    with Recorder.resume("evidence/case-1") as recorder, recorder.step("note", "decision") as step:
        step.output(Facts(confidence_score=1))
    assert Path("evidence/case-1/envelope_003.json").exists()
    assert labtrust("validate", "triage.yaml").exit_code == 0


@pytest.mark.parametrize("sample", ["format_2"])
def test_a_newer_key_is_refused():
    key = Path(".labtrust/signing.key")
    key.write_text(key.read_text().replace("-v1:", "-v2:"))
    result = labtrust("verify", "sealed")
    assert result.exit_code == 2
    assert "upgrade labtrust" in result.output
