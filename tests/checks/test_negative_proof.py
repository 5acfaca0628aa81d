import pytest

from tests.checks.tables import assert_caught, assert_covers_every_code, assert_passes, cases
from tests.world import World, audit_worlds, run_check, sha256

CHECK = "negative_proof"
FACE = ':face :artifactType "biometric" .'
AT_HAND, RECORDED = "<urn:labtrust:mayHaveUsed>", "<urn:labtrust:fieldsRecorded> true"
GAP, SHA_512 = 'lt:lineageGap "lost"', f'"{"ab" * 64}"'


def fields(*names):
    return lambda w: w.add("".join(f':scan <urn:labtrust:field> "{name}" .' for name in names))


def leak(turtle):
    return "excluded_type", lambda w: w.add(turtle + FACE)


def second_try(verdict):
    """A reviewer opens excluded data, and a second decision uses the verdict."""
    return lambda w: w.add(
        f":look prov:wasAssociatedWith :physician ; prov:used :advice, :face . {FACE}"
        f':no prov:wasGeneratedBy :look ; :artifactType "image" ; lt:verdictOn :advice ; {verdict} .'
        ":d2 prov:wasAssociatedWith :model ; prov:used :no . :again prov:wasGeneratedBy :d2 ."
    )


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
    "a misspelt type": ("unknown_exclusion", same, {"exclude": ["biometric", "biometirc"]}),
    "a misspelt entity": ("unknown_exclusion", same, {"exclude_entities": "censsus"}),
    "nothing excluded": ("unknown_exclusion", same, {"exclude": []}),
    "an empty graph": ("decision_not_found", lambda w: w.graph("")),
    "an absent decision": ("decision_not_found", same, {"decision": "nothing"}),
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
            "artifacts_registry.0", {"artifact_id": "x", "content_hash": w.hash("scan")}
        ),
        {"exclude_entities": "x"},
    ),
    "a listed name that another workflow reads otherwise": (
        "excluded_entity",
        lambda w: w.add(":read prov:used ex:id .").add(
            "@prefix ex: <urn:other:> . :count prov:used ex:id .", "equity"
        ),
        {"exclude_entities": "ex:id", "exclude": []},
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
    "a member of a kind": ("excluded_type", lambda w: w.add(':scan :artifactType "ethnicity" .')),
    "a type by its words": (
        "excluded_type",
        lambda w: w.add(':scan :artifactType "patient_demographics" .'),
    ),
    "a default kind beside a listed entity": (
        *leak(":read prov:used :face ."),
        {"exclude_entities": "census"},
    ),
    "a field": ("excluded_field", fields("Sex")),
    "a field by its words": ("excluded_field", fields("Applicant Gender")),
    "a one-hot column": ("excluded_field", fields("race_white")),
    "a synonym of an excluded field": ("excluded_field", fields("sex"), {"exclude": "gender"}),
    "a field beside an allowed one": ("excluded_field", fields("age_and_sex"), {"allow": "age"}),
    "a field of the spec's": (
        "excluded_field fields_unknown",
        fields("foot.Shoe-Size"),
        {"exclude_fields": "shoe_size"},
    ),
    "a fact, as format 1 states it": (
        "excluded_field",
        lambda w: w.set("semantic_payload.0.artifact", "findings").set(
            "semantic_payload.0.layers.observation.0.object", {"ethnicity": "x"}
        ),
    ),
    "an excluded type at hand": (
        "excluded_at_hand",
        lambda w: w.add(f":decide {AT_HAND} :face ." + FACE),
    ),
    "an excluded field behind what was at hand": (
        "excluded_at_hand",
        lambda w: w.add(
            f':decide {AT_HAND} :x . :x :artifactType "image" ; prov:wasDerivedFrom :y .'
            ':y :artifactType "image" ; <urn:labtrust:field> "sex" .'
        ),
    ),
    "untyped data at hand": (
        "untyped_ancestor",
        lambda w: w.add(f":decide {AT_HAND} :x . :x a prov:Entity ."),
    ),
    "a stated gap": (
        "lineage_incomplete",
        lambda w: w.add(':read <urn:labtrust:lineageGap> "lost" .'),
    ),
    "an unknown property to excluded data": (
        "lineage_incomplete",
        lambda w: w.add(":scan ex:basedOn [ ex:part :x ] . :x prov:wasDerivedFrom :face ." + FACE),
    ),
    "a copy of what another bundle excludes": (
        "excluded_content",
        lambda w: [w.swap("#scan", f'"{World(1).hash("census")}"'), World(1)],
    ),
    "a distinctive output with a twin that was made from excluded data": (
        "excluded_content_possible",
        lambda w: w.add(
            ":findings <urn:labtrust:distinctive> true ."
            f':twin :contentHash "{w.hash("findings")}" ; prov:wasDerivedFrom :face .' + FACE
        ),
    ),
    "an excluded field behind an unknown property": (
        "lineage_incomplete",
        lambda w: w.graph("", "equity").add(
            ':scan ex:basedOn :x . :x <urn:labtrust:field> "sex" .'
        ),
    ),
    "a stated gap in what was at hand": (
        "lineage_incomplete",
        lambda w: w.add(f':decide {AT_HAND} :x . :x :artifactType "image" ; {GAP} .'),
    ),
    "a copy at hand of what another bundle excludes": (
        "excluded_at_hand",
        lambda w: [
            w.add(
                f':decide {AT_HAND} :x . :x :artifactType "image" ; :contentHash "{World(1).hash("census")}" .'
            ),
            World(1),
        ],
    ),
    "a copy by SHA-512 of what another bundle excludes": (
        "excluded_content",
        lambda w: [w.swap("#scan", SHA_512), World(1).swap("#census", SHA_512, "equity")],
    ),
    "a cache that was made from an entity with two hashes": (
        "excluded_content",
        lambda w: [
            w.swap("#scan", '"' + World(1).hash("made") + '"'),
            World(1).add(
                f':x :contentHash "{w.hash("report")}", #other . :made prov:wasDerivedFrom :x ; :contentHash #made .'
            ),
        ],
    ),
    "a clear field that encodes one of the spec's": (
        "excluded_field fields_unknown",
        fields("school_a"),
        {"exclude_fields": "school", "exclude": []},
    ),
    "a verdict with an outcome": (
        "excluded_type",
        second_try('lt:verdict "rejected" ; lt:outcome "wait"'),
    ),
    "a verdict with a field": (
        "excluded_type",
        second_try('lt:verdict "rejected" ; lt:field "note"'),
    ),
    "a verdict with facts": (
        "excluded_type",
        lambda w: second_try('lt:verdict "rejected"')(w).set("semantic_payload.0.artifact", "no"),
    ),
    "an override": ("excluded_type", second_try('lt:verdict "overridden"')),
    "a misspelt relation in another workflow": (
        "lineage_incomplete",
        lambda w: w.add(":scan prov:wasDerivedfrom :x .", "equity"),
    ),
}

