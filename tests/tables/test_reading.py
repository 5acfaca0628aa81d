import gzip
import io
import random
from contextlib import closing, suppress
from datetime import date, datetime

import duckdb
import pytest

from labtrust.errors import InputError
from labtrust.tables import delimited, parquet, table, workbook
from labtrust.tables.database import ScratchDatabase, quoted
from labtrust.tables.reading import open_tables, read_column, read_rows
from tests.tables.saved import FORMATS, as_csv, as_jsonl, as_parquet, as_xlsx

ROWS = [["id", "outcome", "note"], ["007", "approve", "a, b"], ["7", "decline", ""]]
CLEAN = 'id,outcome,note\n007,approve,"a, b"\n7,decline,\n'


@pytest.fixture(scope="module")
def database():
    with closing(ScratchDatabase()) as opened:
        yield opened


def loaded(database, data, name="t.csv", wanted=("id", "outcome"), sheet=None):
    data = data.encode() if isinstance(data, str) else data
    (opened,) = open_tables(database, data, name, wanted, [sheet] if sheet else [])
    positions = [opened.position(column) for column in wanted] or range(len(opened.columns))
    return database.all("FROM " + opened.load(database, {f"c{at}": at for at in positions}))


SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "utf16": as_csv(ROWS, delimiter="\t").decode().encode("utf-16"),
    "semicolons": as_csv(ROWS, delimiter=";"),
    "pipes": as_csv(ROWS, delimiter="|"),
    "sep line": b"sep=;\r\n" + as_csv(ROWS, delimiter=";"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed endings": CLEAN.replace("\n", "\r\n", 1),
    "no last newline": CLEAN.rstrip(),
    "title": "Decisions\n" + CLEAN,
    "padded title": "Decisions,,\n,,\n" + CLEAN,
    "title with commas": "Decisions, by day, for May, 2027\n\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "padding": ' ID , Outcome\u00a0,note\n 007 , approve , "a, b"\n7\t,decline,\n',
    "kept zeros": CLEAN.replace("007", '="007"'),
    "all quoted": as_csv(ROWS, quoting=1),
    "long cell": CLEAN.replace("a, b", "x\n" * 200_000),
    "repeated unused name": "id,outcome,x,x\n007,approve,1,2\n7,decline,,\n",
    "rows end in a separator": "id,outcome\n007,approve,\n7,decline,\n",
    "header ends in a separator": "id,outcome,\n007,approve\n7,decline\n",
    "two files joined": "id,outcome\n007,approve\n\ufeffid,outcome\n7,decline\n",
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("wanted", [("id", "outcome"), ()])
def test_a_file_as_people_save_it_reads_as_a_clean_one(database, saved, wanted):
    if saved == "title with commas" and not wanted:
        with pytest.raises(InputError, match="expected 4 values, found 3"):
            loaded(database, SAVED[saved], wanted=wanted)
        return
    rows = loaded(database, SAVED[saved], wanted=wanted)
    assert [row[1:3] for row in rows] == [("007", "approve"), ("7", "decline")]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_same_text(suffix):
    expected = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    assert read_rows(FORMATS[suffix](ROWS), f"t.{suffix}") == expected


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl"])
def test_typed_cells_read_as_they_would_be_typed(database, suffix):
    rows = [["id", "outcome"], [7.0, True], [7.5, None]]
    found = loaded(database, FORMATS[suffix](rows), f"t.{suffix}")
    assert [row[1:] for row in found] == [("7", "true"), ("7.5", "")]


def test_rows_have_the_numbers_that_an_editor_shows(database):
    text = 'sep=,\nTitle\n\nid,outcome\n1,"a\nb"\n\n2,c\n'
    assert [row[0] for row in loaded(database, text)] == [5, 8]
    sheet = as_xlsx([[], [None, "Title"], [None, "id", "outcome"], [], [None, 1, "a"]])
    assert loaded(database, sheet, "t.xlsx") == [(5, "1", "a")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv: the file is empty"),
        ("id,outcom\n1,a\n", "t.csv:1: no column is named 'outcome'; did you mean 'outcom'?"),
        (
            "id,outcome,Outcome \n1,a,b\n".replace(",outcome", ",OUTCOME"),
            "columns 2 and 3 are both",
        ),
        (
            "id,outcome,at\n1,a,x\n2,b\n",
            "t.csv:3: expected 3 values, found 2; nothing is in column 3",
        ),
        ("id,outcome,at\n1,a,x\n2,b,c,\n", "t.csv:3: expected 3 values, found 4; put quotes round"),
        ('id,outcome\n1,"a\n2,b\n', "t.csv:2: not valid CSV: a quote opens a cell"),
        ("id,outcome\n" + "1,a,\n" * 200 + "2,b,c\n", "t.csv:202: expected 2 values, found 3"),
        ("1,a\nid,outcome\n2,b\n", "t.csv:1: no column is named 'id'"),
        ("id,outcome\n1,caf\xe9\n".encode("cp1252"), "t.csv:2: the text is not UTF-8"),
        ("id,outcome\n1,\0\n", "t.csv: this is not text"),
    ],
)
def test_a_mistake_is_named_with_its_place(database, text, message):
    with pytest.raises(InputError) as refused:
        loaded(database, text)
    assert message in str(refused.value)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('id,outcome,note\nA1,no,"see file\nA2,yes,ok\nA3,no,5 ft 2"\nA4,no,\n', "2: .* row 4"),
        ('id,outcome,note\nA1,no,x\nA2,yes,"\nB-3,no,"\n', "3: .* row 4"),  # ditto marks
        ('id;note;outcome\n1;"a;no\n\n2;b";yes\n', "2: .* row 4"),
        ('note,id,outcome\n"a,1,no\nb",2,yes\n', "2: .* row 3"),
        ('id, outcome, note\n1, no, "a\n2, yes, b"\n', "2: .* row 3"),
        ('id,outcome,note\nann,no,"a\nbo,yes,b"\n', "2: .* row 3"),
        ('id,outcome,note\nA1,no,"x\nA2,yes,ok\nTotal,2,"\n', "2: .* row 4"),
        ('id,sent,outcome,note\nann,,no,"a\nbo,5,yes,b"\n', "2: .* row 3"),
        ('id,outcome,"note\n1,no,a"\n2,no,b\n', "1: .* row 2"),
    ],
)
def test_rows_between_two_stray_quotes_are_not_lost(database, text, place):
    with pytest.raises(InputError, match=rf"t\.csv:{place}, and its lines look like rows"):
        loaded(database, text)


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize(
    "note",
    [
        "Called him.\nIncome, rent, and debts checked",
        "1, 2, and 3 done\n4, 5, and 6 to do",
        "Income 4,200 and rent 1,100\nDebts 3,000 and savings 9,000",
        '{\n "a": 1,\n "b": [1, 2, 3]\n}',
        "Flat 2\nHigh St,Leeds,UK",
    ],
)
def test_a_note_of_several_lines_is_one_cell(note, column):
    rows = [["id", "outcome"], ["A1", "no"], ["A2", "yes"]]
    for row, cell in zip(rows, ["Note\n(if any)", note, ""], strict=True):
        row.insert(column, cell)
    assert read_column(as_csv(rows), "t.csv", "id") == ["A1", "A2"]


