"""Nothing excluded went into a decision."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from labtrust.checks import decision_options
from labtrust.checks.base import Check, Conclusion, Context, Examination
from labtrust.checks.decision_options import DecisionOptions
from labtrust.checks.exclusion.copies import find_copies
from labtrust.checks.exclusion.lineage import Lineage
from labtrust.checks.exclusion.rules import Exclusions
from labtrust.checks.exclusion.search import HashedField, Search, hashed_fields
from labtrust.checks.exclusion.taint import ANCESTOR, EXCLUDED, TAINTED, Contents, contents_of
from labtrust.decisions.reading import read_decisions
from labtrust.documents import Many, mistake
from labtrust.errors import unknown
from labtrust.evidence.bundle import Bundle
from labtrust.evidence.structure.sharing import shared
from labtrust.findings import Code, Finding
from labtrust.rdf import terms
from labtrust.rdf.terms import Term
from labtrust.rules.evidence import folded
from labtrust.wording import counted

MAX_LISTED_ANCESTORS = 1000


class NegativeProofOptions(DecisionOptions):
    exclude: Many[str] | None = None
    """Kinds and types, with their fields. Default: policy's `sensitive` kinds."""
    exclude_fields: Many[str] = []
    """More names of keys or columns. Every ancestor's fields must then have been recorded."""
    exclude_entities: Many[str] = []
    """Ids of more entities."""
    allow: Many[str] = []
    """Fields, types or kinds that are used on purpose. The reports say so."""

    def ids(self) -> Iterable[str]:
        return [*super().ids(), *self.exclude_entities]

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        excluded = set(map(folded, [*(self.exclude or ()), *self.exclude_fields]))
        for name in self.allow:
            if folded(name) in excluded:
                raise mistake(f"{name!r} is both excluded and allowed")
        return self


class ExclusionSummary(NamedTuple):
    decisions: int
    ancestors: int
    with_known_fields: int
    seen: tuple[str, ...]
    """Those of the spec's names that the evidence has."""
    violators: tuple[str, ...]
    contents: Contents
    file: str | None
    context_id: str | None


