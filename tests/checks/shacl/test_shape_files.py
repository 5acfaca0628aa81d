"""Shape files with a mistake: each is named, and does not stop the sound shapes from being checked."""

import re

import pytest

from labtrust.errors import InputError
from labtrust.evidence.bundle import File
from tests.checks.shacl.graphs import PREFIXES, check_of, codes_of, findings_of, turtle


def shape(said):
    return f":S sh:targetClass :Thing;\n{said} ."


def query(text):
    return shape(f'sh:sparql [ sh:select """{text}""" ]')


def chain(length):
    links = "".join(f":S{n} sh:node :S{n + 1} . " for n in range(1, length))
    return f":S1 sh:targetClass :Thing . {links} :S{length} sh:class :Other ."


MISTAKES = [
    (
        shape("sh:path :p; sh:mincount 1"),
        ":2: unknown sh: term 'mincount'; did you mean 'minCount'?",
    ),
    ("# sh:Iri\n" + shape("sh:nodeKind sh:Iri"), ":3: unknown sh: term 'Iri'; did you mean 'IRI'?"),
    (shape("sh:class prov:Activty"), ":2: unknown prov: term 'Activty'; did you mean 'Activity'?"),
    (shape("<https://www.w3.org/ns/shacl#class> :A"), "is in the wrong namespace"),
    (shape("sh:class <http://www.w3.org/ns/prov/Agent>"), "expected <http://www.w3.org/ns/prov#>"),
    (shape("owl:imports <urn:example:more>"), ":2: owl:imports <urn:example:more> is not loaded"),
    (shape("owl:imports <more.ttl>"), "more.ttl> is not loaded"),
    (shape("sh:js []"), ":2: sh:js is not supported"),
    (shape("sh:rule [ a sh:TripleRule ]"), ":2: sh:rule is not supported"),
    (shape('sh:path :p; sh:minCount "1"'), ':2: sh:minCount takes a whole number, found "1"'),
    (shape("sh:path :p; sh:maxCount 1, 2"), ":2: sh:maxCount takes one value, found 2"),
    (shape('sh:class :A; sh:deactivated "false"'), "sh:deactivated takes true or false"),
    (':S sh:targetClass "prov:Entity"; sh:class :A .', ":1: sh:targetClass takes an IRI"),
    (shape("sh:in :a"), "sh:in takes a list in ( ), found a"),
    (shape("sh:or _:l . _:l rdf:first [] ; rdf:rest _:l"), "sh:or takes a list"),
    (shape("sh:and ()"), "sh:and lists no shapes"),
    (shape("sh:nodeKind :IRI"), "sh:nodeKind takes a node kind"),
    (shape("sh:minInclusive :a"), "sh:minInclusive takes a literal"),
    (shape('sh:pattern "("'), ":2: sh:pattern is not a usable regular expression"),
    (shape('sh:pattern "a"; sh:flags "g"'), "unknown flag 'g'"),
    (":A sh:path :p; sh:minCount 1 .\n" + shape("sh:minCount 1"), ":3: sh:minCount needs sh:path"),
    (shape("sh:path :p; sh:qualifiedValueShape []"), "needs sh:qualifiedMinCount or"),
    (shape("a sh:NodeShape; sh:path :p"), "a sh:NodeShape cannot have a sh:path"),
    (shape("a sh:PropertyShape"), "a sh:PropertyShape needs a sh:path"),
    (shape("sh:node :Absent"), ":2: sh:node names Absent, which no loaded file defines"),
    (shape("sh:property [ sh:class :A ]"), "sh:property takes a shape with a sh:path"),
    (shape("sh:node [ sh:path :p ]"), "sh:node takes a shape with no sh:path"),
    (shape('sh:path "p"'), ":2: sh:path takes an IRI, a list"),
    (shape("sh:path ( :p )"), "sh:path takes a list of two or more"),
    (shape("sh:path _:p . _:p sh:inversePath _:p"), "nested past the limit of 10"),
    (shape("sh:path [ sh:inversePath ( :p :q ) ]"), "write ^(a/b) as ^b/^a"),
    (shape("sh:sparql []"), "sh:sparql takes a node with sh:select"),
    (shape("sh:class :A; sh:target [ a :Unknown ]"), "sh:target takes"),
    (shape("sh:class :A; sh:target [ a sh:SPARQLTarget ]"), "sh:target takes"),
    (query("SELECT $this { SERVICE <urn:example:x> { $this ?p ?o } }"), ":2: SPARQL SERVICE is"),
    (query("SELECT $this FROM <urn:example:x> { $this ?p ?o }"), "FROM is refused"),
    (query("SELECT $this { $this ?p }"), ":2: not a valid SPARQL query"),
    (query("SELECT $this { $this porv:used ?o }"), "did you mean 'prov'?"),
    (query("SELECT ?o { $this ?p ?o }"), "the query must select $this"),
    (query("ASK { $this ?p ?o }"), "sh:select takes a query that starts with SELECT"),
    (query("SELECT $this { FILTER (:bad($this)) }"), "unknown SPARQL function"),
    (query("SELECT $this { $this ?p ?o MINUS { $this a :A } }"), "no MINUS clause"),
    (query("SELECT $this { VALUES ?o { 1 } $this ?p ?o }"), "no VALUES clause"),
    (query("SELECT $this { $this ?p ?o } VALUES ?o { 1 }"), "no VALUES clause"),
    (query("SELECT $this { BIND (1 AS ?x) BIND (:a AS $this) }"), "AS cannot bind $this"),
    (query("SELECT $this { $this a ?k { SELECT ?k { ?s a ?k } } }"), "must select $this"),
    (query("SELECT $this { { SELECT (COUNT(*) AS ?n) { $this ?p ?o } } }"), "nested SELECT must"),
    (query("SELECT $this { $this ?p $shapesGraph }"), "$shapesGraph is not supported"),
    (query("SELECT $this { FILTER regex(str($this), '(') }"), "expression that is not usable"),
    (shape(r'sh:pattern "\\p{Nope}"'), "sh:pattern is not a usable regular expression"),
    (shape("sh:path ( prov:usd :p ); sh:minCount 1"), "did you mean 'used'?"),
    (shape("sh:not [ sh:clas :A ]"), "did you mean 'class'?"),
    (shape("sh:xone ( [ sh:node :Absent ] [ sh:class :Thing ] )"), "names Absent"),
    (shape("sh:closed true; sh:property :Absent"), "sh:property names Absent"),
    (
        shape("sh:not [ :own 1 ]")
        + ":C sh:parameter [ sh:path :own ]; sh:validator [ sh:ask '?' ] .",
        "not a valid SPARQL query",
    ),
    (
        ":S sh:target [ a :T ]; sh:class :A . :T a sh:SPARQLTargetType; sh:select 'SELECT' .",
        "not a valid SPARQL query",
    ),
]
UNUSABLE = [
    ("", ": the file holds no shapes"),
    (":a a prov:Entity .", ": the file holds no shapes"),
    (":S <https://www.w3.org/ns/shacl#class> :A .", "is in the wrong namespace"),
    (":S sh:class", ":1: not valid Turtle"),
    (":A sh:targetNode :a; sh:class :A . " + chain(16), "nests shapes past the limit of 15 levels"),
    (":C a sh:ConstraintComponent .", "the shapes are ill-formed"),
]
SOUND = "\n:Sound sh:targetClass :Thing; sh:property [ sh:path :name; sh:minCount 1 ] ."


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[said for _, said in MISTAKES])
def test_a_mistake_is_a_finding_and_the_rest_is_checked(text, message):
    check = check_of(text + SOUND)
    (flaw,) = check.conclude({}, {}).findings
    assert (flaw.code, flaw.outcome, flaw.file) == ("shape_flawed", "unproven", "rules.ttl")
    assert message in re.sub(r"^line (\d+):", r":\1:", flaw.message)
    assert codes_of(check, ":a a :Thing, :A .") == ["value_missing"]
    assert codes_of(check, ":a a :Thing, :A; :name 1 .") == []


