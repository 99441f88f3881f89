"""A store in one SQLite file, for the processes of one machine."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from thinkact.core.errors import StoreError
from thinkact.stores import format
from thinkact.stores.database import Access, Database, token

APPLICATION_ID = 0x74686B61  # "thka"
BUSY_SECONDS = 30
CHECKED_WHOLE_UP_TO = 16 * 2**20  # bytes; in a larger file, damage shows when it is read


class Sqlite(Database):
    lock_row = ""  # a write transaction locks the whole file

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__()
        self.path = Path(path).expanduser().resolve()
        self.name = f"The store {self.path}"
        self._checked = False

    def execute(self, sql: str, *parameters: object) -> list[Any]:
        assert self._connection
        return self._connection.execute(sql, parameters).fetchall()

    def is_alive(self, owner: int) -> bool:
        """The system frees a dead process's lock, however it died."""
        try:
            lock = self._lock_of(owner)
            lock.acquire()
        except Timeout:
            return True
        _remove(lock)
        return False

    async def write(self, work: Callable[[], None], access: Access) -> None:
        """A lone run has no sync to share, and a change of thread costs more than its write."""
        if len(self.leases) == 1 and self._in_use.acquire(blocking=False):
            try:
                if self._connection:
                    with self._transaction(access, wait=0):
                        return work()
            except (sqlite3.Error, OSError):
                pass  # the store's thread waits for a busy file, and explains any other failure
            finally:
                self._in_use.release()
        return await self.submit(work, access)

    def _set(self, pragma: str, value: object) -> None:
        if self._pragmas.get(pragma) != value:
            self.execute(f"PRAGMA {pragma} = {value}")
            self._pragmas[pragma] = value

    def _lock_of(self, owner: int) -> FileLock:
        return FileLock(
            f"{self.path}-{owner:x}.lock", blocking=False, mode=0o600, thread_local=False
        )

    def _reset(self) -> None:
        super()._reset()
        self._connection: sqlite3.Connection | None = None
        self._sign_of_life: FileLock | None = None
        self._pragmas: dict[str, object] = {}

    def _connect(self) -> None:
        if self._connection:
            return
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)  # SQLite gives its other files this mode
        if not self.path.is_file():
            raise OSError("it is not a regular file")
        try:
            if not self._checked and Path(f"{self.path}-wal").exists():
                self._open("ro")  # on closing, a writer folds that log into a file that it refused
                self._is_empty()
                self._disconnect()
            self._open("rw")
            if self._is_empty():
                self._create()
        except BaseException:
            self._disconnect()
            raise

    def _open(self, mode: str) -> None:
        self._connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode={mode}",
            timeout=BUSY_SECONDS,
            isolation_level=None,
            uri=True,
            check_same_thread=False,
        )

    def _is_empty(self) -> bool:
        """Only reads, so that a file which is refused stays as it was."""
        [(application, version, tables)] = self.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        if self.path.stat().st_size == 1:  # SQLite takes that for an empty file
            raise format.damaged(self.name, "file is not a database")
        if not (tables or application or version):
            return True
        if application != APPLICATION_ID:
            raise StoreError(f"{self.name} is another program's database. Choose another file.")
        format.check_version(version, self.name)
        if not self._checked and self.path.stat().st_size <= CHECKED_WHOLE_UP_TO:
            [(verdict,)] = self.execute("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise format.damaged(self.name, " ".join(verdict.split()))
        self._checked = True
        return False

    def _create(self) -> None:
        # Changing the journal mode does not wait for another process, so they take turns.
        with FileLock(f"{self.path}-new.lock", mode=0o600) as turn:
            if self._is_empty():
                self.path.chmod(0o600)
                self.execute("PRAGMA journal_mode = WAL")
                self.execute("BEGIN IMMEDIATE")
                schema = format.SCHEMA.format(serial="INTEGER PRIMARY KEY AUTOINCREMENT")
                for statement in schema.split(";"):
                    self.execute(statement)
                self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self.execute(f"PRAGMA user_version = {format.VERSION}")
                self.execute("COMMIT")
        _remove(turn)

    def _disconnect(self) -> None:
        connection, sign = self._connection, self._sign_of_life
        self._connection, self._sign_of_life, self._pragmas = None, None, {}
        if connection:
            connection.close()
        if sign:
            _remove(sign)
            self.owner = token()  # others may be deleting the old token's file, as a dead one's

    @contextlib.contextmanager
    def _transaction(self, access: Access, wait: int = BUSY_SECONDS) -> Iterator[None]:
        assert self._connection
        if access != "read" and not self._sign_of_life:
            sign = self._lock_of(self.owner)
            sign.acquire(blocking=True)
            self._sign_of_life = sign
        self._set("busy_timeout", wait * 1000)
        # A sync costs many times what a commit does, so it is paid only where it matters.
        self._set("synchronous", "FULL" if access == "durable" else "NORMAL")
        with self._connection:
            self.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
            yield

    def _explained(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            return format.damaged(self.name, error)
        return StoreError(
            f"{self.name} cannot be used: {error}. "
            "Check that it is a file that you may write, and that its disk has room."
        )


def _remove(lock: BaseFileLock) -> None:
    lock.release()
    with contextlib.suppress(OSError):  # another process got there first
        Path(lock.lock_file).unlink()
