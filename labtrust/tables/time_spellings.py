"""Reads times in any spelling, in SQL, as ISO 8601. A zone's name is kept, after a space."""

import re
from collections.abc import Mapping

from labtrust.errors import InputError
from labtrust.tables.database import ScratchDatabase, quoted, quoted_list
from labtrust.tables.dates import order_in, readings
from labtrust.tables.header import FileRow
from labtrust.tables.table import ERROR_VALUES, NOTHING, UNFINISHED, load_lines

MAX_DAYS = 200_000
_ISO = r"\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?(Z|[+-](0\d|1[0-4]):[0-5]\d)?"
_CLOCK = (
    r"^(.*?)(?:t|,? +|,? at )(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\b\.?|uhr|hrs)?"
    r" ?(?:(z|utc|gmt)\b)? ?(?:([+-])(\d\d?):?(\d\d)?)?(?: ?[\[(]?([a-z]{2}[a-z\d/_+-]*)[\])]?)?$"
)
_CLOCK_PARTS = [
    "day",
    "hour",
    "minute",
    "second",
    "half",
    "utc",
    "sign",
    "hours",
    "minutes",
    "zone",
]
NO_TIME = (
    NOTHING
    | UNFINISHED
    | {"na", "not yet", "not sent", "never", "\u2014", "0000-00-00", "0000-00-00 00:00:00"}
)
_USUAL = r"[\d/.-]+ [\d:]+"
"""This needs none of the rewrites, which take most of the time."""
_REWRITES = {
    r"[\s\x{a0}\x{202f}]+": " ",
    r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(\d\d)(z?)$": r"\1 \2:\3:\4\5",  # 20270125T140500Z
    r" (\d\d?)\.(\d\d)\.(\d\d(?:\.\d+)?(?: [ap]m.*| [+-].*)?)$": r" \1:\2:\3",  # Oracle's 14.05.00
    r"(z|[+-]\d\d:?\d\d) ?[\[(][^\d]+[\])]$": r"\1",  # a zone's name after its offset
    r" (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$": r" \2 \1",  # Java and `date` put the year last
}
_TO_SECONDS = "'%Y-%m-%dT%H:%M:%S'"
_FIX = 'add `date_format` to the spec\'s `evidence`, such as "%d/%m/%Y %H:%M"'


def as_iso(
    database: ScratchDatabase,
    table: str,
    columns: Mapping[str, str],
    file: str,
    date_format: str | None,
) -> None:
    """`columns` maps each SQL name to the header's. They are one file's, so share one order."""
    if not columns:
        return
    cells = database.new_name()
    odd = " UNION ALL ".join(
        f"SELECT line, {number}::TINYINT AS col, {sql} AS cell FROM {table} WHERE {sql} <> '' "
        f"AND NOT (regexp_full_match({sql}, '{_ISO}') "
        f"AND try_cast(replace({sql}, 'Z', '') AS TIMESTAMP) IS NOT NULL)"
        for number, sql in enumerate(f'"{name}"' for name in columns)
    )
    database.run(f"CREATE TABLE {cells} AS SELECT *, NULL::VARCHAR AS iso FROM ({odd})")
    if database.first(f"FROM {cells}"):
        times = _Times(database, cells, list(columns.values()), file)
        times.read(date_format)
        for number, name in enumerate(columns):
            times.refuse_half_converted(number, table, name)
            database.run(
                f'UPDATE {table} SET "{name}" = iso FROM {cells} '
                f"WHERE col = {number} AND {cells}.line = {table}.line"
            )
    database.run(f"DROP TABLE {cells}")


