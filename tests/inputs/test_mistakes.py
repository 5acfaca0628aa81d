"""A mistake gets one message with its file, line and cause, and is never green."""

import socket
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labtrust.documents import Document
from labtrust.errors import InputError
from labtrust.evidence.keys import SigningKey
from labtrust.scenario.spec import load_scenario
from tests.cli.invoke import labtrust
from tests.world import HIGH_RISK_CHECKS, World, audit_worlds, put, run_check, write_project

HEAD = "scenario: s\nevidence: {each: runs/*, prov: prov.ttl}\n"
WAIVER = HEAD + "checks: shacl\nwaivers:\n  - {owner: a, reason: b, expires: 2027-01-01, "
SPECS = {
    HEAD + "check: shacl": "s.yaml:3: check: unknown key 'check'; did you mean 'checks'?",
    HEAD
    + "checks:\n  integrety:": "s.yaml:4: checks.integrety: unknown check 'integrety'; did you mean 'integrity'?",
    HEAD
    + "checks:\n  shacl:\n    shape: x": "s.yaml:5: checks.shacl.shape: unknown key 'shape'; did you mean 'shapes'?",
    HEAD + "checks: {shacl: {shapes: x.ttl}}": "s.yaml:3: checks.shacl: x.ttl: no such file",
    HEAD + "checks: {shacl: {shapes: 'builtin:pro'}}": "did you mean 'builtin:prov'?",
    HEAD
    + "checks: shacl\nchecks: integrity": "s.yaml:4: the key 'checks' is repeated; it is first on line 3",
    HEAD + "checks: [shacl, shacl]": "the check 'shacl' is listed twice",
    HEAD
    + "risk_level: hihg": "s.yaml:3: risk_level: unknown risk level 'hihg'; did you mean 'high'?",
    **{
        HEAD
        + f"checks: {{temporal_oversight: {{min_review_seconds: {bad}}}}}": "s.yaml:3: checks.temporal_oversight.min_review_seconds: expected"
        for bad in (".nan", "NaN", "inf", "5:00", "-1", "false", "off", "")
    },
    HEAD + "checks: shacl\ntrust: gone.yaml": "s.yaml:4: trust: gone.yaml: no such file",
    HEAD + "checks: shacl\nplugins: runs/0/prov.ttl": "importing it raised SyntaxError",
    HEAD.replace("runs/*", "rums/*")
    + "checks: shacl": "s.yaml:2: evidence: rums/*: no folder matches this glob",
    "scenario: s\nchecks: shacl\nevidence: {prov: '*.ttl'}": "s.yaml:3: evidence: *.ttl: no file matches this glob",
    "scenario: s\nchecks: shacl\nevidence: {each: runs/*}": "name the evidence with `prov`, `envelopes` or both",
    "scenario: s\nchecks: shacl": "a scenario has either `evidence` or `pipeline`",
    HEAD.replace("}", ", timezone: Europe/Londn}")
    + "checks: shacl": "did you mean 'Europe/London'?",
    HEAD.replace("s\n", "../s\n", 1) + "checks: shacl": "s.yaml:1: scenario: a scenario's name is",
    WAIVER
    + "check: integrity, code: x}": "s.yaml:5: waivers.0.check: unknown check of this scenario",
    WAIVER + "check: shacl, code: nothing_examind}": "did you mean 'nothing_examined'?",
    WAIVER + "check: shacl, code: input_unusable}": "an error cannot be waived",
    WAIVER.replace("owner: a", "owner: ' '") + "check: shacl, code: x}": "waivers.0.owner",
    WAIVER.replace("expires: 2027-01-01, ", "")
    + "check: shacl, code: x}": "the key 'expires' is missing",
    "": "s.yaml: the file is empty",
    "- a": "s.yaml: expected keys and values",
    "scenario: s\n\tchecks: x": "s.yaml:2: not valid YAML",
    "a: 1\n---\nb: 2": "s.yaml:2: not valid YAML",
    "a: \x07": "s.yaml: not valid YAML",
    "a: " + "[" * 60 + "]" * 60: "nested deeper than the limit of 50",
    "a: &a [*a]": "nested deeper than the limit",
}


