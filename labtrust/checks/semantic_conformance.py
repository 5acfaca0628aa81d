"""Payloads are UserML, in the domain's own words."""

import re
from collections.abc import Iterator, Mapping

from labtrust.checks.base import Check, Conclusion, Context, Examination, Options
from labtrust.decisions.reading import read_decisions
from labtrust.errors import InputError, unknown
from labtrust.evidence import userml
from labtrust.evidence.bundle import Bundle, Workflow
from labtrust.evidence.envelope import Envelope, bare_hash
from labtrust.evidence.facts import LAYERS, vocabularies_for
from labtrust.evidence.userml import NotUserMLError, UserMLStatement
from labtrust.findings import Code
from labtrust.rdf import terms
from labtrust.rules.evidence import Vocabulary
from labtrust.wording import counted

# Only a predicate that is shaped like a term is quoted. All else could be personal data.
_TERM = re.compile(r"[a-z][A-Za-z_]{0,39}\d{0,2}(_[a-z]+)*")


class SemanticOptions(Options):
    vocabulary: str | None = None
    """One of policy's vocabularies. Default: the one that a word of the envelope's scope names."""


class SemanticConformance(Check[SemanticOptions, int]):
    name = "semantic_conformance"
    shows = (
        "Each payload is non-empty UserML, in any published form, and each statement in a known "
        "layer uses one of the vocabulary's predicates for that layer."
    )
    cannot_show = "That the statements are true, or that they are all that the next step saw."
    options_model = SemanticOptions
    codes = {
        "payload_empty": Code(
            "fail",
            "A payload has no statement in a known layer.",
            "Have the step return UserML statements. For a model, ask for structured output.",
        ),
        "payload_not_userml": Code(
            "fail",
            "A payload holds free-form data.",
            'Have the step return {"@model": "UserML", "layers": {...}}. For a model, ask for '
            "structured output.",
        ),
        "predicate_unknown": Code(
            "fail",
            "A predicate or situation is not in the vocabulary.",
            "Use the vocabulary's word, or add yours to it in a policy overlay.",
        ),
        "vocabulary_unknown": Code(
            "unproven",
            "The envelope's scope selects no vocabulary, or several.",
            "Name one with the `vocabulary` option.",
        ),
    }

    def __init__(self, options: SemanticOptions, context: Context) -> None:
        super().__init__(options, context)
        self._vocabularies = context.policy.vocabularies
        if options.vocabulary and options.vocabulary.lower() not in map(
            str.lower, self._vocabularies
        ):
            raise InputError(unknown("vocabulary", options.vocabulary, self._vocabularies))

    def examine(self, bundle: Bundle) -> Examination[int]:
        envelopes = [envelope for envelope in bundle.envelopes if envelope.body.semantic_payload]
        if not envelopes and read_decisions(bundle.main, self.context.policy.roles).idle:
            return Examination(0, [], 0, idle=True)
        if len(envelopes) < len(bundle.envelopes):
            continued = _continued(bundle.main)
            envelopes = [
                e
                for e in bundle.envelopes
                if e.body.semantic_payload or e.body.context_id not in continued
            ]
        findings = [
            self.in_envelope(envelope, *fault)
            for envelope in envelopes
            for fault in dict.fromkeys(self._faults(envelope))
        ]
        return Examination(len(envelopes), findings, len(envelopes))

    def _faults(self, envelope: Envelope) -> Iterator[tuple[str, str, str | None]]:
        said: list[UserMLStatement] = []
        well_formed = True
        for position, item in enumerate(envelope.body.semantic_payload):
            try:
                said += [s for s in userml.statements(item) if s.layer in (*LAYERS, None)]
            except NotUserMLError as error:
                well_formed = False
                yield "payload_not_userml", f"semantic_payload.{position}: {error}", None
        if not said:
            if well_formed:
                yield "payload_empty", "expected at least one UserML statement, found none", None
            return
        names = self._vocabulary_names(envelope.body.scope)
        if len(names) != 1:
            found = ", ".join(names) or "none"
            yield (
                "vocabulary_unknown",
                f"expected one vocabulary for the scope, found {found}",
                None,
            )
            return
        for statement in said:
            word, allowed = _word_and_allowed(statement, self._vocabularies[names[0]])
            if word not in allowed:
                where = f"{names[0]} {statement.layer or ''}".strip()
                if word is statement.predicate and _TERM.fullmatch(statement.predicate):
                    yield (
                        "predicate_unknown",
                        unknown(f"{where} term", statement.predicate, allowed),
                        statement.predicate,
                    )
                else:
                    yield "predicate_unknown", f"expected a {where} term, found another value", None

    def _vocabulary_names(self, scope: str) -> list[str]:
        if named := self.options.vocabulary:
            return [name for name in self._vocabularies if name.lower() == named.lower()]
        return vocabularies_for(scope, self._vocabularies)

    def conclude(self, summaries: Mapping[str, int], outside: Mapping[str, int]) -> Conclusion:
        count = sum(summaries.values())
        said = f"{counted(count, 'payload')} of UserML, in the vocabulary's terms"
        return Conclusion(said, {"payloads": count, "vocabulary": self.options.vocabulary})


def _word_and_allowed(
    statement: UserMLStatement, vocabulary: Vocabulary
) -> tuple[object, list[str]]:
    layers = [statement.layer] if statement.layer else LAYERS
    allowed = [word for layer in layers for word in getattr(vocabulary, layer)]
    if "situation" in layers and statement.predicate == "activity":
        return statement.value, vocabulary.situation
    return statement.predicate, [*allowed, "isInSituation"] if "situation" in layers else allowed


def _continued(workflow: Workflow) -> set[str | None]:
    """The ids of cases in several parts, one of which has a payload. A review needs none."""
    cited = {bare_hash(terms.text_of(text)) for text in workflow.graph.inverse(terms.CONTINUES)}
    envelopes = workflow.envelopes
    in_parts = {
        e.body.context_id for e in envelopes if bare_hash(e.proof.content_hash or "") in cited
    }
    return in_parts & {e.body.context_id for e in envelopes if e.body.semantic_payload}
