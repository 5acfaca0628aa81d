"""The section of policy that maps checks to the clauses of laws and standards."""

from pydantic import Field

from labtrust.documents import Many, Model
from labtrust.rules.policy import Policy


class Clause(Model):
    topic: str
    """What the clause is about, in a paraphrase."""
    checks: Many[str] = []
    """Checks that give evidence toward it; a glob such as `gate_*` names several. May be empty."""
    limits: str | None = None
    """What a reader must not conclude from those checks."""


class Framework(Model):
    title: str
    source: str | None = None
    """What the paraphrases rest on."""
    clauses: dict[str, Clause] = Field(min_length=1)


def frameworks(policy: Policy) -> dict[str, Framework]:
    """Those in force. An overlay drops a shipped one by giving it no value."""
    given = policy.section("clauses", dict[str, Framework | None])
    return {name: framework for name, framework in given.items() if framework}
