from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from labtrust import Facts, Recorder, RecordingError, SigningKey
from labtrust.evidence.facts import vocabularies_for
from labtrust.files import canonical_json
from labtrust.recorder.content import content_hash
from labtrust.rules.policy import Policy
from tests.recorder.cases import (
    KEY,
    PHYSICIAN,
    audited,
    decide,
    envelope,
    everything_written,
    new_recorder,
    said,
)

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)


def test_content_is_stored_only_when_asked():
    with new_recorder(risk_level="low") as recorder:
        recorder.source("note", b"private note")
        with recorder.step("draft", "note") as step:
            step.output("private draft", Facts(risk_assessment="low"))
            kept = step.output("public summary", keep=True)
    assert "private" not in everything_written()
    assert said("ent-note", "contentHash") == [sha256(b"private note").hexdigest()]
    stored = Path("case", envelope()["artifacts_registry"][1]["storage_ref"]).read_bytes()
    assert (stored, sha256(stored).hexdigest()) == (b"public summary", kept.content_hash)


def test_the_hash_of_facts_recomputes_from_the_envelope_and_ignores_later_edits():
    with new_recorder() as recorder, recorder.step("a") as step:
        facts = Facts(lab_result=[1])
        artifact = step.output(facts)
        facts["lab_result"].append(2)
    [item] = envelope()["semantic_payload"]
    assert item["layers"] == {"observation": [{"predicate": "lab_result", "object": [1]}]}
    assert sha256(canonical_json(item)).hexdigest() == artifact.content_hash


@dataclass
class Reading:
    values: object


@pytest.mark.parametrize(
    ("value", "same"),
    [
        ({"b": 1, "a": (2,)}, '{"a":[2],"b":1}'),
        (Reading(np.array([1.5])), '{"values":[1.5]}'),
        (Reading(set("hgfedcba")), '{"values":["a","b","c","d","e","f","g","h"]}'),
        ({"x": float("nan"), 2: {"b", "a"}}, '{"2":["a","b"],"x":"nan"}'),
        ([NOON], '["2026-01-05T12:00:00Z"]'),
        (b"caf\xc3\xa9", "café"),
    ],
)
def test_values_hash_as_their_sorted_json(value, same):
    assert content_hash(value) == sha256(same.encode()).hexdigest()


def test_hashing_never_uses_up_an_iterator_in_a_dataclass():
    values = iter([1, 2])
    with pytest.raises(RecordingError, match="cannot hash a list_iterator"):
        content_hash(Reading(values))
    assert list(values) == [1, 2]


def test_the_hash_of_a_reviews_file_depends_on_its_content():
    hashes = set()
    for text in ("approved", "rejected"):
        Path("note").write_text(text)
        recorder = new_recorder(None, context_id="case")
        with recorder.review(decide(recorder), reviewer=PHYSICIAN) as review:
            hashes.add(review.output(Path("note")).content_hash)
    assert len(hashes) == 2


def test_a_path_hashes_as_its_file():
    Path("scan").write_bytes(b"pixels")
    assert content_hash(Path("scan")) == content_hash(b"pixels")


@pytest.mark.parametrize(
    ("forwarding", "expected"),
    [("semantic_forward", {"situation": "acute_episode"}), ("raw_forward", "raw text")],
)
def test_the_forwarding_policy_decides_what_the_next_step_sees(forwarding, expected):
    recorder = new_recorder(forwarding=forwarding)
    with recorder.step("first") as step:
        step.output("raw text", {"situation": "acute_episode"})
    with recorder.step("second") as step:
        assert step.use("first") == expected
    assert recorder.seal().envelope["compliance"]["forwarding_policy"] == forwarding


def test_semantic_forwarding_refuses_an_output_without_facts():
    recorder = new_recorder()
    with recorder.step("first") as step:
        step.output("raw text")
    with recorder.step("second") as step, pytest.raises(RecordingError, match="states no facts"):
        step.use("first")


