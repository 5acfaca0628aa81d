"""The auditor's own check of an export's entries, which must not rest on the sealer's word."""

from contextlib import closing
from pathlib import Path

import pytest

from labtrust.evidence.trust import Trust
from labtrust.ledger import order
from labtrust.ledger.catalogue import Catalogue
from labtrust.ledger.entries import HEADER
from labtrust.ledger.errors import LedgerError
from labtrust.ledger.extract import Extract, extract_lines
from labtrust.ledger.snapshot import LedgerSnapshot
from labtrust.ledger.state import LedgerState
from labtrust.ledger.store import Ledger
from tests.ledger.projects import KEY, STRANGER


def written(*keys):
    with Ledger("evidence.db") as ledger:
        for number, key in enumerate(keys):
            ledger.append(f"APP-{number}", 1, {"prov.ttl": b"the truth"}, key)
    with closing(LedgerSnapshot("evidence.db")) as snapshot:
        return snapshot.between(1, len(keys))


def verified(lines):
    catalogue = Catalogue()
    found = order.ExtractVerifier(Trust.of_project(KEY), None).verify(lines, catalogue)
    assert catalogue.entries == sum(hasattr(line, "case") for line in lines)
    return [(finding.code, finding.subject) for finding in found.findings], found.head_is_trusted


def test_entries_links_and_a_signed_head_pass(monkeypatch):
    monkeypatch.setattr(order, "BLOCK", 2)
    *whole, fourth, head = written(*[KEY] * 5)
    assert verified([*whole, fourth.outline.link, head.outline]) == ([], True)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_last_entry_that_is_forged_or_a_strangers_fails(hidden):
    first, second = written(KEY, STRANGER)
    forged = second._replace(packed_header=HEADER.pack(*second.header._replace(key=KEY.public)))
    findings = {
        second: ("ledger_key_untrusted", STRANGER.did),
        forged: ("ledger_entry_altered", "entry 2"),
    }
    for last, finding in findings.items():
        assert verified([first, last.outline if hidden else last]) == ([finding], False)


def test_links_that_end_in_no_signature_fail():
    first, second = written(KEY, KEY)
    assert verified([first, second.outline.link]) == ([("ledger_entry_altered", "entry 2")], False)


def extract_of(count):
    written(*[KEY] * count)
    state = LedgerState(id="", location="", size=count, head="", judged=f"1-{count - 1}")
    with closing(LedgerSnapshot("evidence.db")) as snapshot:
        return list(extract_lines(snapshot, state))


def test_a_few_links_join_any_two_entries():
    written(*[KEY] * 130)
    with closing(LedgerSnapshot("evidence.db")) as snapshot:
        for position in range(2, 130, 7):
            state = LedgerState(id="", location="", size=130, head="", judged=str(position))
            with opened(extract_lines(snapshot, state)) as extract:
                lines = list(extract.lines())
            assert verified(lines) == ([], True)
            assert len(lines) < 60


def opened(lines):
    Path("part.jsonl").write_bytes(b"".join(lines))
    return closing(Extract(Path("part.jsonl"), "part.jsonl"))


def test_a_case_is_found_among_links_and_a_missing_file_is_named():
    with opened(extract_of(3)) as extract:
        assert [entry.position for entry in extract.entries_of("APP-1")] == [2]
    with pytest.raises(LedgerError, match="no such extract"):
        Extract(Path("gone.jsonl"), "gone.jsonl")


def test_content_that_was_edited_is_not_given_out():
    heading, first, *rest = extract_of(3)
    with opened([heading, first.replace(b"the truth", b"a new one"), *rest]) as extract:
        assert list(extract.contents(list(extract.lines())[:2])) == [2]


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        (2, b'"position": 2', b'"position": 1'),
        (2, b'"position": 2', b'"position": 2.0'),
        (2, b'"part": 1', b'"part": "1"'),
        (2, b'"APP-1"', b'""'),
        (3, b'"key": "', b'"key": "00'),
    ],
)
def test_a_line_that_is_out_of_order_or_malformed_is_refused(line, old, new):
    lines = extract_of(3)
    lines[line] = lines[line].replace(old, new)
    with opened(lines) as extract, pytest.raises(LedgerError, match="next entry"):
        list(extract.lines())
