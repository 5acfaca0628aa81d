"""Files at the edges of what is read: odd widths and titles, other writers, and limits."""

import gzip
import io
import zipfile
from contextlib import closing
from datetime import datetime

import pytest

from labtrust.errors import InputError
from labtrust.tables import delimited, reading, workbook
from labtrust.tables.database import ScratchDatabase
from labtrust.tables.header import MAX_TITLE_ROWS
from labtrust.tables.reading import open_tables
from tests.tables.saved import as_csv, as_xlsx


@pytest.fixture(scope="module")
def read():
    def rows(data, name="t.csv", wanted=("id",)):
        """Each row's cells, joined by `/`."""
        data = data.encode() if isinstance(data, str) else data
        (table,) = open_tables(database, data, name, wanted)
        loaded = table.load(database, {f"c{at}": at for at in range(len(table.columns))})
        return ["/".join(cells) for _, *cells in database.all(f"FROM {loaded}")]

    with closing(ScratchDatabase()) as database:
        yield rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,a,,\n1,x\n", ["1/x//"]),
        ("id\n1\nid\n", ["1", "id"]),  # in one column, it could be a value
        ("id,a\n1,a\n", ["1/a"]),
        ("Loans\n" * MAX_TITLE_ROWS + "id,a\n1,x\n", ["1/x"]),
        ("Loans,May,2027\n\nid,a\n\n1,x\n", ["1/x"]),
        ('id,a,b\nA1,,"see\nB2,7"\n', ["A1//see\nB2,7"]),
        ('b,id,a\n"see,7\nthis",1,2\n', ["see,7\nthis/1/2"]),
    ],
)
def test_an_odd_file_loses_no_row(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "id,a\n1,x,\n2,y,z\n", ":2: expected 2 values, found 3"),
        ("t.csv", "id,a,b\n1,x\n2,y\n", ":2: expected 3 values, found 2; nothing is in column 3"),
        ("t.csv", "id,a\n1,x,,\n", ":2: expected 2 values, found 4"),
        ("t.csv", "\n \n", "the file is empty"),
        ("t.csv", 'id,a,b\nA1,no,"see\nB2,,5"\n', "look like rows"),
        ("t.csv", 'id,a,b\nann,5,"see\n,7,x"\n', "look like rows"),
        ("t.csv", 'id,n,b\nA1,5,"see\nB2,x,y"\n', "look like rows"),
        ("t.csv", 'id,a,b\nann,no,"see\nbo, yes,b"\n', "look like rows"),
        ("t.csv", 'id,a,b\nann, no, "see\nbo, yes, b"\n', "look like rows"),
        ("t.xlsx", "", "the file is empty"),
        ("t.jsonl", "\n", "the file is empty"),
        ("t.jsonl", '{"id": 1}\n"id"\n', ":2: expected one JSON object"),
    ],
)
def test_an_odd_file_is_refused_with_its_cause(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(text, name)


def test_a_row_with_any_number_or_as_full_as_the_next_is_not_passed_over(read):
    assert read("Name,\nann,5\nbo,6\n", wanted=()) == ["ann/5", "bo/6"]
    assert read("a,b\n\nid,x\n1,y\n") == ["id/x", "1/y"]
    with pytest.raises(InputError, match="expected 3 values"):
        read("a,b,c\nid,x\n1,y\n")


def test_the_separator_is_the_one_that_gives_even_rows(read):
    assert read("name;pay, net\nann;1\nbo;2\n", wanted=()) == ["ann/1", "bo/2"]


@pytest.mark.parametrize(
    ("text", "is_quick"),
    [("id,a\n1,x\n\n\n", True), ('id,a\n1, "x"\n', False), ("id,a\n1,x,\n", False)],
)
def test_only_a_large_and_plain_file_is_left_to_duckdb(read, monkeypatch, text, is_quick):
    careful, load = [], delimited.load_lines
    monkeypatch.setattr(delimited, "load_lines", lambda *it: careful.append(1) or load(*it))
    assert read(text) == ["1/x"] and careful.pop()
    monkeypatch.setattr(delimited, "QUICK_FROM_BYTES", 0)
    assert (read(text), not careful) == (["1/x"], is_quick)


def test_a_row_of_several_megabytes_is_read(read):
    assert len(read(as_csv([["id", "a"], [1, "é" * 2**20]]))[0]) == 2**20 + 2


def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    for module in (reading, workbook):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 5)
    assert read(gzip.compress(b"id\n12"), "t.csv.gz") == ["12"]
    for name, data in {"t.csv.gz": gzip.compress(b"id\n123"), "t.xlsx": as_xlsx([["id"]])}.items():
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read(data, name)


def rewritten(book, *changes):
    """The workbook as another program writes its sheet."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(copy, "w") as new:
        for path in old.namelist():
            part = old.read(path)
            for was, now in changes if "worksheets/" in path else ():
                part = part.replace(was, now)
            new.writestr(path, part)
    return copy.getvalue()


def test_a_formula_with_no_result_is_seen_however_the_xml_is_written(read):
    book = as_xlsx([["id", "a"], [1, "#REF!"], [2, "=A1"]])
    prefixed = (b"<", b"<x:"), (b"<x:/", b"</x:"), (b"<x:?", b"<?"), (b"xmlns=", b"xmlns:x=")
    assert read(rewritten(book, (b'"e"', b"'e'"), *prefixed), "t.xlsx") == ["1/#REF!", "2/#CALC!"]


def test_a_merged_cell_fills_no_blank_row_and_may_lie_beside_the_table(read):
    merges = (
        b'</sheetData><mergeCells><mergeCell ref="B2:B4"/><mergeCell ref="F2:F4"/></mergeCells>'
    )
    book = rewritten(as_xlsx([["id", "a"], [1, "x"], [], [2]]), (b"</sheetData>", merges))
    assert read(book, "t.xlsx") == ["1/x", "2/x"]


def test_a_number_among_times_stays_a_number(read):
    times = as_xlsx([["id"], [datetime(2027, 1, 5, 9)], [1.5]])
    assert read(times, "t.xlsx") == ["2027-01-05T09:00:00", "1.5"]


def test_sheets_that_lack_the_columns_are_not_rivals(read):
    assert read(as_xlsx(May=[["ref"], [1]], June=[["ref"], [2]]), "t.xlsx") == ["1"]
