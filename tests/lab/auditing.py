"""Running episodes, and a study's checks on them."""

import json
from datetime import UTC, datetime
from functools import cache

from labtrust import shipped
from labtrust.checks.base import Context
from labtrust.checks.registry import find
from labtrust.evidence.bundle import Bundle, BundleFiles, File, Log, WorkflowFiles
from labtrust.evidence.keys import SigningKey
from labtrust.evidence.trust import Trust
from labtrust.lab.episode import run_episode
from labtrust.lab.setup import Setup
from labtrust.rules.policy import Policy
from labtrust.rules.study import StudyPolicy

POLICY = Policy()
KEY = SigningKey(bytes(32))
OPTIONS = POLICY.section("study", StudyPolicy).checks
LOG_CHECKS = ("audit_trail", "authorization", "dual_approval", "invariants")


@cache
def episode_of(task="throughput_sla", seed=7, episode=0, **setup):
    return run_episode(Setup(task=task, **setup), seed, episode, POLICY)


def metrics_of(task="throughput_sla", seed=7, episode=0, policy=POLICY, **setup):
    return run_episode(Setup(task=task, **setup), seed, episode, policy, evidence=False).metrics


def lines_of(episode):
    return [json.loads(line) for line in episode.log.splitlines()[:-1]]


def overlaid(folder, lab):
    path = folder / "overlay.yaml"
    path.write_text(json.dumps({"lab": lab}))
    return Policy(path)


def bundle_of(episode, log=None, **files):
    """The episode's bundle, with another log, or with `prov` or `envelope` replaced."""
    written = episode.files(KEY)
    for name, data in files.items():
        written[{"prov": "prov.ttl", "envelope": "envelope.json"}[name]] = data

    def workflow(prefix):
        envelope, prov = (
            File(prefix + n, written[prefix + n]) for n in ("envelope.json", "prov.ttl")
        )
        return WorkflowFiles([envelope], [prov])

    data = episode.log if log is None else log
    others = {"statistics": workflow("statistics_")}
    return Bundle(BundleFiles("episode", workflow(""), others, Log("episodes.jsonl", data)))


def make_check(name, **options):
    kind = find(name)
    shapes = {f"builtin:{n}": File.read(shipped.SHAPES, f"{n}.ttl") for n in ("prov", "lab")}
    context = Context(datetime.now(UTC), POLICY, Trust.of_project(KEY), "high", shapes)
    return kind(kind.options_model(**OPTIONS.get(name, {}) | options), context)


_usual_check = cache(make_check)


def findings(name, bundle, **options):
    check = make_check(name, **options) if options else _usual_check(name)
    examination = check.examine(bundle)
    found = examination.findings + check.conclude({bundle.name: examination.summary}, {}).findings
    assert found or examination.examined, f"{name} examined nothing"
    return found


def codes(name, bundle, **options):
    return {finding.code for finding in findings(name, bundle, **options)}


def failing(episode, names=tuple(OPTIONS)):
    bundle = bundle_of(episode)
    return {name for name in names if findings(name, bundle)}
