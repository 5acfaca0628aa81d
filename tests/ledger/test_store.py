import os
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from labtrust import InputError, Recorder, RecordingError
from labtrust.ledger import database
from labtrust.ledger.errors import LedgerError, PartTakenError
from labtrust.ledger.snapshot import LedgerSnapshot
from labtrust.ledger.store import Ledger
from tests.ledger.conftest import only
from tests.ledger.postgres import PASSWORD
from tests.ledger.projects import KEY, day, decide, review

FILES = {"envelope.json": b"{}", "prov.ttl": "é".encode(), "content/a": bytes(range(256))}
ABOUT = {"scope": "credit", "risk_level": "high"}


def test_a_part_comes_back_as_it_went_in_and_a_repeat_adds_nothing(project):
    assert project.ledger.append("é 1", 1, FILES, KEY)
    assert not pickle.loads(pickle.dumps(project.ledger)).append("é 1", 1, FILES, KEY)
    assert project.ledger.parts("é 1") == [FILES]
    assert len(project.rows()) == 1
    with pytest.raises(PartTakenError):
        project.ledger.append("é 1", 1, {"prov.ttl": b"other"}, KEY)
    with pytest.raises(LedgerError, match="no part 2"):
        project.ledger.append("é 1", 3, FILES, KEY)


def test_two_replicas_cannot_fork_a_case(project):
    decide(project.ledger, "APP-1", day(0), reviewed=False)
    with Ledger(project.address) as replica:
        first, second = (Recorder.resume(its, "APP-1") for its in (project.ledger, replica))
        review(first, day(1))
        review(second, day(2))
        first.seal()
        with pytest.raises(RecordingError):
            second.seal()
    assert project.audit().overall_passed


def test_sealing_again_after_a_lost_reply_adds_no_second_entry(project, monkeypatch):
    recorder, append = Recorder(project.ledger, context_id="APP-1", **ABOUT), Ledger.append

    def without_reply(*arguments):
        append(*arguments)
        raise LedgerError("the connection was lost")

    recorder.source("application", "text")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="was lost"):
        patch.setattr(Ledger, "append", without_reply)
        recorder.seal()
    recorder.seal()
    assert len(project.rows()) == 1


@only("sqlite")
def test_a_full_database_raises_and_sealing_works_once_there_is_room(project):
    recorder = Recorder(project.ledger, context_id="APP-1", **ABOUT)
    recorder.source("scan", os.urandom(100_000), keep=True)
    project.ledger._database._cursor.execute("PRAGMA max_page_count = 8").fetchall()
    with pytest.raises(InputError, match="full"):
        recorder.seal()
    assert project.rows() == []
    recorder.seal()  # the limit went with the connection
    assert len(project.rows()) == 1


@only("postgresql")
def test_a_server_that_is_down_raises_and_one_that_restarted_does_not(project):
    project.fill(1)
    project.server.kill()
    try:
        recorder = Recorder(Ledger(project.address), context_id="APP-9", **ABOUT)
        with pytest.raises(InputError, match="cannot use the ledger") as raised:
            recorder.seal()
    finally:
        project.server.start()
    assert PASSWORD not in str(raised.value)
    recorder.seal()
    decide(project.ledger, "APP-2", day(1))
    assert len(project.rows()) == 3


def test_threads_share_one_ledger(project):
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(lambda n: project.ledger.append(f"c{n}", 1, FILES, KEY), range(20)))
    assert [row[0] for row in project.rows()] == list(range(1, 21))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_gets_its_own_connection(project):
    project.fill(1)
    (childs_turn, parent_done), (parents_turn, child_done) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        try:
            decide(project.ledger, "CHILD", day(1))
            os.write(child_done, b".")
            os.read(childs_turn, 1)
            decide(project.ledger, "ORPHAN", day(3))
        finally:
            os._exit(0)
    os.close(child_done)
    os.read(parents_turn, 1)
    decide(project.ledger, "PARENT", day(2))
    project.ledger.close()  # if it took itself for the last user, it would delete SQLite's log
    os.write(parent_done, b".")
    os.waitpid(child, 0)
    assert project.audit().scenarios[0].bundles == 4


def test_a_snapshot_does_not_move_or_block_writers(project, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0)
    project.fill(2)
    snapshot = LedgerSnapshot(project.address)
    with Ledger(project.address) as writer:
        decide(writer, "LATER", day(3))
        assert writer.erase("APP-0-0", "asked", KEY) == bool(project.server)
    assert [row[1] for rows in snapshot.blocks() for row in rows] == ["APP-0-0", "APP-1-0"]
    assert len(snapshot.contents(snapshot.between(1, 9))) == 2
    snapshot.close()


