"""Finds the engine for what the user named, and follows files as they change."""

import logging
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import partial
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

    def current(self) -> Engine:
        with self._lock:
            stamps = {file: _stamp(file) for path in self._paths for file in _files(path)}
            if stamps != self._stamps:
                self._latest = self._copy(list(stamps))
                self._stamps = stamps
            return self._latest

    def _copy(self, files: list[Path]) -> Duck:
        """It stays on disk for as long as the tool or a query holds it."""
        path = Path(tempfile.mkdtemp(prefix="thinkact-sql-"), "thinkact_copy.duckdb")
        remove = partial(shutil.rmtree, path.parent, ignore_errors=True)
        try:
            if not (tables := load(files, path)):
                places = ", ".join(map(str, self._paths))
                raise UsageError(f"There is no table in {places}. {_KINDS}")
        except BaseException:
            remove()
            raise
        for note in (note for table in tables for note in table.notes):
            logging.getLogger("thinkact").warning("%s", note)
        copy = Duck(path, tables)
        weakref.finalize(copy, remove)
        return copy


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
