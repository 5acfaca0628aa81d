"""Seeded evidence for the audit benchmarks, and the verdicts that it should get."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from random import Random

import pyoxigraph

from labtrust.evidence.envelope import Body, Compliance, Privacy, RegistryEntry
from labtrust.evidence.keys import SigningKey
from labtrust.evidence.writer import GraphWriter, hashed_envelope, signed
from labtrust.rdf import terms
from labtrust.rdf.parsing import FORMATS

Failures = set[tuple[str, str]]
"""Pairs of a bundle's name and a check that it fails."""

KEY = SigningKey(bytes(range(32)))
FIVE_CHECKS = {
    "integrity": {},
    "shacl": {},
    "temporal_oversight": {"ai_activity": "act-decision", "min_review_seconds": 300},
    "negative_proof": {"decision": "art-decision", "exclude": ["identity_data", "biometric"]},
    "workflow_isolation": {},
}
_EPOCH = datetime(2022, 1, 1, tzinfo=UTC)
_HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in terms.PREFIXES.items())


def write_spec(folder: Path, name: str, checks: dict, **evidence: object) -> Path:
    spec = {"scenario": name, "evidence": evidence, "trust": "signers.yaml", "checks": checks}
    (folder / "signers.yaml").write_text(KEY.signers_yaml())
    (path := folder / f"{name}.yaml").write_text(json.dumps(spec, indent=2))
    return path


def bundle_paths(suffix: str = ".ttl") -> dict:
    others = {"statistics": {"prov": f"statistics{suffix}"}}
    return {
        "each": "runs/*",
        "envelopes": "envelope.json",
        "prov": f"prov{suffix}",
        "others": others,
    }


def write_bundles(
    folder: Path,
    count: int,
    faulty: float,
    suffix: str = ".ttl",
    faults: tuple = tuple(FIVE_CHECKS),
    *,
    alike: bool = True,
) -> Failures:
    """Bundles of about 130 triples. A faulty one breaks exactly one of the checks in `faults`.

    They have six structures, or each has its own unless they are `alike`.
    """
    random = Random(count)
    broken = sorted(random.sample(range(count), round(count * faulty)))
    fault_of = {number: faults[turn % len(faults)] for turn, number in enumerate(broken)}
    for number in range(count):
        (run := folder / f"runs/{number:05}").mkdir(parents=True)
        for name, data in _Case(random, number, fault_of.get(number), alike).files(suffix):
            (run / name).write_bytes(data)
    return {(f"runs/{number:05}", check) for number, check in fault_of.items()}