def detach(**changes):
    recorder = new_recorder(None, suppress="Patient-Name", **changes)
    with recorder.step("first") as step:
        step.output(Facts(demographic=[{"patientName": "SECRET"}], patient_name="SECRET"))
    with recorder.step("second") as step:
        return recorder, step.use("first")


def test_suppressed_features_are_tokens_in_the_payload_and_for_the_next_step():
    recorder, forwarded = detach(forwarding="raw_forward")
    token = forwarded["patient_name"]
    assert forwarded["demographic"] == [{"patientName": token}]
    assert recorder.vault == {token: "SECRET"}
    recorder.seal().write(Path("case"))
    assert "SECRET" not in everything_written()
    assert envelope()["privacy"]["pii_detached"] is True
    assert audited(["pii_detachment"]) == {}


Field = Enum("Field", {"MRN": "record_number"}, type=str)


class Series:
    """Like a row of a pandas table, whose `tolist` leaves the labels out."""

    def items(self):
        return iter([("record_number", "SECRET")])

    def tolist(self):
        return ["SECRET"]


@pytest.mark.parametrize(
    "facts",
    [
        {Field.MRN: "SECRET"},
        {"demographic": {Field.MRN: "SECRET"}},
        {"demographic": {Enum("Plain", {"MRN": "record_number"}).MRN: "SECRET"}},
        {"demographic": {b"record_number": "SECRET"}},
        {"demographic": namedtuple("Row", "record_number")("SECRET")},
        {"demographic": Series()},
    ],
)
def test_a_suppressed_feature_is_found_however_its_name_is_held(facts):
    with new_recorder(suppress="record_number") as recorder, recorder.step("a") as step:
        step.output(Facts(facts))
    assert "SECRET" not in everything_written()
    assert list(recorder.vault.values()) == ["SECRET"]


def test_a_token_stays_the_same_in_a_later_part():
    with new_recorder(suppress="patient_name") as recorder, recorder.step("first") as step:
        first = step.output(Facts(patient_name="SECRET"))
    with Recorder.resume("case", key=KEY) as later, later.step("second") as step:
        assert step.output(step.use("first")).facts == first.facts


def test_another_recorders_facts_are_detached_before_they_are_forwarded():
    with new_recorder(None).step("first") as step:
        foreign = step.output(Facts(patient_name="SECRET"))
    recorder = new_recorder(None, suppress="patient_name")
    with recorder.step("second") as step:
        token = step.use(foreign)["patient_name"]
    assert recorder.vault == {token: "SECRET"}


def test_tokens_depend_on_the_key():
    changes = [{}, {}, {"key": SigningKey.generate()}, {"token_key": b"k" * 16}]
    first, again, *others = (detach(**change)[1]["patient_name"] for change in changes)
    assert first == again
    assert len({first, *others}) == 3


@pytest.mark.parametrize(
    ("scope", "selected"),
    [
        ("healthcare_treatment_recommendation", ["healthcare"]),
        ("Product recommendation for Healthcare", ["recommendation"]),
        ("credit-finance", ["finance"]),
        ("discredit", []),
    ],
)
def test_the_earliest_telling_word_of_a_scope_selects_its_vocabulary(scope, selected):
    assert vocabularies_for(scope, Policy().vocabularies) == selected


def test_a_policy_overlay_gives_a_project_its_own_vocabulary():
    Path("policy.yaml").write_text("vocabularies: {claims: {observation: [claim_amount]}}")
    recorder = new_recorder(scope="claims_desk", policy="policy.yaml")
    with recorder, recorder.step("read") as step:
        step.output(Facts(claim_amount=5))
    assert audited(["semantic_conformance"], policy="policy.yaml") == {}


def test_a_number_that_cannot_be_written_is_refused_at_once_and_the_case_is_kept():
    with new_recorder() as recorder, recorder.step("score") as step:
        with pytest.raises(RecordingError, match="4,000 digits"):
            step.output(Facts(risk_score=10**5000))
        score = step.output(Facts(risk_score=10**3999))
    assert envelope()["artifacts_registry"][0]["content_hash"] == score.content_hash
