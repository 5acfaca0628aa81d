"""Audits one plan: one pass over its bundles, then each check's conclusion and outcome."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any

from labtrust.audit.attestation import by_item
from labtrust.audit.attestation_check import judge_attestation
from labtrust.audit.conclusions import Concluder
from labtrust.audit.examiner import Examined, Examiner, as_finding
from labtrust.audit.excerpts import Withheld
from labtrust.audit.exhibit import Exhibit
from labtrust.audit.gates import judge_gates
from labtrust.audit.inputs import Inputs
from labtrust.audit.masking import Mask
from labtrust.audit.parallel import map_on_spare_cores, ordered_map
from labtrust.audit.plan import Plan
from labtrust.audit.progress import with_progress
from labtrust.audit.record import CheckRecord, Input, Metrics, ScenarioRecord
from labtrust.audit.settings import Settings as Settings
from labtrust.audit.tally import Tally
from labtrust.audit.unread_files import UnreadFiles
from labtrust.audit.verdicts import Judge
from labtrust.checks import registry
from labtrust.checks.base import Conclusion, Context
from labtrust.checks.decision_options import DecisionOptions
from labtrust.decisions.detection import Named
from labtrust.errors import InputError
from labtrust.evidence.keys import find_signer
from labtrust.evidence.trust import Trust
from labtrust.sources.base import InMemory, Scope, Source, StoredBundle, no_anchor
from labtrust.wording import counted

MAX_BATCH = 100
OUT_OF_MEMORY = "ran out of memory; audit a shorter period, use fewer --jobs, or add memory"


def audit(
    plan: Plan, settings: Settings | None = None, source: Source | None = None
) -> ScenarioRecord:
    """Audit the plan's own evidence, or `source` in its place."""
    settings = settings or Settings()
    with suppress(MemoryError):
        return _audited(plan, settings, source)
    # Out here, since the exception holds on to all that the audit had in memory.
    return unusable(plan, settings, InputError(OUT_OF_MEMORY))


def _audited(plan: Plan, settings: Settings, source: Source | None) -> ScenarioRecord:
    with ExitStack() as stack:
        try:
            if source is None:
                empty = plan.excerpt and not plan.excerpt.bundles and not plan.evidence.ledger
                source = InMemory([]) if empty else plan.source()
                stack.callback(source.close)
            prepared = _Audit(plan, source, settings)
        except InputError as error:
            return unusable(plan, settings, error)
        return prepared.run()


def unusable(plan: Plan, settings: Settings, error: InputError) -> ScenarioRecord:
    """The record of a plan whose audit could not be done: every check is an `error`."""
    judge, conclusion = Judge(plan, settings.now), Conclusion("", {}, [as_finding(error)])
    checks = {
        name: judge.verdict(name, 0, conclusion, {}) for name in settings.selected(plan.items)
    }
    return blank_record(plan, checks)


def blank_record(plan: Plan, checks: dict[str, CheckRecord], **more: Any) -> ScenarioRecord:
    same = {"scenario", "kind", "label", "axes", "expected_because", "risk_level", "notes"}
    return ScenarioRecord(
        **plan.model_dump(include=same) | more,
        attestations=by_item(plan.attestations),
        checks=checks,
        left_out=[name for name in plan.items if name not in checks],
    )


