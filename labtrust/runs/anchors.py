"""Finds what an earlier run saw of a ledger, which the ledger must still begin with.

Nothing in a ledger can show that its last entries were cut off. A seal that is kept elsewhere can.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from labtrust.errors import InputError
from labtrust.evidence.keys import find_signer, fingerprint
from labtrust.ledger.state import Anchor, EarlierPeriod, LedgerState
from labtrust.runs.directory import LATEST, OUTPUT, RUN_FILE, SEAL_FILE, find_run
from labtrust.runs.seal.statement import SealedAudit
from labtrust.runs.seal.verification import read_statement
from labtrust.sources.base import FindAnchor


def named_anchor(run: str, signers: Collection[str], project: Path) -> FindAnchor:
    """For --extends. The run's seal must be by one of `signers`, or by the project's key."""
    from labtrust.runs.export.packing import opened

    with opened(find_run(run, project)) as found:
        statement = (found.directory / SEAL_FILE).is_file() and read_statement(found.directory)
    if not statement:
        raise InputError("--extends needs a sealed run, and this seal is missing or damaged", run)
    audit = statement.predicate
    if audit.signer not in {*signers, _own_signer(project)}:
        cause = "--extends needs a seal by a key that you trust"
        raise InputError(f"{cause}; list it in the file of --trust (--labtrust-trust)", run)
    seen = {s.scenario: s.ledger for s in audit.scenarios if s.ledger}
    if not seen:
        raise InputError("--extends needs a run that audited a ledger, and this one did not", run)

    def find(scenario: str, id: str, location: str, since: datetime | None) -> Anchor | None:
        states = list(seen.values())
        matches = [
            *(state for state in states if state.location == location),
            *filter(None, [seen.get(scenario)]),
            *(state for state in states if state.id == id or len(states) == 1),
        ]
        if not matches:
            raise InputError("that run audited several ledgers, and this is none of them", run)
        return _after(_head(matches[0], audit), [(matches[0], audit)], since)

    return find


def latest_anchor(project: Path) -> FindAnchor:
    """The default: the last run of this ledger in `output/` that the project's key sealed."""

    def find(scenario: str, id: str, location: str, since: datetime | None) -> Anchor | None:
        # By its place first, so that a ledger which was replaced whole is still compared.
        seen = [
            (sealed.ledger, audit)
            for audit in _ledger_audits(project)
            for sealed in audit.scenarios
            if sealed.ledger
            and (
                sealed.ledger.location == location
                or (sealed.ledger.id, sealed.scenario) == (id, scenario)
            )
        ]
        if not seen:
            return None
        last = max(seen, key=lambda run: (run[0].location == location, run[1].created_at))
        return _after(_carried(*last), [run for run in seen if run[0].sound], since)

    return find


def sealed_anchor(audit: SealedAudit, *, packed: bool) -> FindAnchor:
    """For a repeated audit. An export is held to the same earlier run as it was at first."""

    def find(scenario: str, id: str, location: str, since: datetime | None) -> Anchor | None:
        state = next((s.ledger for s in audit.scenarios if s.scenario == scenario), None)
        if state is None:
            return None
        if packed or not (anchor := _carried(state, audit)):
            return state.extends
        return anchor.model_copy(update={"earlier": state.extends and state.extends.earlier})

    return find


def _after(
    anchor: Anchor | None, runs: list[tuple[LedgerState, SealedAudit]], since: datetime | None
) -> Anchor | None:
    """The anchor, with the last audit among `runs` of a period that had ended by `since`."""
    ended = [
        (state.until, audit.created_at, state.size)
        for state, audit in runs
        if since and state.until and state.until <= min(since, audit.created_at)
    ]
    last = max(ended, default=None)
    earlier = last and EarlierPeriod(until=last[0], size=last[2])
    return anchor and anchor.model_copy(update={"earlier": earlier})


def _carried(state: LedgerState, audit: SealedAudit) -> Anchor | None:
    """A run that found a loss passes on its own anchor, or the next run would be green."""
    return _head(state, audit) if state.sound else state.extends


def _head(state: LedgerState, audit: SealedAudit) -> Anchor | None:
    run = f"the run of {audit.created_at:%Y-%m-%d %H:%M} UTC"
    return Anchor(size=state.size, head=state.head, run=run) if state.size else None


def _own_signer(project: Path) -> str | None:
    signer = find_signer(project)
    return fingerprint(signer.public) if signer else None


def _ledger_audits(project: Path) -> Iterator[SealedAudit]:
    own, output = _own_signer(project), project / OUTPUT
    for seal in (*output.glob(f"runs/*/{SEAL_FILE}"), *output.glob(f"*/{SEAL_FILE}")):
        plans = seal.with_name(RUN_FILE)
        with suppress(InputError, OSError):
            # Other runs' seals can be large, and are not worth reading.
            if seal.parent.name != LATEST.name and b'"ledger"' in plans.read_bytes():
                statement = read_statement(seal.parent)
                if statement and statement.predicate.signer == own:
                    yield statement.predicate
