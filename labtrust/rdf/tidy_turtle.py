"""A shortcut for Turtle as the recorder and rdflib lay it out, with one property on each line.

A pipeline's cases use the same few names, so each is worked out once and not in every file. A file
with anything else in it is left to pyoxigraph, whose reading is the one that counts.
"""

import re
from collections import defaultdict
from functools import lru_cache

from labtrust.rdf.graph import Index
from labtrust.rdf.terms import TYPE, XSD, Term

MAX_LENGTH = 2**18
_MAX_NAMES, _LONGEST_KEPT = 5_000, 200
_SHORTEST_UNIQUE = 20
"""A role or a type repeats from case to case. A time or a hash is longer, and does not."""
_STRING = f"<{XSD}string>"

_IRI = r"(?:https?://|urn:|did:)(?:[\w:#@%.-]|/(?!\.)){1,200}"
_PREFIX = rf"@prefix ([a-z]+): <({_IRI})> \.\n"
_HEAD = re.compile(rf"(?:#[ -~]*\n)*((?:{_PREFIX})+)", re.ASCII)
_PROPERTY = re.compile(r"[ \t]*+([^ \n]++) ((?:.*,\n)*+.+)")
_BEFORE_TEXT = re.compile(r"[ \t]*+([^ \n]++) ")
_LOCAL = r"\w[\w.:-]{0,200}+(?:\\%[0-9A-F]{2}[\w.:-]{0,200}+){0,200}+(?<!\.)"
_NAME = re.compile(rf"<{_IRI}>|([a-z]+):({_LOCAL})", re.ASCII)
_VALUE = re.compile("(true|false)|[0-9]+")
_TEXTS = re.compile(r'"[ !#-\[\]-~]*"(?: ?,[ \n]+"[ !#-\[\]-~]*")+')
_COMMA = re.compile(r" ?,[ \n]+")


class _Untidy(Exception):
    pass


class _Names(dict[str, Term]):
    def __init__(self, prefixes: dict[str, str]) -> None:
        self.prefixes = prefixes

    def __missing__(self, written: str) -> Term:
        name = _NAME.fullmatch(written)
        if not name or (name[1] and name[1] not in self.prefixes):
            raise _Untidy
        term = f"<{self.prefixes[name[1]]}{name[2]}>" if name[1] else written
        return self.setdefault(written, term.replace("\\", ""))

    def link(self, written: str) -> Term:
        return TYPE if written == "a" else self[written]


class _Properties(dict[str, tuple[Term, tuple[Term, ...]]]):
    """The lines that repeat from case to case. It reads any but those with one text."""

    def __init__(self, names: _Names) -> None:
        self._names = names

    def __missing__(self, written: str) -> tuple[Term, tuple[Term, ...]]:
        if not (parts := _PROPERTY.fullmatch(written)):
            raise _Untidy
        names, objects = self._names, parts[2]
        if _TEXTS.fullmatch(objects):
            values = [f'"{text}"' for text in objects.split('"')[1::2]]
        else:
            listed = _COMMA.split(objects) if "," in objects else [objects]
            values = [names[it] if ":" in it else _literal(it) for it in listed]
        read = names.link(parts[1]), tuple(dict.fromkeys(values) if values[1:] else values)
        if len(written) < _LONGEST_KEPT:
            self[written] = read
        return read


class _Frames(dict[tuple[str, str], tuple[Term, str]]):
    """Reads what is before and after a text, as its predicate and the end of its term."""

    def __init__(self, names: _Names) -> None:
        self._names = names

    def __missing__(self, written: tuple[str, str]) -> tuple[Term, str]:
        link, after = _BEFORE_TEXT.fullmatch(written[0]), written[1]
        datatype = self._names[after[2:]] if after.startswith("^^") else None
        if not link or datatype == _STRING or (after and not datatype):
            raise _Untidy
        read = self._names.link(link[1]), f'"^^{datatype}' if datatype else '"'
        return self.setdefault(written, read)


def _literal(written: str) -> Term:
    if not (value := _VALUE.fullmatch(written)):
        raise _Untidy
    return f'"{written}"^^<{XSD}{"boolean" if value[1] else "integer"}>'


@lru_cache(maxsize=8)
def _known(head: str) -> tuple[_Names, _Properties, _Frames]:
    names = _Names(dict(re.findall(_PREFIX, head)))
    return names, _Properties(names), _Frames(names)


def read_tidy(text: str) -> tuple[Index, dict[str, str]] | None:
    """A graph's index and the prefixes, or None if the text is not tidy."""
    head = _HEAD.match(text) if len(text) <= MAX_LENGTH else None
    if not head or not (text := text.rstrip("\n")).endswith(" ."):
        return None
    names, properties, frames = known = _known(head[1])
    if len(names) + len(properties) + len(frames) > _MAX_NAMES:
        for each in known:
            each.clear()
    index: Index = defaultdict(dict)
    pairs, known_lines = 0, properties.get
    try:
        for statement in text[head.end() : -2].split(" .\n"):
            subject, _, said = statement.lstrip("\n").partition(" ")
            subject, lines = names[subject], said.split(" ;\n")
            pairs += len(lines)
            for line in lines:
                if read := known_lines(line):
                    link, values = read
                elif len(pieces := line.split('"')) == 3:
                    before, quoted, after = pieces
                    if "\\" in quoted or not quoted.isprintable():
                        return None
                    link, ending = frames[before, after]
                    values = (f'"{quoted}{ending}',)
                    if len(quoted) < _SHORTEST_UNIQUE:
                        properties[line] = link, values
                else:
                    link, values = properties[line]
                index[link][subject] = values
    except _Untidy:
        return None
    # If a subject has a predicate on two lines, the second has replaced the first.
    return (dict(index), names.prefixes) if pairs == sum(map(len, index.values())) else None