class _Audit:
    def __init__(self, plan: Plan, source: Source, settings: Settings) -> None:
        self._plan, self._settings, self._source = plan, settings, source
        self._inputs = inputs = Inputs(plan)
        self._performance = inputs.performance()
        self._names = settings.selected(plan.checks)
        self._expected = inputs.expected_ids()
        files, without_files = inputs.option_files(self._names)
        self._context = Context(
            settings.now,
            inputs.policy(),
            self._trust(),
            plan.risk_level,
            files,
            settings.since,
            settings.until,
            settings.read_at if settings.pinned else None,
        )
        self._examiner = Examiner(
            {name: plan.checks[name] for name in self._names if name not in without_files},
            self._context,
            plan.evidence.timezone,
            plan.evidence.has_envelopes,
        )
        self._unprepared = without_files | self._examiner.unusable
        source.narrow(self._scope())
        self._total = len(source)
        inputs.add_shared(source.shared_files(), source.digests())
        self._notes = [*plan.notes, *source.notes()]
        self._tally = Tally(self._examiner.checks)
        self._mask = Mask(self._context.policy, names_are_ids=plan.evidence.ledger is not None)
        self._withheld = Withheld(plan, self._mask)
        self._unread = UnreadFiles(plan)

    def _trust(self) -> Trust:
        plan, settings = self._plan, self._settings
        named = settings.trust or (plan.root / plan.trust if plan.trust else None)
        if isinstance(named, Path):
            return self._inputs.trust(named)
        return named or settings.own_trust or Trust.of_project(find_signer())

    def _scope(self) -> Scope:
        context, checks = self._context, self._examiner.checks.values()
        return Scope(
            context.trust,
            context.policy,
            context.since,
            context.until,
            deadlines=[wait for check in checks if (wait := check.options.deadline())],
            neighbours=any(check.across_bundles and not check.authenticates for check in checks),
            anchor=self._settings.anchor or no_anchor,
            named=self._named(),
            excerpt=self._plan.excerpt is not None,
        )

    def _named(self) -> Named:
        options = (check.options for check in self._examiner.checks.values())
        named = (given.named for given in options if isinstance(given, DecisionOptions))
        return next(filter(any, named), Named())

    def run(self) -> ScenarioRecord:
        plan, tally = self._plan, self._tally
        for examined in with_progress(self._examine_all(), self._total, "Auditing", "bundles"):
            self._add(examined)
        if self._expected:
            self._expected.outside(self._source.known_ids())
        judge = Judge(plan, self._settings.now, self._mask)
        checks = self._verdicts(judge)
        if gates := self._settings.selected(gate.name for gate in plan.gates):
            checks |= {name: gate for name, gate in judge_gates(plan).items() if name in gates}
        attested = by_item(plan.attestations)
        for name in self._settings.selected(attested):
            checks[name] = judge_attestation(attested[name], plan.root, self._settings.now)
        of_a_period = self._withheld.applies and bool(self._settings.since or self._settings.until)
        self._withheld.applies |= self._inputs.withhold_list(of_a_period=of_a_period)
        record = self._record(checks, judge)
        flagged = {it.bundle for check in checks.values() for it in check.findings if it.bundle}
        if state := self._source.ledger_state(tally.judged, flagged):
            record.ledger, sha256 = state
            if record.ledger.extract and sha256:
                record.inputs.append(Input(record.ledger.extract, "evidence", sha256))
        record.excerpt = self._withheld.excerpt(record)
        if self._inputs.more:
            record.set_aside("inputs", self._inputs.more)
        if judge.overflow:
            record.set_aside("findings", judge.overflow)
            more = counted(len(judge.overflow), "more finding")
            record.notes.append(f"The record is full: {record.overflow['findings']} has {more}.")
        return record

    def _add(self, examined: Examined) -> None:
        self._mask.learn(examined.personal_ids)
        self._tally.add(examined)
        # A laboratory's log is read by the order of the bundles, so none can be left out.
        if examined.in_period or self._plan.evidence.log:
            self._inputs.add_evidence(examined.inputs)
            if not examined.is_whole_folder:
                self._unread.add_bundle(examined.name, examined.inputs)
        elif examined.inputs:
            self._withheld.applies = True
        if self._expected and examined.in_period:
            self._expected.judged(examined.context_ids)
        elif self._expected:
            self._expected.outside(examined.context_ids)

    def _record(self, checks: dict[str, CheckRecord], judge: Judge) -> ScenarioRecord:
        plan, tally = self._plan, self._tally
        levels = self._context.policy.risk_levels.values() if plan.kind != "condition" else ()
        in_policy = plan.evidence.relevant(name for level in levels for name in level.checks)
        sizes = dict(zip(Metrics.model_fields, tally.sizes, strict=False))
        if kept := tally.unverified_dates:
            said = "audited only for want of verified dates outside the period"
            self._notes.append(f"{counted(kept, 'bundle')} {said}.")
        return blank_record(
            plan,
            checks,
            not_requested=[name for name in in_policy if name not in plan.checks],
            notes=[*self._notes, *self._withheld.notes()],
            bundles=tally.bundles,
            bundles_outside_period=self._all_bundles() - tally.bundles,
            bundles_with_unverified_dates=kept,
            expected=self._expected and self._withheld.expected(self._expected)[0],
            simulated=tally.simulated,
            trust=self._context.trust.source,
            unsigned_files=list(tally.unsigned),
            more_unsigned_files=tally.more_unsigned,
            packed_whole=[*self._source.packed_whole(), *self._inputs.tables],
            waivers=judge.waivers(),
            metrics=Metrics(**sizes, performance=self._performance),
            exhibits=list(map(self._mask.exhibit, self._exhibits(checks))),
            inputs=self._inputs.listed(),
            more_inputs=len(self._inputs.more),
            **self._unread.fields(self._inputs.listed(), self._context.policy.identifiers),
        )

    def _all_bundles(self) -> int:
        excerpt = self._plan.excerpt
        return (
            self._total + self._source.unread() + (excerpt.bundles_outside_period if excerpt else 0)
        )

    def _examine_all(self) -> Iterator[Examined]:
        columns = None if self._expected else self._examiner.columns_read()
        if columns is not None and (classes := self._source.alike(columns, self._scope())):
            return starmap(self._examiner.of_class, classes)
        jobs, cluster = self._settings.jobs, self._settings.cluster
        size = max(1, min(MAX_BATCH, self._total // (4 * (jobs or 2))))
        stream = map(_in_memory, self._source) if cluster else iter(self._source)
        batches = iter(lambda: list(islice(stream, size)), [])
        if not cluster and self._total < 2 * MAX_BATCH:
            jobs = 1  # starting a worker takes longer than this many bundles
        # A user's own check may be known to this process only.
        if jobs is None and not cluster and self._examiner.checks.keys() <= registry.SHIPPED.keys():
            done = map_on_spare_cores(self._examiner, batches, self._total // size)
        else:
            done = ordered_map(self._examiner, batches, 1 if jobs is None else jobs, cluster)
        return chain.from_iterable(done)

    def _verdicts(self, judge: Judge) -> dict[str, CheckRecord]:
        concluder = Concluder(
            self._plan,
            self._source,
            self._examiner,
            self._tally,
            self._withheld,
            self._expected,
            self._all_bundles(),
            self._notes,
        )
        return {
            name: judge.verdict(
                name, 0, Conclusion("", {}, [as_finding(self._unprepared[name])]), {}
            )
            if name in self._unprepared
            else concluder.verdict(name, judge)
            for name in self._names
        }

    def _exhibits(self, checks: dict[str, CheckRecord]) -> list[Exhibit]:
        from labtrust.audit.exhibit_choice import exhibits

        return exhibits(
            checks,
            self._examiner.checks.values(),
            self._context,
            lambda name: self._examiner.parsed(self._source.find(name)),
            self._tally.first_bundle,
            is_condition=self._plan.kind == "condition",
        )


def _in_memory(stored: StoredBundle) -> StoredBundle:
    """A cluster's workers may have no shared disk. One that cannot be read fails there too."""
    with suppress(InputError):
        return stored.read()
    return stored
