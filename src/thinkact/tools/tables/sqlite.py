"""Queries on a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from thinkact.core.errors import UsageError
from thinkact.tools.tables.engine import SAMPLE_ROWS, Engine, Rejected, Result, Table, quoted

_READING = sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE
_DESCRIBING = "table_info", "table_xinfo", "table_list", "foreign_key_list", "data_version"
_TABLES = """
SELECT name, type FROM sqlite_master
WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name
"""


class Sqlite(Engine):
    dialect = "SQLite"

    def __init__(self, path: Path) -> None:
        self._path = path

    def tables(self) -> list[Table]:
        tables = []
        try:
            with self._connect() as db:
                for name, kind in db.execute(_TABLES).fetchall():
                    with suppress(sqlite3.OperationalError):  # a stale view, or a missing module
                        tables.append(_table(db, name, kind))
        except sqlite3.Error as error:
            raise UsageError(f"{self._path} cannot be read as SQLite: {error}.") from error
        return tables

    @contextmanager
    def select(self, query: str, seconds: float | None) -> Iterator[Result]:
        try:
            with self._connect() as db:
                db.execute("PRAGMA temp_store = MEMORY")  # where the limit on memory sees it
                db.set_authorizer(_authorize)
                cursor = db.execute(query)
                if not cursor.description:
                    raise Rejected("not authorized")
                yield [column[0] for column in cursor.description], cursor
        except sqlite3.Error as error:
            raise Rejected(error) from error

    def _connect(self) -> closing[sqlite3.Connection]:
        db = sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True, isolation_level=None)
        db.text_factory = lambda data: data.decode(errors="replace")
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        return closing(db)


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    if action == sqlite3.SQLITE_FUNCTION:
        allowed = second not in ("load_extension", "fts3_tokenizer")
    elif action == sqlite3.SQLITE_PRAGMA:
        allowed = str(first).lower() in _DESCRIBING
    elif action == sqlite3.SQLITE_UPDATE:
        allowed = first == "sqlite_master"  # SQLite asks this to open json_each and its like
    else:
        allowed = action in _READING
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _table(db: sqlite3.Connection, name: str, kind: str) -> Table:
    listing = 'SELECT "from", "table" FROM pragma_foreign_key_list(?)'
    links = {column: f" REFERENCES {table}" for column, table in db.execute(listing, [name])}
    listing = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
    columns = {
        _spelled(db, column): declared + links.get(column, "")
        for column, declared in db.execute(listing, [name]).fetchall()
    }
    limit = SAMPLE_ROWS if kind == "table" else 0  # a view may take any time
    sample = db.execute(f"SELECT * FROM {quoted(name)} LIMIT {limit}").fetchall()
    return Table(_spelled(db, name), columns, sample)


def _spelled(db: sqlite3.Connection, name: str) -> str:
    """In quotes, unless SQLite understands it without."""
    with suppress(sqlite3.Error):
        probe = f"SELECT {name} FROM (SELECT 7 AS {quoted(name)})"
        if name.isidentifier() and db.execute(probe).fetchone() == (7,):
            return name
    return quoted(name)
