"""Finds the engine for what the user named, and follows files as they change."""

import logging
import re
import shutil
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path

from thinkact.core.errors import UsageError
from thinkact.core.extras import require
from thinkact.tools.tables.duck import Duck
from thinkact.tools.tables.engine import Engine
from thinkact.tools.tables.loading import SUFFIXES, load
from thinkact.tools.tables.postgres import Postgres
from thinkact.tools.tables.sqlite import Sqlite

_KINDS = "Give one SQLite file, one PostgreSQL URL, or CSV, Excel and Parquet files or folders."


def open_source(places: list[str]) -> Callable[[], Engine]:
    """A function that gives the engine for the data as it is now."""
    require("psutil", "sql")
    if len(places) == 1 and (url := re.match(r"postgres(?:ql)?(?:\+\w+)?://(.*)", places[0])):
        return lambda: Postgres(f"postgresql://{url[1]}")
    if not places or any(not place or "://" in place or "password=" in place for place in places):
        raise UsageError(f"sql() cannot read this source. {_KINDS}")  # it may hold a password
    paths = [Path(place).expanduser().absolute() for place in places]
    if len(paths) == 1 and _is_sqlite(paths[0]):
        return lambda: Sqlite(paths[0])
    return _Files(paths).current


class _Files:
    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self._lock = threading.Lock()
        self._stamps: object = None
        self._copies: list[Duck] = []
        self._folder = Path(tempfile.mkdtemp(prefix="thinkact-sql-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def current(self) -> Engine:
        with self._lock:
            stamps = {file: _stamp(file) for path in self._paths for file in _files(path)}
            if stamps != self._stamps:
                self._copy(list(stamps))
                self._stamps = stamps
            return self._copies[-1]

    def _copy(self, files: list[Path]) -> None:
        path = self._folder / f"copy_{uuid.uuid4().hex}.duckdb"
        tables = load(files, path)
        if not tables:
            raise UsageError(f"There is no table in {', '.join(map(str, self._paths))}. {_KINDS}")
        for note in (note for table in tables for note in table.notes):
            logging.getLogger("thinkact").warning("%s", note)
        self._copies.append(Duck(path, tables))
        if len(self._copies) > 2:  # a query may be about to open the one before
            self._copies.pop(0).path.unlink()


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            is_hidden = any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
            if file.suffix.lower() in SUFFIXES and file.is_file() and not is_hidden:
                yield file
    elif not path.is_file():
        raise UsageError(f"There is no file or folder {path}. Check the path.")
    elif path.suffix.lower() in (*SUFFIXES, ".txt"):
        yield path
    else:
        raise UsageError(f"sql() cannot read {path}. {_KINDS}")


def _stamp(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from error
