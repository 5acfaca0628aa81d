import subprocess
import sys
from pathlib import Path

import pytest

from labtrust import shipped
from labtrust.errors import InputError
from labtrust.study.manifest import SMOKE_NOTE
from labtrust.study.spec import find_study, read_study
from tests.study.studies import spec_file, study

HEAD = "task: throughput_sla\nepisodes: 2\nseed_base: 7\n"
CLEAN = HEAD + "ablations:\n  trust_skeleton: [on, off]\n  rbac: [fine]\n"


def from_text(text, encoding="utf-8"):
    Path("study.yaml").write_bytes(text.encode(encoding))
    return read_study("study.yaml")


def test_axes_are_sorted_by_name_and_the_last_varies_fastest():
    made = from_text(HEAD + "ablations: {trust_skeleton: [on, off], load: [2, 0.5]}")
    assert [(c.id, c.label, made.condition_seed(c)) for c in made.conditions] == [
        ("cond_0", "load_2_trust_skeleton_on", 7),
        ("cond_1", "load_2_trust_skeleton_off", 8),
        ("cond_2", "load_0.5_trust_skeleton_on", 9),
        ("cond_3", "load_0.5_trust_skeleton_off", 10),
    ]


def test_without_axes_there_is_one_condition_with_the_default_controls():
    (only,) = from_text(HEAD).conditions
    setup = only.setup
    assert (setup.trust_skeleton, setup.rbac, setup.dual_approval) == ("on", "fine", "on")
    assert (setup.log_granularity, setup.strict_signatures) == ("full", False)


def test_an_agent_config_axis_replaces_the_key():
    made = study(agent_config="random", ablations={"agent_config": ["scripted_ops", "unset"]})
    assert [c.setup.agent_config for c in made.conditions] == ["scripted_ops", "unset"]
    assert study(agent_config="random").conditions[0].setup.agent_config == "random"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("[on, off]", "[On, OFF]"), "utf-8"),
        (CLEAN.replace("[on, off]", '["on", "off"]'), "utf-8"),
        (CLEAN.replace("[on, off]", "[true, False]"), "utf-8"),
        (CLEAN.replace("[fine]", "Fine").replace("throughput_sla", "Throughput_SLA"), "utf-8"),
        (HEAD + "ablations:\n  <<: &base {rbac: fine}\n  trust_skeleton: [on, off]\n", "utf-8"),
        ("study_spec:\n" + "".join(f"  {line}\n" for line in CLEAN.splitlines()), "utf-8"),
        (CLEAN + "partner_id: null\n", "utf-8"),
    ],
)
def test_a_spec_as_people_save_it_is_the_same_study(text, encoding):
    clean, saved = from_text(CLEAN), from_text(text, encoding)
    assert (saved.spec, saved.conditions) == (clean.spec, clean.conditions)


MISTAKES = {
    "ablation: {}": "4: ablation: unknown key 'ablation'; did you mean 'ablations'?",
    "ablations:\n  rbak: [fine]": "5: ablations.rbak: unknown axis 'rbak'; did you mean 'rbac'?",
    "ablations:\n  rbac: []": "5: ablations.rbac: it is empty",
    "ablations:\n  rbac:": "5: ablations.rbac: it is empty",
    "ablations:\n  rbac:\n  - fine\n  - corse": "7: ablations.rbac.1: unknown value 'corse'",
    "ablations:\n  dual_approval: [on, true]": "5: ablations.dual_approval.1: the value on is",
    "ablations:\n  load: [.nan]": "5: ablations.load: expected a",
    "ablations:\n  load: [true]": "5: ablations.load: expected a number, found true",
    "ablations:\n  load: [[1]]": "5: ablations.load: expected a valid number",
    "ablations:\n  agents: [8]": "5: ablations.agents: it does not apply to throughput_sla",
    "ablations: [rbac]": "4: ablations: expected axes and their values",
    "agent_config: scripted": "4: agent_config: unknown agent_config 'scripted'; did you mean",
    "timing_mode: real": "4: timing_mode: unknown value 'real'",
    "condition_labels: [a, b]": "4: condition_labels: expected 1, one for each condition, found 2",
    'condition_labels: ["a\\nb"]': "4: condition_labels.0: a label is one line",
    "ablations: {load: [1, 2]}\ncondition_labels: [a, a]": "5: condition_labels.1: the label 'a'",
    "expect:\n- fails: [integrty]": "5: expect.0.fails: unknown check 'integrty'; did you mean",
    "expect:\n- {when: {trust: off}, fails: shacl}": "5: expect.0.when.trust: unknown axis",
    "gates:\n- {metric: thruput, at_least: 1}": "5: gates.0.metric: unknown metric 'thruput'",
    "gates:\n- {metric: throughput}": "5: gates.0: a gate needs `at_least`",
    "gates:\n- {when: {rbac: coarse}, metric: steps, at_most: 1}": "5: gates.0.when: no condition",
    "gates:\n- {metric: steps, at_most: 1}\n- {metric: steps, at_most: 1.0000001}": "6: gates.1",
    "policy: nowhere": "4: policy: no such file or folder",
    "trust: nobody.yaml": "4: trust: no such file or folder",
    "partner_id: acme": "4: partner_id: no partner is shipped",
    "episodes: 3": "4: the key 'episodes' is repeated",
    "scenario: triage": " this is a scenario, not a study",
}