def test_a_flaw_spares_the_rest_of_its_own_shape_and_names_it():
    check = check_of(shape("sh:property :Gone, [ sh:path :p; sh:minCount 1; sh:shape :T ]"))
    assert [flaw.subject for flaw in check.conclude({}, {}).findings] == ["S", "S"]
    assert codes_of(check, ":a a :Thing .") == ["value_missing"]


@pytest.mark.parametrize(
    "text",
    [
        "$this :inService false",
        "$this :values ?minus . ?minus :service ?as",
        "$this :label 'dose minus baseline; VALUES (1) AS $this; SERVICE <x>; $PATH $shapesGraph'",
        "# skip if all the values match, minus $PATH\n $this :label ?any",
        "{ SELECT $this (COUNT(*) AS ?n) { $this ?p ?o } GROUP BY $this }",
        r"$this :label ?text FILTER regex(?text, '^\\\\p{Ll}+ [a-z-[aeiou]]')",
        r"$this :label ?text FILTER (replace(?text, '\\\\P{Lu}', '') = 'VALUESASSERVICEPATHG')",
    ],
)
def test_a_query_is_judged_by_its_syntax_and_not_its_words(text):
    label = "dose minus baseline; VALUES (1) AS $this; SERVICE <x>; $PATH $shapesGraph"
    check = check_of(query(f"SELECT $this {{ {text} }}"))
    graph = f":a a :Thing; :inService false; :label '{label}'; :values [ :service 1 ] ."
    assert not check.flaws
    assert codes_of(check, graph) == ["shape_violation"]


