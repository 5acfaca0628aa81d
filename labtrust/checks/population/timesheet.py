"""One reviewer's recorded times: how long each review took, and how full their days were."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrik

from labtrust.checks.population.intervals import Rate
from labtrust.decisions.times import Span

SECOND, MINUTE, HOUR, DAY = 10**6, 60 * 10**6, 3600 * 10**6, 86_400 * 10**6
BAND = 0.1
"""Lengths within this share of the shortest of them count as the same."""
_TICKS = 4
"""A clock must tick this often in a review before equal lengths mean anything."""
_Times = NDArray[np.int64]


class Timesheet:
    """It keeps three numbers a span. Ask it only after the last `add`."""

    def __init__(self) -> None:
        self._starts, self._ends = array("q"), array("q")
        self._firsts = array("q")
        """Where each review's spans begin."""
        self._claimed = array("q")
        """Where the spans are that are not those of a sitting that was added already."""

    def add(self, spans: Sequence[Span], repeated: bool = False) -> None:
        """`repeated` marks a further decision of one sitting, as in a batch."""
        if spans:
            self._firsts.append(len(self._starts))
        for start, end in spans:
            if not repeated:
                self._claimed.append(len(self._starts))
            self._starts.append(start)
            self._ends.append(end)

    def __len__(self) -> int:
        return len(self._firsts)

    def _spans(self) -> tuple[_Times, _Times]:
        return np.array(self._starts, np.int64), np.array(self._ends, np.int64)

    def seconds(self) -> NDArray[np.float64]:
        """Each review's time. Time in which several were open is divided among them."""
        starts, ends = self._spans()
        moments, open_ = _open_at_once(starts, ends)
        share = np.concatenate(([0], np.cumsum(np.diff(moments) / np.maximum(open_, 1))))
        each = share[moments.searchsorted(ends)] - share[moments.searchsorted(starts)]
        return np.round(np.add.reduceat(each, self._firsts) / SECOND, 3)

    def most_alike(self) -> tuple[Rate, float]:
        """The most reviews of nearly one length, and that length in seconds.

        Reviews with the same start and length are one sitting, and count once.
        """
        starts, ends = self._spans()
        whole = np.add.reduceat(ends - starts, self._firsts)
        lengths = np.sort(np.unique(np.stack((starts[self._firsts], whole)), axis=1)[1])
        tick = SECOND if (starts % MINUTE).any() or (ends % MINUTE).any() else MINUTE
        alike = lengths.searchsorted(lengths * (1 + BAND), "right") - np.arange(len(lengths))
        alike[lengths < _TICKS * tick] = 0
        first = int(alike.argmax())
        middle = lengths[first + alike[first] // 2]
        return Rate(int(alike[first]), len(lengths)), float(middle / SECOND)

    def fullest_day(self, *, overlaps_add: bool) -> tuple[float, int]:
        """The most hours of review in any 24, and when those 24 begin."""
        starts, ends = (times[self._claimed] for times in self._spans())
        moments, open_ = _open_at_once(starts, ends)
        busy = open_ if overlaps_add else np.minimum(open_, 1)
        worked = np.concatenate(([0], np.cumsum(np.diff(moments).astype(float) * busy)))
        begins = np.concatenate((moments, moments - DAY))
        within = np.interp(begins + DAY, moments, worked) - np.interp(begins, moments, worked)
        return float(within.max() / HOUR), int(begins[within.argmax()])


def median_seconds(sheets: Sequence[Timesheet]) -> tuple[float, float | None, float | None]:
    """The median and its 95% interval, from the order statistics. Under six values have none."""
    ordered = np.sort(np.concatenate([sheet.seconds() for sheet in sheets]))
    median, n = float(np.median(ordered)), len(ordered)
    if n < 6:
        return median, None, None
    outside = int(bdtrik(0.025, n, 0.5))
    return median, float(ordered[outside]), float(ordered[n - 1 - outside])


def _open_at_once(starts: _Times, ends: _Times) -> tuple[_Times, _Times]:
    """Each moment at which a span starts or ends, and how many are open until the next."""
    moments = np.unique(np.concatenate((starts, ends)))
    begun, over = (np.sort(times).searchsorted(moments[:-1], "right") for times in (starts, ends))
    return moments, begun - over
