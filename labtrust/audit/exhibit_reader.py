"""Draws up one decision's exhibit, from the same rows and counted time as the checks use."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from labtrust.audit.exhibit import (
    Exhibit,
    GivenVerdict,
    Kind,
    Node,
    Overseer,
    Oversight,
    Remark,
    Span,
)
from labtrust.checks.base import Check, Context
from labtrust.checks.decision_options import DecisionOptions
from labtrust.checks.oversight.cases import Reviewer
from labtrust.checks.oversight.check import TemporalOversight
from labtrust.decisions import times
from labtrust.decisions.reading import read_decisions
from labtrust.decisions.row_reader import decision_rows
from labtrust.decisions.rows import DecisionRow
from labtrust.evidence.bundle import Bundle
from labtrust.findings import Finding
from labtrust.rdf import terms
from labtrust.rdf.graph import reachable
from labtrust.rdf.terms import Term

MAX_SPANS = 14
MAX_NODES = 14
MAX_REVIEWERS = 6
MAX_REMARKS = 40
MAX_NAME_LENGTH = 200


class Placed(NamedTuple):
    check: str
    position: int
    finding: Finding

    @property
    def remark(self) -> Remark:
        return Remark(check=self.check, position=self.position)


class ExhibitReader:
    def __init__(
        self,
        bundle: Bundle,
        findings: Sequence[Placed],
        checks: Sequence[Check[Any, Any]],
        context: Context,
    ) -> None:
        self._bundle, self._findings, policy = bundle, findings, context.policy
        self._graph, self._prov = bundle.main.graph, bundle.main.prov
        self._masked = policy.identifiers.masked
        self._check = next((it for it in checks if isinstance(it, TemporalOversight)), None)
        options = (it.options for it in (self._check, *checks) if it)
        named = next((it for it in options if isinstance(it, DecisionOptions)), DecisionOptions())
        self._rows = decision_rows(bundle, policy, named.named)
        found = read_decisions(bundle.main, policy.roles, named.named).decisions
        self._makers = {it.entity: sorted(it.activities) for it in found}
        self._about: dict[Term, list[Placed]] = {}
        for it in findings:
            if it.finding.subject:
                self._about.setdefault(self._graph.resolve(it.finding.subject), []).append(it)

    def exhibit(self, finding: Finding | None = None) -> Exhibit | None:
        """The decision that the finding concerns, or else the most reviewed."""
        if not self._rows:
            return None
        row = self._most_telling(finding)
        upstream = self._upstream(row.entity)
        ancestors = [node for node in upstream if self._is_ancestor(node)]
        lineage = self._lineage(row.entity, ancestors)
        oversight, reviewers = self._oversight(row)
        kinds = self._kinds(row, upstream)
        spans = self._spans(row, kinds, reviewers)
        nodes = dict.fromkeys([row.entity, *kinds, *ancestors])
        remarks = [it.remark for node in nodes for it in self._about.get(node, ())]
        context_id = self._bundle.main.context_id
        return Exhibit(
            bundle=self._masked(self._bundle.name),
            context_id=context_id and self._masked(context_id),
            codes=sorted({_code(it.finding) for it in self._findings}),
            decisions=len(self._rows),
            remarks=remarks[:MAX_REMARKS],
            oversight=oversight,
            spans=sorted(spans[:MAX_SPANS], key=lambda span: (span.start, span.end)),
            spans_left_out=len(spans[MAX_SPANS:]),
            spans_without_times=len(kinds) - len(spans),
            other_activities=sum(it not in kinds for it in self._prov.activities),
            lineage=lineage,
            ancestors_left_out=len(ancestors) + 1 - len(lineage),
        )

    def _most_telling(self, finding: Finding | None) -> DecisionRow:
        subject = finding.subject if finding else None
        node = subject and self._graph.resolve(subject)
        fed = reachable([node], self._prov.outputs.get) if node else set()

        def interest(row: DecisionRow) -> tuple[bool, bool, bool, int]:
            done = [it.activity for effort in row.efforts for it in effort.sittings]
            own = subject in (
                row.ai_activity,
                row.first_action and row.first_action.activity,
                *done,
            )
            return row.entity == node, bool(subject) and own, row.entity in fed, len(done)

        return max(self._rows, key=interest)

    def _oversight(self, row: DecisionRow) -> tuple[Oversight | None, Sequence[Reviewer]]:
        if self._check is None:
            return None, ()
        options = self._check.options
        case, seconds = self._check.as_judged(self._bundle, row)
        people = [
            Overseer(
                name=self._masked(it.name),
                seconds=counted,
                shared=round(counted * 1e6) < sum(end - start for start, end in it.time.spans),
                is_a_wait=it.is_only_a_wait,
                verdicts=[GivenVerdict(kind=v.kind, at=_time(v.at)) for v in it.verdicts[-3:]],
            )
            for it, counted in zip(case.reviewers, seconds, strict=True)
        ]
        within, action = options.review_within, case.action
        due = row.due_from + times.microseconds(within) if within and row.due_from else None
        return Oversight(
            required_seconds=options.min_review_seconds if "time" in options.require else None,
            due=_time(due),
            exempt_because=case.exemption and case.exemption.reason,
            reviewers=sorted(people, key=lambda it: -it.seconds)[:MAX_REVIEWERS],
            reviewers_left_out=len(people[MAX_REVIEWERS:]),
            action=action and self._masked(action.activity),
            acted_at=_time(action.start) if action else None,
            cannot_show=sorted(row.cannot_show),
        ), case.reviewers

    def _kinds(self, row: DecisionRow, upstream: list[Term]) -> dict[Term, Kind]:
        """Every activity that bears on the decision, those that matter most first."""
        resolve = self._graph.resolve
        kinds: dict[Term, Kind] = dict.fromkeys(self._makers.get(row.entity, ()), "ai")
        verdicts = (verdict for effort in row.efforts for verdict in effort.verdicts)
        against = (it for verdict in verdicts for it in verdict.bypassed_by)
        for action in (row.first_action, *row.later_actions, *against):
            if action:
                kinds[resolve(action.activity)] = "action"
        for effort in row.efforts:
            kinds |= {resolve(it.activity): "review" for it in effort.sittings}
        for node in (*upstream, *sorted(reachable([row.entity], self._prov.outputs.get))):
            if node in self._prov.activities:
                kinds.setdefault(node, "step")
        return kinds

    def _spans(
        self, row: DecisionRow, kinds: dict[Term, Kind], reviewers: Sequence[Reviewer]
    ) -> list[Span]:
        resolve = self._graph.resolve
        sittings = {resolve(it.activity): (e, it) for e in row.efforts for it in e.sittings}
        counted = {it.person: it.time for it in reviewers}
        spans = []
        vital = ("ai", "action")
        for activity in sorted(kinds, key=lambda a: (kinds[a] not in vital, a not in self._about)):
            kind, more = kinds[activity], dict[str, Any]()
            start, end = (
                self._prov.time(activity, it) for it in (terms.STARTED_AT, terms.ENDED_AT)
            )
            agent = self._names(self._graph.objects(activity, terms.ASSOCIATED_WITH))
            if activity in sittings:
                effort, sitting = sittings[activity]
                start, end = times.as_datetime(sitting.start), times.as_datetime(sitting.end)
                agent, time = self._masked(effort.name), counted.get(effort.person)
                parts = time.spans if time and sitting.activity in time.activities else ()
                more["counted"] = list(_within(parts, sitting.start, sitting.end))[:MAX_SPANS]
                more["is_a_wait"] = effort.is_only_a_wait
            elif kind == "ai" and start == "time_missing":  # only its end matters
                start = end = end if isinstance(end, datetime) else _time(row.made_at) or end
            elif kind == "action" and end == "time_missing":  # only its start matters
                end = start
            if isinstance(start, datetime) and isinstance(end, datetime):
                name, codes = self._names([activity]) or "", self._codes(activity)
                more |= {"activity": name, "agent": agent, "codes": codes}
                # In UTC, as the verdicts' times and the findings' are.
                first, last = (times.as_datetime(times.microseconds(it)) for it in (start, end))
                spans.append(Span(kind=kind, start=first, end=last, **more))
        return spans

    def _upstream(self, decision: Term) -> list[Term]:
        """All that influenced the decision, nearest first."""
        found, seen = [decision], {decision}
        for node in found:
            sources = sorted(set(self._prov.influences.get(node, ())) - seen)
            seen.update(sources)
            found.extend(sources)  # the list is also the queue
        return found[1:]

    def _is_ancestor(self, node: Term) -> bool:
        is_entity = node in self._prov.entities and not terms.is_literal(node)
        return is_entity and node not in self._prov.plans

    def _lineage(self, decision: Term, ancestors: list[Term]) -> list[Node]:
        drawn = [decision, *sorted(ancestors, key=lambda a: a not in self._about)[: MAX_NODES - 1]]
        sources = {entity: self._direct_sources(entity) for entity in drawn}
        feeds = {
            entity: [e for e in drawn if e != entity and entity in sources[e]] for entity in drawn
        }
        # An entity leads to more than anything that it feeds, so arrows all point one way.
        drawn[1:] = sorted(
            drawn[1:], key=lambda entity: len(reachable([entity], feeds.get) | {decision})
        )
        objects = self._graph.objects
        return [
            Node(
                entity=self._names([entity]) or "",
                type=self._joined(map(terms.name_of, objects(entity, terms.ARTIFACT_TYPE))),
                made_by=self._names(objects(entity, terms.GENERATED_BY)),
                codes=self._codes(entity),
                feeds=sorted(map(drawn.index, feeds[entity])),
            )
            for entity in drawn
        ]

    def _direct_sources(self, entity: Term) -> set[Term]:
        """What is reached through activities and agents, but through no other entity."""
        influences = self._prov.influences

        def step(node: Term) -> Sequence[Term] | None:
            return None if node != entity and self._is_ancestor(node) else influences.get(node)

        return reachable([entity], step)

    def _codes(self, node: Term) -> list[str]:
        return sorted({_code(it.finding) for it in self._about.get(node, ())})

    def _names(self, nodes: Iterable[Term]) -> str | None:
        """Text where a node belongs could be a person's name, so only ids are given."""
        short = self._graph.short
        return self._joined("(text)" if terms.is_literal(it) else short(it) for it in nodes)

    def _joined(self, names: Iterable[str]) -> str | None:
        return ", ".join(sorted(map(self._masked, names)))[:MAX_NAME_LENGTH] or None


def _within(
    spans: Iterable[times.Span], start: int, end: int
) -> Iterator[tuple[datetime, datetime]]:
    for first, last in spans:
        if max(first, start) < min(last, end):
            yield times.as_datetime(max(first, start)), times.as_datetime(min(last, end))


def _time(moment: int | None) -> datetime | None:
    return None if moment is None else times.as_datetime(moment)


def _code(finding: Finding) -> str:
    return finding.code if finding.waiver is None else f"{finding.code} (waived)"
