"""Names that cannot be a person's."""

import re
from functools import lru_cache

from labtrust.rules.evidence import words

_SOFTWARE = re.compile(
    r"automat(e|ed|ic|ion)|autoapprov\w*|(chat)?gpt|copilot|llm|rpa|webhook|zapier"
)
_LAST = {"bot", "system", "auto"}
_UNSET = {"none", "null", "nan", "undefined", "unknown", "anonymous"}


def is_software(name: str) -> bool:
    said = [word for word in words(name) if not word.isdigit()]
    return not _LAST.isdisjoint(said[-1:]) or any(map(_SOFTWARE.fullmatch, said))


@lru_cache(maxsize=4096)
def names_nobody(id: str) -> bool:
    """Whether an agent's id ends in a program's name, or in what an unset variable prints."""
    own = re.split("[:/#]", id.rstrip("/"))[-1].partition("@")[0]
    return own.casefold() in _UNSET or is_software(own)
