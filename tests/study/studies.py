"""Specs for tests, and study folders whose metrics a test chooses."""

import csv
import json
from pathlib import Path

import yaml

from labtrust.evidence.keys import SigningKey
from labtrust.files import write_file
from labtrust.lab.controls import AXES
from labtrust.rules.lab.events import closing_line
from labtrust.rules.lab.results import EpisodeResult
from labtrust.study.data_tables import data_tables
from labtrust.study.folder import claim
from labtrust.study.outcomes import Outcomes
from labtrust.study.results import write_results
from labtrust.study.spec import read_study

KEY = SigningKey(bytes(range(32)))
SMALL = {
    "task": "throughput_sla",
    "episodes": 2,
    "seed_base": 7,
    "ablations": {"trust_skeleton": ["on", "off"]},
}
USUAL_METRICS = {
    "throughput": 50,
    "p95_turnaround_s": 2000.0,
    "trust_cost": 4,
    "critical_communication_compliance_rate": 1.0,
    "violations_by_invariant_id": {},
    "blocked_by_reason_code": {},
    "control_challenges": dict.fromkeys(AXES, 1),
}


def spec_file(name="study.yaml", **changes):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(SMALL | changes), "utf-8")
    return path


def study(**changes):
    return read_study(spec_file(**changes))


def invented(metrics, folder="invented", **changes):
    """A folder with no evidence: `metrics(setup, episode)` changes the usual ones."""
    made, folder = study(**changes), Path(folder)
    manifest = claim(made, folder, KEY, resume=False)
    for condition in made.conditions:
        episodes = [
            EpisodeResult(seed=n, metrics=USUAL_METRICS | metrics(condition.setup, n))
            for n in range(made.episodes)
        ]
        closings = (closing_line(episode.seed, episode.metrics) + b"\n" for episode in episodes)
        write_file(folder / condition.files.log, b"".join(closings))
        write_results(folder / condition.files.results, condition.setup, 0, episodes, manifest)
    return folder


def table_rows(folder, name):
    text = data_tables(Outcomes.read(folder))[name].csv()
    return list(csv.DictReader(text.splitlines()))


def read(path):
    return json.loads(Path(path).read_text("utf-8"))


def hashes(folder):
    manifest = read(Path(folder, "manifest.json"))
    assert manifest["complete"]
    return manifest["result_hashes"], manifest["outcome_hashes"]


def contents(folder, pattern="**/*"):
    files = (file for file in Path(folder).glob(pattern) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