def test_a_file_with_no_header_shows_none_of_its_values():
    with pytest.raises(InputError) as refused:
        read_column(b"Ada Lovelace,approve\nAlan Turing,decline\n", "t.csv", "id")
    assert "Ada" not in str(refused.value)


@pytest.mark.parametrize(
    "text",
    ["a,b\n1,2,3,4\n5,6,7,8\n", "name,city\nAl,Rome,IT\nBo,Oslo,NO\n", ",a,b\nx,y,z\nu,v,w\n"],
)
def test_a_data_row_is_never_taken_for_the_header(text):
    with pytest.raises(InputError, match=r"t\.csv:2: "):
        read_rows(text.encode(), "t.csv")


def test_an_empty_workbook_is_refused():
    with pytest.raises(InputError, match="the workbook is empty"):
        read_rows(as_xlsx(), "t.xlsx")


def test_the_sheet_is_found_by_its_columns_or_named(database):
    book = as_xlsx(Notes=[["Read me"]], May=ROWS)
    assert len(loaded(database, book, "t.xlsx")) == 2
    book = as_xlsx(May=ROWS, June=ROWS[:2])
    with pytest.raises(InputError, match="'May' and 'June' could each be the table"):
        loaded(database, book, "t.xlsx")
    assert len(loaded(database, book, "t.xlsx", sheet="June")) == 1
    with pytest.raises(InputError, match="did you mean 'June'"):
        loaded(database, book, "t.xlsx", sheet="Jun")


