"""The section of policy that maps checks to the clauses of laws and standards."""

import re
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from labtrust.documents import Many, Model, mistake
from labtrust.errors import unknown
from labtrust.rules.policy import Policy

PARTS = {
    "temporal_oversight": {
        "person": "a named reviewer",
        "time": "review time",
        "source": "sources opened",
        "approval": "a verdict before action",
    },
    "integrity": {"ledger": "the ledger"},
    "fairness": {"rates": "rates worked out", "ratio": "the minimum ratio"},
}
"""The parts of checks that a clause can name, and each in words."""


class Clause(Model):
    topic: str | None = None
    """What the clause is about, in a paraphrase."""
    checks: Many[str] = []
    """All must pass for it to have evidence. Each is a name, a glob, or `check.part`."""
    optional: Many[str] = []
    """Checks that count when they run, and are not missed when they do not."""
    shows: str | None = None
    """What a pass would show. It completes "A pass would show that"."""
    limits: str | None = None
    """What a reader must not conclude from those checks."""
    partial: bool = False
    """Whether its checks, at their best, reach only a part of it."""
    stands_for: list[str] = []
    """Makes it a name for several other clauses, which take its checks and its limits."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.topic and not self.stands_for:
            raise mistake("a new clause needs a `topic`")
        for check, _, part in (name.partition(".") for name in (*self.checks, *self.optional)):
            if part and check in PARTS and part not in PARTS[check]:
                raise mistake(unknown(f"part of {check}", part, PARTS[check]))
        return self


class Framework(Model):
    title: str
    source: str | None = None
    """What the paraphrases rest on."""
    clauses: dict[str, Clause] = Field(min_length=1)

    @model_validator(mode="after")
    def _groups_its_own_clauses(self) -> Self:
        listed = [number for number, clause in self.clauses.items() if not clause.stands_for]
        for number, clause in self.clauses.items():
            for member in clause.stands_for:
                if member not in listed:
                    raise mistake(unknown("clause", member, listed), "clauses", number)
        return self

    @cached_property
    def listed(self) -> dict[str, Clause]:
        """The rows of its table, in order. A group is one only if it has a topic of its own."""
        rows = {number: clause for number, clause in self.clauses.items() if clause.topic}
        for group in (clause for clause in self.clauses.values() if not clause.topic):
            for number in group.stands_for:
                rows[number] = _with(rows[number], group)
        is_numbered = all(re.search(r"\d", number) for number in rows)
        return (
            {number: rows[number] for number in sorted(rows, key=_order)} if is_numbered else rows
        )

    def rows_of(self, number: str) -> list[str]:
        """The listed clauses that a key means."""
        clause = self.clauses.get(number)
        return [] if clause is None else [number] if clause.topic else clause.stands_for


def frameworks(policy: Policy) -> dict[str, Framework]:
    """Those in force. An overlay drops a shipped one by giving it no value."""
    given = policy.section("clauses", dict[str, Framework | None])
    return {name: framework for name, framework in given.items() if framework}


def _with(member: Clause, group: Clause) -> Clause:
    return member.model_copy(
        update={
            "checks": list(dict.fromkeys([*member.checks, *group.checks])),
            "optional": list(dict.fromkeys([*member.optional, *group.optional])),
            "shows": member.shows or group.shows,
            "limits": " ".join(filter(None, [member.limits, group.limits])) or None,
            "partial": member.partial or group.partial,
        }
    )


def _order(number: str) -> tuple[bool, list[str]]:
    """Article 9 comes before article 10, and an annex after every article."""
    pieces = re.split(r"(\d+)", number)
    return number.startswith("Annex"), [it.zfill(20) if it.isdecimal() else it for it in pieces]
