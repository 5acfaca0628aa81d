import random
from contextlib import closing, suppress
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest

from labtrust.errors import InputError
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.header import FileRow
from labtrust.tables.table import load_lines
from labtrust.tables.times import TimeColumns, TimeRules


@pytest.fixture(scope="module")
def read():
    def times(*cells, date_format=None, home=None, zone=None):
        """A cell may be a pair: a date and a time of day."""
        rows = [[cell] if isinstance(cell, str) else cell for cell in cells]
        parts = len(rows[0])
        chosen = dict(list({"at": 0, "at_clock": 1}.items())[:parts])
        table = load_lines(database, map(FileRow, count(2), rows), chosen, "t.csv")
        columns = TimeColumns(database, table, "t.csv", {"at": ["Decided", "Time"][:parts]})
        columns.normalise(TimeRules(date_format, zone and ZoneInfo(zone), home and ZoneInfo(home)))
        return [cell for (cell,) in database.all(f'SELECT "at" FROM {table}')]

    with closing(ScratchDatabase()) as database:
        yield times


LOCAL = [
    *("2027-01-25 14:05:00", "2027-01-25T14:05", "2027/1/25 14:05", "20270125 14:05"),
    *("25/01/2027 14:05", "1/25/27 2:05 PM", "1/25/2027, 2:05:00\u202fp.m.", "25.01.2027 14:05:00"),
    *("25-Jan-27 14:05", "Monday, January 25th, 2027 at 2:05pm", "25 Jan 2027  14:05"),
    *("46412.586805556", "46412,586805556", "20270125140500", "25-JAN-27 02.05.00.000000 PM"),
]
IN_UTC = [
    *("2027-01-25T14:05:00Z", "2027-01-25 15:05:00+01", "2027-01-25 09:05:00.000000000 -0500"),
    *("Mon, 25 Jan 2027 14:05:00 GMT", "2027-01-25 19:35 UTC+5:30", "1800885900", "1800885900000"),
    *("20270125T140500Z", "2027-01-25T15:05+01:00[Europe/Paris]"),
    "Mon Jan 25 2027 09:05:00 GMT-0500 (Eastern Standard Time)",
    *("2027-01-25 15:05 CET", "25.01.2027 15:05 Uhr CET", "1/25/2027 9:05 AM EST"),
    *(
        "2027-01-25 14:05 Europe/London",
        "2027-01-25 09:05 America/New_York",
        "2027-01-25 14:05 UTC",
    ),
    *("2027-01-25T23:05:00[Asia/Tokyo]", "2027-01-25 14:05 (UTC)", "Mon Jan 25 15:05:00 CET 2027"),
    "2027-01-25 15:05:00 +0100 CET",
]


@pytest.mark.parametrize(("cells", "zone"), [(LOCAL, ""), (IN_UTC, "Z")])
def test_every_unambiguous_spelling_gives_one_moment(read, cells, zone):
    found = {cell: datetime.fromisoformat(read(cell)[0]) for cell in cells}
    assert found == dict.fromkeys(cells, datetime.fromisoformat(f"2027-01-25T14:05{zone}"))


def test_nothing_is_added_to_what_a_cell_says(read):
    assert read("25 January 2027", "46412", "", "NULL", "n/a") == ["2027-01-25"] * 2 + [""] * 3
    assert read("46412", "46412.5") == ["2027-01-25T00:00:00", "2027-01-25T12:00:00"]
    assert read("25/1/2027 12:01 am") == ["2027-01-25T00:01:00"]


def test_a_column_of_midnights_holds_dates_and_a_placeholder_is_empty(read):
    assert read("2027-01-25 00:00:00", "26/01/2027 0:00", "") == ["2027-01-25", "2027-01-26", ""]
    assert read("1970-01-01T00:00:00Z", "9999-12-31 23:59:59", "30/12/1899") == [""] * 3
    assert read("1970-01-01 00:00:01.8") == ["1970-01-01 00:00:01.8"]  # seconds taken for nanos


def test_a_formulas_error_is_named(read):
    with pytest.raises(InputError, match=r"t.csv:3: column 'Decided': a formula has no result"):
        read("", "#REF!")


def test_the_order_comes_from_the_other_dates_or_from_the_spec(read):
    assert read("01/02/2027", "13/02/2027")[0] == "2027-02-01"
    assert read("01/02/2027", "01/13/2027")[0] == "2027-01-02"
    assert read("05/05/2027") == ["2027-05-05"]
    cells = ["01/02/2027 09:30", "01/02/27 09:30:00", "2027-02-01 09:30"]
    assert set(read(*cells, date_format="%d/%m/%Y %H:%M")) == {"2027-02-01T09:30:00"}
    assert read("01022027-0930", date_format="%m%d%Y-%H%M") == ["2027-01-02T09:30:00"]