def test_midnight_in_a_workbook_is_a_time_only_among_times():
    rows = [["at", "on"], [datetime(2027, 1, 5), date(2027, 1, 5)], [datetime(2027, 1, 5, 9), None]]
    assert read_rows(as_xlsx(rows), "t.xlsx")[0] == {
        "at": "2027-01-05T00:00:00",
        "on": "2027-01-05",
    }
    assert read_column(as_xlsx(rows), "t.xlsx", "at")[1] == "2027-01-05T09:00:00"


def fields(database, data, name):
    """Of each row, but for its first column."""
    (opened,) = open_tables(database, data, name)
    rows = database.all(f"SELECT keys FROM {opened.own_fields(database, 0)} ORDER BY line")
    joined = (table.KEY_BREAK.join([*opened.common_fields(0), *keys]) for (keys,) in rows)
    return [set(keys.split(table.KEY_BREAK)) for keys in joined]


def test_a_member_of_a_struct_is_a_column_and_a_json_key_is_its_rows_own(database):
    rows = [["id", "cv"], ["1", {"kin": [{"sex": "f"}], "pay": None}], ["2", {"pay": 1}]]
    every = {"cv", "kin", "sex", "pay"}
    assert fields(database, as_parquet(rows), "t.parquet") == [every, every]
    assert fields(database, as_jsonl(rows), "t.jsonl") == [every, {"cv", "pay"}]


@pytest.mark.parametrize("suffix", FORMATS)
def test_keys_of_objects_that_are_written_as_text_are_those_of_their_row(database, suffix):
    cells = ['{"a": {"date of birth": 1}}', "Rate {'sex': 'f'}", "b, c: d", " [x, age=3]", None]
    rows = [["id", "x", "y"], *([str(n), cell, "e: f"] for n, cell in enumerate(cells))]
    own = [it - {"x", "y"} for it in fields(database, FORMATS[suffix](rows), f"t.{suffix}")]
    assert own == [{"a", "date of birth"}, {"sex"}, set(), {"age"}, set()]


def test_input_past_a_limit_is_refused(database, monkeypatch):
    import openpyxl

    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["ZZ90000"] = "id", "x"
    book.save(saved)
    monkeypatch.setattr(parquet, "MAX_PARQUET_ROWS", 1)
    monkeypatch.setattr(table, "MAX_ROW_BYTES", 100)
    for data, name in [
        (saved.getvalue(), "t.xlsx"),
        (as_parquet(ROWS), "t.parquet"),
        ("id,outcome" + ",x" * 20_000, "t.csv"),
        ("id,outcome\n1," + "x" * 200, "t.csv"),
    ]:
        with pytest.raises(InputError, match="limit"):
            loaded(database, data, name)


def test_sql_reaches_no_file_but_its_own(database, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    for sql in (
        f"FROM read_csv({quoted(str(tmp_path / 'a.csv'))})",
        "SET enable_external_access = 1",
    ):
        with pytest.raises(duckdb.Error, match=r"disabled|external access"):
            database.run(sql)


def result_of(database, data, name):
    try:
        return loaded(database, data, name)
    except InputError as error:
        return str(error)


def test_the_quick_reader_agrees_with_the_careful_one(database, monkeypatch):
    chance = random.Random(1)
    cells = ["a", "7", "", "é", '"a,b"', '"a""b"', '""', " x", "#", "\\"] * 6
    cells += ['"a\nb"', 'a"b', '"', '"a"b', ' "a"', ",", "\n", "id,outcome", '"\n"']
    quick = 0
    for _ in range(100):
        rows = [",".join(chance.choices(cells, k=2)) for _ in range(chance.randint(1, 4))]
        text = chance.choice(["", "Title\n\n"]) + "\n".join(["id,outcome", *rows])
        careful = result_of(database, text, "t.csv")
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "QUICK_FROM_BYTES", 0)
            assert result_of(database, text, "t.csv") == careful, text
            patch.setattr(delimited, "load_lines", lambda *_: "(SELECT 'careful')")
            with suppress(InputError):
                quick += loaded(database, text) != [("careful",)]
    assert quick > 30


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(database, suffix):
    chance, whole = random.Random(suffix), FORMATS[suffix](ROWS)
    results = set()
    for _ in range(60):
        data = bytearray(whole)
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 1, 9])] = chance.randbytes(chance.choice([0, 1, 1]))
        results.add(type(result_of(database, bytes(data), f"t.{suffix}")))
    assert results == {list, str}


