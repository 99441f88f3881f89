"""Queries on files, once they have been copied into a private DuckDB database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thinkact.core.extras import require
from thinkact.tools.tables.engine import Engine, Rejected, Result, Table

NO_EXTENSIONS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_CONFINE = """
SET enable_progress_bar = false; SET temp_directory = ''; SET memory_limit = '768MB';
SET enable_external_access = false; SET lock_configuration = true
"""


class Duck(Engine):
    dialect = "DuckDB"

    def __init__(self, path: Path, tables: list[Table]) -> None:
        self.path = path
        self._tables = tables

    def tables(self) -> list[Table]:
        return self._tables

    @contextmanager
    def select(self, query: str, seconds: float | None) -> Iterator[Result]:
        duckdb = require("duckdb", "sql")
        try:
            with duckdb.connect(self.path, read_only=True, config=NO_EXTENSIONS) as db:
                db.execute(_CONFINE)
                # Even so confined, COPY could overwrite the database's own file.
                kinds = [statement.type for statement in db.extract_statements(query)]
                if kinds != [duckdb.StatementType.SELECT]:
                    raise Rejected("not authorized")
                db.execute(query)
                yield [column[0] for column in db.description], iter(db.fetchone, None)
        except duckdb.Error as error:
            raise Rejected(error) from error

    def notes(self, query: str) -> list[str]:
        return [note for table in self._tables if table.is_named_in(query) for note in table.notes]