@pytest.mark.parametrize(
    ("cell", "date_format", "message"),
    [
        (
            "01/02/2027 09:30",
            None,
            "'01/02/2027' could be 02 January 2027 or 01 February 2027; add",
        ),
        ("01/13/2027", "%d/%m/%Y", "'01/13/2027' does not have its day and month in the order of"),
        ("2027-02-30T10:00:00", None, "expected a date"),
        ("2027-02-03 25:00", None, "expected a date"),
        ("2027-02-03 10:00 IST", None, "IST could be +02:00 or +05:30; give the `timezone`"),
        ("2027-07-03 10:00 CET", None, "on that day, most places that use CET had changed"),
        ("2027-02-03 10:00 Ada", None, "the time's zone is unknown"),
        ("2027-10-31 02:30 Europe/Paris", None, "the clocks of Europe/Paris changed in this hour"),
        ("2027-02-03 10:00 Europe/Ada", None, "the time's zone is unknown"),
        ("3 Ja 2027", None, "expected a date"),
        ("10:00", None, "this is only a time of day; name the column of dates too"),
        ("003 March 2027", None, "expected a date"),
        ("3 March 027", None, "expected a date"),
        ("Ada Lovelace", None, "expected a date"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_place(read, cell, date_format, message):
    with pytest.raises(InputError) as refused:
        read("2027-01-01", cell, date_format=date_format)
    assert str(refused.value).startswith(f"t.csv:3: column 'Decided': {message}")
    assert "Ada" not in str(refused.value)


def test_an_abbreviation_is_read_by_the_day_and_the_specs_zone(read):
    twice = read("2027-10-31 02:30 CEST", "2027-10-31 02:30 CET", "2027-07-01 10:00 BST")
    assert [cell[19:] for cell in twice] == ["+02:00", "+01:00", "+01:00"]
    assert read("2027-02-03 10:00 CST", home="America/Chicago") == ["2027-02-03T10:00:00-06:00"]
    all_year = read("2027-07-03 10:00 CET", date_format="%Y-%m-%d %H:%M CET")
    assert all_year == ["2027-07-03T10:00:00"]


def test_a_date_and_a_time_of_day_may_have_a_column_each(read):
    days = ["25/01/2027", "2027-01-25T00:00:00", "46412", "25 Jan 2027", "20270125"]
    clocks = ["14:05", "2:05:00 PM", "0.586805556", "1405", "1899-12-31T14:05:00"]
    assert set(read(*zip(days, clocks, strict=True))) == {"2027-01-25T14:05:00"}
    gaps = [("2027-01-25", "15:05 CET"), ("2027-01-26", "n/a"), ("", ""), ("1900-01-01", "")]
    assert read(*gaps) == ["2027-01-25T15:05:00+01:00", "2027-01-26", "", ""]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("", "10:00"), "'Decided': expected the date of the time in 'Time'"),
        (("2027-01-24 23:00", "10:00"), "'Decided': expected a date with no time of day"),
        (("2027-01-25", "9.30"), "'Time': expected a date or a time"),
    ],
)
def test_a_date_and_a_time_that_do_not_fit_are_refused(read, cells, message):
    with pytest.raises(InputError, match=f"t.csv:2: column {message}"):
        read(cells)


def test_dates_that_a_spreadsheet_half_converted_are_refused(read):
    text = ["13/03/2027 09:00", "14/03/2027 09:00"]
    with pytest.raises(InputError, match=r"t.csv:4: .* may have swapped the day and month"):
        read("2027-04-03T09:00:00", "2027-05-03T09:00:00", *text)
    assert len(read("2027-02-03T09:00:00", "2027-02-15T09:00:00", *text)) == 4
    assert len(read("2027-03-12T09:00:00", *text)) == 3
    assert len(read("2027-02-03T09:00:00", "2027-02-04T09:00:00", "12/03/2027", *text)) == 5


def test_a_tables_own_zone_is_given_only_to_times_that_name_none(read):
    cells = ["2027-07-01 10:00", "2027-07-01 10:00Z", "2027-07-01 10:00 JST", "2027-07-01"]
    assert [it[19:] for it in read(*cells, zone="Europe/Paris")] == [
        *("+02:00", "+00:00", "+09:00", "")
    ]


def test_a_format_keeps_only_the_parts_that_it_names(read):
    assert read("01022027 02h30 PM", date_format="%d%m%Y %Ih%M %p") == ["2027-02-01T14:30:00"]
    assert read("01022027+0000", date_format="%d%m%Y%z") == ["2027-02-01"]
    assert read("01022027 1430+0100", date_format="%d%m%Y %H%M%z") == ["2027-02-01T13:30:00+00:00"]


def test_two_orders_in_one_file_are_refused(read):
    with pytest.raises(InputError, match=r"t\.csv:3: .* order of the dates above it"):
        read("13/01/2027", "01/13/2027")


def test_a_damaged_time_is_a_real_time_or_is_refused(read):
    chance, accepted = random.Random(3), 0
    for _ in range(30):
        cell = list(chance.choice(LOCAL + IN_UTC))
        cell[chance.randrange(len(cell))] = chance.choice(["", *"0123456789 :+-/.'é٣"])
        with suppress(InputError):
            accepted += bool(datetime.fromisoformat(read("".join(cell))[0]))
    assert 2 < accepted < 28


@pytest.mark.parametrize(("end_day", "ended"), [("day", "2027-01-26"), ("other", "2027-01-25")])
def test_a_review_past_midnight_ends_the_next_day_unless_it_has_its_own_date(end_day, ended):
    cells = {"start": "2027-01-25", "start_clock": "23:55", "at": "2027-01-25"}
    cells |= {"end": "2027-01-25", "end_clock": "00:05:30"}
    headers = {"start": ["day", "from"], "end": [end_day, "to"], "at": ["at"]}
    with closing(ScratchDatabase()) as database:
        row, chosen = FileRow(2, list(cells.values())), dict(zip(cells, count()))
        table = load_lines(database, [row], chosen, "t.csv")
        columns = TimeColumns(database, table, "t.csv", headers)
        assert columns.without_seconds() == {"start"}
        columns.normalise(TimeRules())
        assert database.all(f'SELECT "end" FROM {table}') == [(f"{ended}T00:05:30",)]
