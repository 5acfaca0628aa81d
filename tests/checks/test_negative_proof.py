import pytest

from tests.checks.tables import assert_caught, assert_covers_every_code, assert_passes, cases
from tests.world import World, run_check

CHECK = "negative_proof"
FACE = ':face :artifactType "biometric" .'


def leak(turtle):
    return "excluded_type", lambda w: w.add(turtle + FACE)


def same(world):
    return world


def chain(world, length):
    links = (
        f':e{n} prov:wasDerivedFrom :e{n + 1} ; :artifactType "image" .' for n in range(length)
    )
    return world.add(":scan prov:wasDerivedFrom :e0 ." + "\n".join(links))


BREAKS = {
    "by derivation": leak(":advice prov:wasDerivedFrom :face ."),
    "by use alone": leak(":read prov:used :face ."),
    "by communication": leak(":decide prov:wasInformedBy :look . :look prov:used :face ."),
    "by primary source": leak(":scan prov:hadPrimarySource :face ."),
    "by quotation": leak(":scan prov:wasQuotedFrom :face ."),
    "by revision": leak(":scan prov:wasRevisionOf :face ."),
    "by influence": leak(":decide prov:wasInfluencedBy :face ."),
    "by a trigger": leak(":decide prov:wasStartedBy :face ."),
    "by an ending": leak(":decide prov:wasEndedBy :face ."),
    "by invalidation": leak(":scan prov:wasInvalidatedBy :purge . :purge prov:used :face ."),
    "by a trained model": leak(":model prov:wasInfluencedBy :face ."),
    "by attribution and delegation": leak(
        ":scan prov:wasAttributedTo :a . :a prov:actedOnBehalfOf :b . :b prov:wasInfluencedBy :face ."
    ),
    "by specialisation": leak(":scan prov:specializationOf :face ."),
    "by an alternate": leak(":scan prov:alternateOf :face ."),
    "by an alternate, written backwards": leak(":face prov:alternateOf :scan ."),
    "by identity": leak(":face owl:sameAs :scan ."),
    "by membership": leak(":scan prov:hadMember :face ."),
    "by qualified usage": leak(":decide prov:qualifiedUsage [ prov:entity :face ] ."),
    "by qualified derivation": leak(":scan prov:qualifiedDerivation [ prov:entity :face ] ."),
    "by a derivation's activity": leak(
        ":findings prov:qualifiedDerivation [ prov:entity :scan ; prov:hadActivity :mix ] . :mix prov:used :face ."
    ),
    "by qualified generation": leak(
        ":scan prov:qualifiedGeneration [ prov:activity :g ] . :g prov:used :face ."
    ),
    "by a qualified influence": leak(":scan prov:qualifiedInfluence [ prov:influencer :face ] ."),
    "by a usage that misnames its object": leak(
        ":decide prov:qualifiedUsage [ prov:agent :face ] ."
    ),
    "by an inverse": leak(":g prov:generated :scan ; prov:used :face ."),
    "by the inverse of influence": leak(":face prov:influenced :advice ."),
    "by a reserved inverse": leak(":face prov:wasUsedBy :decide ."),
    "by a declared subproperty": leak(
        ":decide ex:ate :face . ex:ate rdfs:subPropertyOf ex:had . ex:had rdfs:subPropertyOf prov:used ."
    ),
    "through a plan": leak(":decide prov:used :p . :p a prov:Plan ; prov:wasDerivedFrom :face ."),
    "dressed as a plan": leak(":decide prov:used :face . :face a prov:Plan ."),
    "through a cycle": leak(":scan prov:wasDerivedFrom :advice, :face ."),
    "5,000 deep": (
        "excluded_type",
        lambda w: chain(w, 5000).add(':e5000 :artifactType "biometric" .'),
    ),
    "as a urn": (
        "excluded_type",
        lambda w: w.add(':read prov:used <urn:x:1> . <urn:x:1> :artifactType "biometric" .'),
    ),
    "as a blank node": (
        "excluded_type",
        lambda w: w.add(':read prov:used [ :artifactType "biometric" ] .'),
    ),
    "the decision itself": (
        "excluded_type",
        lambda w: w.add(':advice :artifactType "biometric" .'),
    ),
    "a second type": ("excluded_type", lambda w: w.add(':scan :artifactType "biometric" .')),
    "in other letters": (
        "excluded_type",
        lambda w: w.add(':scan :artifactType "Identity-Data"@en .'),
    ),
    "as an IRI": ("excluded_type", lambda w: w.add(":scan :artifactType ex:IdentityData .")),
    "as a class": ("excluded_type", lambda w: w.add(":scan a ex:Biometric .")),
    "typed in the registry": (
        "excluded_type",
        lambda w: w.set("artifacts_registry.0.type", "biometric"),
    ),
    "typed in another workflow": ("excluded_type", lambda w: w.add(":decide prov:used :census .")),
    "upstream in another workflow": (
        "excluded_type",
        lambda w: w.add(":decide prov:used :report ."),
    ),
    "into a second decision": (
        "excluded_type",
        lambda w: w.add(
            ":d2 prov:wasAssociatedWith :model ; prov:used :face . :a2 prov:wasGeneratedBy :d2 ."
            + FACE
        ),
        {"decision": "advice"},
    ),
    "a type of the spec's": (
        "excluded_type",
        lambda w: w.add(':scan :artifactType "shoe_size" .'),
        {"exclude": "shoe_size"},
    ),
    "a copy under another name": ("excluded_content", lambda w: w.swap("#scan", "#census")),
    "a copy with a prefixed hash": (
        "excluded_content",
        lambda w: w.swap("#scan", f'"sha256:{w.hash("census").upper()}"'),
    ),
    "a copy by the registry's hash": (
        "excluded_content",
        lambda w: w.set("artifacts_registry.0.content_hash", w.hash("census")),
    ),
    "a listed entity": ("excluded_entity", same, {"exclude_entities": "scan"}),
    "a listed decision": ("excluded_entity", same, {"exclude_entities": "jh:advice"}),
    "a copy of a listed entity": (
        "excluded_content",
        lambda w: w.swap("#scan", "#report"),
        {"exclude_entities": "report"},
    ),
    "no inputs": ("no_ancestors", lambda w: w.swap("; prov:used :findings", "")),
    "only a plan": (
        "no_ancestors",
        lambda w: w.swap("prov:used :findings", "prov:used :p").add(":p a prov:Plan ."),
    ),
    "only itself": ("no_ancestors", lambda w: w.swap("prov:used :findings", "prov:used :advice")),
    "an ancestor with no type": ("untyped_ancestor", lambda w: w.add(":read prov:used :mystery .")),
    "an ancestor with an empty type": (
        "untyped_ancestor",
        lambda w: w.swap('"source_document"', '" "'),
    ),
    "an influence of no known kind": (
        "untyped_ancestor",
        lambda w: w.add(":read prov:wasInfluencedBy :mystery ."),
    ),
    "text as an input": ("untyped_ancestor", lambda w: w.add(':read prov:used "face" .')),
    "a misspelt relation": (
        "lineage_incomplete",
        lambda w: w.add(":scan prov:wasDerivedfrom :x ."),
    ),
    "a misspelt type": ("unknown_exclusion", same, {"exclude": ["biometric", "biometrics"]}),
    "a misspelt entity": ("unknown_exclusion", same, {"exclude_entities": "censsus"}),
    "nothing excluded": ("unknown_exclusion", same, {"exclude": []}),
    "an empty graph": ("decision_not_found", lambda w: w.graph("")),
    "an absent decision": ("decision_not_found", same, {"decision": "nothing"}),
    "two deciding steps in a chain": (
        "decision_ambiguous",
        lambda w: w.swap('"sensor"', '"classifier"'),
    ),
    "typed in a later registry entry, in other letters": (
        "excluded_type",
        lambda w: w.set("artifacts_registry.1.type", "Identity-Data"),
    ),
    "the second of two listed entities": (
        "excluded_entity",
        same,
        {"exclude_entities": ["census", "scan"]},
    ),
    "a copy of an entity that only a registry has": (
        "excluded_content",
        lambda w: w.set(
            "artifacts_registry.0", {"artifact_id": "x", "content_hash": w.hash("scan")}, "equity"
        ),
        {"exclude_entities": "x"},
    ),
    "a listed name that another workflow reads otherwise": (
        "excluded_entity",
        lambda w: w.add(":read prov:used ex:id .").add(
            "@prefix ex: <urn:other:> . :count prov:used ex:id .", "equity"
        ),
        {"exclude_entities": "ex:id"},
    ),
    "a copy among copies that are not used": (
        "excluded_content",
        lambda w: w.swap("#scan", "#face").add(
            ':a :artifactType "biometric" ; :contentHash #a . :b :contentHash #a .'
            + FACE
            + ":face :contentHash #face ."
        ),
    ),
    "a copy in another workflow": (
        "excluded_content",
        lambda w: w.add(FACE + ":face :contentHash #face . :read prov:used :x .").add(
            ':x :artifactType "image" ; :contentHash #face .', "equity"
        ),
    ),
    "two violations": (
        "excluded_type excluded_content",
        lambda w: w.swap("#scan", "#census").add(":read prov:used :face ." + FACE),
    ),
    "a second decision with no inputs": (
        "no_ancestors",
        lambda w: w.add(":d2 prov:wasAssociatedWith :model . :b prov:wasGeneratedBy :d2 ."),
    ),
    "an untyped ancestor in another workflow": (
        "untyped_ancestor",
        lambda w: w.add(':read prov:used :x . :x :artifactType "image" .').add(
            ":x prov:wasDerivedFrom :mystery .", "equity"
        ),
    ),
    "the second of two entities misspelt": (
        "unknown_exclusion",
        same,
        {"exclude_entities": ["census", "censsus"]},
    ),
    "a type with a slash in it": (
        "excluded_type",
        lambda w: w.add(':scan :artifactType "Health/Genes" .'),
        {"exclude": "health_genes"},
    ),
    "a misspelt relation of the decision": (
        "lineage_incomplete",
        lambda w: w.add(":advice prov:wasDerivedfrom :x ."),
    ),
    "a misspelt relation in another workflow": (
        "lineage_incomplete",
        lambda w: w.add(":scan prov:wasDerivedfrom :x .", "equity"),
    ),
}

