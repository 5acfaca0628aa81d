"""The laboratory checks on thin logs, doubtful rosters, misused tokens and several faults at once."""

import json

import pytest

from labtrust.evidence.bundle import Bundle, BundleFiles, WorkflowFiles
from labtrust.lab.people.roster import SYSTEM
from labtrust.rdf.tidy_turtle import read_tidy
from labtrust.rules.lab.events import Chain
from labtrust.rules.lab.policy import ENTRY_TOKEN
from labtrust.sources.episode_log import log_parts
from tests.checks.lab.test_log_checks import first, rewritten
from tests.lab.auditing import (
    KEY,
    LOG_CHECKS,
    bundle_of,
    codes,
    episode_of,
    findings,
    lines_of,
    make_check,
)

SUPERVISOR, SUPERVISORS_KEY = 'lt:agentId "supervisor_0"', 'lt:keyId "key-supervisor_0"'


def with_graph(old, new):
    turtle = episode_of().files(KEY)["prov.ttl"].decode()
    assert old in turtle
    return bundle_of(episode_of(), prov=turtle.replace(old, new).encode())


def appended(*events, **setup):
    """A shift with more lines at its end, where they unsettle no signature."""
    return rewritten(episode_of(**setup), lambda lines: lines.extend(lines[-1] | e for e in events))


def act(agent, action, **more):
    return {"agent_id": agent, "action_type": action, **more}


def subjects(check, bundle, **options):
    return sorted(finding.subject for finding in findings(check, bundle, **options))


@pytest.mark.parametrize(
    ("said", "more", "expected"),
    [
        (SUPERVISORS_KEY, "lt:revoked true", {"approval_missing"}),
        (SUPERVISORS_KEY, "lt:revoked false, true", {"approval_missing"}),
        (SUPERVISORS_KEY, "lt:revoked false", set()),
        (SUPERVISORS_KEY, "lt:notAfterSeconds 1, 99999", {"approval_missing"}),
        (SUPERVISORS_KEY, "lt:notAfterSeconds 99999", set()),
        (SUPERVISOR, "a prov:SoftwareAgent", {"approval_missing"}),
    ],
)
def test_an_approval_needs_a_person_with_a_live_key(said, more, expected):
    assert codes("dual_approval", with_graph(said, f"{said} ; {more}")) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('lt:agentId "runner_0"', SUPERVISOR),
        ('lt:keyId "key-runner_0"', SUPERVISORS_KEY),
        ("lt:policyFingerprint", "lt:other"),
    ],
)
def test_a_roster_that_is_ambiguous_or_incomplete_binds_nothing(old, new):
    assert codes("invariants", with_graph(old, new)) == {"log_unbound"}


@pytest.mark.parametrize("check", LOG_CHECKS)
def test_a_bundle_that_names_no_log_is_unproven(check):
    assert codes(check, Bundle(BundleFiles("episode", WorkflowFiles()))) == {"log_missing"}


@pytest.mark.parametrize("check", ["audit_trail", "dual_approval", "invariants"])
def test_one_line_without_its_arguments_leaves_a_log_unproven(check):
    assert codes(check, rewritten(episode_of(), lambda x: x[-1].pop("args"))) == {"log_too_thin"}


def test_a_minimal_log_still_shows_who_acted_outside_their_role():
    minimal = {"log_granularity": "minimal"}
    assert codes("authorization", appended(**minimal)) == set()
    bundle = appended(
        act("runner_0", "RELEASE_RESULT"), act("reception_0", "RELEASE_RESULT"), **minimal
    )
    assert subjects("authorization", bundle) == ["reception_0", "runner_0"]


def test_a_thin_log_is_followed_past_a_roster_change_that_gives_its_arguments():
    change = act(SYSTEM, "UPDATE_ROSTER", args={"person": "runner_0", "role_id": "none"})
    bundle = appended(change, act("runner_0", "MOVE"), log_granularity="minimal")
    assert subjects("authorization", bundle) == ["runner_0"]


def test_a_forbidden_action_is_found_after_other_breaches():
    bundle = appended(act("lis", "VERIFY_LOG", signature="AAAA"), act("runner_0", "RELEASE_RESULT"))
    assert codes("authorization", bundle) == {"agent_unverified", "action_not_permitted"}
    assert subjects("invariants", bundle) == ["INV-FLOW-001", "INV-RBAC-001", "INV-SIG-001"]
    assert subjects(
        "audit_trail",
        appended(
            act("lis", "VERIFY_LOG", signature="AAAA"), act("runner_0", "TICK", signature="AAAA")
        ),
    ) == ["lis", "runner_0"]


def test_a_breach_of_another_rule_is_no_fault_of_a_signature_a_role_or_a_token():
    bundle = appended(act("runner_0", "MOVE"))
    assert [check for check in LOG_CHECKS if findings(check, bundle)] == ["invariants"]