@pytest.mark.parametrize(("text", "message"), MISTAKES.items())
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(InputError) as refusal:
        from_text(HEAD + text)
    assert str(refusal.value).startswith(f"study.yaml:{message}")


@pytest.mark.parametrize("episodes", [0, 100_001, True, 1.5])
def test_episodes_are_a_whole_number_within_the_limit(episodes):
    with pytest.raises(InputError, match="episodes: expected"):
        study(episodes=episodes)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_too_many_conditions_are_refused_under_a_cap_on_memory_and_time():
    hundred = list(range(4, 104))
    loads = [n / 10 for n in hundred]
    spec_file(ablations={"load": loads, "staff": hundred, "approval_time_s": list(range(3000))})
    program = (
        "import resource, sys; from labtrust.study.spec import read_study;"
        "size = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize();"
        "resource.setrlimit(resource.RLIMIT_AS, (size + 2**27,) * 2);"
        "resource.setrlimit(resource.RLIMIT_CPU, (10, 10));"
        "read_study('trust_ablations.yaml');"
        "print({'matplotlib', 'scipy'} & set(sys.modules));"
        "read_study('study.yaml')"
    )
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "these axes make 30,000,000 conditions; the limit is 5,000" in ran.stderr
    assert ran.stdout == "set()\n", "collection must not pay for figures or statistics"


def test_expectations_add_up_and_gates_apply_where_they_say():
    made = study(
        ablations={"trust_skeleton": ["on", "off"], "load": [1, 2]},
        expect=[
            {"when": {"trust_skeleton": False}, "fails": "integrity"},
            {"when": {"load": [2, 3], "rbac": "fine"}, "fails": ["shacl", "integrity"]},
            {"when": {"rbac": "coarse"}, "fails": "authorization"},
        ],
        gates=[{"when": {"load": 2}, "metric": "throughput", "at_least": 40}] * 2,
    )
    plans = [made.plan(condition, Path("out")) for condition in made.conditions]
    both = ["integrity", "shacl"]
    assert [plan.expect_failure for plan in plans] == [[], ["integrity"], both, both]
    assert [plan.items.count("gate_throughput_at_least_40") for plan in plans] == [0, 0, 1, 1]
    assert plans[3].scenario == "study/cond_3"
    assert not Path("out").exists()


def test_policy_and_trust_are_relative_to_the_spec():
    path = spec_file("études 1/s.yaml", policy="overlay.yaml", trust="signers.yaml")
    path.with_name("signers.yaml").touch()
    path.with_name("overlay.yaml").write_text(
        "study: {checks: {replace: {integrity: {}, shacl: {shapes: [builtin:prov, mine.ttl]}}}}"
    )
    made = read_study(path)
    plan = made.plan(made.conditions[0], Path("out"))
    shapes = ["builtin:prov", path.with_name("mine.ttl").absolute().as_posix()]
    assert plan.checks == {"integrity": {"allow_simulated": True}, "shacl": {"shapes": shapes}}
    assert plan.root == Path("out")
    assert (plan.root / plan.trust).samefile("études 1/signers.yaml")
    assert (plan.root / plan.policy).samefile("études 1/overlay.yaml")


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ("{replace: {}}", "at least one check"),
        ("{shackle: {}}", "did you mean 'shacl'"),
        ("{shacl: {shape: a.ttl}}", "did you mean 'shapes'"),
    ],
)
def test_a_mistake_in_the_overlay_is_found_before_anything_runs(checks, message):
    Path("overlay.yaml").write_text(f"study: {{checks: {checks}}}")
    with pytest.raises(InputError, match=rf"overlay\.yaml: study\.checks.*{message}"):
        study(policy="overlay.yaml")


@pytest.mark.parametrize(("value", "episodes"), [("1", 1), ("0", 2), ("", 2)])
def test_a_smoke_run_has_one_episode_and_says_so(monkeypatch, value, episodes):
    monkeypatch.setenv("LABTRUST_REPRO_SMOKE", value)
    made = study()
    assert made.episodes == episodes
    assert (SMOKE_NOTE in made.plan(made.conditions[0], Path()).notes) == (episodes == 1)


def test_timing_replaces_the_specs():
    assert read_study(spec_file(), "Simulated").conditions[0].setup.timing_mode == "simulated"
    with pytest.raises(InputError, match=r"--timing: .*unknown value 'real'"):
        read_study(spec_file(), "real")


def test_only_a_bare_name_that_is_not_there_finds_a_shipped_study():
    assert find_study("trust_ablations.yaml") == shipped.SCENARIOS / "trust_ablations.yaml"
    for missing in ("./trust_ablations.yaml", "specs/trust_ablations.yaml", "healthcare.yaml"):
        with pytest.raises(InputError, match=r"no such file$"):
            find_study(missing)
    with pytest.raises(InputError, match=r"did you mean the shipped study 'trust_ablations\.yaml'"):
        find_study("trust_ablation.yaml")
    assert find_study(spec_file("trust_ablations.yaml")) == Path("trust_ablations.yaml")
