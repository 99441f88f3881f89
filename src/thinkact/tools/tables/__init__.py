"""The tool `sql`: read-only queries over a database, or over spreadsheets as people save them."""

import asyncio
import os
from collections.abc import Iterable
from typing import Any

from thinkact.core.context import Context
from thinkact.core.errors import ToolError, UsageError
from thinkact.core.tool import Tool

Place = str | os.PathLike[str]


def sql(source: Place | Iterable[Place]) -> Tool:
    """The tool `sql(query)`, with the schema in its description.

    `source` is a SQLite file, a PostgreSQL URL, or CSV, Excel and Parquet files: one, a folder
    or a list.
    """
    from thinkact.tools.tables import showing, worker
    from thinkact.tools.tables.engine import Engine
    from thinkact.tools.tables.sources import open_source

    places = [source] if isinstance(source, str | os.PathLike) else source
    current = open_source([os.fspath(place) for place in places])
    first = current()
    description = showing.description(first.dialect, first.tables())
    latest: Engine | UsageError = first

    async def refresh() -> None:
        nonlocal latest
        try:
            latest = await asyncio.to_thread(current)
        except UsageError as error:  # a file that went bad fails the call, not the run
            latest = error

    async def run(query: str, context: Context[Any]) -> str:
        if isinstance(latest, UsageError):
            raise ToolError(str(latest))
        return await worker.ask(latest, query, context.seconds)

    return Tool(run, "sql", description=description, read_only=True, prepare=refresh)
