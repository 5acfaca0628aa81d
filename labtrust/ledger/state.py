"""What an audit saw of a ledger. It is in the run's record and its seal."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter

from pydantic import BaseModel


class EarlierPeriod(BaseModel):
    """The end of the period that was audited before this one, and the ledger's size then.

    A later entry that is dated before that end was never judged, so it belongs to this period.
    """

    until: datetime
    size: int


class Anchor(BaseModel):
    """What an earlier run saw, and the ledger must still begin with."""

    size: int
    head: str
    run: str
    earlier: EarlierPeriod | None = None


class LedgerState(BaseModel):
    id: str
    """The hash of the first entry."""
    location: str
    """A hash of the file's path, or of the server and database. It holds no password."""
    size: int
    head: str
    """The hash of the last entry."""
    until: datetime | None = None
    """The end of the audited period."""
    cases: int = 0
    erased: int = 0
    extends: Anchor | None = None
    """None means that the end is unanchored."""
    sound: bool = False
    """Whether a trusted key signed the head, and the ledger began with what `extends` saw."""
    extract: str | None = None
    """The input that an export makes from the database."""
    too_large: bool = False
    """Whether that input would be over an export's limit, so that it has no hash."""
    judged: str = ""
    """The positions of the entries in that input, as in `1-40,52`."""
    flagged: dict[str, int] = {}
    """For each case that has a finding, the position of its first entry."""

    def judged_runs(self) -> list[tuple[int, int]]:
        """The first and last position of each range in `judged`."""
        ends = (part.partition("-") for part in self.judged.split(",") if part)
        return [(int(first), int(last or first)) for first, _, last in ends]

    def judged_again(self, earlier: "LedgerState") -> Iterator[str]:
        """The cases that had a finding in an earlier audit, and that this one judged too."""
        runs = self.judged_runs() if self.id == earlier.id else []
        for case, position in earlier.flagged.items():
            before = bisect_right(runs, position, key=itemgetter(0))
            if before and position <= runs[before - 1][1]:
                yield case
