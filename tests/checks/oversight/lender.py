"""A lender that records its cases, and tables of what it might do with them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from labtrust import Facts
from labtrust.audit.engine import Settings, audit
from tests.recorder.cases import FILES, new_recorder, plan_of

CHECK = "temporal_oversight"
START, DAY = datetime(2026, 9, 1, tzinfo=UTC), 86_400
FIRST, SECOND = "did:bank:first", "did:bank:second"
APPROVALS_EXEMPT = {"exempt_when": {"credit_decision": "approve"}}
APPROVE = Facts(credit_decision="approve")


def during(start, seconds=2):
    began = START + timedelta(seconds=start)
    return {"start": began, "end": began + timedelta(seconds=seconds)}


class Lender:
    def __init__(self, name):
        self.recorder = new_recorder(f"cases/{name}", clock=None)
        self.form = self.load("form")
        self._others = []

    def other_case(self):
        self._others.append(Lender(f"other{len(self._others)}"))
        return self._others[-1]

    def audited(self, options, now=30 * DAY, pinned=False):
        for lender in (self, *self._others):
            lender.recorder.seal()
        plan = plan_of([CHECK], FILES | {"each": "cases/*"}, options={CHECK: options})
        return audit(plan, Settings(START + timedelta(seconds=now), pinned))

    def load(self, name, **more):
        return self.recorder.source(name, {"income": 100, "ref": name}, **more)

    def decide(self, *uses, at=0, says="decline", name="decision"):
        with self.recorder.decision(name, *(uses or [self.form]), **during(at)) as step:
            return step.output(Facts(credit_decision=says))

    def review(self, subject, *opened, at=60, seconds=360, by=FIRST, says="approved"):
        with self.recorder.review(subject, reviewer=by, **during(at, seconds)) as review:
            for source in opened or [self.form]:
                review.open(source)
            return review.override(says) if isinstance(says, Facts) else review.output(says)

    def step(self, *uses, at, name="work", supports=None, **marks):
        with self.recorder.step(name, *uses, **during(at), **marks) as step:
            return step.output({"made at": at}, supports=supports)

    def act(self, *uses, at):
        return self.step(*uses, at=at, acts=True)

    def time_out(self, form):
        with suppress(TimeoutError), self.recorder.decision("other", form, **during(6)):
            raise TimeoutError

    def batch(self):
        forms = [self.load(f"form{n}") for n in range(3)]
        decisions = [self.decide(form, name=form.id) for form in forms]
        return forms, decisions, self.step(*decisions, at=10, acts=False)


class Workflows:
    """A decorator that lists a workflow with the codes that it must get."""

    def __init__(self):
        self.all = []

    def __call__(self, codes="", now=30 * DAY, pinned=False, **options):
        def listed(work):
            case = (work, set(codes.split()), options, now, pinned)
            self.all.append(pytest.param(case, id=work.__name__))

        return listed


def assert_gets_its_codes(workflow):
    work, codes, *how = workflow
    lender = Lender("main")
    work(lender)
    result = lender.audited(*how).checks[CHECK]
    found = {it.code for it in result.findings}
    assert (found, result.passed) == (codes, not codes), result.findings
