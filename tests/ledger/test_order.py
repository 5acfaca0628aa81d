"""Someone who can write to the database, but has no trusted key, is noticed."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labtrust import Recorder
from labtrust.audit.engine import Settings, audit
from labtrust.commands.specs import load_spec
from labtrust.ledger import order, snapshot
from labtrust.ledger.entries import HEADER, NO_LINK, Entry, Header, skip_target
from labtrust.ledger.errors import LedgerError
from labtrust.ledger.state import Anchor
from labtrust.ledger.store import Ledger
from tests.ledger.conftest import only
from tests.ledger.projects import KEY, STRANGER, at, codes, day, decide, night, review

SIZE = 9


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(snapshot, "BLOCK", 4)


@pytest.fixture
def rows(project):
    project.spec({"integrity": None})
    project.fill(SIZE - 1)
    with at(day(SIZE)), Recorder.resume(project.ledger, "APP-2-0") as recorder:
        review(recorder, day(SIZE - 1))
    return project.rows()


def relinked(rows, key=None):
    """Every position and hash made to fit again and, with a key, what changed signed again."""
    hashes, done = {0: NO_LINK}, []
    for position, (_, case, part, packed, signature, content) in enumerate(rows, 1):
        links = {"previous": hashes[position - 1], "skip": hashes[skip_target(position)]}
        header = Header._make(HEADER.unpack(packed))._replace(**links)
        entry = Entry(position, case, part, HEADER.pack(*header), signature)
        if key and not entry.is_signed:
            entry = Entry.signed(position, case, part, header._replace(key=key.public), key)
        hashes[position] = entry.hash
        done.append([*entry[:5], content])
    return done


def drop_constraints(project):
    project.sql("ALTER TABLE labtrust_entries RENAME TO earlier")
    project.sql("CREATE TABLE labtrust_entries AS SELECT * FROM earlier")


def flipped(data, at):
    at %= len(data)
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]


def tampered(rows, how, i, j):
    rows = [list(row) for row in rows]
    other = (i + 1 + j % (SIZE - 1)) % SIZE
    match how:
        case "case" | "part":
            rows[i][1 if how == "case" else 2] = "OTHER" if how == "case" else 5
        case "header" | "signature" | "content":
            column = 3 + ["header", "signature", "content"].index(how)
            rows[i][column] = flipped(rows[i][column], j)
        case "empty":
            rows[i][5] = None
        case "remove":
            del rows[i]
        case "truncate":
            del rows[i:]
        case "swap":
            rows[i][1:], rows[other][1:] = rows[other][1:], rows[i][1:]
        case "add":
            rows.append([SIZE + 1, "NEW", *rows[i][2:]])
    return rows


WAYS = "case part header signature content empty remove truncate swap add".split()  # noqa: SIM905


def test_no_edit_removal_reordering_or_truncation_passes(project, rows):
    [plan] = load_spec("credit.yaml").plans(Path())
    seen = audit(plan).ledger
    anchor = Anchor(size=seen.size, head=seen.head, run="it")

    def outcome(anchored, **period):
        settings = Settings(anchor=(lambda *_: anchor) if anchored else None, **period)
        return audit(plan, settings).checks["integrity"].outcome

    assert outcome(True) == outcome(False, **night(0)) == "pass"

    @given(
        st.sampled_from(WAYS),
        st.integers(0, SIZE - 1),
        st.integers(0, 400),
        st.sampled_from([list, relinked, lambda rows: relinked(rows, STRANGER)]),
    )
    def noticed(how, i, j, covering):
        changed = covering(tampered(rows, how, i, j))
        if changed != rows:  # mending the links undoes an edit to one
            project.put(changed)
            cut_short = changed == rows[: len(changed)]
            assert outcome(cut_short) == "fail"
            if how != "content":
                assert outcome(cut_short, **night(0)) == "fail"

    noticed()


def redated(rows):
    header = Header._make(HEADER.unpack(rows[4][3]))
    rows[4][3] = HEADER.pack(*header._replace(first=0, last=0, created=0, appended=0))
    return rows


BREAKS = {
    "removed": (lambda rows: rows[:3] + rows[5:], "missing", "expected 9 entries, found 7"),
    "first removed": (lambda rows: rows[1:], "missing", "expected 9 entries, found 8"),
    "re-dated": (redated, "altered", "1 of 9 entries"),
    "re-dated and relinked": (lambda rows: relinked(redated(rows)), "altered", "5 of 9 entries"),
    "far ahead": (lambda rows: [*rows, [2**63 - 1, "X", *rows[0][2:]]], "altered", "entries"),
    "negative": (lambda rows: [*rows, [-5, "X", *rows[0][2:]]], "altered", "entries"),
    "short header": (lambda rows: [*rows[:8], [*rows[8][:3], b"", *rows[8][4:]]], "altered", ""),
}


@pytest.mark.parametrize(("edit", "code", "said"), BREAKS.values(), ids=BREAKS)
@only("sqlite")
def test_a_night_names_what_was_done_to_any_day(project, rows, edit, code, said):
    project.put(edit(rows))
    findings = project.audit(**night(7)).scenarios[0].checks["integrity"].findings
    assert any(f.code == f"ledger_entry_{code}" and said in f.message for f in findings), findings


@only("sqlite")
@pytest.mark.parametrize(
    "edit", ["part = 1.5", "case_id = x'00'", "header = 'text'", "header = header || x'ff'"]
)
def test_a_column_of_another_type_is_noticed(project, rows, edit):
    project.sql(f"UPDATE labtrust_entries SET {edit} WHERE position = 4")
    assert codes(project.audit(**night(0))) == ["ledger_entry_altered"]


@only("sqlite")
@pytest.mark.parametrize("position", [None, 2.5, 4.5, "last"])
def test_a_row_cannot_hide_between_or_outside_the_positions(project, rows, position):
    drop_constraints(project)
    project.put([*rows, [position, "NEW", *rows[0][2:]]])
    record = project.audit(**night(7))
    assert record.exit_code == 2
    assert "position is not a whole number" in record.scenarios[0].checks["integrity"].message


@pytest.mark.parametrize("signer", [None, STRANGER])
def test_an_honest_writer_does_not_launder_a_forgery(project, rows, signer):
    project.put(relinked(rows[:2] + rows[3:8], signer))
    with Ledger(project.address) as fresh:
        decide(fresh, "NEXT", day(20))
        decide(fresh, "AND-NEXT", day(21))
    expected = ["ledger_key_untrusted"] if signer else ["ledger_alarm", "ledger_entry_altered"]
    assert codes(project.audit(**night(21))) == expected


def test_a_writer_that_sees_its_own_entry_gone_says_so(project, rows):
    project.put(rows[:5])
    decide(project.ledger, "NEXT", day(20))
    assert codes(project.audit()) == ["ledger_alarm"]


@only("sqlite")
def test_an_entry_from_another_ledger_of_the_same_key_does_not_fit(project, rows):
    with Ledger("other.db") as other:
        for number in range(3):
            decide(other, f"OTHER-{number}", day(number))
    [entry] = (reader := snapshot.LedgerSnapshot("other.db")).between(2, 2)
    reader.close()
    project.put([rows[0], [*entry[:5], rows[1][5]], *rows[2:]])
    assert codes(project.audit(**night(7))) == ["ledger_link_broken"]


def test_a_case_hidden_from_a_writer_and_put_back_is_a_fork(project, rows):
    drop_constraints(project)
    project.sql("UPDATE labtrust_entries SET case_id = 'hidden' WHERE position = 1")
    decide(project.ledger, "APP-0-0", day(20))
    project.sql("UPDATE labtrust_entries SET case_id = 'APP-0-0' WHERE position = 1")
    assert codes(project.audit(**night(20))) == ["ledger_case_forked"]


@only("sqlite")
@pytest.mark.parametrize(
    ("limit", "found"),
    [
        ("not_after: 2026-01-10T00:00:00Z", None),
        ("not_after: 2026-01-03", "6 of 10 entries name this key, which was past its not_after"),
        ("revoked: true", "9 of 10 entries name this key, which is revoked"),
    ],
)
def test_a_retired_key_keeps_its_entries_and_a_revoked_one_does_not(project, rows, limit, found):
    decide(project.ledger, "NEXT", day(40), key=STRANGER)
    did, public = KEY.signers_yaml().split()[1:]
    Path("signers.yaml").write_text(f"{STRANGER.signers_yaml()}  {did} {{key: {public}, {limit}}}")
    check = project.audit(trust="signers.yaml", **night(40)).scenarios[0].checks["integrity"]
    assert [finding.message.partition(" (")[0] for finding in check.findings] == [found] * bool(
        found
    )


@only("sqlite")
def test_faults_past_the_limit_are_counted_so_that_waivers_cannot_hide_them(
    project, rows, monkeypatch
):
    monkeypatch.setattr(order, "MAX_FAULTS", 1)
    project.put([rows[0], rows[2], *rows[5:]])
    findings = project.audit(**night(7)).scenarios[0].checks["integrity"].findings
    assert {finding.subject or finding.message for finding in findings} == {
        "entry 2",
        "1 more fault in the order, which are not listed",
    }


@only("sqlite")
def test_a_gap_is_named_beside_an_entry_that_cannot_be_read(project, rows):
    rows[1][3] = rows[5][3] = b""
    project.put([*rows[:2], *rows[3:]])
    findings = project.audit(**night(7)).scenarios[0].checks["integrity"].findings
    assert {(finding.code, finding.subject) for finding in findings} == {
        ("ledger_entry_missing", "entries 2-3"),
        ("ledger_entry_altered", "entry 2"),
        ("ledger_entry_altered", "entry 6"),
    }


@only("sqlite")
@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE labtrust_entries SET content = x'00' WHERE position = 3",
        "UPDATE labtrust_entries SET signature = zeroblob(64) WHERE position = 3",
        "DELETE FROM labtrust_entries WHERE position = 3",
    ],
)
def test_a_case_that_was_tampered_with_is_not_continued(project, rows, edit):
    project.sql(edit)
    with pytest.raises(LedgerError, match=r"part 1 of the case .* was altered or removed"):
        Recorder.resume(project.ledger, "APP-2-0")


@only("sqlite")
@pytest.mark.parametrize(("position", "code"), [(11, "entry_missing"), (9, "link_broken")])
def test_even_a_key_holder_cannot_skip_or_repeat_a_position(project, rows, position, code):
    drop_constraints(project)
    header = Entry(*rows[0][:5]).header._replace(previous=Entry(*rows[-1][:5]).hash, root=position)
    project.put([*rows, [*Entry.signed(position, "NEW", 1, header, KEY)[:5], rows[0][5]]])
    assert f"ledger_{code}" in codes(project.audit(**night(7)))


@only("sqlite")
def test_an_erasure_cannot_be_turned_on_another_case(project, rows):
    rename = "UPDATE labtrust_entries SET case_id = ?, part = ? WHERE position = 1"
    project.sql(rename, "APP-1-0", 0)
    with at(day(300)):
        project.ledger.erase("APP-1-0", "asked", KEY)
    project.sql(rename, "APP-0-0", 1)
    findings = project.audit(**night(5)).scenarios[0].checks["integrity"].findings
    assert ("ledger_content_altered", "APP-0-0") in [(f.code, f.bundle) for f in findings]
