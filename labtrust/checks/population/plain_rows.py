"""A decision as a user's own check gets it: a dict of Python's own types."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from labtrust.checks.base import Context
from labtrust.checks.population.members import CountedDecision, time_limits
from labtrust.decisions.review_time import counted_time
from labtrust.decisions.rows import DecisionRow, Effort
from labtrust.decisions.times import as_datetime
from labtrust.sources.tables.cases import outcome_key


def plain_row(bundle: str, member: CountedDecision, context: Context) -> dict[str, Any]:
    row, outcome = member.row, member.outcome(None)
    result, instead = member.standing(None)
    stands = result in ("unreviewed", "no_verdict", "approved")
    reviews = [_review(row, effort, context) for effort in row.efforts]
    return {
        "id": row.context_id or bundle,
        "bundle": bundle,
        "decision": row.decision,
        "at": _time(row.made_at),
        "outcome": outcome,
        "facts": {name: its[0] if len(its) == 1 else list(its) for name, its in row.facts.items()},
        "verdict": None if result in ("unreviewed", "no_verdict") else result,
        "final_outcome": outcome if stands else instead,
        "reviews": sorted(reviews, key=lambda it: (it["at"] is None, it["at"])),
        "acted_at": _time(row.first_action and row.first_action.start),
        "truth": member.truth(None),
        "groups": dict(member.groups),
        "columns": dict(member.columns),
    }


def spell_outcomes_alike(rows: Sequence[dict[str, Any]]) -> None:
    """Each outcome gets the AI's commonest spelling, or `== "decline"` would miss "Declined"."""
    spellings: dict[str, str] = {}
    for key in ("outcome", "final_outcome"):
        counts = Counter(row[key] for row in rows if row[key])
        for written in sorted(counts, key=lambda it: (-counts[it], not it.islower(), it)):
            spellings.setdefault(outcome_key(written), written)
        for row in rows:
            row[key] = row[key] and spellings[outcome_key(row[key])]


def _review(row: DecisionRow, effort: Effort, context: Context) -> dict[str, Any]:
    spans = counted_time(row, effort, time_limits(context), before_acting=False).spans
    seconds = sum(end - start for start, end in spans) / 1e6
    last = effort.verdicts[-1] if effort.verdicts else None
    return {
        "reviewer": None if effort.standing == "unnamed" else effort.name,
        "verdict": last and (last.kind or "unknown"),
        "at": _time(last and last.at),
        "seconds": seconds if seconds and not effort.is_only_a_wait else None,
    }


def _time(moment: int | None) -> datetime | None:
    return None if moment is None else as_datetime(moment)
