"""Stores keep journals: in memory, in SQLite or in PostgreSQL."""

import os

from thinkact.core.errors import UsageError
from thinkact.stores.base import Lease, RunInfo, Store
from thinkact.stores.memory import MemoryStore


def open_store(place: str | os.PathLike[str] | Store | None) -> Store:
    """Nothing is touched until the store is first used."""
    if isinstance(place, Store):
        return place
    place = os.fspath(place or os.environ.get("THINKACT_STORE") or ":memory:")
    if place == ":memory:":
        return MemoryStore()
    from thinkact.stores.sql import SqlStore

    scheme, is_url, _ = place.partition("://")
    if not is_url:
        from thinkact.stores.sqlite import Sqlite

        return SqlStore(Sqlite(place))
    if scheme not in ("postgresql", "postgres"):
        raise UsageError(f"A store is a file's path or a postgresql:// URL, not a {scheme}:// one.")
    from thinkact.stores.postgres import Postgres

    return SqlStore(Postgres(place))


__all__ = ["Lease", "MemoryStore", "RunInfo", "Store", "open_store"]
