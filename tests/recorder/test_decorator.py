import asyncio

import pytest

from labtrust import Facts, RecordingError, recorded
from tests.recorder.cases import audited, envelope, new_recorder, review, said


@recorded(type="tool_result")
def read(labs):
    return Facts(lab_result=labs["potassium"])


@recorded("decision", decides=True, model="triage-2", agent="did:x:triage", ignore="client")
async def triage(readings, client, limit=6.0):
    await asyncio.sleep(0)
    return Facts(risk_assessment=max(reading["lab_result"] for reading in readings) > limit)


def record(**extra):
    with new_recorder() as recorder:
        readings = [read(recorder.source("labs", {"potassium": value})) for value in (4.0, 6.4)]
        decision = asyncio.run(triage(readings, client=object(), **extra))
        review(recorder)
    return decision


def test_decorated_functions_get_values_and_return_artifacts():
    assert record().value == {"risk_assessment": True}
    assert said("art-decision", "prov:wasDerivedFrom") == ["art-read", "art-read-2"]
    assert said("act-decision", "prov:wasAssociatedWith") == ["did:x:triage"]
    first, _, decision, _ = envelope()["artifacts_registry"]
    assert (first["type"], decision["model"]) == ("tool_result", "triage-2")
    assert audited() == {}


def test_an_undeclared_argument_leaves_the_negative_proof_unproven():
    assert record(limit=7.0).value == {"risk_assessment": False}
    assert audited(["negative_proof"]) == {"negative_proof": {"untyped_ancestor"}}


def test_an_artifact_that_is_a_default_is_an_input():
    with new_recorder() as recorder:
        identity = recorder.source("name", "A name", type="identity_data")

        @recorded(decides=True)
        def decision(labs, name=identity):
            return Facts(risk_assessment=bool(name))

        decision(recorder.source("labs", 6.4))
    assert audited(["negative_proof"]) == {"negative_proof": {"excluded_type"}}


def test_artifacts_are_found_at_any_depth_and_other_containers_are_left_alone():
    log = []
    log.append(log)

    @recorded(ignore="options")
    def gather(**options):
        assert options["log"] is log
        return options["scans"]

    with new_recorder() as recorder:
        assert gather(scans=[(recorder.source("ct", "pixels"),)], log=log).value == [("pixels",)]
    assert said("act-gather", "prov:used") == ["ent-ct"]


def test_a_method_that_raises_is_recorded():
    class Service:
        @recorded()
        def fetch(self, *, documents):
            raise LookupError(documents["first"])

    with pytest.raises(LookupError, match="text"), new_recorder() as recorder:
        Service().fetch(documents={"first": recorder.source("note", "text")})
    assert said("act-fetch", "lt:failed") == ["LookupError"]
    assert said("act-fetch", "prov:used") == ["ent-note"]


def test_mistakes_are_named():
    with pytest.raises(RecordingError, match="none of its arguments is an Artifact"):
        read({"potassium": 6.4})
    with pytest.raises(RecordingError, match="did you mean 'client'"):
        recorded(ignore=["clinet"])(lambda client: None)
    with pytest.raises(RecordingError, match="parentheses"):
        recorded(read)
