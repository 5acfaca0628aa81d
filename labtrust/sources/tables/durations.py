"""Turns how long a review took into its start or its end, since many tools export only one."""

from labtrust.errors import InputError
from labtrust.tables.database import ScratchDatabase, quoted_list
from labtrust.tables.table import NOTHING

UNITS = {"seconds": 1, "minutes": 60}


def apply_duration(database: ScratchDatabase, table: str, key: str, header: str, file: str) -> None:
    """Where a row has both times, the duration can only shorten it, as for a ticket left open."""
    given = f"lower({key}) NOT IN {quoted_list(NOTHING)}"
    length = (
        rf"CASE WHEN regexp_full_match({key}, '\d{{1,7}}([.,]\d+)?') "
        f"THEN to_seconds(floor(replace({key}, ',', '.')::DOUBLE * {UNITS[key]})) "
        rf"WHEN regexp_full_match({key}, '\d{{1,4}}:[0-5]\d:[0-5]\d(\.\d+)?') "
        f"THEN split_part({key}, '.', 1)::INTERVAL END"
    )
    if unread := database.first(f"SELECT line FROM {table} WHERE {given} AND {length} IS NULL"):
        cause = f"column {header!r}: expected a number of {key}, or a length such as 0:05:30"
        raise InputError(cause, file, unread[0])

    _refuse_thousands(database, table, key, header, file)

    def moved(cell: str, sign: str) -> str:
        time = f"try_cast(left({cell}, 19) AS TIMESTAMP) {sign} {length}"
        return f"strftime({time}, '%Y-%m-%dT%H:%M:%S') || {cell}[20:]"

    start, end = moved('"end"', "-"), moved("start", "+")
    earlier = f"try_cast(start AS TIMESTAMPTZ) < try_cast({start} AS TIMESTAMPTZ)"
    database.run(
        f"""UPDATE {table} SET start = {start} WHERE {given} AND length("end") > 10 """
        f"AND (coalesce(start, '') = '' OR {earlier});"
        f"""UPDATE {table} SET "end" = {end} WHERE {given} AND length(start) > 10 """
        """AND "end" IS NULL"""
    )


def _refuse_thousands(
    database: ScratchDatabase, table: str, key: str, header: str, file: str
) -> None:
    """1.200 has decimals if another cell clearly has, or if every cell has three of them."""
    doubtful = rf"regexp_full_match({key}, '[1-9]\d{{0,2}}[.,]\d{{3}}')"
    line, whole, decimals = database.first(
        rf"SELECT min(line) FILTER ({doubtful}), bool_or(regexp_full_match({key}, '\d+')), "
        f"bool_or(regexp_matches({key}, '[.,]') AND NOT {doubtful}) FROM {table}"
    )
    if line and whole and not decimals:
        cause = "the mark could be for decimals or for thousands; write whole numbers without one"
        raise InputError(f"column {header!r}: {cause}", file, line)