def test_a_cell_that_is_merged_down_is_in_each_of_its_rows():
    import openpyxl

    book, saved = openpyxl.load_workbook(io.BytesIO(as_xlsx(ROWS))), io.BytesIO()
    book.active.merge_cells("B2:B3")
    book.save(saved)
    assert [row["outcome"] for row in read_rows(saved.getvalue(), "t.xlsx")] == ["approve"] * 2


def test_a_table_that_needs_more_than_the_usual_memory_is_still_read(monkeypatch):
    monkeypatch.setattr("labtrust.tables.database.USUAL_MEMORY", "2MB")
    assert read_column(CLEAN.encode(), "t.csv", "id") == ["007", "7"]


def test_a_json_list_is_read_like_its_lines():
    assert read_rows(b'[\n {"id": 7},\n {"id": "007"}\n]', "t.json") == [{"id": "7"}, {"id": "007"}]


def test_a_gzipped_table_is_read_and_a_damaged_one_is_refused():
    packed = gzip.compress(b"id,n\n007,1\n")
    assert read_column(packed, "t.CSV.gz", "id") == ["007"]
    with pytest.raises(InputError, match="ends early"):
        read_column(packed[:-5], "t.csv.gz", "id")


def test_a_formula_with_no_result_is_not_an_empty_cell():
    data = FORMATS["xlsx"]([["id", "sent"], ["1", "#REF!"], ["2", "=A3+1"], ["3", None]])
    assert read_column(data, "t.xlsx", "sent") == ["#REF!", "#CALC!", ""]


def test_a_dotted_name_reaches_into_an_object():
    data = b'{"user": {"name": "Jo"}}\n{"user": null}\n{"user.name": "Bo"}\n'
    assert read_column(data, "t.jsonl", "user.name") == ["Jo", "", "Bo"]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("a,b,\n\nx,y,z\nu,v,w\n", 1),  # a header that leaves a column unnamed
        ("Title,\nx,y\nu,v\n", 2),
        ("Loans,May,,,\na,b,c,d,e\nv,w,x,y,z\n", 2),
        ("Loans,May\n\na,b,c\nx,y,z\n", 3),
        ("Title,\n1,2\nu,v\n", 1),  # values are no header
        ("Title,\nx,y\n", 1),
    ],
)
def test_with_no_name_to_go_by_the_header_is_the_first_full_row_of_words(database, text, header):
    assert open_tables(database, text.encode(), "t.csv")[0].header_line == header


def test_of_two_columns_that_differ_in_case_the_exact_one_is_read():
    assert read_column(b"ID,id\n1,2\n", "t.csv", "id") == ["2"]


def test_only_a_number_in_parquet_loses_its_zero_fraction():
    rows = [["text", "number"], ["7.0", 7.0], ["nan", float("nan")]]
    assert [list(row.values()) for row in read_rows(as_parquet(rows), "t.parquet")] == [
        ["7.0", "7"],
        ["nan", ""],
    ]


def test_a_sheets_span_is_measured_to_its_last_cell(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_CELLS", 8)
    for piece in (50, 10**6):
        monkeypatch.setattr(workbook, "MIB", piece)
        with pytest.raises(InputError, match="spans more than the limit"):
            read_rows(as_xlsx([*ROWS[:2], ["7"]]), "t.xlsx")
        with pytest.raises(InputError, match="spans more than the limit"):
            workbook._refuse_wide_span(b'<c r="A1">1</c><c r="C3">', "t.xlsx")
        assert len(read_rows(as_xlsx(ROWS[:2]), "t.xlsx")) == 1
