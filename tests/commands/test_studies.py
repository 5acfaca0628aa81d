import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from labtrust.cli import app
from labtrust.runs.directory import read_plans
from labtrust.study import disk, plots
from tests.study.studies import contents, invented, read, spec_file


def labtrust(command, exit_code=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


@pytest.fixture
def one_figure(monkeypatch):
    """Drawing has its own tests."""
    monkeypatch.setattr(plots, "DRAWINGS", plots.DRAWINGS[-1:])


def test_a_study_is_simulated_and_later_drawn_audited_and_sealed(one_figure):
    spec_file(episodes=1, gates={"metric": "unsafe_releases", "at_most": 0})
    assert "Next: labtrust make-plots --run 'my run'" in labtrust(
        "run-study --spec study.yaml --out 'my run'"
    )
    assert "kept 2 already" in labtrust("run-study --spec study.yaml --out 'my run' --resume")
    labtrust("make-plots --run 'my run'")
    labtrust("validate 'my run'", exit_code=1)
    controlled, uncontrolled = read("my run/validation_report.json")["scenarios"]
    assert controlled["checks"]["overall_passed"]["passed"]
    assert uncontrolled["checks"]["gate_unsafe_releases_at_most_0"]["outcome"] == "fail"

    sealed = contents("my run")
    assert "sealed" in labtrust("run-study --spec study.yaml --out 'my run' --resume", 2)
    assert "sealed" in labtrust("run-benchmark --task qc_cascade --log 'my run/x/log'", 2)
    assert "with --out" in labtrust("make-plots --run 'my run'", 2)
    labtrust("make-plots --run 'my run' --out paper --theme bw")
    assert Path("paper/figures/data_tables/paper_table.md").exists()
    assert contents("my run") == sealed


@pytest.mark.parametrize("lost", ["evidence/cond_0/episode_000001", "evidence/cond_0", "logs"])
def test_the_audit_of_a_study_notices_what_is_gone(lost):
    spec_file(ablations={"load": 0.5})
    labtrust("run-study --spec study.yaml --out out")
    shutil.rmtree(Path("out", lost))
    assert CliRunner().invoke(app, ["validate", "out"]).exit_code in (1, 2)
    assert not read("out/validation_report.json")["overall_passed"]


def test_auditing_a_killed_study_fails_it_and_leaves_it_resumable(monkeypatch):
    spec_file(episodes=1, ablations={"load": [0.5, 0.6]})
    with monkeypatch.context() as patch:
        patch.setattr("labtrust.study.runner.write_results", lambda *_, **__: sys.exit(9))
        labtrust("run-study --spec study.yaml --out out", exit_code=9)
    audit = CliRunner().invoke(app, ["validate", "out"])
    assert audit.exit_code and "--resume" in audit.output
    labtrust("run-study --spec study.yaml --out out --resume")
    labtrust("validate out")
    labtrust("verify out")


def test_the_shipped_study_of_load_meets_its_own_expectations(monkeypatch):
    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", "1")
    said = labtrust("run-study --spec load_vs_dual_approval.yaml --out out")
    assert "shipped study" in said
    assert "Smoke run" in said
    assert read("out/manifest.json")["study_spec_path"] == "load_vs_dual_approval.yaml"
    assert "Smoke run" in labtrust("validate out")


def test_reproduce_draws_two_tasks_and_can_be_audited(one_figure, monkeypatch):
    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", "1")
    assert "Smoke run" in labtrust("reproduce --profile minimal --seed-base 5")
    (out,) = Path("runs").glob("repro_minimal_*")
    for name, task in (("taska", "throughput_sla"), ("taskc", "qc_cascade")):
        manifest = read(out / name / "manifest.json")
        assert (manifest["task"], manifest["seed_base"], manifest["episodes"]) == (task, 5, 1)
        assert manifest["study_spec"]["episodes"] == 2
        for page in (
            "RUN_SUMMARY.md",
            "figures/RUN_REPORT.md",
            "figures/data_tables/paper_table.md",
        ):
            assert "Smoke run" in (out / name / page).read_text("utf-8")
    assert len(read_plans(out)) == 8
    assert "another study" in labtrust(f"reproduce --profile full --seed-base 5 --out {out}", 2)
    assert "another run" in labtrust(f"run-study --spec trust_ablations.yaml --out {out}", 2)
    labtrust(f"reproduce --profile minimal --seed-base 5 --out {out} --resume")
    labtrust(f"validate {out}")


def test_run_benchmark_gives_a_studys_episodes_and_needs_no_key():
    options = "--task qc_cascade --episodes 1 --seed 7 --timing simulated --set rbac=Coarse"
    said = labtrust(f"run-benchmark {options} --set load=0.5 --log log.jsonl")
    released = read("results.json")["episodes"][0]["metrics"]["throughput"]
    assert ["throughput", f"{released}.0"] in map(str.split, said.splitlines())
    assert sorted(contents(".")) == ["log.jsonl", "results.json"]
    spec_file(task="qc_cascade", episodes=1, ablations={"rbac": "coarse", "load": 0.5})
    labtrust("run-study --spec study.yaml --out out --timing simulated")
    assert read("results.json") == read("out/results/cond_0/results.json")
    assert Path("log.jsonl").read_bytes() == Path("out/logs/cond_0/episodes.jsonl").read_bytes()


def test_run_benchmarks_other_options_reach_the_results():
    Path("overlay.yaml").write_text(json.dumps({"study": {"checks": {"shacl": {}}}}))
    options = "--set agents=4 --coord-method market_auction --injection none --policy overlay.yaml"
    labtrust(f"run-benchmark --task coord_risk --episodes 1 {options} --out a/b.json")
    results = read("a/b.json")
    config = results["config"]
    assert (config["coord_method"], config["injection_id"]) == ("market_auction", "none")
    assert results["policy_fingerprint"] != results["policy_versions"]["shipped"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run-benchmark --task qc_cascad", "did you mean 'qc_cascade'"),
        ("run-benchmark --task qc_cascade --set rbac", "expected AXIS=VALUE"),
        ("run-benchmark --task qc_cascade --set lode=2", "did you mean 'load'"),
        ("run-benchmark --task qc_cascade --set load=1 --set load=2", "given twice"),
        ("run-benchmark --task qc_cascade --set load=nan", "load: expected a"),
        ("run-benchmark --task qc_cascade --episodes 0", "must be from 1 to 500,000"),
        ("run-benchmark --task qc_cascade --log results.json", "the same file"),
        ("run-benchmark --task qc_cascade --out .", "found a folder"),
        ("run-study --spec nothing.yaml --out out", "nothing.yaml: no such file"),
        ("make-plots --run nowhere", "nowhere: no such folder"),
        ("make-plots --run .", "no study is here"),
        ("reproduce --profile minimum", "did you mean 'minimal'"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(command, message):
    (line,) = labtrust(command, exit_code=2).splitlines()
    assert message in line
    assert not list(Path().iterdir())


def test_figures_are_not_put_into_another_study():
    invented(lambda *_: {}, "one")
    invented(lambda *_: {}, "two")
    assert "holds another study" in labtrust("make-plots --run one --out two", 2)


def drop_last_episode(*, from_results):
    shutil.rmtree("out/evidence/cond_0/episode_000001")
    log, ids = Path("out/logs/cond_0/episodes.jsonl"), Path("out/evidence/cond_0/expected_ids.txt")
    lines = log.read_bytes().splitlines(keepends=True)
    end = next(n for n, line in enumerate(lines, 1) if line.startswith(b'{"seed":'))
    log.write_bytes(b"".join(lines[:end]))
    ids.write_text(ids.read_text().splitlines()[0])
    if from_results:
        results = read("out/results/cond_0/results.json")
        del results["episodes"][1]
        Path("out/results/cond_0/results.json").write_text(json.dumps(results))


@pytest.mark.parametrize(("from_results", "said"), [(False, "only in the"), (True, "manifest")])
def test_a_study_that_lost_an_episode_is_not_green(from_results, said):
    labtrust(f"run-study --spec {spec_file(ablations={})} --out out")
    drop_last_episode(from_results=from_results)
    assert said in labtrust("validate out", exit_code=1)


def test_a_negative_control_does_not_cover_a_broken_log():
    fails = ["audit_trail", "authorization", "dual_approval", "invariants"]
    axes = {"rbac": "coarse", "log_granularity": "minimal"}
    labtrust(f"run-study --spec {spec_file(ablations=axes, expect={'fails': fails})} --out out")
    log = Path("out/logs/cond_0/episodes.jsonl")
    log.write_bytes(log.read_bytes().replace(b"BLOCKED", b"ACCEPTED"))
    assert "chain_broken" in labtrust("validate out", exit_code=1)


@pytest.mark.parametrize("name", ["study_spec.example.v0.1.yaml", "trust_ablations.v0.1.yaml"])
def test_the_specs_in_policy_run_by_their_path_and_meet_their_expectations(name, monkeypatch):
    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", "1")
    assert "shipped study" in labtrust(f"run-study --spec policy/studies/{name} --out runs/it")
    labtrust("validate runs/it")


def test_two_runs_in_two_projects_write_the_same_manifest_and_the_seeds_that_they_used(monkeypatch):
    written = []
    for project in ("one", "another"):
        spec_file(f"{project}/study.yaml", episodes=1, paired_workload=True)
        with monkeypatch.context() as patch:
            patch.chdir(project)
            labtrust(f"run-study --spec study.yaml --out {project}")
        written.append(Path(project, project, "manifest.json").read_bytes())
    assert written[0] == written[1]
    lines = Path("one/one/conditions.jsonl").read_text("utf-8").splitlines()
    used = [read(f"one/one/results/cond_{n}/results.json")["base_seed"] for n in (0, 1)]
    assert [json.loads(line)["condition_seed"] for line in lines] == used == [7, 7]


def test_a_simulation_that_cannot_fit_on_the_disk_is_refused_at_once():
    spec_file(episodes=100_000, ablations={"load": [20, 19, 18, 17, 16], "staff": [*range(3, 103)]})
    assert "about 702.0 TB" in labtrust("run-study --spec study.yaml --out out", 2)
    assert not Path("out/manifest.json").exists()
    huge = "--task coord_scale --set agents=200 --set load=20 --episodes 500000"
    assert "TB" in labtrust(f"run-benchmark {huge} --log log.jsonl", 2)


def test_a_large_study_says_how_much_it_will_write_and_is_about_right(monkeypatch):
    monkeypatch.setattr(disk, "WORTH_A_WORD", 10**6)
    spec_file(episodes=1)
    assert "will write about 1.6 MB" in labtrust("run-study --spec study.yaml --out out")
    assert sum(map(len, contents("out").values())) == pytest.approx(1.6e6, rel=0.25)
