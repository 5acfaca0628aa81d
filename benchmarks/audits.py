"""Audits: many bundles, one large graph, deep lineage, and the use of several cores.

Every run's verdicts are compared with the faults that were put in, on both sides.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.audit_inputs import (
    FIVE_CHECKS,
    KEY,
    Failures,
    bundle_paths,
    write_bundles,
    write_large_graph,
    write_lineage,
    write_spec,
)
from benchmarks.measure import LABTRUST, PYTEST, PYTHON, Cost, Row, measure
from labtrust.shipped import SHAPES

BUNDLES = 2_000
PEER = Path(__file__).with_name("audit_peer.py")
SHIPPED_SHAPES, OWN_SHAPES = SHAPES / "prov.ttl", Path(__file__).with_name("audit_shapes.ttl")
ENVIRONMENT = {"LABTRUST_SIGNING_KEY": KEY.to_text()}
_IN_PYTHON = (
    "import labtrust, sys; sys.exit(labtrust.validate(sys.argv[1], out=sys.argv[2]).exit_code)"
)
OTHER_CHECKS = {
    "artifact_registry": {},
    "semantic_conformance": {"vocabulary": "healthcare"},
    "forwarding_policy": {},
    "pii_detachment": {},
}


def _ours(spec: Path, expected: set, *options: str, through: str = "the CLI") -> Cost:
    """`expected` has the failures by bundle and check, or for one graph the subjects."""
    out = Path(tempfile.mkdtemp(dir=spec.parent)) / "run"
    in_pytest = [option.replace("--", "--labtrust-", 1) for option in (f"--out={out}", *options)]
    command = {
        "pytest": [PYTEST, f"--labtrust-spec={spec}", *in_pytest],
        "the CLI": [LABTRUST, "validate", spec, "--out", out, *options],
        "the library": [PYTHON, "-c", _IN_PYTHON, spec, out],
    }[through]
    cost = measure(command, spec.parent, int(bool(expected)), ENVIRONMENT)
    (scenario,) = json.loads((out / "validation_report.json").read_bytes())["scenarios"]
    found = {
        (finding["bundle"], name) if scenario["bundles"] > 1 else finding["subject"]
        for name, check in scenario["checks"].items()
        for finding in check.get("findings", [])
    }
    _require(found, expected, "labtrust")
    return cost


def _peer(work: str, evidence: Path, shapes: Path, expected: set) -> Cost:
    with tempfile.TemporaryDirectory() as keys:
        Path(keys, f"{KEY.did.replace(':', '_')}.pub").write_bytes(KEY.public)
        cost = measure([PYTHON, PEER, work, evidence, shapes], env={"JHCONTEXT_KEYSTORE_DIR": keys})
    found = json.loads(cost.output.splitlines()[-1])
    _require({tuple(each) if work == "bundles" else each for each in found}, expected, "the peer")
    return cost


def _require(found: set, expected: set, side: str) -> None:
    if found != expected:
        raise RuntimeError(f"{side} gave the wrong verdict for {sorted(found ^ expected)[:10]}")


def _faster(
    work: str, ours: Cost, peer: Cost, times: int = 10, half_the_memory: bool = False
) -> Row:
    ratio, memory = peer.cpu / ours.cpu, ours.peak_mb / peer.peak_mb
    said = f"{ratio:.1f} times faster ({peer.wall / ours.wall:.1f} by the wall clock)"
    target, met = f"{times} times", ratio >= times
    if half_the_memory:
        said, target = f"{said}, {memory:.2f} of the memory", f"{target}, 0.5 of the memory"
        met &= memory <= 0.5
    return Row(work, str(ours), str(peer), said, target, met)


def _grown(work: str, large: Cost, small: Cost) -> Row:
    ratio = large.cpu / small.cpu
    said = f"{ratio:.1f} times the time, {large.peak_mb / small.peak_mb:.1f} times the memory"
    return Row(work, str(large), f"a tenth: {small}", said, "at most 12 times", ratio <= 12)


def _five_checks(folder: Path, count: int, faulty: float, **more) -> tuple[Path, Failures]:
    expected = write_bundles(folder, count, faulty, **more)
    paths = bundle_paths(more.get("suffix", ".ttl"))
    return write_spec(folder, "five", FIVE_CHECKS, **paths), expected


def _against_the_peer(work: str, spec: Path, shapes: Path, expected: set) -> Iterator[Row]:
    peer = _peer("bundles", spec.parent, shapes, expected)
    for through in ("pytest", "the CLI", "the library"):
        # Ours is a tenth as long as the peer's, so one run of it is that much noisier.
        runs = [_ours(spec, expected, through=through) for _ in range(5)]
        ours = sorted(runs, key=lambda cost: cost.cpu)[2]
        yield _faster(f"{BUNDLES:,} bundles, {work}, through {through}", ours, peer, times=12)


def _with_own_shapes(folder: Path) -> Path:
    checks = FIVE_CHECKS | {"shacl": {"shapes": str(OWN_SHAPES)}}
    return write_spec(folder, "own", checks, **bundle_paths())


def own_shapes(folder: Path) -> Iterator[Row]:
    expected = write_bundles(folder, BUNDLES, 0.01)
    return _against_the_peer("own shapes", _with_own_shapes(folder), OWN_SHAPES, expected)


def shipped_shapes(folder: Path) -> Iterator[Row]:
    spec, expected = _five_checks(folder, BUNDLES, 0.01)
    return _against_the_peer("shipped shapes", spec, SHIPPED_SHAPES, expected)


def unlike_bundles(folder: Path) -> Iterator[Row]:
    """The worst case for sharing work: no two bundles have one structure."""
    expected = write_bundles(folder, BUNDLES, 0.01, alike=False)
    return _against_the_peer("no two alike", _with_own_shapes(folder), OWN_SHAPES, expected)


def large_graph(folder: Path) -> Iterator[Row]:
    """pySHACL takes twelve minutes over a million triples, so it gets a tenth of that."""
    spec, costs = write_spec(folder, "large", {"shacl": {}}, prov="prov.ttl"), []
    for triples in (1_000_000, 100_000):
        expected = write_large_graph(folder / "prov.ttl", triples)
        costs.append(_ours(spec, expected))
    peer = _peer("graph", folder / "prov.ttl", SHIPPED_SHAPES, expected)
    yield _faster("One graph of 100,000 triples", costs[1], peer, half_the_memory=True)
    yield _grown("One graph of a million triples", *costs)


def growth(folder: Path) -> Iterator[Row]:
    costs = []
    for depth in (100_000, 10_000):
        write_lineage(folder / "prov.ttl", depth)
        checks = {name: FIVE_CHECKS[name] for name in ("shacl", "negative_proof")}
        costs.append(_ours(write_spec(folder, "deep", checks, prov="prov.ttl"), {f"art-{depth}"}))
    yield _grown("Lineage 100,000 deep", *costs)


def cores(folder: Path) -> Iterator[Row]:
    """The default must shorten a large audit, and must not slow a small one."""
    for count, least in ((BUNDLES, 0.95), (10 * BUNDLES, 1.3)):
        written = _five_checks(folder / str(count), count, 0.01)
        for interface in ("pytest", "the CLI"):
            rounds = [
                [_ours(*written, *jobs, through=interface) for jobs in ([], ["--jobs=1"])]
                for _ in range(3 if count == BUNDLES else 1)
            ]
            default, one = (min(runs, key=lambda it: it.wall) for runs in zip(*rounds, strict=True))
            ratio = one.wall / default.wall
            yield Row(
                f"{count:,} bundles on the machine's cores, through {interface}",
                f"{default.wall:.2f} s wall",
                f"one job: {one.wall:.2f} s wall",
                f"{ratio:.2f} times as fast, for {default.cpu / one.cpu:.2f} times the CPU",
                f"{least} times",
                ratio >= least,
            )


def breadth(folder: Path) -> Iterator[Row]:
    spec, expected = _five_checks(folder, BUNDLES, 0.01)
    usual = _ours(spec, expected)

    def beside_usual(work: str, cost: Cost) -> Row:
        ratio = f"{cost.cpu / usual.cpu:.1f} times the time"
        return Row(f"{BUNDLES:,} bundles, {work}", str(cost), f"five checks: {usual}", ratio)

    half = _five_checks(folder / "half", BUNDLES, 0.5)
    yield beside_usual("half of them faulty", _ours(*half))
    half = _five_checks(folder / "shacl", BUNDLES, 0.5, faults=("shacl",))
    yield beside_usual("half of them failing `shacl`", _ours(*half))
    for name, options in (FIVE_CHECKS | OTHER_CHECKS).items():
        alone = write_spec(folder, name, {name: options}, **bundle_paths())
        its_faults = {(bundle, check) for bundle, check in expected if check == name}
        yield beside_usual(f"`{name}` alone", _ours(alone, its_faults))
    for suffix in (".trig", ".nt", ".nq", ".rdf", ".jsonld"):
        written = _five_checks(folder / suffix[1:], BUNDLES, 0.01, suffix=suffix)
        yield beside_usual(f"graphs as `{suffix}`", _ours(*written))


PARTS = {
    part.__name__: part
    for part in (own_shapes, shipped_shapes, unlike_bundles, large_graph, growth, cores, breadth)
}


def rows(*parts: str) -> Iterator[Row]:
    for name in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            yield from PARTS[name](Path(folder))
