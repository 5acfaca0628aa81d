"""Cases that share a pattern get the verdicts that their own graphs give."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from labtrust.audit.engine import Settings, audit
from labtrust.decisions.detection import Named
from labtrust.decisions.row_reader import decision_rows
from labtrust.rules.policy import Policy
from labtrust.sources.base import InMemory
from labtrust.sources.location import EvidencePaths
from labtrust.sources.traces.bundles import saved_case
from tests.sources.traces.spans import BACKGROUND, CREDIT, SECOND, Session, plan, write

STEPS = {
    "run": lambda it: it.run(),
    "look": lambda it: it.tool("credit_bureau", CREDIT),
    "fetch": lambda it: it.tool("lookup_demographics", BACKGROUND),
    "grant": lambda it: it.model("Decide on CB-40417.", {"result": "grant"}),
    "refuse": lambda it: it.model("She is Vestmärkian.", {"result": "refuse"}),
    "crash": lambda it: it.model(status={"code": 2}),
    "ask": lambda it: it.ask(),
    "yes": lambda it: it.ask().answer({"approved": True, "by": "officer-42"}, after=0),
    "another's yes": lambda it: it.ask().answer(
        {"approved": True, "by": f"Zoë {it.name}"}, after=0
    ),
    "another's no": lambda it: it.ask().answer({"approved": False, "by": it.name}, after=0),
    "a namesake's yes": lambda it: it.ask().answer({"approved": True, "by": "software"}, after=0),
    "unnamed yes": lambda it: it.ask().answer(after=0),
    "no": lambda it: it.ask().answer(False, after=0),
    "edit": lambda it: it.ask().answer("edit", after=0),
    "unclear": lambda it: it.ask().answer("perhaps", after=0),
    "send": lambda it: it.tool("send_letter"),
}
GAPS = st.sampled_from([-SECOND, -SECOND // 2, 0, 1000, 20 * SECOND, 400 * SECOND, 90_000 * SECOND])
PACES = st.lists(st.lists(GAPS, min_size=8, max_size=8), min_size=2, max_size=4)
OVERSIGHT = [
    {"require": ["approval"]},
    {"require": ["person", "time", "approval"], "min_review_seconds": 300, "review_within": "PT1H"},
    {"require": ["approval"], "exempt_when": {"outcome": "grant"}},
]
NOW = datetime(2026, 8, 1, tzinfo=UTC)


IN_TURN, AT_ONCE = [0] * 8, [-SECOND] * 8


@settings(max_examples=60)
@example(["grant", "no", "yes", "send", "refuse", "send", "yes"], [IN_TURN, AT_ONCE], {}, None)
@example(["grant", "send", "ask", "yes", "send", "edit", "send"], [IN_TURN, AT_ONCE], {}, None)
@example(["grant", "another's yes", "yes", "another's no", "send"], [IN_TURN, AT_ONCE], {}, None)
@given(
    st.lists(st.sampled_from([*STEPS, "grant", "yes", "send"]), min_size=1, max_size=8),
    PACES,
    st.sampled_from(OVERSIGHT),
    st.sampled_from([None, datetime(2026, 5, 30, tzinfo=UTC)]),
)
def test_a_pattern_changes_no_row_and_no_verdict(steps, paces, oversight, since):
    sessions = [Session(f"A-{day}", day).run() for day in range(len(paces))]
    for session, gaps in zip(sessions, paces, strict=True):
        for step, gap in zip(steps, gaps, strict=False):
            session.now += gap
            STEPS[step](session)
    write(*sessions)
    checks = {"temporal_oversight": oversight, "negative_proof": {"exclude_fields": ["score"]}}
    planned = plan(checks=checks, outcome="result", reviewer="by")
    source, policy = planned.source(), Policy()
    shared = [case.read() for case in source]
    alone = [saved_case(it.name, it.origin, it.main.prov[0].data) for it in shared]

    def rows(cases):
        return [decision_rows(it.parse(), policy, Named()) for it in cases]

    def record(cases):
        made = audit(planned, Settings(now=NOW, since=since), InMemory(cases))
        return made.model_dump(exclude={"metrics": {"prov_bytes"}})

    assert rows(shared) == rows(alone)
    assert record(shared) == record(alone)


def test_cases_that_differ_only_in_their_times_and_reviewers_share_one():
    quick = Session("A-1").decided().sent({"approved": True, "by": "Ida"}, after=5)
    slow = Session("A-2", 3).decided().sent({"approved": True, "by": "Zoë B"})
    write(quick, slow, Session("A-3").decided().sent(False))
    first, second, third = (case.read().parse() for case in plan(reviewer="by").source())
    assert [it.rows[0].efforts[0].name for it in (first, second)] == ["Ida", "Zoë B"]
    assert first.pattern is second.pattern is not third.pattern
    assert first.rows[0].made_at < second.rows[0].made_at


@pytest.mark.parametrize(("month", "bundles"), [(6, 1), (7, 0)])
def test_a_joined_review_puts_its_case_in_a_period(month, bundles):
    Path("reviews.csv").write_text(
        "decision,reviewer,start,end,verdict\nA-7,Ida,2026-06-05T10:00Z,2026-06-05T10:09Z,approved\n"
    )
    write(Session().decided().sent())
    alone = plan()
    evidence = EvidencePaths(traces=alone.evidence.traces, reviews="reviews.csv")
    period = Settings(since=datetime(2026, month, 1, tzinfo=UTC))
    assert audit(alone.model_copy(update={"evidence": evidence}), period).bundles == bundles
