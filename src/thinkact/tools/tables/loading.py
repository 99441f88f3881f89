"""Copies files into a DuckDB database, one table for each file or sheet."""

import csv
import glob
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from thinkact.core.errors import SetupError, UsageError
from thinkact.core.extras import require
from thinkact.tools.tables import cells, columns
from thinkact.tools.tables.duck import NO_EXTENSIONS
from thinkact.tools.tables.engine import SAMPLE_ROWS, Table, quoted
from thinkact.tools.tables.layout import Layout, unique

_WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
SUFFIXES = ".csv", ".tsv", ".parquet", *_WORKBOOKS
_STAGE = """
CREATE OR REPLACE TEMP TABLE {raw} AS FROM read_csv(?, columns = ?, header = false, delim = ',',
  quote = '"', escape = '"', new_line = '\\r\\n', auto_detect = false, max_line_size = 16000000)
"""


def load(files: list[Path], target: Path) -> list[Table]:
    with require("duckdb", "sql").connect(target, config=NO_EXTENSIONS) as db:
        db.execute("SET enable_progress_bar = false")
        # It makes a join of each column's IN list, and plans those in quadratic time.
        db.execute("SET disabled_optimizers = 'in_clause'")
        loader = _Loader(db, target.with_name("staged.csv"))
        for file in files:
            try:
                loader.add(file)
            except SetupError:
                raise
            except Exception as error:  # each reader has errors of its own
                reason = str(error).partition("\n")[0].rstrip(".")
                raise UsageError(f"{file} cannot be read: {reason}. Save it again.") from error
        loader.add_aliases()
        return loader.tables


class _Loader:
    def __init__(self, db: Any, staging: Path) -> None:
        self.tables: list[Table] = []
        self._db = db
        self._staging = staging
        self._taken: set[str] = set()
        self._aliases: dict[str, Table] = {}
        listing = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ?"
        found = db.execute(listing, [["reserved", "type_function"]]).fetchall()
        self._keywords = {word for (word,) in found}

    def add(self, file: Path) -> None:
        if file.suffix.lower() == ".parquet":
            name = unique(file.stem, self._taken)
            copy = f"CREATE TABLE {quoted(name)} AS FROM read_parquet(?, hive_partitioning = false)"
            self._db.execute(copy, [glob.escape(str(file))])
            self._describe(name, [])
        elif file.suffix.lower() not in _WORKBOOKS:
            delimiter, rows = cells.delimited(file)
            self._add_sheet(file.stem, rows, decimal="," if delimiter == ";" else ".")
        else:
            sheets = cells.sheets(file)
            for sheet, rows in sheets.items():
                name = f"{file.stem}_{sheet}" if sheet.lower() in self._taken else sheet
                if len(sheets) == 1:
                    name = file.stem
                if table := self._add_sheet(name, rows, decimal="."):
                    self._aliases.setdefault(sheet, table)

    def add_aliases(self) -> None:
        """A workbook's only sheet answers to its own name as well as to the file's."""
        for alias, table in self._aliases.items():
            if alias.lower() not in self._taken:
                table.alias = quoted(unique(alias, self._taken))
                self._db.execute(f"CREATE VIEW {table.alias} AS FROM {table.name}")

    def _add_sheet(self, name: str, rows: Iterable[list[str]], decimal: str) -> Table | None:
        layout = Layout(rows)
        if not layout.names:
            logging.getLogger("thinkact").warning("%r is empty, so it is no table.", name)
            return None
        with self._staging.open("w", encoding="utf-8", newline="") as staged:
            csv.writer(staged).writerows(layout.body())
        types = {f"c{index}": "VARCHAR" for index in range(len(layout.names))}
        staging = glob.escape(str(self._staging))
        self._db.execute(_STAGE.format(raw=columns.RAW), [staging, types])
        self._staging.unlink()
        name = unique(name, self._taken)
        notes = columns.create(self._db, quoted(name), layout, decimal)
        self._describe(name, notes + layout.notes())
        return self.tables[-1]

    def _describe(self, name: str, notes: list[str]) -> None:
        found = self._db.execute(f"DESCRIBE {quoted(name)}").fetchall()
        types = {self._spelled(column): kind for column, kind, *_ in found}
        sample = self._db.execute(f"FROM {quoted(name)} LIMIT {SAMPLE_ROWS}").fetchall()
        notes = [f"In {name!r}, {note}" for note in notes]
        self.tables.append(Table(self._spelled(name), types, sample, notes))

    def _spelled(self, name: str) -> str:
        return name if name.isidentifier() and name.lower() not in self._keywords else quoted(name)