class _Times:
    """Fills in `iso` for the cells that are not ISO already, one spelling after another."""

    def __init__(self, database: ScratchDatabase, cells: str, names: list[str], file: str) -> None:
        self._database, self._cells, self._names, self._file = database, cells, names, file

    def read(self, date_format: str | None) -> None:
        self._fill("''", f"lower(cell) IN {quoted_list(NO_TIME)}")
        if date_format:
            self._as_formatted(date_format)
        self._as_numbers()
        self._as_written(date_format and order_in(date_format))
        unread = f"SELECT line, col, cell FROM {self._cells} WHERE iso IS NULL ORDER BY ALL"
        if first := self._database.first(unread):
            *place, cell = first
            if cell.lower() in ERROR_VALUES:
                cause = f"a formula has no result ({cell}); recalculate or correct it, and save"
                raise self._error(cause, *place)
            if re.match(r"\d\d?:\d\d", cell):
                fix = "name the column of dates too, as in `at: [date, time]`"
                raise self._error(f"this is only a time of day; {fix}", *place)
            # The cell is not shown: if the wrong column was named, it is someone's data.
            raise self._error(f"expected a date or a time; correct the cell, or {_FIX}", *place)

    def refuse_half_converted(self, column: int, table: str, name: str) -> None:
        """Opening 03/04 and 13/04 in a US spreadsheet makes March of one, and leaves the other."""
        numeric = r"regexp_matches(cell, '^\d\d?[/.-]\d\d?[/.-]')"
        days, first, line = self._database.first(
            "SELECT count(DISTINCT iso[:10]), min(iso[9:10]), min(line) "
            f"FROM {self._cells} WHERE col = {column} AND {numeric}"
        )
        if days < 2 or first <= "12":
            return
        days, last = self._database.first(
            f'SELECT count(DISTINCT "{name}"[:10]), max("{name}"[9:10]) FROM {table} '
            f"""WHERE regexp_full_match("{name}", '{_ISO}')"""
        )
        if days >= 2 and last <= "12":
            raise self._error(
                "only the dates after the 12th are text, so a spreadsheet may have swapped the day "
                "and month of the others; use the file as it was exported",
                line,
                column,
            )

    def _fill(self, value: str, where: str = "true") -> None:
        self._database.run(f"UPDATE {self._cells} SET iso = {value} WHERE iso IS NULL AND {where}")

    def _error(self, cause: str, line: int, column: int) -> InputError:
        return InputError(f"column {self._names[column]!r}: {cause}", self._file, line)

    def _as_formatted(self, date_format: str) -> None:
        import duckdb

        has = date_format.replace("%-", "%").__contains__
        written = "%Y-%m-%d" + "T%H:%M:%S" * (has("%H") or has("%I")) + ".%f" * has("%f")
        written += "+00:00" * (has("%z") and "T" in written)
        time = f"try_strptime(cell, {quoted(date_format)})"
        try:
            # %Y also takes a year of two digits, as one in the first century.
            self._fill(
                f"strftime({time}, '{written}')", f"year({time}) >= 1000 AND {not has('%Z')}"
            )
        except duckdb.Error as error:
            raise InputError(f"date_format: {date_format!r} is not a strptime format") from error

    def _as_numbers(self) -> None:
        """Excel counts days from 1899, and Unix seconds from 1970. Their ranges do not overlap."""
        number = "try_cast(replace(cell, ',', '.') AS DOUBLE)"
        day = r"regexp_full_match(cell, '[2-7]\d{4}([.,]\d+)?')"
        time = f"TIMESTAMP '1899-12-30' + to_seconds(round({number} * 86400))"
        self._fill(f"strftime({time}, {_TO_SECONDS})", day)
        micros = r"rpad(replace(cell, '.', ''), 16, '0')::BIGINT"
        self._fill(
            f"strftime(make_timestamp({micros}), '%Y-%m-%dT%H:%M:%S.%f+00:00')",
            r"regexp_full_match(cell, '1\d{9}(\.\d+|(\d{3}){0,3})')",
        )

    def _as_written(self, order: str | None) -> None:
        """SQL reads the clocks. The days are few, however many the rows, so Python reads those."""
        database, split = self._database, self._database.new_name()
        plain = "lower(cell)"
        for odd, usual in _REWRITES.items():
            plain = f"regexp_replace({plain}, '{odd}', '{usual}', 'g')"
        plain = f"if(regexp_full_match(cell, '{_USUAL}'), cell, {plain})"
        database.run(
            f"CREATE TABLE {split} AS SELECT line, col, if(p.hour = '', plain, p.day) AS day, "
            f"{_CLOCK_AS_ISO} AS clock FROM (SELECT line, col, {plain} AS plain, "
            f"regexp_extract(plain, '{_CLOCK}', {_CLOCK_PARTS}) AS p "
            f"FROM {self._cells} WHERE iso IS NULL AND length(cell) < 100)"
        )
        found = database.all(
            f"SELECT day, min((line, col)) AS place FROM {split} GROUP BY day "
            f"ORDER BY place LIMIT {MAX_DAYS}"
        )
        days = load_lines(database, self._days(dict(found), order), {"day": 0, "date": 1}, "")
        database.run(
            f"UPDATE {self._cells} c SET iso = date || clock FROM {split} s "
            f"JOIN {days} USING (day) WHERE c.line = s.line AND c.col = s.col;"
            f"DROP TABLE {split}; DROP TABLE {days}"
        )

    def _days(self, places: Mapping[str, tuple[int, int]], order: str | None) -> list[FileRow]:
        """One date such as 25/01/2027 settles the order for all the file's dates."""
        possible = {text: found for text in places if (found := readings(text))}
        orders = {order} if order else {"dmy", "mdy", "ymd"}
        for text, found in possible.items():
            if "" not in found and not (orders := orders & found.keys()):
                other = "`date_format`" if order else "the dates above it"
                cause = f"{text!r} does not have its day and month in the order of {other}"
                raise self._error(cause, *places[text])
        days = []
        for text, found in possible.items():
            first, *others = sorted({day for its, day in found.items() if its in {"", *orders}})
            if others:
                cause = f"{text!r} could be {first:%d %B %Y} or {others[0]:%d %B %Y}; {_FIX}"
                raise self._error(cause, *places[text])
            days.append(FileRow(0, [text, first.isoformat()]))
        return days


_CLOCK_AS_ISO = """CASE
    WHEN p.hour = '' THEN ''
    WHEN p.hour::INT <= if(p.half = '', 23, 12) AND p.minute < '60' AND p.second < '60'
        AND lpad(p.hours, 2, '0') < '15' AND p.minutes < '60'
    THEN printf('T%02d:%s:%s%s',
        CASE p.half WHEN '' THEN p.hour::INT WHEN 'a' THEN p.hour::INT % 12
            ELSE p.hour::INT % 12 + 12 END,
        p.minute,
        if(p.second = '', '00', left(replace(p.second, ',', '.'), 9)),
        CASE WHEN p.sign <> ''
            THEN p.sign || lpad(p.hours, 2, '0') || ':' || lpad(p.minutes, 2, '0')
            WHEN p.utc <> '' OR p.zone IN ('utc', 'gmt') THEN '+00:00'
            WHEN p.zone <> '' THEN ' ' || p.zone ELSE '' END)
    END"""