@only("sqlite")
@pytest.mark.parametrize("stays", [False, True])
def test_a_reader_who_may_not_write_is_not_misled_by_a_writer_that_starts(
    project, monkeypatch, stays
):
    for number in range(40):
        project.ledger.append(f"c{number}", 1, {"prov.ttl": os.urandom(900)}, KEY)
    project.ledger.close()
    monkeypatch.setattr(database.os, "access", lambda *_: False)
    snapshot = LedgerSnapshot(project.address)
    assert [file.name for file in Path().glob("evidence.db*")] == ["evidence.db"]
    for number in range(40, 200):
        project.ledger.append(f"c{number}", 1, {"prov.ttl": os.urandom(900)}, KEY)
    project.sql("VACUUM")  # so that no page is where the reader last saw it
    project.sql("PRAGMA wal_checkpoint") if stays else project.ledger.close()
    assert [row[0] for rows in snapshot.blocks() for row in rows] == list(range(1, 41))
    assert len(snapshot.contents(snapshot.between(1, 40))) == 40
    assert (snapshot.forked_cases(), snapshot.entries_of("c99")) == ([], [])
    snapshot.close()


@only("sqlite")
@pytest.mark.parametrize(("refusals", "opens"), [(3, True), (1000, False)])
def test_such_a_reader_waits_a_while_for_a_log_that_is_being_made(
    project, monkeypatch, refusals, opens
):
    project.fill(1)
    connect, left = sqlite3.connect, iter(range(refusals))

    def refusing(*arguments, **options):
        if next(left, None) is not None:
            raise sqlite3.OperationalError("attempt to write a readonly database")
        return connect(*arguments, **options)

    monkeypatch.setattr(database.os, "access", lambda *_: False)
    monkeypatch.setattr("labtrust.ledger.snapshot._PAUSE_SECONDS", 0)
    monkeypatch.setattr(sqlite3, "connect", refusing)
    outcome = nullcontext() if opens else pytest.raises(LedgerError, match="readonly")
    with outcome, closing(LedgerSnapshot(project.address)) as snapshot:
        assert len(snapshot.between(1, 1)) == 1


@only("postgresql")
def test_each_role_needs_only_its_own_rights_and_no_file_gets_the_password(project, monkeypatch):
    project.fill(1)
    schema = project.schema
    for role, rights in {"reader": "SELECT", "writer": "SELECT, INSERT"}.items():
        project.sql(f"CREATE ROLE {role}_{schema} LOGIN PASSWORD '{PASSWORD}'")
        project.sql(f"GRANT USAGE ON SCHEMA {schema} TO {role}_{schema}")
        project.sql(f"GRANT {rights} ON ALL TABLES IN SCHEMA {schema} TO {role}_{schema}")
    with Ledger(project.server.url(schema, f"writer_{schema}")) as writer:
        decide(writer, "APP-1", day(1))
    monkeypatch.setenv("EVIDENCE_URL", project.server.url(schema, f"reader_{schema}"))
    assert project.audit().overall_passed
    assert not any(PASSWORD.encode() in f.read_bytes() for f in Path().rglob("*") if f.is_file())
    monkeypatch.setenv("EVIDENCE_URL", project.server.url(schema, password="wrong-secret"))
    with pytest.raises(InputError, match="authentication failed") as raised:
        project.audit()
    assert "wrong-secret" not in str(raised.value)


def test_a_newer_format_is_refused(project):
    project.fill(1)
    project.sql("UPDATE labtrust_format SET version = 2")
    with pytest.raises(InputError, match="found 2; upgrade labtrust"):
        project.audit()


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("mysql://ann:s3cret@127.0.0.1/db", "SQLite file or a postgresql"),
        ("postgresql://ann:p@s3cret@127.0.0.1/db", "write that as %40"),
        ("postgresql://ann:s3cret@127.0.0.1:port/db", "cannot be read"),
        ("postgresql://127.0.0.1/db&password=s3cret", "before its settings"),
        ("postgresql://127.0.0.1/db?user=ann?password=s3cret", "before its settings"),
        ("host=127.0.0.1 password=s3cret", "found connection settings"),
        ("notes.txt", "not a database"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(address, cause):
    Path("notes.txt").write_text("not a database, " * 20)
    with pytest.raises(LedgerError, match=cause) as raised:
        Ledger(address)
    assert "s3cret" not in str(raised.value)


def test_a_large_part_is_read_once_but_not_after_another_process_erases_it(project):
    files = {"prov.ttl": bytes(100_000)}
    project.ledger.append("batch", 1, files, KEY)
    [first], [second] = project.ledger.parts("batch"), project.ledger.parts("batch")
    assert first == files
    assert first["prov.ttl"] is second["prov.ttl"]
    with Ledger(project.address) as other:
        other.erase("batch", "asked", KEY)
    with pytest.raises(LedgerError, match="was erased"):
        project.ledger.parts("batch")
