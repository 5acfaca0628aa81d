"""The offset from UTC that a zone's name means at a local time, by the time zone database."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from labtrust.errors import InputError


def offset_in(zone: tzinfo, hour: datetime) -> str:
    """As ISO 8601 writes it."""
    first = hour.replace(tzinfo=zone)
    moments = (first.replace(minute=minute, fold=fold) for minute in (0, 59) for fold in (0, 1))
    if len({moment.utcoffset() for moment in moments}) > 1:
        raise InputError(f"the clocks of {zone} changed in this hour, so the time needs its offset")
    return _offset(first)


def named_offset(name: str, hour: datetime, home: tzinfo | None) -> str:
    """`name` is a zone or an abbreviation, in lower case. `home` settles an ambiguous one."""
    if "/" in name and name in _zones():
        return offset_in(ZoneInfo(_zones()[name]), hour)
    return _abbreviated(name.upper(), hour.date(), home)


@lru_cache(maxsize=4096)
def _abbreviated(name: str, day: date, home: tzinfo | None) -> str:
    if home and (own := _offsets_called(name, day, home)):
        return min(own)
    users = _users(day.year).get(name, ())
    if not users:
        raise InputError("the time's zone is unknown; write an offset, or a name like Europe/Paris")
    in_use = [its for zone in users if (its := _offsets_called(name, day, zone))]
    if len(offsets := sorted(set().union(*in_use))) > 1:
        fix = "give the `timezone` that is meant"
        raise InputError(f"{name} could be {offsets[0]} or {offsets[-1]}; {fix}")
    # Many people write CET or EST all year, and mean whatever their clocks show.
    if 2 * len(in_use) <= len(users):
        raise InputError(
            f"on that day, most places that use {name} had changed their clocks; if it means local "
            f"time, give the `timezone`, and end `date_format` with {name}"
        )
    return offsets[0]


def _offsets_called(name: str, day: date, zone: tzinfo) -> set[str]:
    ends = (datetime.combine(day, clock, zone) for clock in (time.min, time.max))
    return {_offset(end) for end in ends if end.tzname() == name}


def _offset(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")[19:25]


@lru_cache(maxsize=1)
def _zones() -> Mapping[str, str]:
    return {name.lower(): name for name in available_timezones()}


@lru_cache(maxsize=64)
def _users(year: int) -> Mapping[str | None, Sequence[tzinfo]]:
    """The places that use each abbreviation in the winter or the summer of a year."""
    users = defaultdict(list)
    for zone in (ZoneInfo(name) for name in _zones().values() if "/" in name):
        for name in {datetime(year, month, 15, tzinfo=zone).tzname() for month in (1, 7)}:
            users[name].append(zone)
    return dict(users)
