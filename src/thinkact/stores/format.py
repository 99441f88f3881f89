"""The stored format: the tables, and rows as JSON, there and in an export. See docs/stores.md."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence

import msgspec

from thinkact.core.codec import dumps
from thinkact.core.errors import StoreError
from thinkact.core.events import Row, RunStarted

VERSION = 1
SCHEMA = """
CREATE TABLE thinkact_runs (
    number {serial},
    id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    task TEXT NOT NULL,
    search TEXT NOT NULL,
    session TEXT,
    status TEXT NOT NULL,
    steps INTEGER NOT NULL DEFAULT 0,
    length INTEGER NOT NULL DEFAULT 0,
    started DOUBLE PRECISION NOT NULL,
    updated DOUBLE PRECISION NOT NULL,
    owner BIGINT,
    lease BIGINT
);
CREATE INDEX thinkact_runs_by_status ON thinkact_runs (status, number);
CREATE TABLE thinkact_rows (
    run BIGINT NOT NULL,
    position INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, position)
);
CREATE TABLE thinkact_lists (
    number {serial},
    key TEXT NOT NULL,
    origin TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (key, origin)
)"""

_decode = msgspec.json.Decoder(Row).decode


class _Header(msgspec.Struct):
    thinkact: int


def check_version(version: int, name: str) -> None:
    if version > VERSION:
        raise StoreError(
            f"{name} was written by a newer thinkact: its format is version {version}, and this "
            f"release reads up to {VERSION}. Upgrade thinkact. Nothing was changed."
        )


def decode(lines: Iterable[str | bytes], name: str) -> list[Row]:
    try:
        return [_decode(line) for line in lines]
    except (msgspec.DecodeError, UnicodeError, TypeError) as error:
        raise damaged(name, error) from None


def damaged(name: str, cause: object) -> StoreError:
    return StoreError(
        f"{name} is damaged ({cause}). Restore it from a backup. Nothing was changed."
    )


def export(rows: Sequence[Row]) -> bytes:
    """One run as JSON Lines: a header, and then its rows."""
    return b"".join(dumps(line) + b"\n" for line in (_Header(VERSION), *rows))


def read_export(data: bytes, name: str) -> list[Row]:
    header, *lines = [
        line for line in data.removeprefix(BOM_UTF8).splitlines() if line.strip()
    ] or [b""]
    try:
        check_version(msgspec.json.decode(header, type=_Header).thinkact, name)
    except msgspec.DecodeError:
        raise StoreError(
            f"{name} is not an exported run. Make one with `thinkact export`."
        ) from None
    rows = decode(lines, name)
    if not (rows and isinstance(rows[0], RunStarted)):
        raise damaged(name, "its first row is missing")
    return rows
