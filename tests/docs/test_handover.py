"""The docs' commands, run as an engineer and then an auditor would."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from benchmarks.reports import SPEC, record_case
from labtrust.audit.record import Record
from labtrust.cli import app
from labtrust.files import write_file
from tests.runs.sealed import KEY, contents

DOCS = Path(__file__).resolve().parents[2] / "docs"
PRIVATE = "potassium_high"
SHAPES = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix prov: <http://www.w3.org/ns/prov#> .
[] a sh:NodeShape ; sh:targetClass prov:Activity ;
   sh:property [ sh:path prov:endedAtTime ; sh:minCount 1 ] ."""


def labtrust(command, exit_code=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    for number, (name, seconds) in enumerate({"pilot-1": 20, "case-2": 400, "case-3": 400}.items()):
        record_case(folder / "runs" / name, number, KEY, seconds)
    (folder / "triage.yaml").write_text(SPEC)
    (folder / "signers.yaml").write_text(KEY.signers_yaml())
    monkeypatch.chdir(folder)
    monkeypatch.setenv("LABTRUST_SIGNING_KEY", KEY.to_text())
    return folder


@pytest.fixture
def hand_over(project, tmp_path, monkeypatch):
    """Export the latest run, and move to a machine that has only the zip."""

    def move():
        assert KEY.fingerprint in labtrust(f"export latest --out {tmp_path}/auditor/run.zip")
        monkeypatch.chdir(tmp_path / "auditor")
        monkeypatch.delenv("LABTRUST_SIGNING_KEY")
        shutil.rmtree(project)
        shutil.unpack_archive("run.zip", "unpacked")
        return Record.read(Path("unpacked/run"))

    return move


def outcomes(record):
    return [
        {name: (c.outcome, c.findings) for name, c in s.checks.items()} for s in record.scenarios
    ]


def repeated(sealed, exit_code):
    as_of = sealed.as_of.isoformat()
    labtrust(f"validate run.zip --signer {KEY.fingerprint} --as-of {as_of} --out again", exit_code)
    return Record.read(Path("again"))


def test_a_waived_run_is_verified_and_repeated_with_only_the_zip(project, hand_over):
    labtrust("validate triage.yaml", 1)
    [waivers] = [block for block in blocks("specs.md", "yaml") if block.startswith("waivers:")]
    (project / "triage.yaml").write_text(SPEC + waivers.replace("2027-06-30", "2999-06-30"))
    labtrust("validate triage.yaml")
    assert "1 remaining" in labtrust("diff v01 v02")
    assert "1 new" in labtrust("diff v02 v01", 1)
    assert labtrust("verify v02").startswith("INTACT")
    sealed = hand_over()

    assert labtrust("verify run.zip", 1).startswith("UNKNOWN SIGNER")
    assert "Verdict: PASSED" in labtrust(f"verify run.zip --signer {KEY.fingerprint}")
    labtrust("verify run.zip --trust unpacked/inputs/signers.yaml")
    assert [path.name for path in sorted(Path().iterdir())] == ["run.zip", "unpacked"]
    exec(blocks("auditors.md", "python")[0], {"FINGERPRINT": KEY.fingerprint})
    assert outcomes(repeated(sealed, 0)) == outcomes(sealed)
    assert "0 new, 0 fixed, 1 remaining" in labtrust("diff run.zip again")

    shutil.copy("unpacked/inputs/runs/case-2/prov.ttl", "unpacked/inputs/runs/pilot-1")
    said = labtrust(f"verify unpacked --signer {KEY.fingerprint}", 1)
    assert "changed: inputs/runs/pilot-1/prov.ttl" in said
    assert "altered" in labtrust(f"validate unpacked --signer {KEY.fingerprint}", 1)


def test_every_kind_of_input_travels_and_no_code_does(project, hand_over, tmp_path):
    ran = tmp_path / "ran"
    write_file(project / "specs/own.py", f"open({str(ran)!r}, 'w').close()")
    write_file(project / "rules/policy/roles.yaml", "human: nurse")
    write_file(project / "specs/ids.txt", "ctx-0\nctx-9\n")
    write_file(tmp_path / "elsewhere/shapes.ttl", SHAPES)
    (project / "runs/empty").mkdir()
    spec = yaml.safe_load(SPEC) | {
        "trust": "../signers.yaml",
        "policy": "../rules/policy",
        "plugins": "own.py",
        "checks": {"shacl": {"shapes": ["builtin:prov", str(tmp_path / "elsewhere/shapes.ttl")]}},
    }
    spec["evidence"] |= {"each": "../runs/*", "expected_ids": "ids.txt"}
    write_file(project / "specs/triage.yaml", yaml.safe_dump(spec))
    labtrust("validate specs/triage.yaml", 1)
    ran.unlink()
    sealed = hand_over()
    shutil.rmtree(tmp_path / "elsewhere")
    assert outcomes(repeated(sealed, 1)) == outcomes(sealed)
    assert not ran.exists()


def test_a_project_that_moved_can_still_export(project, tmp_path, monkeypatch):
    labtrust("validate triage.yaml", 1)
    monkeypatch.chdir(project.rename(tmp_path / "moved"))
    labtrust("export v01 --out run.zip")
    assert "Verdict: FAILED" in labtrust("verify run.zip")


def test_no_report_holds_a_payload_value_and_no_export_the_key(project, hand_over):
    assert PRIVATE in (project / "runs/pilot-1/envelope.json").read_text()
    assert PRIVATE not in labtrust("validate triage.yaml", 1)
    hand_over()
    for name, data in contents(Path("run.zip")).items():
        assert KEY.to_text().rpartition(":")[2].encode() not in data
        assert PRIVATE.encode() not in data or name.startswith("inputs/")


def test_the_ci_recipes_gate_and_export(project, tmp_path):
    github, gitlab = map(yaml.safe_load, blocks("ci.md", "yaml")[:2])
    steps = [step.get("run", "") for step in github["jobs"]["audit"]["steps"]]
    recipes = [
        "\n".join(steps).splitlines(),
        [line.partition(" ||")[0] for line in gitlab["audit"]["script"]],
        re.findall(r"sh '\.venv/bin/(.*)'", blocks("ci.md", "groovy")[0]),
    ]
    [(audit, export)] = {
        tuple(line for line in lines if line.startswith(("pytest", "labtrust")))
        for lines in recipes
    }
    assert subprocess.run([sys.executable, "-m", *shlex.split(audit)], check=False).returncode == 1
    labtrust(export.removeprefix("labtrust "))
    assert "Verdict: FAILED" in labtrust("verify audit.zip")
    assert "review_too_short" in (project / "audit/summary.md").read_text()
    assert "review_too_short" in (project / "junit.xml").read_text()


@pytest.mark.parametrize(("audit", "export", "job"), [(0, 0, 0), (1, 0, 1), (0, 2, 2)])
def test_gitlab_always_exports_and_fails_if_either_step_does(audit, export, job):
    script = yaml.safe_load(blocks("ci.md", "yaml")[1])["audit"]["script"]
    stand_ins = f"pip() {{ :; }}; pytest() {{ return {audit}; }}"
    stand_ins += f"; labtrust() {{ echo exported; return {export}; }}"
    command = ["bash", "-ec", "\n".join([stand_ins, *script])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (job, "exported\n")


def test_jenkins_archives_the_report_before_an_export_can_fail():
    [recipe] = blocks("ci.md", "groovy")
    assert recipe.index("archiveArtifacts 'audit/report.html'") < recipe.index("labtrust export")
