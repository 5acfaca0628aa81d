"""Rewrites a loaded table's times as ISO 8601, and refuses any that could mean two moments.

A time keeps what it said and gains nothing: one with no zone has none afterwards, unless the spec
gives its table one, and a date with no time of day stays a date.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from labtrust.errors import InputError
from labtrust.tables.database import ScratchDatabase, quoted_list
from labtrust.tables.header import FileRow
from labtrust.tables.table import load_lines
from labtrust.tables.time_spellings import NO_TIME, as_iso
from labtrust.tables.zones import named_offset, offset_in

CLOCK = "_clock"
"""Where a time of day has a column of its own, its SQL name is that of its date with this added."""

_PLACEHOLDERS = ("0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01")
"""The days that databases put in a column that cannot be empty."""
_MIDNIGHT = r".{0,10}|.{11}00:00:00(\.0+)?([Z+-].*)?"


class TimeRules(NamedTuple):
    date_format: str | None = None
    zone: tzinfo | None = None
    """The table's own zone, whose offset each time that names none is given."""
    home: tzinfo | None = None
    """The zone that says what an ambiguous abbreviation, such as CST, means."""


class TimeColumns:
    """One file's columns of times. `headers` gives each one's header, or those of its two parts."""

    def __init__(
        self, database: ScratchDatabase, table: str, file: str, headers: Mapping[str, Sequence[str]]
    ) -> None:
        self._database, self._table, self._file, self._headers = database, table, file, headers

    def without_seconds(self) -> set[str]:
        """The columns in which no time of day is written with seconds. Ask before `normalise`."""
        found = set()
        for name, headers in self._headers.items():
            cell = f'"{name}{CLOCK * (len(headers) - 1)}"'
            has_seconds = rf"regexp_matches({cell}, '(^|[ T])\d\d?:\d\d:\d\d')"
            if not self._first_line(has_seconds) and self._first_line(f"contains({cell}, ':')"):
                found.add(name)
        return found

    def whole_minutes(self, name: str) -> bool:
        """Whether the column has many times, and no seconds but 00. Ask after `normalise`."""
        query = f"""SELECT count(DISTINCT "{name}") >= 10 AND max("{name}"[18:19]) = '00'"""
        return bool(self._database.first(f"{query} FROM {self._table}")[0])

    def normalise(self, rules: TimeRules) -> None:
        self._read(self._headers, 0, rules.date_format)
        for name in self._headers:
            cell = f'"{name}"'
            placeholder = f"left({cell}, 10) IN {quoted_list(_PLACEHOLDERS)} AND {_midnight(cell)}"
            self._set(name, "''", f"{placeholder} OR {cell} >= '9999'")
        split = [name for name, headers in self._headers.items() if len(headers) == 2]
        for name in split:
            self._add_clock(name)
        self._read(split, 1, None)
        if {"start", "end"} <= {*split} and self._headers["start"][0] == self._headers["end"][0]:
            self._end_next_day("start", "end")
        for name in self._headers:
            self._add_offsets(name, rules)
            # Many tools can only write a date as its midnight.
            if not self._first_line(f"""NOT {_midnight(f'"{name}"')}"""):
                self._set(name, f'left("{name}", 10)')

    def _end_next_day(self, start: str, end: str) -> None:
        """With one date for both, 23:55 to 00:05 ends on the next day. 10:30 to 10:20 does not."""
        began, ended = (f'try_cast(left("{name}", 19) AS TIMESTAMP)' for name in (start, end))
        tomorrow = f"""strftime({ended} + INTERVAL 1 DAY, '%Y-%m-%d') || "{end}"[11:]"""
        self._set(end, tomorrow, f'length("{end}") > 10 AND {ended} + INTERVAL 12 HOUR < {began}')

    def _read(self, names: Iterable[str], part: int, date_format: str | None) -> None:
        headers = {name: self._headers[name][part] for name in names}
        as_iso(self._database, self._table, headers, self._file, date_format)

    def _add_clock(self, name: str) -> None:
        day, clock = f'"{name}"', f'"{name}{CLOCK}"'
        day_header, clock_header = self._headers[name]
        timed = f"lower({clock}) NOT IN {quoted_list(NO_TIME)}"
        if line := self._first_line(f"NOT {_midnight(day)}"):
            raise self._error(day_header, "expected a date with no time of day", line)
        if line := self._first_line(f"{day} = '' AND {timed}"):
            raise self._error(
                day_header, f"expected the date of the time in {clock_header!r}", line
            )
        # A spreadsheet stores a time of day as a share of a day, or as one in 1899.
        seconds = f"least(round(replace({clock}, ',', '.')::DOUBLE * 86400), 86399)"
        written = (
            rf"CASE WHEN regexp_full_match({clock}, '0([.,]\d+)?') "
            f"THEN (TIME '00:00:00' + to_seconds({seconds}))::VARCHAR "
            rf"WHEN regexp_full_match({clock}, '\d{{4}}(\d\d)?') "
            f"THEN concat_ws(':', {clock}[1:2], {clock}[3:4], nullif({clock}[5:6], '')) "
            rf"ELSE regexp_replace({clock}, '^[\d/.-]*(1899|1900|1970)[\d/.-]*[T ]', '') END"
        )
        self._set(name, f"left({day}, 10) || if({timed}, 'T' || {written}, '')")
        self._database.run(f"ALTER TABLE {self._table} DROP COLUMN {clock}")

    def _add_offsets(self, name: str, rules: TimeRules) -> None:
        """Python looks up each hour of each zone once, however many rows are in it."""
        cell = f'"{name}"'
        named = f"{cell} LIKE '%:% %'"
        local = f"{named} OR regexp_full_match({cell}, '.{{11}}[0-9:.]+')" if rules.zone else named
        hour, zone = f"left({cell}, 13)", f"split_part({cell}[12:], ' ', 2)"
        query = f"SELECT {hour}, {zone}, min(line) FROM {self._table} WHERE {local} GROUP BY 1, 2"
        offsets = []
        for written, its_zone, line in self._database.all(f"{query} ORDER BY 3"):
            time = datetime.fromisoformat(written)
            try:
                if rules.zone and not its_zone:
                    offset = offset_in(rules.zone, time)
                else:
                    offset = named_offset(its_zone, time, rules.home)
            except InputError as error:
                raise self._error(self._headers[name][-1], error.cause, line) from error
            offsets.append(FileRow(0, [written, its_zone, offset]))
        if offsets:
            known = load_lines(self._database, offsets, {"h": 0, "z": 1, "its_offset": 2}, "")
            bare = f"{cell}[:11] || split_part({cell}[12:], ' ', 1)"
            self._database.run(
                f"UPDATE {self._table} SET {cell} = {bare} || its_offset FROM {known} "
                f"WHERE ({local}) AND {hour} = h AND {zone} = z; DROP TABLE {known}"
            )

    def _set(self, name: str, value: str, where: str = "true") -> None:
        self._database.run(f'UPDATE {self._table} SET "{name}" = {value} WHERE {where}')

    def _first_line(self, where: str) -> int | None:
        return next(
            iter(self._database.first(f"SELECT line FROM {self._table} WHERE {where}")), None
        )

    def _error(self, header: str, cause: str, line: int) -> InputError:
        return InputError(f"column {header!r}: {cause}", self._file, line)


def _midnight(cell: str) -> str:
    return f"regexp_full_match({cell}, '{_MIDNIGHT}')"
