"""Finds the fields that text shows by name: keys, labels, tags and the columns of a table."""

import re
from collections.abc import Iterator
from itertools import pairwise

_NAME = r"[^\W\d][\w'-]{0,30}+(?: [\w'-]{1,20}+){0,2}+"
_QUOTED = r"""(?:["']([^"'\n]*))?"""
_KEY = re.compile(rf"""["']([^"'\n:,{{}}]{{1,64}}+)["']\s?:\s?{_QUOTED}""")
_KEYWORD = re.compile(rf"\b([^\W\d]\w{{0,63}}+)={_QUOTED}")
_LABEL = re.compile(
    rf"[\n,;.:|(][ \t*#•-]{{0,8}}+({_NAME})(?: \([^()\n]{{1,20}}\))?\**+(?::| =)\**+[ \t]{{0,8}}+"
    r"(?=((?:[^\r\n,;|).]|\.(?=\S)){1,120}+)(?:[\r\n,;|).]|$))"
)
_TAG = re.compile(r"<([^\W\d][\w.-]{0,63}+)(?: [^<>]{0,200}+)?>([^<>]{1,200}+)</\1>")
_HEADING = re.compile(_NAME)
_GAP, _WORD = re.compile(r"  (?<=\S  ) *+\S"), re.compile(r"\S+")
_TWO_COLUMNS = re.compile(rf" *+({_NAME})  ++(\S++(?: \S++)*+) *+")
_RULE = re.compile(r"[ :|]*+-[ :|-]*+")
is_withheld = re.compile(
    r"(?!.{17})[\[<(*_]*(redacted|removed|withheld|masked|hidden|\*\*\*)[\]>)*_]*", re.I
).fullmatch
"""Whether a value only marks where one was taken out."""
_INSTRUCTION = re.compile(
    r"ignore|disregard|prohibited|(must|should) |(do not|don't|never|not) (use|consider)", re.I
)
_SHORT_VALUE = 3

Label = tuple[str, str]
"""A field's name, and its value if that is text."""


def labelled(text: str) -> list[Label]:
    found: list[Label] = []
    in_prose: list[Label] = []
    if ":" in text:
        found += _KEY.findall(text)
    if "=" in text:
        found += _KEYWORD.findall(text)
    if ":" in text or " = " in text:
        in_prose += _LABEL.findall(f"\n{text}")
    if "</" in text:
        in_prose += _TAG.findall(text)
    if "\n" in text:
        in_prose += _cells(text)
        if "  " in text and _GAP.search(text):
            in_prose += _aligned(text)
    for name, written in in_prose:
        if _is_value(value := written.strip()):
            found.append((name, value))
    return found and [label for label in found if not is_withheld(label[1])]


def _is_value(text: str) -> bool:
    """`63` and `Black or African American` are values, and `must not be considered` is not."""
    words = text.split()
    if len(words) > _SHORT_VALUE:
        is_title = text[0].isupper() and words[-1][0].isupper()
        if not (is_title or text[0].isdigit()):
            return False
    return bool(words) and not _INSTRUCTION.match(text)


def _cells(text: str) -> Iterator[Label]:
    """Each cell of a table in Markdown or CSV, under its column's name."""
    for separator in "|,;\t":
        if separator not in text or (found := text.count(separator)) < 2:
            continue
        if separator in ",;" and found == text.count(f"{separator} "):
            continue
        header: list[str] = []
        written = text.split("\n")
        lines = [it.strip().strip("|") for it in written if not _RULE.fullmatch(it)]
        for above, line in pairwise(lines):
            if separator not in line:
                header = []
                continue
            if len(header) < 2:
                header = _header(above, separator)
            cells = [cell.strip(' *"') for cell in line.split(separator)]
            # A comma within a quoted cell makes a row longer, and never shorter.
            if len(header) < 2 or len(cells) < len(header):
                header = []
                continue
            pairs = list(zip(header, cells, strict=False))
            if separator == "|" and len(cells) == 2:  # it may have a row for each field
                has_header = len(lines) < len(written)
                pairs = [*(pairs if has_header else [(header[0], header[1])]), (cells[0], cells[1])]
            yield from (it for it in pairs if it[0])


def _aligned(text: str) -> Iterator[Label]:
    """The cells of a table whose columns only spaces separate, as pandas prints one."""
    lines = [line for line in text.splitlines() if not _RULE.fullmatch(line)]
    for above, line in pairwise(lines):
        if not _GAP.search(line):
            continue
        one, two = _TWO_COLUMNS.fullmatch(above), _TWO_COLUMNS.fullmatch(line)
        if one and two and (one.start(2) == two.start(2) or one.end(2) == two.end(2)):
            yield from ((one[1], one[2]), (two[1], two[2]))  # a row for each field
        names = list(_WORD.finditer(above))
        if len(names) > 1 and all(_HEADING.fullmatch(name[0]) for name in names):
            words = list(_WORD.finditer(line))
            ends = {word.end(): word[0] for word in words}
            # Prose lines up on the left by chance, so there each word must have its own column.
            starts = {word.start(): word[0] for word in words if len(words) == len(names)}
            cells = [(it[0], ends.get(it.end()) or starts.get(it.start(), "")) for it in names]
            yield from cells if all(value for _, value in cells) else ()


def _header(line: str, separator: str) -> list[str]:
    """Empty unless it can be a header. In prose, a space follows each comma."""
    if separator in ",;" and f"{separator} " in line:
        return []
    names = [cell.strip(' *"') for cell in line.split(separator)]
    return names if any(map(_HEADING.fullmatch, names)) else []
