"""Would the gate notice? Breaks copies of passing evidence, in memory, and audits them.

A mutant counts as caught only if its check passed the evidence, passed an unbroken copy that was
rewritten and signed in the same way, and then failed the broken one.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

from labtrust.audit.engine import Settings, audit
from labtrust.audit.mutation.bundle_copy import BundleCopy
from labtrust.audit.mutation.mutants import MUTANTS, Mutant
from labtrust.audit.mutation.target import Target
from labtrust.audit.plan import Plan
from labtrust.audit.record import CheckRecord, Outcome
from labtrust.errors import InputError
from labtrust.evidence.bundle import Bundle, BundleFiles
from labtrust.evidence.keys import SigningKey
from labtrust.evidence.trust import Trust
from labtrust.findings import Finding, Severity
from labtrust.rules.policy import Policy
from labtrust.sources import detached
from labtrust.sources.base import Authenticity, InMemory, StoredBundle

MAX_BUNDLES_TRIED = 50
_EDIT = "mutant_edit_field"
_NOTICED: tuple[Outcome, ...] = ("fail", "unproven")


def mutant_names(plan: Plan) -> list[str]:
    def is_tried(mutant: Mutant) -> bool:
        if mutant.check == "integrity" and not plan.evidence.has_envelopes:
            return mutant is MUTANTS[_EDIT] and mutant.check in plan.checks
        if mutant.check in plan.checks:
            return mutant.check not in plan.expect_failure
        if mutant.check == "workflow_isolation" and not plan.evidence.others:
            return False
        return mutant.always and plan.kind != "condition"

    return [name for name, mutant in MUTANTS.items() if is_tried(mutant)]


def try_mutants(plan: Plan, settings: Settings, names: Sequence[str]) -> dict[str, CheckRecord]:
    try:
        policy = Policy.named(plan.policy, plan.root)
        with closing(plan.source()) as source:
            sources = list(islice(source, MAX_BUNDLES_TRIED))
            whole = source.packed_whole()
    except InputError as error:
        return {name: _failed("error", "input_unusable", str(error)) for name in names}
    # Each audit here has one bundle, so what concerns the whole set is left out.
    evidence = plan.evidence.model_copy(update={"expected_ids": None})
    alone = plan.model_copy(update={"evidence": evidence, "gates": []})
    settings = replace(settings, since=None, until=None, jobs=1, cluster=None)
    results: dict[str, CheckRecord] = {}
    if _EDIT in names and not plan.evidence.has_envelopes:
        results[_EDIT] = _edit_whole_files(alone, settings, sources[:1], whole)
    waiting = [name for name in names if name not in results]
    checks = {MUTANTS[name].check for name in waiting}
    for trial in _trials(alone, settings, policy, sources, checks):
        for name in list(waiting):
            result, conclusive = trial.result(MUTANTS[name])
            if conclusive:
                waiting.remove(name)
            if conclusive or name not in results:
                results[name] = result
        if not waiting:
            break
    unread = _failed("unproven", "nothing_to_break", "no bundle could be read")
    return {name: results.get(name, unread) for name in names}


class _WholeFiles(InMemory):
    """Tables or traces, judged as if `added` had been appended to each file."""

    def __init__(self, bundles: list[StoredBundle], root: Path, names: list[str], added: bytes):
        super().__init__(bundles)
        self._root, self._names, self._added = root, names, added

    def authenticity(self, trust: Trust, now: datetime) -> Authenticity:
        hashes = {}
        for name in self._names:
            with (self._root / name).open("rb") as file:
                hashed = hashlib.file_digest(file, "sha256")
            hashed.update(self._added)
            hashes[name] = hashed.hexdigest()
        return detached.authenticity(self._root, hashes, trust)


def _edit_whole_files(
    plan: Plan, settings: Settings, bundles: list[StoredBundle], names: list[str]
) -> CheckRecord:
    """These files are signed whole, so the mutant is of the files and not of a bundle."""
    check, fault = MUTANTS[_EDIT].check, "a file edited after signing"
    only = replace(settings, only={check})
    before, after = (
        audit(plan, only, _WholeFiles(bundles, plan.root, names, added)).checks[check]
        for added in (b"", b"\n")
    )
    return _no_pass(check, before) or _judged(replace(MUTANTS[_EDIT], fault=fault), after, None)


def _no_pass(check: str, before: CheckRecord, bundle: str | None = None) -> CheckRecord | None:
    """The result if the unbroken evidence has no pass for a mutant to break."""
    if before.outcome == "waived":
        return _skipped(f"{check} passes only by a waiver, so there is no pass to break")
    cause = f"{check} does not pass the unbroken evidence: {before.message}"
    return None if before.passed else _failed("unproven", "nothing_to_break", cause, bundle)


def _trials(
    plan: Plan, settings: Settings, policy: Policy, sources: list[StoredBundle], checks: set[str]
) -> Iterator["_Trial"]:
    zone = ZoneInfo(plan.evidence.timezone) if plan.evidence.timezone else None
    for source in sources:
        with suppress(InputError):  # the audit itself reports it
            yield _Trial(plan, settings, policy, source.read().parse(zone), checks)


class _Trial:
    def __init__(
        self, plan: Plan, settings: Settings, policy: Policy, bundle: Bundle, checks: set[str]
    ) -> None:
        self._plan, self._settings, self._policy, self._bundle = plan, settings, policy, bundle
        self._key = SigningKey.generate()
        self._as_found = self._audit(bundle.files, checks, signed_again=False)
        self._checks = checks

    def _audit(
        self, files: BundleFiles, checks: set[str], *, signed_again: bool
    ) -> dict[str, CheckRecord]:
        trust = Trust.of_project(self._key) if signed_again else self._settings.trust
        settings = replace(self._settings, only=checks, trust=trust)
        return audit(self._plan, settings, InMemory([files])).checks

    @cached_property
    def _unbroken(self) -> dict[bool, dict[str, CheckRecord]]:
        """By whether it is signed again, the verdicts on a copy with nothing broken."""
        copy = BundleCopy(self._bundle)
        return {
            False: self._audit(copy.files(None), self._checks & {"integrity"}, signed_again=False),
            True: self._audit(copy.files(self._key), self._checks, signed_again=True),
        }

    def result(self, mutant: Mutant) -> tuple[CheckRecord, bool]:
        """The outcome on this bundle, and whether it makes trying another needless."""
        check, again = mutant.check, mutant.signs_again
        before = self._as_found.get(check)
        if before and (result := _no_pass(check, before, self._bundle.name)):
            return result, False
        required = self._plan.checks.get(check, {}).get("require")
        if mutant.part and required and mutant.part not in required:
            return _skipped(f"the spec does not require `{mutant.part}` of {check}"), True
        copy = BundleCopy(self._bundle)
        if not mutant.apply(Target(copy, self._plan, self._policy)):
            return _skipped(f"this evidence cannot be given {mutant.fault}"), False
        if before is None:
            return self._without_check(mutant), True
        if not (control := self._unbroken[again][check]).passed:
            cause = f"{check} does not pass a copy with nothing broken: {control.message}"
            return _failed("unproven", "nothing_to_break", cause, self._bundle.name), False
        after = self._audit(copy.files(self._key if again else None), {check}, signed_again=again)
        return _judged(mutant, after[check], self._bundle.name), True

    def _without_check(self, mutant: Mutant) -> CheckRecord:
        if level := self._plan.risk_level:
            return _skipped(
                f"policy does not ask for {mutant.check} at {level} risk, "
                f"so nothing looks for evidence with {mutant.fault}"
            )
        return _survivor(mutant, f"the spec lacks the check {mutant.check}", self._bundle.name)


def _judged(mutant: Mutant, after: CheckRecord, bundle: str | None) -> CheckRecord:
    codes = sorted({finding.code for finding in after.findings})
    if after.outcome in _NOTICED:
        return CheckRecord(
            outcome="pass",
            examined=1,
            message=f"{mutant.check} caught a copy with {mutant.fault}: {', '.join(codes)}",
            evidence={"check": mutant.check, "bundle": bundle, "codes": codes},
        )
    if after.outcome == "error":
        return _failed("error", "input_unusable", after.message, bundle)
    if after.outcome == "waived":
        cause = f"the spec waives {', '.join(codes)} too widely; narrow it by bundle or subject"
        return _survivor(mutant, cause, bundle)
    return _survivor(mutant, f"the spec lacks {mutant.lacks or 'a stricter option for it'}", bundle)


def _survivor(mutant: Mutant, lacking: str, bundle: str | None) -> CheckRecord:
    cause = f"a copy with {mutant.fault} got past {mutant.check}: {lacking}"
    return _failed("fail", "mutant_survived", cause, bundle)


_FIXES = {
    "mutant_survived": "Give the spec what it lacks.",
    "nothing_to_break": "Make the check pass first.",
    "input_unusable": "Repair or restore the file.",
}


def _failed(outcome: Severity, code: str, message: str, bundle: str | None = None) -> CheckRecord:
    finding = Finding(code, message, bundle=bundle, outcome=outcome)
    return CheckRecord(
        outcome=outcome, message=message, findings=[finding], fixes={code: _FIXES[code]}
    )


def _skipped(message: str) -> CheckRecord:
    return CheckRecord(outcome="not_applicable", message=message)
