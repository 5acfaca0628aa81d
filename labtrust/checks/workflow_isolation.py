"""Workflows that must stay apart share nothing but agents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, permutations
from typing import Any, NamedTuple

from labtrust.checks.base import Check, Conclusion, Examination, Options
from labtrust.checks.content_matches import Holder, Listing, listing, matches
from labtrust.decisions.cast import folded_name
from labtrust.documents import Many
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.format import BORROWED_FROM, HASH_KEY
from labtrust.evidence.sameness import Hashes, telling_hashes
from labtrust.evidence.structure import sharing
from labtrust.findings import Code, Finding
from labtrust.rdf.terms import ARTIFACT_TYPE, Term, is_literal, text_of
from labtrust.rules.evidence import folded
from labtrust.wording import counted


class IsolationOptions(Options):
    allow_shared: Many[str] = []
    """Types or ids of entities that workflows may share, such as `model_version`."""

    def ids(self) -> Iterable[str]:
        return self.allow_shared


class Holdings(NamedTuple):
    """What is kept of one workflow, to compare it with those of other bundles."""

    workflow: str
    file: str | None
    context_id: str | None
    hashes: Listing
    borrowed: Sequence[tuple[str, str]]
    """The context id of each case that it took an artifact from, with the artifact's id."""


class IsolationSummary(NamedTuple):
    shared: Sequence[str] = ()
    holdings: Sequence[Holdings] = ()
    keyed_apart: bool = False
    """Whether its workflows have keyed hashes under different keys."""


class WorkflowIsolation(Check[IsolationOptions, IsolationSummary]):
    name = "workflow_isolation"
    shows = (
        "No entity, activity or context id is shared between any two of a bundle's workflows, and "
        "none of them is empty. No content is in two workflows, in any of the audited bundles. "
        "Agents may be shared."
    )
    cannot_show = (
        "That no data crossed unrecorded, or after being changed. A copy of a lone number or "
        "word is not seen, nor is one whose hash was keyed under another key."
    )
    options_model = IsolationOptions
    codes = {
        "shared_entity": Code(
            "fail",
            "One workflow's entity appears in another.",
            "Give each workflow its own inputs, and let neither refer to the other's artifacts.",
        ),
        "shared_activity": Code(
            "fail", "One workflow's activity appears in another.", "Run the step once for each."
        ),
        "shared_content": Code(
            "fail",
            "Two workflows hold the same content hash under different ids.",
            "It is a copy under another name; keep it in one workflow.",
        ),
        "shared_context_id": Code(
            "fail", "Two workflows have the same context id.", "Give each workflow its own."
        ),
        "empty_workflow": Code(
            "unproven",
            "A workflow's graph has no entity and no activity.",
            "Point the spec at the graph that the workflow wrote.",
        ),
        "no_other_workflow": Code(
            "unproven",
            "There is only one workflow, so nothing to compare.",
            "List the others under `evidence.others`.",
        ),
    }

    def examine(self, bundle: Bundle) -> Examination[IsolationSummary]:
        return sharing.shared(bundle, self, self._examine)

    def _examine(self, bundle: Bundle) -> Examination[IsolationSummary]:
        if not bundle.others:
            cause = "expected at least two workflows, found one"
            alone = self.about(bundle.main, None, "no_other_workflow", cause)
            return Examination(0, [alone], IsolationSummary())
        workflows = bundle.apart
        findings = [
            self.about(workflow, None, "empty_workflow", f"{workflow.name} records no work")
            for workflow in workflows
            if not workflow.prov.entities and not workflow.prov.activities
        ]
        allowed = self._allowed(workflows)
        hashes = {workflow: _without(allowed, telling_hashes(workflow)) for workflow in workflows}
        both: set[str] = set()
        for first, second in combinations(workflows, 2):
            findings += self._shared(first, second, hashes, allowed)
            both |= hashes[first].keys() & hashes[second].keys()
        keys = {key for w in workflows for its in w.graph.edges(HASH_KEY).values() for key in its}
        summary = IsolationSummary(
            tuple(str(found.subject) for found in findings if found.code == "shared_entity"),
            tuple(_holdings(it, hashes[it], both, allowed) for it in workflows),
            len(keys) > 1,
        )
        return Examination(len(workflows), findings, summary)

    def _allowed(self, workflows: Sequence[Workflow]) -> set[Term]:
        """An entity's type allows it only if every type that it is given does."""
        if not (names := self.options.allow_shared):
            return set()
        wanted = set(map(folded, names))
        typed: dict[bool, set[Term]] = {True: set(), False: set()}
        for workflow in workflows:
            for kind, entities in workflow.graph.inverse(ARTIFACT_TYPE).items():
                typed[folded_name(kind) in wanted].update(entities)
        named = (node for workflow in workflows for name in names for node in workflow.named(name))
        return (typed[True] - typed[False]).union(named)

    def _shared(
        self, first: Workflow, second: Workflow, hashes: dict[Workflow, Hashes], allowed: set[Term]
    ) -> Iterator[Finding]:
        both = f"both {first.name} and {second.name}"
        appearing = _appearing(_own(first), second) | _appearing(_own(second), first)
        shared = {second.as_written(node) for node in appearing - allowed if not is_literal(node)}
        for taker, giver in permutations((first, second)):
            for case, taken in _borrowed(taker, allowed):
                if case == giver.context_id:
                    shared.add(taker.as_written(taken))
        copies = []
        for content_hash in sorted(hashes[first].keys() & hashes[second].keys()):
            originals = list(map(first.as_written, hashes[first][content_hash]))
            for copy in map(second.as_written, hashes[second][content_hash]):
                if copy in originals:
                    shared.add(copy)
                elif copy not in shared:
                    copies.append((copy, first.graph.short(originals[0])))
        for node in sorted(shared):
            is_activity = node in first.prov.activities or node in second.prov.activities
            code = "shared_activity" if is_activity else "shared_entity"
            yield self.about(second, node, code, f"expected in one workflow, found in {both}")
        for copy, original in copies:
            cause = f"in {second.name}, it has the content hash of {original} in {first.name}"
            yield self.about(second, copy, "shared_content", cause)
        ids = {envelope.body.context_id for envelope in first.envelopes} - {None}
        for envelope in second.envelopes:
            if envelope.body.context_id in ids:
                yield self.in_envelope(envelope, "shared_context_id", f"it is the id of {both}")

    def conclude(
        self, summaries: Mapping[str, IsolationSummary], outside: Mapping[str, IsolationSummary]
    ) -> Conclusion:
        shared: set[str] = set()
        lenders: set[str] = set()
        keyed_apart = False
        for summary in summaries.values():
            shared.update(summary.shared)
            lenders.update(case for held in summary.holdings for case, _ in held.borrowed)
            keyed_apart |= summary.keyed_apart
        findings = [*self._copied(summaries), *self._lent(summaries, lenders)]
        said = f"the workflows share nothing in {counted(len(summaries), 'bundle')}"
        notes = []
        if allowed := ", ".join(self.options.allow_shared):
            said += f", except {allowed}"
            notes.append(f"The workflows may share {allowed}: the spec allows it.")
        if keyed_apart:
            notes.append(
                "The workflows keyed their hashes under different keys, so their short values and "
                "sensitive data could not be compared. Give their recorders one `token_key`."
            )
        return Conclusion(said, {"shared_entities": sorted(shared)}, findings, notes)

    def _copied(self, summaries: Mapping[str, IsolationSummary]) -> Iterator[Finding]:
        holders = (
            ((held.workflow, bundle, held.file, held.context_id), held.hashes)
            for bundle, summary in summaries.items()
            for held in summary.holdings
        )
        for copy, original in matches(holders):
            where = f"{original.subject} in {original.side} of {original.bundle}"
            cause = f"in {copy.side}, it has the content hash of {where}"
            yield self.finding("shared_content", cause, **copy.place)

    def _lent(
        self, summaries: Mapping[str, IsolationSummary], lenders: set[str]
    ) -> Iterator[Finding]:
        """An artifact that was taken from another bundle is shared, however slight its content."""
        owners = {
            held.context_id: (bundle, held.workflow)
            for bundle, summary in (summaries.items() if lenders else ())
            for held in summary.holdings
            if held.context_id in lenders
        }
        for bundle, summary in summaries.items() if owners else ():
            for held in summary.holdings:
                for case, subject in held.borrowed:
                    where, workflow = owners.get(case, (bundle, ""))
                    if where != bundle and workflow != held.workflow:
                        taker = Holder(held.workflow, bundle, held.file, held.context_id, subject)
                        cause = f"{held.workflow} took it from {workflow} of {where}"
                        yield self.finding("shared_entity", cause, **taker.place)

    def describe(self, bundle: Bundle) -> dict[str, Any]:
        return {
            "workflow_a_entities": len(bundle.main.prov.entities),
            "workflow_b_entities": sum(len(w.prov.entities) for w in bundle.others.values()),
        }