class NegativeProof(Check[NegativeProofOptions, ExclusionSummary]):
    name = "negative_proof"
    shows = (
        "The decision has ancestors. Neither it nor any of them has an excluded type or field, is "
        "an excluded entity, or has the content of one in any audited bundle. No source or "
        "distinctive output among them has the content of something made from excluded data."
    )
    cannot_show = (
        "That the graph records every input, that types and field names are truthful, what is in "
        "text and unnamed columns, or that no permitted input is a proxy for an excluded one."
    )
    options_model = NegativeProofOptions
    retired_codes = decision_options.RETIRED_CODES
    codes = decision_options.CODES | {
        "excluded_type": Code(
            "fail",
            "The decision or an ancestor has an excluded type.",
            "Keep that data out of the steps that lead to the decision.",
        ),
        "excluded_entity": Code(
            "fail",
            "The decision or an ancestor is listed in `exclude_entities`.",
            "Keep that entity out of the steps that lead to the decision.",
        ),
        "excluded_content": Code(
            "fail",
            "The decision or an ancestor has the content hash of an excluded entity, or a source "
            "has that of something made from excluded data.",
            "It is a copy under another name; keep it out too.",
        ),
        "excluded_content_possible": Code(
            "unproven",
            "A step's output has the distinctive content of something made from excluded data. The "
            "step may have loaded it from a cache, or worked it out from its own inputs.",
            "Make it from permitted fields in both places. If it was worked out anew, waive this.",
        ),
        "excluded_field": Code(
            "fail",
            "The decision or an ancestor has an excluded key or column.",
            "Give the step only what it needs, with `step.use(source, fields=[...])`. If the "
            "field is used on purpose, list it in `allow`.",
        ),
        "excluded_at_hand": Code(
            "unproven",
            "Excluded data was at hand for a step, which may or may not have used it.",
            "Keep that data out of the case until the decision is made.",
        ),
        "fields_unknown": Code(
            "unproven",
            "The spec has `exclude_fields`, and an ancestor's fields were not recorded.",
            "Record it as a mapping or a table, or name its fields with `fields=[...]`.",
        ),
        "no_ancestors": Code(
            "unproven",
            "Nothing is recorded as having gone into the decision.",
            "Record each step's inputs.",
        ),
        "untyped_ancestor": Code(
            "unproven",
            "An ancestor has no jh:artifactType, so it could be of an excluded one.",
            "Give every entity a jh:artifactType.",
        ),
        "lineage_incomplete": Code(
            "unproven",
            "An ancestor's inputs are missing or misspelt, or a property that is not PROV's leads "
            "from it to excluded data.",
            "Name what was used, with one of PROV-O's relations.",
        ),
        "unknown_exclusion": Code(
            "unproven",
            "Nothing is excluded, or a name is one that neither policy nor the evidence knows.",
            "Correct the name, or add the type to `artifact_types.known` in a policy overlay.",
        ),
    }

    def __init__(self, options: NegativeProofOptions, context: Context) -> None:
        super().__init__(options, context)
        policy = context.policy.artifact_types
        self._kinds = policy.sensitive if options.exclude is None else options.exclude
        self._rules = Exclusions(policy, self._kinds, options.exclude_fields, options.allow)
        self._known = [*policy.known, *policy.field_names.values()]
        self._doubtful = set(map(folded, self._kinds)).difference(map(folded, self._known))

    def examine(self, bundle: Bundle) -> Examination[ExclusionSummary]:
        """Traced cases that are alike share a `pattern`, which is examined once."""
        pattern: Bundle | None = getattr(bundle, "pattern", None)
        if pattern is None:
            hashed = hashed_fields(bundle, self._rules)
            return shared(bundle, (self, hashed), partial(self._examine, hashed=hashed))
        kept = pattern.main.derived.get(self)
        if not isinstance(kept, Examination):
            kept = pattern.main.derived[self] = self._examine(
                pattern, hashed_fields(pattern, self._rules)
            )
        main = bundle.main
        summary = kept.summary._replace(file=main.file_of(), context_id=main.context_id)
        return replace(kept, findings=list(kept.findings), summary=summary)

    def _examine(
        self, bundle: Bundle, hashed: Sequence[HashedField]
    ) -> Examination[ExclusionSummary]:
        main, options, policy = bundle.main, self.options, self.context.policy
        reading = read_decisions(main, policy.roles, options.named)
        decided = [decision.entity for decision in reading.decisions]
        lineage = Lineage(bundle, decided, reading.drafts)
        search = Search(lineage, self._rules, options.exclude_entities, policy, hashed)
        violations = list(search.violations())
        faults = [(doubt.subject, doubt.code, doubt.message) for doubt in reading.doubts]
        cause = "expected at least one ancestor, found none"
        faults += [(it, "no_ancestors", cause) for it in decided if not lineage.has_ancestor(it)]
        faults += chain(violations, search.doubts(), search.gaps())
        if self._kinds:
            faults += search.untyped()
        if options.exclude_fields:
            entities = lineage.ancestors | lineage.entities_among(lineage.at_hand)
            unlisted = sorted(search.without_known_fields(entities))
            cause = "expected a list of its fields, found none"
            faults += [(it, "fields_unknown", cause) for it in unlisted if not terms.is_literal(it)]
        summary = self._summary(bundle, search, [node for node, _, _ in violations])
        if reading.idle:
            return Examination(0, [], summary, idle=True)
        return Examination(len(decided), [self.about(main, *fault) for fault in faults], summary)

    def _summary(self, bundle: Bundle, search: Search, violators: list[Term]) -> ExclusionSummary:
        lineage, short = search.lineage, bundle.graph.short

        seen = set(search.typed.values()).union(*search.fields.values())
        return ExclusionSummary(
            decisions=len(lineage.decisions),
            ancestors=len(lineage.ancestors),
            with_known_fields=len(
                lineage.ancestors - search.without_known_fields(lineage.ancestors)
            ),
            seen=(*search.listed, *sorted(map(folded, seen))),
            violators=tuple(map(short, violators)),
            contents=contents_of(search, set(violators)),
            file=bundle.main.file_of(),
            context_id=bundle.main.context_id,
        )

    def conclude(
        self, summaries: Mapping[str, ExclusionSummary], outside: Mapping[str, ExclusionSummary]
    ) -> Conclusion:
        options = self.options
        decisions = ancestors = with_fields = 0
        has_originals = False
        seen: set[str] = set()
        violators: set[str] = set()
        for summary in summaries.values():
            decisions += summary.decisions
            ancestors += summary.ancestors
            with_fields += summary.with_known_fields
            has_originals = has_originals or summary.contents.has_originals
            seen.update(summary.seen)
            violators.update(summary.violators)
        copies = list(self._copies(summaries)) if has_originals else []
        violators.update(str(copy.subject) for copy in copies if copy.outcome == "fail")
        excluded = ", ".join([*self._kinds, *options.exclude_fields, *options.exclude_entities])
        said = f"the lineage of {counted(decisions, 'decision')} has no {excluded}"
        notes = []
        if options.allow:
            said += f", except {', '.join(options.allow)}"
            notes.append(f"Decisions may use {', '.join(options.allow)}: the spec allows it.")
        if absent := [name for name in options.exclude_fields if not self._seen(name, seen)]:
            notes.append(f"No audited data has the field {', '.join(absent)}; check the spelling.")
        said += f"; the fields of {with_fields:,} of {counted(ancestors, 'ancestor')} are known"
        evidence = {
            "excluded_types": list(self._kinds),
            "excluded_fields": list(options.exclude_fields),
            "allowed": list(options.allow),
            "ancestors": ancestors,
            "ancestors_with_known_fields": with_fields,
            "violations": sorted(violators),
        }
        return Conclusion(said, evidence, [*self._unknown_names(seen), *copies], notes)

    def _seen(self, field: str, seen: set[str]) -> bool:
        known = self.context.policy.artifact_types.field_names
        return folded(field) in seen or folded(field) in known

    def _unknown_names(self, seen: set[str]) -> Iterator[Finding]:
        options = self.options
        causes = {
            name: unknown("type", name, self._known)
            for name in self._kinds
            if folded(name) in self._doubtful - seen
        }
        for name in options.exclude_entities:
            if name not in seen:
                causes[name] = f"no graph or registry has the entity {name!r}"
        if not (self._kinds or options.exclude_fields or options.exclude_entities):
            causes["exclude"] = "the spec excludes nothing"
        for name, cause in causes.items():
            yield self.finding("unknown_exclusion", cause, subject=name)

    def _copies(self, summaries: Mapping[str, ExclusionSummary]) -> Iterator[Finding]:
        for entity, original, is_sure in find_copies(summaries):
            where = "" if original.bundle == entity.bundle else f" in {original.bundle}"
            cause = f"it has the content hash of {original.subject}{where}"
            if not original.roles & EXCLUDED:
                was = "was" if is_sure or original.roles & TAINTED else "may have been"
                cause += f", which {was} made from excluded data"
            code, effect = "excluded_content", "reaches the decision"
            if not entity.roles & ANCESTOR:
                code, effect = "excluded_at_hand", "may have been used"
            elif not is_sure:
                code = "excluded_content_possible"
            summary = summaries[entity.bundle]
            place = {
                "bundle": entity.bundle,
                "file": summary.file,
                "context_id": summary.context_id,
            }
            yield self.finding(code, f"{cause}, and {effect}", subject=entity.subject, **place)

    def describe(self, bundle: Bundle) -> dict[str, Any]:
        found = read_decisions(bundle.main, self.context.policy.roles, self.options.named).decisions
        ancestors = Lineage(bundle, [decision.entity for decision in found]).ancestors
        listed = sorted(entity for entity in ancestors if not terms.is_literal(entity))
        return {
            "decision_entity": bundle.graph.short(found[0].entity) if found else None,
            "dependency_chain": list(map(bundle.graph.short, listed[:MAX_LISTED_ANCESTORS])),
            "ancestor_count": len(ancestors),
        }