UNUSUAL = {
    "as it is": same,
    "excluded data that only the reviewer saw": lambda w: w.add(":review prov:used :face ." + FACE),
    "excluded data derived from an ancestor": lambda w: w.add(
        ":face prov:wasDerivedFrom :scan ." + FACE
    ),
    "an untyped plan": lambda w: w.add(
        ":decide prov:used :p ; prov:qualifiedAssociation [ prov:hadPlan :p ] ."
    ),
    "5,000 deep": lambda w: chain(w, 5000).add(':e5000 :artifactType "image" .'),
    "a cycle": lambda w: w.add(":scan prov:wasDerivedFrom :findings ."),
    "the same fragment in another namespace": lambda w: w.add(
        'ex:scan :artifactType "biometric" .'
    ),
    "blank nodes with one label in two files": lambda w: w.add(
        ':read prov:used _:x . _:x :artifactType "image" .'
    ).add('_:x :artifactType "biometric" .', "equity"),
    "a type that is not excluded": (
        lambda w: w.add(':scan :artifactType "biometric" .'),
        {"exclude": "religion"},
    ),
    "a type that only one bundle knows": (
        lambda w: [w, World(1).add(':x :artifactType "shoe_size" .', "equity")],
        {"exclude": "shoe-size"},
    ),
    "untyped ancestors, with only entities excluded": (
        lambda w: w.add(":read prov:used :mystery ."),
        {"exclude_entities": "census"},
    ),
}