def test_a_blocked_release_is_not_a_release():
    bundle = appended(act("lis", "RELEASE_RESULT", args={"specimen_id": "S9999"}, status="BLOCKED"))
    assert codes("audit_trail", bundle) == set()


@pytest.mark.parametrize(("action", "expected"), [("NOOP", []), ("TICK", ["runner_0"])])
def test_only_doing_nothing_needs_no_signature(action, expected):
    bundle = appended(act("runner_0", action, signature=None), strict_signatures=True)
    assert subjects("audit_trail", bundle, require_signatures=True) == expected


def test_each_misuse_of_a_token_is_a_finding():
    used = first(lines_of(episode_of()), action_type="START_RUN_OVERRIDE")
    bundle = appended(
        act("supervisor_0", "REVOKE_TOKEN", args={"token_id": used["token_refs"][0]}),
        act(
            used["agent_id"],
            used["action_type"],
            token_refs=used["token_refs"],
            args=used["args"] | {"specimen_id": "S0002"},
            t_s=99999,
        ),
    )
    rules = sorted(finding.message.split()[4] for finding in findings("dual_approval", bundle))
    assert rules == ["INV-TOK-002:", "INV-TOK-003:", "INV-TOK-005:", "INV-TOK-006:"]


def test_only_tokens_that_need_two_people_are_counted():
    check = make_check("dual_approval")
    decided = sum(
        1 for line in lines_of(episode_of()) if line["emits"] in (["MINT_TOKEN"], ["REFUSE_TOKEN"])
    )
    assert check.examine(bundle_of(episode_of())).examined == decided > 1
    entry = {"token_id": "T999", "token_type": ENTRY_TOKEN, "subject": "runner_0"}
    bundle = appended(act("lis", "REQUEST_TOKEN", args=entry), act("lis", "MINT_TOKEN", args=entry))
    assert check.examine(bundle).examined == decided
    bundle = appended(act("lis", "REVOKE_TOKEN", args={"token_id": "T000"}))
    assert check.examine(bundle).examined == decided


def test_a_result_that_the_log_never_released_fails_in_any_envelope():
    envelope = json.loads(episode_of().files(KEY)["envelope.json"])
    invented = [{"mainpart": {"predicate": "lab_result", "subject": name}} for name in "YZ"]
    both = json.dumps([envelope, envelope | {"semantic_payload": invented}])
    assert subjects("audit_trail", bundle_of(episode_of(), envelope=both.encode())) == ["Y", "Z"]


def test_a_line_that_is_chained_and_is_not_json_is_malformed():
    bundle = bundle_of(episode_of(), Chain().link(b"{nonsense}"))
    assert codes("audit_trail", bundle) == {"line_malformed"}


def test_a_log_is_replayed_again_under_another_policy():
    bundle, check = bundle_of(episode_of()), make_check("authorization")
    assert not check.examine(bundle).findings
    check.policy = check.policy.model_copy(deep=True)
    check.policy.access.permitted.clear()
    assert check.examine(bundle).findings


def test_the_evidence_adds_up_every_bundle():
    accepted = [line for line in lines_of(episode_of()) if line["status"] == "ACCEPTED"]
    signed = sum(bool(line.get("signature")) for line in accepted)
    check = make_check("audit_trail")
    summary = check.examine(bundle_of(episode_of())).summary
    assert check.conclude({"a": summary, "b": summary}, {}).evidence == {
        "lines": 2 * len(lines_of(episode_of())),
        "signatures_verified": 2 * signed,
        "unsigned_actions": 2 * (len(accepted) - signed),
    }


def test_findings_name_who_approved_who_might_have_acted_and_how_often():
    def said(check, **setup):
        return " ".join(it.message for it in findings(check, bundle_of(episode_of(**setup))))

    assert "found approval by supervisor_0; expected" in said("dual_approval", dual_approval="off")
    assert "took under 5 s" in said("dual_approval", approval_time_s=4)
    twice = appended(*[act("runner_0", "VERIFY_LOG")] * 2)
    [finding] = findings("authorization", twice)
    assert finding.message.endswith(
        "(and 1 more line): found VERIFY_LOG by runner_0; expected ROLE_INFORMATION_SYSTEM"
    )


def test_each_episode_gets_its_own_lines_of_a_log_and_the_last_takes_what_is_left(tmp_path):
    first, second = b'{"a":1}\n{"seed":1}\n', b'{"seed":2}\n{"added":1}\n'
    (tmp_path / "log").write_bytes(first + second)
    parts = [part.read(str(tmp_path)) for part in log_parts(tmp_path, "log", 2)]
    assert [(part.data, part.first_line) for part in parts] == [(first, 1), (second, 3)]


def test_a_shifts_graphs_take_the_quick_way_through_the_parser():
    assert all(read_tidy(it.turtle.decode()) for it in episode_of().workflows.values())