@pytest.mark.parametrize(("text", "said"), SPECS.items())
def test_in_a_spec(text, said):
    write_project(".")
    Path("s.yaml").write_text(text)
    result = labtrust("validate", "s.yaml")
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert said in result.output
    assert not Path("output").exists()


PRIVATE = SigningKey(b"p" * 32).to_text()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (PRIVATE, "this is a private key"),
        (
            f"# Ours\n\nsigners:\n  did:x:y:\n{' ' * 70}{PRIVATE}",
            "t.yaml:4: signers.did:x:y.0.key: this is a private key",
        ),
        (
            "signers: {did:x:y: AAAA}",
            "expected the base64 of a 32-byte Ed25519 public key, found 3 bytes",
        ),
        ("signers: {}", "it is empty"),
        ("signers: {a: {key: " + "A" * 43 + "=, revokd: true}}", "did you mean 'revoked'?"),
        (
            "signers: {a: {key: " + "A" * 43 + "=, not_after: '2027-01-01T10:00'}}",
            "the time has no zone",
        ),
    ],
)
def test_in_a_trust_file(text, said):
    Path("t.yaml").write_text(text)
    result = labtrust("validate", write_project("."), "--trust", "t.yaml")
    assert result.exit_code == 2
    assert said in result.output and PRIVATE[-20:] not in result.output


XML = '<!DOCTYPE r [{}]><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>'
EVIDENCE = [
    ("envelope.json", "", "the file is empty"),
    ("envelope.json", '{\n"context_id": "a', "line 2: not valid JSON: the file ends early"),
    (
        "envelope.json",
        '{"scope": "a",\n"scope": "b"}',
        'line 2: not valid JSON: Detected duplicate key "scope"',
    ),
    ("envelope.json", '{"a": NaN}', "NaN and Infinity are not JSON numbers"),
    ("envelope.json", '{"a": -Infinity}', "NaN and Infinity are not JSON numbers"),
    ("envelope.json", '{"a": 1e999, "proof": {"content_hash": "0"}}', "too large"),
    ("envelope.json", '{"a": "\\ud800"}', "not valid JSON"),
    ("envelope.json", "{}\n\n{}\n{", "line 4: not valid JSON"),
    ("envelope.json", "[" * 5000, "nested deeper than the limit"),
    ("envelope.json", '[{}, "text"]', "not an envelope: 1: expected keys and values"),
    ("envelope.json", '{}\n{"compliance": []}', "line 2: not an envelope: compliance"),
    ("envelope.json", '{"proof": {"signer": 5}}', "not an envelope: proof.signer"),
    ("envelope.json", b'{"a": "\xe9"}', "the text is not UTF-8"),
    ("prov.ttl", " \n", "the file is empty"),
    ("prov.ttl", "<a> <b> <c> .\n<a> <b>", "line 2: not valid Turtle"),
    ("prov.ttl", "<a> <b> " + "<<( <a> <b> " * 50000, "triple terms"),
    ("prov.ttl", "<a> <urn:labtrust:formatVersion> 99 .", "evidence format 99 is newer"),
    ("prov.tll", "<a> <b> <c> .", "did you mean '.ttl'?"),
    (
        "prov.jsonld",
        '{"@context": "http://127.0.0.1:9/c", "@id": "urn:a"}',
        "an audit fetches nothing",
    ),
    (
        "prov.jsonld",
        '{"@context": [{"@import": "http://127.0.0.1:9/c"}]}',
        "an audit fetches nothing",
    ),
    ("prov.jsonld", '{"@id": "urn:a", "used": {"@id": "urn:b"}}', "no @context maps 'used'"),
    (
        "prov.jsonld",
        '{"@id": "urn:a", "urn:p": {"@context": null, "used": {"@id": "urn:b"}}}',
        "no @context maps 'used'",
    ),
    ("prov.json", '{"entity": 5}', "not valid PROV-JSON"),
    ("prov.json", "5", "expected JSON-LD or PROV-JSON"),
    ("prov.rdf", XML.format('<!ENTITY x SYSTEM "secret.txt">'), "an XML entity must be plain text"),
]


