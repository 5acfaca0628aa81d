"""The shortcut for tidy Turtle gives what pyoxigraph gives, or else leaves the file to it."""

from datetime import UTC, datetime
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from labtrust.evidence.writer import GraphWriter
from labtrust.rdf.graph import triples_in
from labtrust.rdf.parsing import graph_of
from labtrust.rdf.terms import PREFIXES
from labtrust.rdf.tidy_turtle import read_tidy

HEAD = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())
TIDY_NAMES = ["jh:a", "jh:a-1", "jh:1.b", "prov:used", "<did:x:y>", "<https://example.org/a#b>"]
TIDY_NAMES += [r"jh:d\%C3\%A9", "jh:a:b"]
TIDY_VALUES = ['""', '"é ;"', '"a: #b ."', '"1"^^xsd:int', "007", "true"]
ODD = [
    *("a", "jh:", "jh:a.", "jh:-a", "jh:é", r"jh:a\/b", "ex:a", "_:b", "[]", "(1)", "<b>", "<<"),
    *(
        "<https://example.org/a/../b>",
        "<urn:a%zz>",
        "1.5",
        "-1",
        "'x'",
        '"x"@EN',
        '"x"^^xsd:string',
    ),
    *('"a , b"', r'"\n"', r'"\u0041"', '"\x7f"', '"\u2028"', '"""x"""', "# note", "", "@base"),
]
NAMES = st.sampled_from(TIDY_NAMES)
OBJECTS = st.builds(
    str.join,
    st.sampled_from([" , ", ",\n        "]),
    st.lists(NAMES, min_size=1)
    | st.sampled_from(TIDY_VALUES).map(lambda value: [value])
    | st.lists(st.sampled_from(['""', '"age"', '"a: #b ."', '","']), min_size=2),
)
LINES = st.builds("{} {}".format, NAMES | st.just("a"), OBJECTS)
STATEMENTS = st.builds(
    lambda subject, indent, lines, gap: f"{subject} " + f" ;\n{indent}".join(lines) + f" .\n{gap}",
    NAMES,
    st.sampled_from(["\t", "    "]),
    st.lists(LINES, min_size=1, max_size=3),
    st.sampled_from(["", "\n"]),
)
TIDY = st.lists(STATEMENTS, min_size=1, max_size=3).map(lambda said: HEAD + "".join(said))


def by_pyoxigraph(text):
    """TriG takes all that Turtle does, and has no shortcut."""
    graph = graph_of(text.encode(), "prov.trig", "f")
    return graph.index, graph.prefixes


@given(TIDY)
def test_tidy_turtle_is_read_as_pyoxigraph_reads_it(text):
    index, prefixes = by_pyoxigraph(text)
    lines = text.count(" ;\n") + text.count(" .\n") - len(PREFIXES)
    if lines == sum(map(len, index.values())):
        assert read_tidy(text) == (index, prefixes)
        assert list(triples_in(read_tidy(text)[0])) == list(triples_in(index))
    else:
        assert read_tidy(text) is None  # a subject has one predicate on two lines


@given(TIDY, st.integers().map(Random))
def test_no_change_to_tidy_turtle_is_read_differently(text, random):
    words = text.split(" ")
    for odd in [*ODD, *' \n\r\t;.,"#\\:<>^']:
        word, place = random.randrange(len(words)), random.randrange(len(text))
        for changed in (
            " ".join([*words[:word], odd, *words[word + 1 :]]),
            text[:place] + odd + text[place:],
            text[:place] + odd + text[place + 1 :],
            text[:place],
        ):
            assert (read := read_tidy(changed)) is None or read == by_pyoxigraph(changed), changed


def test_what_the_recorder_writes_is_tidy():
    writer, now = GraphWriter("ctx-1", simulated=True), datetime(2026, 3, 1, tzinfo=UTC)
    writer.agent("did:hospital:physician", "physician_oversight", human=True)
    writer.activity("read", "did:hospital:physician", now, now, ["scan", "labs"], "Read, twice")
    writer.entity("art-décision", "token_sequence", "ab" * 32, "read", ["scan"])
    text = writer.turtle().decode()
    assert read_tidy(text) == by_pyoxigraph(text)


def test_what_the_sdk_published_is_tidy(outside_data):
    texts = [path.read_text() for path in outside_data.glob("pacai-*/**/*.ttl")]
    read = [(tidy, text) for text in texts if (tidy := read_tidy(text))]
    assert len(read) > len(texts) / 2
    assert all(tidy == by_pyoxigraph(text) for tidy, text in read)
