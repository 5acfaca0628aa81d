"""What a `sources` cell shows that a reviewer opened.

People type these cells. Each name in one is a source, or is none (the AI's own output, or a remark
that nothing was opened), or could be either, and then proves nothing.
"""

import re
from collections.abc import Set

from labtrust.rules.evidence import folded, words
from labtrust.tables.table import ERROR_VALUES, NOTHING, UNFINISHED


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EMPTY = NOTHING | {"n", "false", "0.0"}
_UNKNOWN = ERROR_VALUES | UNFINISHED | {"tbd", "tbc"}

_DENIALS = _set("no none nothing not never without nil zero unopened unread skipped")
_DOUBTS = _set("not never nothing none unopened unread skipped unknown missing unavailable")
_OPENING = _set("open opened view viewed read review reviewed checked consulted accessed seen used")
_ANY_DOCUMENT = _set(
    "document documents doc docs file files source sources attachment attachments record records "
    "evidence supporting other any the was were did"
)

_AI = re.compile(r"(?<![A-Z])A\.?I(?![A-Z])|(?<![A-Za-z])ai(?![a-z])")
"""Not "Ai", which is a first name."""
_ASSISTANT = re.compile(r"genai|llm|(chat)?gpt|copilot|chatbot")
_MAKERS = _set("ai model ml algorithm algorithmic machine system auto automated automatic bot")
"""These also begin the names of real documents, as in "model 3 invoice"."""
_DECISIONS = _set("decision outcome recommendation prediction output score")
_OUTPUTS = _DECISIONS | _set(
    "summary explanation rationale reasoning reason suggestion assessment analysis answer response "
    "result rating draft note report flag confidence verdict generated"
)


def opened(cell: str, not_sources: Set[str]) -> tuple[str, ...] | None:
    """None if the cell does not tell. `not_sources` are further names, folded."""
    names = dict.fromkeys(part.strip(" \t[]{}()\"'") for part in re.split(r"[,;|\n]", cell))
    judged = {name: folded(name) not in not_sources and _is_source(name) for name in names}
    sources = tuple(name for name, is_source in judged.items() if is_source)
    return None if not sources and None in judged.values() else sources


def _is_source(name: str) -> bool | None:
    if name.casefold() in _EMPTY:
        return False
    said = words(re.sub(r"(?i)n['\u2019]t\b", " not", re.sub(r"^0\b", "no", name)))
    if not said or name.casefold() in _UNKNOWN:
        return None
    if _DENIALS.intersection(said) and set(said) <= _DENIALS | _OPENING | _ANY_DOCUMENT:
        return False
    if _DOUBTS.intersection(said) or re.match(r"(?i)(no|without)[ _-]+[^\W\d]", name):
        return None  # "no payslip", but also "no claims certificate"
    first, *others = map(_is_independent, re.split(r" (?:and|&|\+) ", name))
    # In "AI summary of payslip and ID", the ID may be only what was summed up.
    return None if not first and any(others) else first


def _is_independent(name: str) -> bool | None:
    """Whether a name is that of something that the AI did not make."""
    said = [word.removesuffix("s") for word in words(re.sub(r"['\u2019]s\b", "", name))]
    said = [word for word in said if word not in ("the", "only", "just")]
    if set(said) <= _DECISIONS | _MAKERS:
        return False
    is_output = not _OUTPUTS.isdisjoint(said)
    if _AI.search(name) or any(map(_ASSISTANT.fullmatch, said)):
        return False if is_output else None
    if said[0] in _MAKERS and is_output:
        return False if said[1] in _OUTPUTS else None
    return True