UNUSUAL = {
    "a plain no from a reviewer who saw excluded data": second_try('lt:verdict "rejected"'),
    "a stated gap in a later step": lambda w: w.add(f":review {GAP} ."),
    "an allowed type that holds an excluded word": (
        lambda w: w.add(':scan :artifactType "age_check" .'),
        {"allow": "age_check"},
    ),
    "a label that is a node": lambda w: w.add(":scan rdfs:label :face ." + FACE),
    "a property of labtrust's own that is no input": lambda w: w.add(
        ":scan lt:supports :face ." + FACE
    ),
    "a placeholder for a hash in two bundles": lambda w: [
        w.swap("#scan", '"todo"'),
        World(1).swap("#census", '"todo"', "equity"),
    ],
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
        {"exclude_entities": "census", "exclude": []},
    ),
    "a type that is not of that kind": lambda w: w.add(':scan :artifactType "non_sensitive" .'),
    "fields that only look alike": fields("average", "page", "account_age_days", "email_opened"),
    "an allowed field": (fields("patientAge"), {"allow": "age"}),
    "an allowed kind": (fields("sex", "dob"), {"allow": "demographic"}),
    "one allowed name": (fields("wine_age"), {"allow": "wine_age"}),
    "an allowed type": (lambda w: w.add(':scan :artifactType "age" .'), {"allow": "age"}),
    "all fields recorded": (
        lambda w: fields("town")(w).add(f":scan {RECORDED} . :findings {RECORDED} ."),
        {"exclude_fields": "postcode"},
    ),
    "harmless data at hand": lambda w: w.add(f':decide {AT_HAND} :x . :x :artifactType "image" .'),
    "an unknown property to harmless data": lambda w: w.add(":scan ex:about :patient ." + FACE),
    "empty content beside an empty excluded form": lambda w: w.swap(
        "#scan", f'"{sha256("{}")}"'
    ).swap("#census", f'"{sha256("{}")}"', "equity"),
    "a lone number that an excluded entity also is": lambda w: w.swap(
        "#scan", f'"{sha256("36")}"'
    ).swap("#census", f'"{sha256("36")}"', "equity"),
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


