"""What a step concluded, as Python keys and values and as the UserML that an envelope carries."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeGuard

from labtrust.evidence.userml import NotUserMLError, statements
from labtrust.rules.evidence import Vocabulary

USERML = "UserML"
SITUATION = "situation"
IN_SITUATION = "isInSituation"
LAYERS = ("observation", "interpretation", SITUATION, "application")


class Facts(dict[str, Any]):
    """What a step concluded, by predicate: `Facts(risk_score=0.2, situation="creditworthy")`.

    Facts are the one kind of content that is written into the envelope, and all that
    `semantic_forward` passes to the next step.
    """


def vocabularies_for(scope: str, vocabularies: Mapping[str, Vocabulary]) -> list[str]:
    """The names of those that the earliest telling word of `scope` selects.

    So `healthcare_treatment_recommendation` is about healthcare, and not about shopping.
    """
    words = f"_{re.sub(r'[^a-z0-9]+', '_', scope.lower())}_"
    found = [
        (words.index(f"_{word.lower()}_"), name)
        for name, vocabulary in vocabularies.items()
        for word in (name, *vocabulary.scopes)
        if f"_{word.lower()}_" in words
    ]
    return sorted({name for position, name in found if position == min(found)[0]})


def layers_of(scope: str, vocabularies: Mapping[str, Vocabulary]) -> dict[str, str]:
    """Each known predicate's layer. Where vocabularies differ, the scope's own one decides."""
    return {
        predicate: layer
        for name in (*vocabularies, *vocabularies_for(scope, vocabularies))
        for layer in LAYERS
        if layer != SITUATION
        for predicate in getattr(vocabularies[name], layer)
    }


def is_userml(value: object) -> bool:
    return isinstance(value, Mapping) and str(value.get("@model")).startswith(USERML)


def states_itself(value: object) -> TypeGuard[Mapping[str, Any]]:
    return isinstance(value, Facts) or is_userml(value)


def as_userml(facts: Facts, layers: Mapping[str, str]) -> dict[str, Any]:
    """A predicate that no vocabulary lists is still written, for the audit to judge."""
    layered: dict[str, list[dict[str, Any]]] = {}
    for predicate, value in facts.items():
        if predicate == SITUATION:
            names = value if isinstance(value, list | tuple) else [value]
            layered[SITUATION] = [{"predicate": IN_SITUATION, "object": name} for name in names]
        else:
            layer = layered.setdefault(layers.get(predicate, LAYERS[-1]), [])
            layer.append({"predicate": predicate, "object": value})
    return {"@model": USERML, "layers": layered}


def facts_in(item: object) -> Facts:
    """What a payload item states, if it is UserML. A repeated predicate gives a list."""
    said: dict[str, list[Any]] = {}
    with suppress(NotUserMLError):
        for statement in statements(item):
            name = SITUATION if statement.layer == SITUATION else statement.predicate
            said.setdefault(name, []).append(statement.value)
    return Facts({name: values if values[1:] else values[0] for name, values in said.items()})
