"""Writes the keys of a spec for a team's tables, with each guess marked."""

import json
import re
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from labtrust.commands.init.columns import read_sheets
from labtrust.commands.init.table_roles import (
    DURATIONS,
    TIME_WORDS,
    FoundTable,
    Guess,
    groups_in,
    is_category,
    roles,
)
from labtrust.rules.policy import Policy
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.delimited import UndecodableError
from labtrust.tables.header import column_key

NOT_USED = "# Not used"
_EXCEL = "windows-1252"
_MISSING = {
    "at": "when the AI decided",
    "acted_at": "when it was acted on; without it, `approval` is unproven",
    "reviewer": "who reviewed; without it, `person` is unproven",
    "start": "when the review began; without it, `time` is unproven",
    "end": "when the review ended",
    "verdict": "approved, rejected or overridden; without it, `approval` is unproven",
    "sources": "what the reviewer opened; without it, `source` is unproven",
}
_FAVOURABLE = ("approve", "approved", "accept", "accepted", "grant", "granted", "hire", "pass")


def guess_tables(files: Mapping[str, Path], joining: bool) -> tuple[list[str], list[str]]:
    """The lines under `evidence` and under `checks`. If `joining`, the decisions are elsewhere."""
    tables: dict[object, FoundTable] = {}
    with closing(ScratchDatabase()) as database:
        for name, path in files.items():
            try:
                encoding, sheets = None, read_sheets(database, path)
            except UndecodableError:
                encoding, sheets = _EXCEL, read_sheets(database, path, _EXCEL)
            for sheet, columns in sheets.items():
                table = FoundTable({name: [sheet] if sheet else []}, columns, encoding)
                same = frozenset(column_key(column.name) for column in columns)
                tables.setdefault(same, table).take_in(table)
    guesses, left = roles(list(tables.values()), joining, Policy())
    evidence = [line for key, guess in guesses.items() for line in _lines(key, guess)]
    for table in left:
        place = " ".join(map(_text, [table.names[0], *table.sheets[:1]]))
        evidence.append(f"{NOT_USED}, since its role is unclear or taken: {place}")
    if not joining and "inputs" not in guesses:
        evidence.append(
            "# inputs: FILE  # what the AI read; without it, `negative_proof` is unproven"
        )
    times = (g.keys.get(key) for g in guesses.values() for key in TIME_WORDS)
    if any(column and column.lacks_zone for column in times):
        evidence.append("timezone: UTC  # guess: the times name no zone; it could be Europe/London")
    return evidence, [] if joining else _checks(guesses)


def _lines(key: str, guess: Guess) -> list[str]:
    why = {
        "inputs": "  # guess: the AI read the other columns",
        "groups": "  # guess: the AI read none of this; if it did, this is `inputs`",
    }
    lines = [f"{key}:{why.get(key, '')}", f"  file: {_one_or_list(guess.table.names)}"]
    if guess.table.sheets:
        lines.append(f"  sheet: {_one_or_list(guess.table.sheets)}")
    if guess.table.encoding:
        lines.append(f"  encoding: {guess.table.encoding}  # guess: the file is not UTF-8")
    for its, column in guess.keys.items():
        if column and column.date:
            lines.append(f"  {its}: {_one_or_list([column.date, column.name])}  # guess")
        elif column:
            lines.append(f"  {its}: {_text(column.name)}" + "  # guess" * (column.name != its))
        elif its in _MISSING and not (its == "start" and any(map(guess.keys.get, DURATIONS))):
            # Any later time, such as that of the last edit, would pass for an action's.
            spare = [it for it in guess.free() if it.is_time and not it.date and its == "acted_at"]
            name = _text(spare[0].name) if len(spare) == 1 else "COLUMN"
            lines.append(f"  # {its}: {name}  # {_MISSING[its]}")
    return lines


def _parts_shown(guesses: Mapping[str, Guess]) -> list[str]:
    has = {key for guess in guesses.values() for key, column in guess.keys.items() if column}
    judged = "reviews" in guesses and any(map(guesses["reviews"].keys.get, ("verdict", "outcome")))
    parts = {
        "person": "reviewer" in has,
        "time": len(has & {"start", "end", *DURATIONS}) > 1,
        "source": "sources" in has,
        "approval": judged and {"end", "acted_at"} <= has,
    }
    return [part for part, shown in parts.items() if shown] or ["person"]


def _checks(guesses: Mapping[str, Guess]) -> list[str]:
    """Hints only. A guess may never make the gate easier to pass."""
    outcome = guesses["decisions"].keys["outcome"]
    assert outcome
    favourable = next((word for word in _FAVOURABLE if word in outcome.values), "VALUE")
    lines = [
        "temporal_oversight:",
        f"  # require: [{', '.join(_parts_shown(guesses))}]  # the other parts will be unproven",
        f"  # exempt_when: {{{_text(outcome.name)}: {favourable}}}  # these need no review",
    ]
    groups = guesses.get("groups")
    columns = groups.free() if groups else groups_in(guesses["decisions"].table, Policy())
    if by := ", ".join(_text(column.name) for column in columns if is_category(column)):
        lines.append(f"# fairness: {{by: [{by}], favourable: {favourable}}}")
    return lines


def _one_or_list(names: list[str]) -> str:
    return _text(names[0]) if len(names) == 1 else f"[{', '.join(map(_text, names))}]"


def _text(name: str) -> str:
    """As YAML that reads back as this text."""
    plain = re.fullmatch(r"(\.\./|[A-Za-z_])[\w./-]*", name, re.ASCII)
    return name if plain and name.lower() not in ("true", "false", "null") else json.dumps(name)