class _Case:
    """One decision: its sources, the steps that lead to it, and a physician's review."""

    def __init__(self, random: Random, number: int, fault: str | None, alike: bool) -> None:
        self.sensing_role = "sensing" if alike else f"sensing at bed {number}"
        self.random, self.number, self.fault = random, number, fault
        self.context_id = f"ctx-{random.getrandbits(96):024x}"
        zone = timezone(timedelta(hours=random.choice([0, 0, 1, -5, 9])))
        self.clock = (_EPOCH + timedelta(hours=number)).astimezone(zone)
        self.graph = GraphWriter(self.context_id, simulated=False)
        self.artifacts: list[RegistryEntry] = []
        self.hashes: dict[str, str] = {}

    def files(self, suffix: str) -> Iterator[tuple[str, bytes]]:
        sources = self._decide()
        graph = _in_format(self.graph.turtle(), suffix)
        envelope = signed(hashed_envelope(self._body(), graph), KEY)
        if self.fault == "integrity":
            envelope["scope"] = "edited after signing"
        yield "envelope.json", json.dumps(envelope, indent=2).encode()
        yield f"prov{suffix}", graph
        yield f"statistics{suffix}", _in_format(self._statistics(sources[0]), suffix)

    def _decide(self) -> list[str]:
        random, graph = self.random, self.graph
        sources = [f"ent-{self.number}-{n}" for n in range(random.randint(3, 5))]
        for source in sources:
            excluded = self.fault == "negative_proof" and source == sources[-1]
            kind = "biometric" if excluded else "source_document"
            self.hashes[source] = self._hash()
            graph.entity(
                source, kind, self.hashes[source], label=f"Record {random.getrandbits(20)}"
            )
        inputs = sources
        for step in [*["sensing", "extraction", "situation"][: random.randint(2, 3)], "decision"]:
            graph.agent(
                f"{step}-agent", self.sensing_role if step == "sensing" else step, human=False
            )
            self._act(f"act-{step}", f"{step}-agent", random.uniform(1, 40), inputs)
            self._produce(f"art-{step}", f"act-{step}", inputs)
            inputs = [f"art-{step}"]
        reviewer = f"did:hospital:physician-{random.randint(1, 40)}"
        graph.agent(reviewer, "physician_oversight", human=True)
        opened = [*sources, "art-decision"]
        for n, entity in enumerate(opened):
            hurried = self.fault == "temporal_oversight"
            seconds = random.uniform(2, 20) if hurried else random.uniform(110, 300)
            self._act(f"act-review-{n}", reviewer, seconds, [entity])
        if self.fault == "shacl":
            self.clock += timedelta(seconds=10)  # so that the case is still sealed after its review
            self._act("act-archive", "sensing-agent", -5, [])
        return sources

    def _act(self, name: str, agent: str, seconds: float, used: list[str]) -> None:
        start = self.clock + timedelta(seconds=self.random.uniform(0.1, 3))
        self.clock = start + timedelta(seconds=seconds)
        self.graph.activity(name, agent, start, self.clock, used, label=name[4:].title())

    def _produce(self, name: str, activity: str, inputs: list[str]) -> None:
        kind, content = "semantic_extraction", self._hash()
        self.graph.entity(name, kind, content, activity, inputs, label=name[4:].title())
        made = self.clock.isoformat()
        self.artifacts.append(
            RegistryEntry(artifact_id=name, type=kind, content_hash=content, timestamp=made)
        )

    def _statistics(self, patient_record: str) -> bytes:
        self.graph = GraphWriter(f"{self.context_id}-statistics", simulated=False)
        source = patient_record if self.fault == "workflow_isolation" else "ent-counts"
        # Two recorders may give one name to different things, so the content must be the same too.
        self.graph.entity(source, "tool_result", self.hashes.get(source) or self._hash())
        self.graph.agent("statistics-agent", "reporting", human=False)
        self._act("act-statistics", "statistics-agent", 4, [source])
        self.graph.entity("art-report", "tool_result", self._hash(), "act-statistics")
        return self.graph.turtle()

    def _body(self) -> Body:
        observations = [
            {"subject": "pii:tok-" + self._hash()[:12], "predicate": "lab_result", "object": value}
            for value in (round(self.random.uniform(1, 99), 2) for _ in range(4))
        ]
        return Body(
            context_id=self.context_id,
            producer=KEY.did,
            created_at=self.clock.isoformat(),
            scope="triage",
            semantic_payload=[{"@model": "UserML", "layers": {"observation": observations}}],
            artifacts_registry=self.artifacts,
            passed_artifact_pointer="art-decision",
            privacy=Privacy(pii_detached=True),
            compliance=Compliance(
                risk_level="high",
                human_oversight_required=True,
                forwarding_policy="semantic_forward",
            ),
        )

    def _hash(self) -> str:
        return f"{self.random.getrandbits(256):064x}"


def _in_format(turtle: bytes, suffix: str) -> bytes:
    if suffix == ".ttl":
        return turtle
    quads = pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE)
    return pyoxigraph.serialize(quads, format=FORMATS[suffix])


def write_large_graph(path: Path, triples: int, faults: int = 5) -> set[str]:
    """A pipeline of many steps, twelve triples each. Returns the activities that end too early."""
    random, steps = Random(triples), triples // 12
    broken = set(random.sample(range(1, steps), faults))
    with path.open("w") as file:
        file.write(_HEADER + "jh:art-0 a prov:Entity .\n")
        file.writelines(f'jh:agent-{n} a prov:Agent; jh:role "sensing" .\n' for n in range(50))
        for n in range(1, steps + 1):
            start = _EPOCH + timedelta(seconds=60 * n + random.random())
            end = start + timedelta(seconds=-9 if n in broken else random.uniform(1, 50))
            source = f"jh:art-{random.randrange(max(0, n - 100), n)}"
            file.write(
                f'jh:act-{n} a prov:Activity; rdfs:label "Step {n}"; prov:used {source};\n'
                f"  prov:wasAssociatedWith jh:agent-{random.randrange(50)};\n"
                f'  prov:startedAtTime "{start.isoformat()}"^^xsd:dateTime;\n'
                f'  prov:endedAtTime "{end.isoformat()}"^^xsd:dateTime .\n'
                f'jh:art-{n} a prov:Entity; rdfs:label "Output {n}";\n'
                f'  jh:artifactType "tool_result";\n'
                f'  jh:contentHash "{random.getrandbits(256):064x}";\n'
                f"  prov:wasGeneratedBy jh:act-{n}; prov:wasDerivedFrom {source} .\n"
            )
    return {f"act-{n}" for n in broken}


def write_lineage(path: Path, depth: int) -> None:
    """A decision whose most distant ancestor, `art-<depth>`, is biometric."""
    with path.open("w") as file:
        file.write(_HEADER + f'jh:art-{depth} a prov:Entity; jh:artifactType "biometric" .\n')
        file.writelines(
            f'jh:art-{n or "decision"} a prov:Entity; jh:artifactType "tool_result"; '
            f"prov:wasDerivedFrom jh:art-{n + 1} .\n"
            for n in range(depth)
        )
