"""Whether a cell names a person, and the agent that stands for them."""

import re
from functools import lru_cache
from urllib.parse import quote

from labtrust.decisions.names import is_software
from labtrust.rdf.terms import Term, jh
from labtrust.rules.evidence import words
from labtrust.tables.table import ERROR_VALUES, NOTHING, UNFINISHED

_NO_NAME = {
    *(*NOTHING, *UNFINISHED, *ERROR_VALUES, "unknown", "anonymous", "unassigned", "not assigned"),
    *("nobody", "tbd", "tbc", "blank", "deleted", "deleted user", "former user", "redacted"),
    *("?", "0", "-1"),
}
_FIRST = {
    *("system", "auto", "bot", "robot", "batch", "cron", "model", "api", "svc", "service"),
    *("workflow", "script", "scheduler", "integration"),
}
_LAST = {"team", "queue"}
_SHARED = {"admin", "administrator", "sysadmin", "root", "guest", "test", "shared"}
_AI = re.compile(r"AI|(?i:ai[ _-]?(agent|assistant|model|review(er)?))")


@lru_cache(maxsize=65_536)
def reviewer_node(name: str | None) -> Term | None:
    """The same agent in every bundle. None unless the cell could name one person."""
    plain = " ".join((name or "").split())
    if plain.startswith(("did:", "urn:", "http://", "https://")):
        iri = f"<{quote(plain, safe=':/@!$&()*+,;=?')}>"
        return None if _is_no_person(re.split("[:/#]", plain.rstrip("/"))[-1]) else iri
    word = plain.casefold()
    is_record = word.startswith("{") and ":" in word  # it may hold much besides a name
    if is_record or _is_no_person(plain):
        return None
    bare = re.sub(r"[^\w@.'+-]", lambda odd: quote(odd[0], ""), word.replace(" ", "-"))
    # A name must never be the id of an activity or an entity.
    return jh(f"reviewer-{bare}" if bare.startswith(("act-", "art-", "ent-")) else bare)


def _is_no_person(name: str) -> bool:
    """Software, a team or a shared account. A mail domain or a department is not read."""
    own = re.split(r"(?<=.)(?:@| [(<-]|, )", name)[0]
    if {own.casefold(), own.casefold().strip("()[]<>")} & _NO_NAME or _AI.fullmatch(own):
        return True
    said = [word for word in words(own) if not word.isdigit()]
    return bool(said) and (
        said[0] in _FIRST
        or said[-1] in _LAST
        or words(name)[-1] == "bot"
        or is_software(own)
        or (said[0] in _SHARED and {*said} <= {*_SHARED, "user", "account"})
    )