def _without(allowed: set[Term], hashes: Hashes) -> Hashes:
    left = ((key, [it for it in holders if it not in allowed]) for key, holders in hashes.items())
    return {content_hash: holders for content_hash, holders in left if holders}


def _own(workflow: Workflow) -> set[Term]:
    registered = (entity for entity, _, _ in workflow.registry)
    return workflow.prov.entities.union(workflow.prov.activities, registered)


def _appearing(nodes: set[Term], workflow: Workflow) -> set[Term]:
    """Those of `nodes` that a workflow mentions in any way, PROV's or not."""
    index = workflow.graph.index.values()
    values = chain.from_iterable(chain.from_iterable(map(dict.values, index)))
    registered = (entity for entity, _, _ in workflow.registry)
    return nodes.intersection(chain(chain.from_iterable(index), values, registered))


def _borrowed(workflow: Workflow, allowed: set[Term]) -> list[tuple[str, Term]]:
    if not (cases := workflow.graph.edges(BORROWED_FROM)):
        return []
    return [(text_of(cases[node][0]), node) for node in sorted(cases) if node not in allowed]


def _holdings(
    workflow: Workflow, hashes: Hashes, reported: set[str], allowed: set[Term]
) -> Holdings:
    def name(node: Term) -> str:
        return workflow.graph.short(workflow.as_written(node))

    left = {key: hashes[key] for key in hashes if key not in reported} if reported else hashes
    compared = listing(left, name)
    borrowed = tuple((case, name(node)) for case, node in _borrowed(workflow, allowed))
    return Holdings(workflow.name, workflow.file_of(), workflow.context_id, compared, borrowed)