@pytest.mark.parametrize(("text", "message"), UNUSABLE, ids=[said for _, said in UNUSABLE])
def test_a_file_that_cannot_be_used_at_all_is_an_error(text, message):
    with pytest.raises(InputError) as raised:
        check_of(text)
    assert str(raised.value).startswith("rules.ttl")
    assert message in str(raised.value)


def test_an_empty_file_is_an_error_even_beside_good_ones():
    with pytest.raises(InputError, match=r"mine\.ttl: the file is empty"):
        check_of("builtin:prov", File("mine.ttl", b"\n"))


def test_shapes_nested_up_to_the_limit_are_followed():
    assert codes_of(check_of(chain(15)), ":a a :Thing .") == ["shape_violation"]


@pytest.mark.parametrize(
    "imported",
    [
        "<urn:example:more>",
        "<lib/more.ttl>",
        "sh:",
        "prov:",
        "<http://www.w3.org/ns/prov-o-20130430>",
        "<https://www.w3.org/ns/prov-o#>",
    ],
)
def test_an_import_of_what_is_loaded_is_fine(imported):
    more = turtle("lib/more.ttl", "<urn:example:more> a owl:Ontology . :Inner sh:class :Other .")
    check = check_of(f"[] owl:imports {imported} . " + shape("sh:node :Inner"), more)
    assert not check.flaws
    assert codes_of(check, ":a a :Thing .") == ["shape_violation"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it_gives_the_same_findings(encoding):
    text = shape("sh:class prov:Collection")
    saved = File("rules.ttl", (PREFIXES + text).replace("\n", "\r\n").encode(encoding))
    (finding,) = findings_of(check_of(saved), ":a a :Thing .")
    assert [finding] == findings_of(check_of(text), ":a a :Thing .")


def test_a_flaw_in_thousands_of_places_is_found_on_each_line():
    """Published ontologies have a rule in every shape."""
    shapes = (
        f":S{n} sh:targetClass :Thing; sh:class :A; sh:rule []; sh:or :x ." for n in range(1500)
    )
    flaws = check_of("\n".join(shapes)).flaws
    assert sorted(flaw.line for flaw in flaws) == sorted(2 * list(range(1, 1501)))
