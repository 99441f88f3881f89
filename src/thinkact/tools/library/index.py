"""A full-text index in the user's cache, brought up to date before each use."""

import asyncio
import contextlib
import hashlib
import logging
import os
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from thinkact.core.errors import ToolError
from thinkact.tools.library.folder import Entry, scan
from thinkact.tools.library.formats import Text, extract
from thinkact.tools.library.passages import passages
from thinkact.tools.library.words import keys

T = TypeVar("T")

_VERSION = 1  # raise it when the schema, the passages or their keys change
_FILES_PER_COMMIT = 200
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, problem TEXT, pages INTEGER);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, name TEXT, page INTEGER, part INTEGER, text TEXT
);
CREATE INDEX IF NOT EXISTS places ON passages (name, page, part);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(keys, tokenize = ascii);
"""
_log = logging.getLogger("thinkact.documents")


class Index:
    def __init__(self, root: Path) -> None:
        self._root = root
        digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        self._file = user_cache_path("thinkact") / "documents" / f"{digest}-{_VERSION}.db"

    async def prepare(self) -> None:
        """Does the slow indexing ahead of a call, which then reports any failure."""
        cancelled = threading.Event()
        try:
            with contextlib.suppress(ToolError):
                await asyncio.to_thread(self.consult, lambda _: None, cancelled.is_set)
        finally:
            cancelled.set()

    def consult(
        self, ask: Callable[[sqlite3.Connection], T], cancelled: Callable[[], bool] = lambda: False
    ) -> T:
        """Threads and processes take turns, so no file is indexed twice."""
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._file.with_suffix(".lock"), mode=0o600):
                try:
                    return self._consult(ask, cancelled)
                except sqlite3.DatabaseError as error:
                    if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                        raise
                self._file.unlink()  # it holds nothing that the folder does not
                return self._consult(ask, cancelled)
        except (OSError, sqlite3.Error) as error:
            raise ToolError(
                f"The documents cannot be indexed: {error}. "
                f"{self._root} must be readable, and {self._file.parent} writable."
            ) from error

    def _consult(self, ask: Callable[[sqlite3.Connection], T], cancelled: Callable[[], bool]) -> T:
        self._file.touch(mode=0o600)
        with contextlib.closing(sqlite3.connect(self._file)) as database:
            database.executescript(_SCHEMA)
            _update(database, scan(self._root), cancelled)
            return ask(database)


def _update(
    database: sqlite3.Connection, entries: dict[str, Entry], cancelled: Callable[[], bool]
) -> None:
    known = dict(database.execute("SELECT name, stamp FROM files"))
    for name in known.keys() - entries.keys():
        _forget(database, name)
    changed = sorted(name for name, entry in entries.items() if entry.stamp != known.get(name))
    for count, name in enumerate(changed, 1):
        if cancelled():
            break
        if name in known:
            _forget(database, name)
        _add(database, name, entries[name])
        if count % _FILES_PER_COMMIT == 0:
            database.commit()
    database.commit()


def _forget(database: sqlite3.Connection, name: str) -> None:
    database.execute(
        "DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE name = ?)", [name]
    )
    database.execute("DELETE FROM passages WHERE name = ?", [name])
    database.execute("DELETE FROM files WHERE name = ?", [name])


def _add(database: sqlite3.Connection, name: str, entry: Entry) -> None:
    pages, problem = Text([], entry.problem) if entry.problem else extract(Path(entry.path))
    if problem:
        _log.warning("The document %r was not read in full: %s.", name, problem)
    title = keys(name.rpartition(".")[0])
    page = 0
    for page, part, text in passages(pages, paginate=not is_pdf(name)):
        row = database.execute(
            "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)", [name, page, part, text]
        ).lastrowid
        if text:
            indexed = f"{title} {keys(text)}"
            database.execute("INSERT INTO words (rowid, keys) VALUES (?, ?)", [row, indexed])
    database.execute("INSERT INTO files VALUES (?, ?, ?, ?)", [name, entry.stamp, problem, page])


def is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")