@pytest.mark.parametrize(("name", "content", "said"), EVIDENCE, ids=[row[2] for row in EVIDENCE])
def test_in_evidence(monkeypatch, name, content, said):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    data = content.encode() if isinstance(content, str) else content
    result = run_check("integrity", World().then(name, lambda _: data))
    assert result.outcome == "error"
    assert said in result.findings[0].message
    assert result.findings[0].file == f"runs/0/{name}"


@pytest.mark.parametrize("link", ["runs/0/prov.ttl", "runs/1"])
def test_a_link_in_evidence_may_not_leave_the_project(link):
    World(1).write("outside")
    spec = write_project("project")
    path = Path("project", link)
    path.unlink(missing_ok=True)
    path.symlink_to(Path("outside" if link == "runs/1" else "outside/prov.ttl").absolute())
    result = labtrust("validate", spec)
    assert result.exit_code == 2
    assert "a link to outside" in result.output


def test_a_link_that_the_spec_names_is_followed():
    World().write("outside/0")
    spec = write_project("project", [])
    Path("project/runs").symlink_to(Path("outside").absolute())
    assert labtrust("validate", spec).exit_code == 0


def damaged(data):
    splices = st.tuples(st.integers(0, len(data)), st.integers(0, 12), st.binary(max_size=3))
    return splices.map(lambda s: data[: s[0]] + s[2] + data[s[0] + s[1] :])


ALL_CHECKS = {name: {} for name in HIGH_RISK_CHECKS}
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["predicate", "object", "@model", "layers", "mainpart", "layer"]),
            inner,
            max_size=3,
        )
    ),
)
FIELDS = [
    *World().bodies["main"],
    *(
        "proof",
        "proof.signature",
        "proof.content_hash",
        "provenance_ref.prov_digest",
        "privacy.feature_suppression",
    ),
    *(
        "semantic_payload.0.layers",
        "semantic_payload.0.layers.observation.0",
        "semantic_payload.0.mainpart",
    ),
    *("artifacts_registry.0.artifact_id", "artifacts_registry.0.type", "compliance.risk_level"),
]


@settings(max_examples=settings().max_examples * 3)
@given(st.data())
def test_no_damage_to_evidence_crashes_a_check_or_passes_integrity(data):
    world = World()
    name = data.draw(st.sampled_from(["prov.ttl", "envelope.json"]))
    original = world.files()[name]
    if name == "prov.ttl" or data.draw(st.booleans()):
        changed = data.draw(damaged(original))
        world.then(name, lambda _: changed)
    else:
        field, value = data.draw(st.sampled_from(FIELDS)), data.draw(JSON)
        world.rewrite(lambda envelope: put(envelope, field, value))
    record = audit_worlds([world], ALL_CHECKS)
    assert record.checks.keys() == ALL_CHECKS.keys()
    if name == "prov.ttl":
        assert record.checks["integrity"].passed == (world.files()[name] == original)


@settings(max_examples=settings().max_examples * 3)
@given(st.data())
def test_no_damage_to_a_spec_raises_anything_but_an_input_error(data):
    waiver = {
        "check": "shacl",
        "code": "nothing_examined",
        "owner": "a",
        "reason": "b",
        "expires": "2027-01-01",
    }
    path = write_project(
        ".", checks={"temporal_oversight": {"review_within": "PT4H"}}, waivers=[waiver]
    )
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    try:
        assert load_scenario(Document.read(path), path).plan.checks
    except InputError as error:
        assert error.file is not None
