"""Searches one bundle for what is excluded, and for where that could be hidden."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product

from labtrust.checks.exclusion.lineage import Lineage
from labtrust.checks.exclusion.rules import Exclusions
from labtrust.decisions.cast import folded_name
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.facts import facts_in
from labtrust.evidence.fields import fields_in, without_detached
from labtrust.evidence.format import FIELD_HASHES
from labtrust.evidence.sameness import Hashes, telling_hashes
from labtrust.evidence.vocabulary import FIELD, FIELDS_RECORDED, LINEAGE_GAP
from labtrust.lazy import cached_property
from labtrust.rdf import terms
from labtrust.rdf.terms import Term, text_of
from labtrust.rules.policy import Policy

Fault = tuple[Term, str, str]
"""A node, a finding code and a message."""
HashedField = tuple[str, int, str]
"""A workflow, the number of a node among those of it that have hashed fields, and a field."""


def hashed_fields(bundle: Bundle, rules: Exclusions) -> tuple[HashedField, ...]:
    """The excluded fields that are stored as hashes.

    Each case has its own salt, so they are found before the rest of the search, which is shared.
    """
    found = {
        hashes: names
        for workflow in bundle.workflows
        for stated in workflow.graph.edges(FIELD_HASHES).values()
        for hashes in stated
        if (names := set(rules.among_hashes(text_of(hashes))))
    }
    return tuple(
        (workflow.name, number, name)
        for workflow in (bundle.apart if found else ())
        for number, stated in enumerate(workflow.graph.edges(FIELD_HASHES).values())
        for hashes in stated
        for name in sorted(found.get(hashes, ()))
    )


class Search:
    def __init__(
        self,
        lineage: Lineage,
        rules: Exclusions,
        entities: Sequence[str],
        policy: Policy,
        hashed: Sequence[HashedField],
    ) -> None:
        self.lineage, self._rules, self._policy, self._hashed = lineage, rules, policy, hashed
        self._workflows = lineage.workflows
        self._short = self._workflows[0].graph.short
        self.typed = self._of_excluded_type()
        self.listed = {name: nodes for name in entities if (nodes := self._named(name))}
        self.excluded = set(self.typed).union(*self.listed.values())
        """The entities that are excluded whole."""

    def _of_excluded_type(self) -> dict[Term, str]:
        typed: dict[Term, str] = {}
        workflows, of_type = self._workflows, self._rules.of_type
        for workflow in workflows:
            graph = workflow.graph
            by_type = graph.inverse(terms.ARTIFACT_TYPE)
            for kind, excluded in self._rules.among_types(*by_type):
                typed |= dict.fromkeys(by_type[kind], excluded)
            parents = chain.from_iterable(graph.edges(terms.SUBCLASS_OF).values())
            for kind, excluded in self._rules.among_types(*graph.inverse(terms.TYPE), *parents):
                below = {sub for each in workflows for sub in each.graph.subclasses(kind)}
                for subclass, each in product(below, workflows):
                    typed |= dict.fromkeys(each.graph.instances(subclass), excluded)
            for entity, artifact, _ in workflow.registry:
                if registered := of_type(artifact.type or ""):
                    typed[entity] = registered
        return typed

    def _named(self, name: str) -> set[Term]:
        return {
            node
            for workflow in self._workflows
            for node in workflow.named(name)
            if workflow.graph.mentions(node) or any(node == it for it, _, _ in workflow.registry)
        }

    @cached_property
    def hashes(self) -> Hashes:
        hashes: Hashes = {}
        for own in map(telling_hashes, self._workflows):
            hashes |= own | {
                both: sorted({*hashes[both], *own[both]}) for both in hashes.keys() & own
            }
        return hashes

    @cached_property
    def excluded_whole(self) -> dict[Term, tuple[str, str]]:
        """Why each entity is excluded whole, or is a copy of one that is."""
        causes = {
            entity: ("excluded_type", f"it has the excluded type {kind}")
            for entity, kind in self.typed.items()
        }
        for entities in self.listed.values():
            causes |= dict.fromkeys(entities, ("excluded_entity", "it is an excluded entity"))
        for holders in self.hashes.values() if causes else ():
            if originals := self.excluded.intersection(holders):
                cause = f"it has the content hash of {self._short(min(originals))}"
                for copy in holders:
                    causes.setdefault(copy, ("excluded_content", cause))
        return causes

    def _cause(self, node: Term, listings: Iterable[Term]) -> tuple[str, str] | None:
        if node in self.excluded_whole:
            return self.excluded_whole[node]
        if fields := sorted({name for it in listings for name in self.fields.get(it, ())}):
            noun = "field" if len(fields) == 1 else "fields"
            return "excluded_field", f"it has the excluded {noun} {', '.join(fields)}"
        return None

    @cached_property
    def fields(self) -> dict[Term, set[str]]:
        """The excluded fields of each entity and selection that has any."""
        fields: dict[Term, set[str]] = {}
        for workflow in self._workflows:
            for node, name in self._excluded_fields(workflow):
                fields.setdefault(node, set()).add(name)
        return fields

    def _excluded_fields(self, workflow: Workflow) -> Iterator[tuple[Term, str]]:
        graph, rules, policy = workflow.graph, self._rules, self._policy
        for name, nodes in graph.inverse(FIELD).items() if FIELD in graph.index else ():
            if excluded := rules.of_field(text_of(name)):
                yield from ((node, excluded) for node in nodes)
        hashing = list(graph.edges(FIELD_HASHES))
        yield from ((hashing[n], name) for its, n, name in self._hashed if its == workflow.name)
        recorded = graph.edges(FIELDS_RECORDED)
        for node, payload in workflow.payloads.items():
            if node not in recorded:
                stated = fields_in(facts_in(payload), policy.artifact_types)
                if any(map(rules.of_field, stated.names)):
                    tokens = workflow.envelopes[0].body.privacy.feature_suppression
                    names = without_detached(stated, tokens, policy.identifiers).names
                    yield from product([node], filter(None, map(rules.of_field, names)))

    def violations(self) -> Iterator[Fault]:
        lineage = self.lineage
        suspects = (
            lineage.reached if self.fields else lineage.reached.intersection(self.excluded_whole)
        )
        for node in sorted(suspects):
            listings = lineage.as_used(node)
            if found := self._cause(node, listings):
                leaking = () if node in self.excluded_whole else self.fields.keys() & listings
                path = lineage.path_from(node, leaking)
                onward = " -> ..." if path[-1] in lineage.towards_decision else ""
                route = f"reaches the decision by {' -> '.join(map(self._short, path))}{onward}"
                yield node, found[0], f"{found[1]}, and {route if path[1:] else 'is the decision'}"

    def doubts(self) -> Iterator[Fault]:
        """Excluded data that the evidence neither shows to have been used, nor rules out."""
        for node, start in sorted(self.lineage.at_hand.items()):
            if found := self._cause(node, [node]):
                cause = f"{found[1]}, and {self._short(start)} may have used it"
                yield node, "excluded_at_hand", cause
        for node, start in sorted(self.lineage.behind_unknown_links.items()):
            if found := self._cause(node, [node]):
                cause = f"a property that is not PROV's leads to it from {self._short(start)}"
                yield node, "lineage_incomplete", f"{found[1]}, and {cause}"

    def gaps(self) -> Iterator[Fault]:
        reached = self.lineage.reached
        gaps = {gap for workflow in self._workflows for gap in workflow.prov.gaps()}
        for node, link in sorted(gap for gap in gaps if gap[0] in reached):
            cause = f"its {self._short(link)} cannot be followed to an input"
            yield node, "lineage_incomplete", cause
        for workflow in self._workflows:
            for node, reasons in sorted(workflow.graph.edges(LINEAGE_GAP).items()):
                if node in reached or node in self.lineage.at_hand:
                    cause = self._policy.identifiers.masked(
                        "; ".join(sorted(map(text_of, reasons)))
                    )
                    yield node, "lineage_incomplete", f"its inputs are incomplete: {cause}"

    def untyped(self) -> Iterator[Fault]:
        lineage = self.lineage
        untyped = lineage.ancestors | lineage.entities_among(lineage.at_hand)
        for workflow in self._workflows:
            for kind, entities in workflow.graph.inverse(terms.ARTIFACT_TYPE).items():
                untyped.difference_update(entities if folded_name(kind) else ())
        for entity in sorted(untyped):
            cause = "expected a jh:artifactType on this ancestor, found none"
            if entity in lineage.at_hand:
                cause = (
                    f"it has no type, and {self._short(lineage.at_hand[entity])} may have used it"
                )
            elif terms.is_literal(entity):
                entity, cause = lineage.towards_decision[entity], "its input is text, not an entity"
            yield entity, "untyped_ancestor", cause

    def without_known_fields(self, entities: set[Term]) -> set[Term]:
        recorded = {
            node
            for workflow in self._workflows
            for node, marks in workflow.graph.edges(FIELDS_RECORDED).items()
            if text_of(marks[0]) in ("true", "1")
        }
        return {it for it in entities if not recorded.issuperset(self.lineage.as_used(it))}
