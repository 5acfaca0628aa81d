"""A ledger's tables, and transactions on them, in SQLite or PostgreSQL.

SQLAlchemy connects, and writes the SQL for each. The statements then run on the driver's own
cursor, since SQLAlchemy's work for each call would cost more than an append does.
"""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool
from sqlalchemy.schema import CreateTable

from labtrust.errors import missing_extra
from labtrust.ledger.address import parse_address
from labtrust.ledger.entries import LEDGER_FORMAT
from labtrust.ledger.errors import LedgerError
from labtrust.ledger.tables import ENTRIES, FORMAT, statements

T = TypeVar("T")
WAIT_SECONDS = 60
CONNECT_SECONDS = 10

# For this transaction only, so that they hold behind a connection pooler too.
_POSTGRES_WRITE = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS}s';
SELECT set_config('synchronous_commit', 'on', true)
    WHERE current_setting('synchronous_commit') = 'off';
SELECT pg_advisory_xact_lock(hashtext('labtrust ' || coalesce(current_schema(), '')))"""
_POSTGRES_READ = """BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL idle_in_transaction_session_timeout = 0"""
_SCHEMA_OF_TABLES = {
    "sqlite": "SELECT '' FROM sqlite_master WHERE name = 'labtrust_format'",
    "postgresql": "SELECT relnamespace::regnamespace::text FROM pg_class "
    "WHERE relname = 'labtrust_format' AND pg_table_is_visible(oid)",
}


class Database:
    """One connection, which is opened when it is needed, and again after any error."""

    def __init__(self, address: str, *, writable: bool, create: bool = False) -> None:
        self._url = url = parse_address(address)
        self._writable, self._create = writable, create
        self.file = Path(url.database or "") if url.drivername == "sqlite" else None
        server = f"{url.host or url.query.get('host', '')}:{url.port or 5432}"
        self.name = str(self.file) if self.file else f"postgresql://{server}/{url.database or ''}"
        """Where it is, with no user and no password."""
        self.schema = ""
        try:
            self._engine = self._new_engine()
        except ImportError as error:
            raise missing_extra("postgres", "a ledger in PostgreSQL") from error
        self._failures = (self._engine.dialect.loaded_dbapi.Error, DBAPIError)
        self._sql = {name: str(it.compile(self._engine)) for name, it in statements().items()}
        self._connection: Any = None
        self._cursor: Any = None
        self.in_transaction = False
        self.is_guest = False
        """Whether it reads a file that it may not write."""
        self._unlocked: tuple[int, ...] | None = None
        """The state of a file that is read without locks, when it was opened."""
        self._pid = os.getpid()
        self._inherited: list[Any] = []

    def _new_engine(self) -> sql.Engine:
        if self.file:
            creator = self._connect_to_file
            return sql.create_engine(
                "sqlite://", creator=creator, poolclass=NullPool, paramstyle="named"
            )
        waits = {"connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": WAIT_SECONDS * 1000}
        return sql.create_engine(
            self._url,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            connect_args={key: wait for key, wait in waits.items() if key not in self._url.query},
        )

    def _connect_to_file(self) -> sqlite3.Connection:
        assert self.file is not None
        if self._create:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        elif not self.file.is_file():
            raise LedgerError("there is no such ledger", self.name)
        mode = "rwc" if self._create else "rw" if self._writable else "ro"
        # With no writer there is no log beside the file, and a guest cannot make one.
        may_write = all(os.access(it, os.W_OK) for it in (self.file, self.file.parent))
        self.is_guest = mode == "ro" and not may_write
        self._unlocked = _idle_state(self.file) if self.is_guest else None
        mode += "&immutable=1" if self._unlocked else ""
        connection = sqlite3.connect(
            f"{self.file.as_uri()}?mode={mode}",
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        # SQLite lets any column hold any bytes as text. The driver's own error would quote them.
        connection.text_factory = partial(str, errors="replace")
        if self._writable:
            _use_write_ahead_log(connection)
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"
            )
        return connection

    def rows(self, statement: str, **values: object) -> list[Any]:
        try:
            self._cursor.execute(self._sql[statement], values)
            return self._cursor.fetchall() if self._cursor.description else []
        except self._failures as error:
            raise self._failed(error) from None
        except UnicodeEncodeError:
            raise LedgerError("the case's id is not valid Unicode", self.name) from None

    def is_overtaken(self) -> bool:
        """Whether a writer has come to a file that is being read without SQLite's locks."""
        return bool(self._unlocked and self.file and _idle_state(self.file) != self._unlocked)

    def connect(self) -> None:
        if self._connection is None or self._pid != os.getpid():
            self._forget_after_fork()
            self._or_close(self._open)

    def begin(self, *, write: bool) -> None:
        """A reader sees one snapshot. A writer waits until it is the only one."""
        may_be_stale = self._connection is not None and not self.file
        self.connect()
        try:
            self._or_close(self._begin, write)
        except LedgerError:
            if not may_be_stale:  # a server may have restarted while we were idle
                raise
            self.begin(write=write)

    def _begin(self, write: bool) -> None:
        if self.file:
            self._cursor.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        else:
            self._cursor.execute(_POSTGRES_WRITE if write else _POSTGRES_READ, prepare=False)

    def transaction(self, *, write: bool) -> Self:
        """For a `with` block, which commits unless it raises."""
        self.begin(write=write)
        return self

    def __enter__(self) -> None:
        self.in_transaction = True

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.in_transaction = False
        if error is None:
            self._or_close(self._cursor.execute, "COMMIT")
        else:
            self.close()

    def _or_close(self, call: Callable[..., T], *arguments: object) -> T:
        try:
            return call(*arguments)
        except self._failures as error:
            raise self._failed(error) from None
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        self._connection = self._engine.raw_connection()
        self._cursor = self._connection.cursor()
        if not self._has_tables():
            if not self._create:
                raise LedgerError("this database holds no ledger", self.name)
            self._begin(write=True)
            if not self._has_tables():
                for table in (ENTRIES, FORMAT):
                    self._cursor.execute(str(CreateTable(table).compile(self._engine)))
                self.rows("set_format", version=LEDGER_FORMAT)
            self._cursor.execute("COMMIT")
        versions = [version for (version,) in self.rows("format")]
        if not versions:
            raise LedgerError("the table labtrust_format was emptied; restore it", self.name)
        if versions != [LEDGER_FORMAT]:
            found = ", ".join(map(str, versions[:3]))
            cause = f"this release reads ledger format {LEDGER_FORMAT}, and found {found}"
            raise LedgerError(f"{cause}; upgrade labtrust", self.name)

    def _has_tables(self) -> bool:
        found = self._cursor.execute(_SCHEMA_OF_TABLES[self._engine.name]).fetchall()
        self.schema = found[0][0] if found else ""
        return bool(found)

    def scrub(self) -> bool:
        """Overwrite SQLite's older copies of erased content. False if a reader still needs them."""
        if not self.file:
            return True
        checkpoint = self._or_close(self._cursor.execute, "PRAGMA wal_checkpoint(TRUNCATE)")
        return not checkpoint.fetchall()[0][0]

    def close(self) -> None:
        """Whatever was not committed is undone."""
        self._forget_after_fork()
        connection, cursor = self._connection, self._cursor
        self._connection = self._cursor = None
        if cursor is not None:
            with suppress(*self._failures):
                cursor.close()
        if connection is not None:
            connection.invalidate()

    def _forget_after_fork(self) -> None:
        if self._pid != os.getpid():
            # Closing the parent's connection would end its session, so it is kept, unused.
            self._inherited.append((self._connection, self._cursor))
            self._connection, self._cursor, self._pid = None, None, os.getpid()

    def _failed(self, error: Any) -> LedgerError:
        self.close()
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        for password in filter(None, (self._url.password, self._url.query.get("password"))):
            cause = cause.replace(str(password), "***")
        return LedgerError(f"cannot use the ledger: {cause}", self.name)


def _idle_state(file: Path) -> tuple[int, ...] | None:
    """What changes when the file is written. None while a writer has its log beside it."""
    status = file.stat()
    if Path(f"{file.resolve()}-wal").exists():
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """It lets an audit read while others write. SQLite does not wait for a lock to switch it on."""
    give_up = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