@cases(BREAKS)
def test_a_break_is_caught(case):
    assert_caught(CHECK, case)


@cases(UNUSUAL)
def test_valid_evidence_passes(case):
    assert_passes(CHECK, case)


def test_every_code_has_a_break():
    assert_covers_every_code(CHECK, BREAKS)


def test_a_violation_shows_its_path_and_the_chain_of_its_bundle():
    result = run_check(CHECK, [World(), World(1).add(":read prov:used :face ." + FACE)])
    assert "face -> read -> findings -> decide -> advice" in result.message
    assert result.evidence["violations"] == ["face"]
    assert result.evidence["decision_entity"] == "advice"
    assert result.evidence["dependency_chain"] == ["face", "findings", "scan"]


def test_each_untyped_ancestor_is_a_finding_so_that_a_waiver_of_one_hides_no_other():
    result = run_check(CHECK, World().add(':read prov:used :x, :y, "text" .'))
    assert sorted(finding.subject for finding in result.findings) == ["read", "x", "y"]


@pytest.mark.parametrize("said", [":contentHash #census", "prov:wasDerivedfrom :x"])
def test_each_copy_and_each_gap_is_a_finding(said):
    result = run_check(CHECK, World().add(f":scan {said} . :findings {said} ."))
    assert sorted(finding.subject for finding in result.findings) == ["findings", "scan"]