def test_a_pass_says_what_was_allowed_and_for_how_many_ancestors_the_fields_were_known():
    world = fields("age")(World()).add(f":scan {RECORDED} .")
    message = run_check(CHECK, world, {"exclude": "demographic", "allow": "age"}).message
    assert "has no demographic, except age; the fields of 1 of 2 ancestors are known" in message


@pytest.mark.parametrize("option", ["exclude", "exclude_fields"])
def test_a_name_cannot_be_both_excluded_and_allowed(option):
    result = run_check(CHECK, World(), {option: "Age", "allow": "age"})
    assert (result.outcome, "both excluded and allowed" in result.message) == ("error", True)


def test_a_finding_names_the_excluded_word_and_never_the_key():
    result = run_check(CHECK, fields("age of Ada Quill")(World()))
    assert "excluded field age," in result.message
    assert "Quill" not in result.model_dump_json()


def test_each_untyped_ancestor_is_a_finding_so_that_a_waiver_of_one_hides_no_other():
    result = run_check(CHECK, World().add(':read prov:used :x, :y, "text" .'))
    assert sorted(finding.subject for finding in result.findings) == ["read", "x", "y"]


@pytest.mark.parametrize("said", [":contentHash #census", "prov:wasDerivedfrom :x"])
def test_each_copy_and_each_gap_is_a_finding(said):
    result = run_check(CHECK, World().add(f":scan {said} . :findings {said} ."))
    assert sorted(finding.subject for finding in result.findings) == ["findings", "scan"]


def test_a_long_path_is_cut_short():
    message = run_check(CHECK, chain(World(), 20).add(':e20 :artifactType "biometric" .')).message
    assert message.endswith("e13 -> e12 -> ...")


def test_untyped_data_at_hand_names_the_step_that_may_have_used_it():
    world = World().add(f":decide {AT_HAND} :x . :x a prov:Entity .")
    assert "it has no type, and decide may have used it" in run_check(CHECK, world).message


@pytest.mark.parametrize(("name", "is_noted"), [("hat", True), ("shoe", False), ("dob", False)])
def test_a_field_that_neither_policy_nor_any_data_has_may_be_misspelt(name, is_noted):
    world = World().add(':census <urn:labtrust:field> "shoe" .', "equity")
    notes = audit_worlds([world], {CHECK: {"exclude_fields": name}}).notes
    assert any("check the spelling" in note for note in notes) is is_noted


def test_a_copy_within_a_bundle_names_its_original_and_its_path():
    message = run_check(CHECK, World().swap("#scan", "#census")).message
    assert "the content hash of census, and reaches the decision by scan -> read" in message
