"""Reads the value of --tools."""

import csv
import io
import re
from pathlib import Path
from typing import Any

from thinkact import tools as built_in
from thinkact.cli.loading import absolute
from thinkact.core.errors import UsageError

_NEED_A_PLACE = "sql", "documents", "files", "shell", "mcp"


def make_tools(listed: str) -> list[Any]:
    entries = dict.fromkeys(_entries(listed))
    return [_tool(entry) for entry in entries if entry.lower() not in ("", "none")]


def _entries(listed: str) -> list[str]:
    """As in CSV, an entry that holds a comma is in double quotes."""
    rows = csv.reader(io.StringIO(listed, newline=""), skipinitialspace=True)
    return [entry.strip() for row in rows for entry in row]


def _tool(entry: str) -> Any:
    name, argument = _split(entry)
    if name not in built_in.__all__:
        raise UsageError(f"There is no tool {name!r}. Use any of: {', '.join(built_in.__all__)}.")
    make, arguments = getattr(built_in, name), [argument] if argument else []
    if name in _NEED_A_PLACE and not argument:
        raise UsageError(f"{name} needs to know where to work: --tools {name}=PATH")
    if argument and name not in (*_NEED_A_PLACE, "wikipedia"):
        raise UsageError(f"{name} takes no argument here: --tools {name}")
    return make(*arguments)


def _split(entry: str) -> tuple[str, str]:
    """`sql=data.csv`, or `sql:data.csv`."""
    name, argument, *_ = *re.split("[=:]", entry, maxsplit=1), ""
    return name.strip().lower().replace("-", "_"), argument.strip()


def for_later(tools: str) -> str:
    """With paths that hold in any folder. A URL or a command may hold a secret, and is left out."""
    kept = []
    for name, argument in map(_split, _entries(tools)):
        if name in _NEED_A_PLACE:
            argument = absolute(argument) if Path(argument).expanduser().exists() else ""
        kept.append(f"{name}={argument}" if argument else name)
    row = io.StringIO()
    csv.writer(row).writerow(kept)
    return row.getvalue().rstrip()
