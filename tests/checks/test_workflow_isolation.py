from dataclasses import replace

from labtrust.evidence.bundle import File, WorkflowFiles
from tests.checks.tables import assert_caught, assert_covers_every_code, assert_passes, cases
from tests.world import PREFIXES, World, audit_worlds, run_check, sha256

CHECK = "workflow_isolation"
MODEL = ':m :artifactType "model_version" ; :contentHash #m .'
EMPTY = f'"{sha256("[]")}"'


def in_equity(turtle):
    return lambda w: w.add(turtle, "equity")


def later_id(envelope):
    return [envelope, envelope | {"context_id": "later"}]


def with_third(world, turtle):
    bundle = world.bundle()
    third = WorkflowFiles(prov=[File("third.ttl", (PREFIXES + turtle).encode())])
    return replace(bundle, others={**bundle.others, "third": third})


BREAKS = {
    "a typed entity": ("shared_entity", in_equity(":scan a prov:Entity .")),
    "an entity that one graph leaves untyped": (
        "shared_entity",
        in_equity(":count prov:used :scan ."),
    ),
    "an entity that both leave untyped": (
        "shared_entity",
        lambda w: w.add(":read prov:used :x .").add(":count prov:used :x .", "equity"),
    ),
    "a qualified use": (
        "shared_entity",
        in_equity(":count prov:qualifiedUsage [ prov:entity :scan ] ."),
    ),
    "a mention outside PROV": ("shared_entity", in_equity(":report rdfs:seeAlso :advice .")),
    "a description outside PROV": ("shared_entity", lambda w: w.add(':census rdfs:label "seen" .')),
    "a registry entry": (
        "shared_entity",
        lambda w: w.set("artifacts_registry.0.artifact_id", "scan", "equity"),
    ),
    "between two other workflows": (
        "shared_entity",
        lambda w: with_third(w, ":x prov:used :census ."),
    ),
    "an activity": ("shared_activity", in_equity(":report prov:wasGeneratedBy :decide .")),
    "a hash under another id": ("shared_content", lambda w: w.swap("#census", "#scan", "equity")),
    "a hash in the registry": (
        "shared_content",
        lambda w: w.set("artifacts_registry.0.content_hash", f"sha256:{w.hash('scan')}", "equity"),
    ),
    "content of another bundle's main workflow": (
        "shared_content",
        lambda w: [w, World(1).swap("#census", f'"{w.hash("scan")}"', "equity")],
    ),
    "an allowed type that only one workflow gives it": (
        "shared_entity",
        in_equity(':scan :artifactType "model_version" .'),
        {"allow_shared": "model_version"},
    ),
    "a context id": ("shared_context_id", lambda w: w.set("context_id", "ctx-0", "equity")),
    "an empty other workflow": ("empty_workflow", lambda w: w.graph("", "equity")),
    "an empty main workflow": ("empty_workflow", lambda w: w.graph("")),
    "a workflow of agents alone": (
        "empty_workflow",
        lambda w: w.graph(":analyst a prov:Agent .", "equity"),
    ),
    "one workflow": ("no_other_workflow", lambda w: replace(w.bundle(), others={})),
    "an entity and an activity": (
        "shared_entity shared_activity",
        in_equity(":decide prov:used :scan ."),
    ),
    "an activity that is only mentioned": (
        "shared_activity",
        in_equity(":report rdfs:seeAlso :decide ."),
    ),
    "the other's activity mentioned": (
        "shared_activity",
        lambda w: w.add(":advice rdfs:seeAlso :count ."),
    ),
    "an entity with its hash": ("shared_entity", in_equity(":scan :contentHash #scan .")),
    "a context id in later envelopes": (
        "shared_context_id",
        lambda w: w.rewrite(later_id).rewrite(later_id, "equity_envelope.json"),
    ),
}

UNUSUAL = {
    "as it is": lambda w: w,
    "a shared agent": in_equity(":count prov:wasAssociatedWith :physician ."),
    "the same fragment in another namespace": in_equity(":count prov:used ex:scan ."),
    "blank nodes with one label": lambda w: w.add(":read prov:used _:x .").add(
        ":count prov:used _:x .", "equity"
    ),
    "two empty hashes": lambda w: w.swap("#scan", '""').swap("#census", '""', "equity"),
    "no context ids": lambda w: w.set("context_id", ...).set("context_id", ..., "equity"),
    "an allowed type": (
        lambda w: w.add(MODEL + ":decide prov:used :m .").add(MODEL, "equity"),
        {"allow_shared": "model_version"},
    ),
    "an allowed id": (in_equity(":count prov:used :scan ."), {"allow_shared": "scan"}),
    "two empty lists": lambda w: w.swap("#scan", EMPTY).swap("#census", EMPTY, "equity"),
    "one workflow's content in two bundles": lambda w: [
        w,
        World(1).swap("#scan", f'"{w.hash("scan")}"'),
    ],
    "what one bundle's workflow took from the same workflow of another": lambda w: [
        w.add(':scan lt:borrowedFrom "ctx-1" .'),
        World(1),
    ],
    "three workflows": lambda w: with_third(w, ":x prov:used :y ."),
    "a workflow of entities alone": lambda w: w.graph(":census a prov:Entity .", "equity"),
    "a workflow of activities alone": lambda w: w.graph(":count a prov:Activity .", "equity"),
    "the same text as an input": lambda w: w.add(':read prov:used "x" .').add(
        ':count prov:used "x" .', "equity"
    ),
}


@cases(BREAKS)
def test_a_break_is_caught(case):
    assert_caught(CHECK, case)


@cases(UNUSUAL)
def test_valid_evidence_passes(case):
    assert_passes(CHECK, case)


def test_every_code_has_a_break():
    assert_covers_every_code(CHECK, BREAKS)


def test_the_evidence_lists_what_is_shared():
    assert run_check(CHECK, World().add(":count prov:used :scan .", "equity")).evidence == {
        "workflow_a_entities": 4,
        "workflow_b_entities": 3,
        "shared_entities": ["scan"],
    }


def test_each_copy_is_a_finding_so_that_a_waiver_of_one_hides_no_other():
    copies = ":a :contentHash #scan . :b :contentHash #scan . :c :contentHash #advice ."
    result = run_check(CHECK, World().add(copies, "equity"))
    assert sorted(finding.subject for finding in result.findings) == ["a", "b", "c"]


def test_what_is_shared_within_a_bundle_is_reported_once_and_hides_nothing_else():
    first = (
        World()
        .swap("#census", "#scan", "equity")
        .add(':report lt:borrowedFrom "ctx-0" .', "equity")
    )
    second = World(1).swap("#census", f'"{first.hash("findings")}"', "equity")
    third = World(2).swap("#census", f'"{first.hash("scan")}"', "equity")
    found = run_check(CHECK, [first, second, third]).findings
    assert sorted((it.bundle[-1], it.subject) for it in found) == [
        ("0", "census"),
        ("0", "report"),
        ("1", "census"),
    ]


def test_the_reports_say_what_may_be_shared():
    record = audit_worlds([World()], {CHECK: {"allow_shared": "model_version"}})
    assert "except model_version" in record.checks[CHECK].message
    assert "The workflows may share model_version: the spec allows it." in record.notes
