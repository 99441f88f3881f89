"""What the model reads: the schema, results and errors, each of bounded length."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import islice

from thinkact.tools.tables.engine import Engine, Row, Table

MAX_ROWS = 100
MAX_RESULT = 6000
MAX_SCHEMA = 2400
MAX_NOTES = 1200
_COUNTED_ROWS = 10_000
_UNKNOWN_NAME = re.compile("no such (table|column)|does not exist|not found|not have a column")
_FORBIDDEN = re.compile("not authorized|authorization denied|read-?only|Permission Error")


def description(dialect: str, tables: Sequence[Table]) -> str:
    opening = f"Runs one read-only SQL SELECT ({dialect} dialect). Tables:"
    notes = [note for table in tables for note in table.notes]
    return "\n".join([opening, _schema(tables), *_notes(notes)])


def result(names: list[str], rows: Iterable[Row], notes: list[str]) -> str:
    stream = iter(rows)
    first = list(islice(stream, MAX_ROWS))
    count = len(first) + sum(1 for _ in islice(stream, _COUNTED_ROWS + 1 - len(first)))
    width = max(200, MAX_RESULT // max(1, len(first) * len(names)))
    lines = _fitting((_line(row, width) for row in first), MAX_RESULT)
    if not count:
        lines.append("(no rows)")
    elif len(lines) < count:
        total = f"over {_COUNTED_ROWS:,}" if count > _COUNTED_ROWS else f"{count:,}"
        lines.append(
            f"(Only the first {len(lines)} of {total} rows; the rest were left out. "
            "Use WHERE, GROUP BY, or LIMIT with OFFSET.)"
        )
    return "\n".join([_cut(_line(names, 80), MAX_SCHEMA), *lines, *_notes(notes)])


def failure(message: str, query: str, engine: Engine) -> str:
    message = _cut(message.partition("\n\n")[0].partition("\nDid you mean")[0].rstrip(". "), 600)
    if _FORBIDDEN.search(message):
        return f"{message}. The data is read-only: send one SELECT on the listed tables."
    if _UNKNOWN_NAME.search(message):
        tables = sorted(engine.tables(), key=lambda table: not table.is_named_in(query))
        return f"{message}. The tables and columns are:\n{_schema(tables, most_samples=0)}"
    return "\n".join([f"{message}.", *_notes(engine.notes(query))])


def _schema(tables: Sequence[Table], most_samples: int = 3) -> str:
    """Gives up the samples first, then the columns of the later tables, then their names."""
    for samples in range(most_samples, -1, -1):
        lines = [_outline(table, samples) for table in tables]
        is_whole = not any(line.endswith(" more)") for line in lines)
        if is_whole and sum(map(len, lines)) <= MAX_SCHEMA:
            return "\n".join(lines) or "(none)"
    lines = _fitting(lines, MAX_SCHEMA * 2 // 3)
    if rest := [table.name for table in tables[len(lines) :]]:
        lines.append(f"Also: {_listed(rest, MAX_SCHEMA // 3)}")
    return "\n".join([*lines, "To see all of a table's columns: SELECT * FROM name LIMIT 1"])


def _outline(table: Table, samples: int) -> str:
    columns = []
    for index, (name, kind) in enumerate(table.columns.items()):
        values = dict.fromkeys(_example(row[index]) for row in table.sample)
        examples = " | ".join(islice(filter(None, values), samples))
        columns.append(f"{name} {kind}".strip() + (f" [e.g. {examples}]" if examples else ""))
    return f"{table.name}({_listed(columns, MAX_SCHEMA * 2 // 3)})"


def _example(value: object) -> str:
    if isinstance(value, str):
        return repr(value[:30] + "…" * (len(value) > 30))
    return "" if value is None else _text(value)[:30]


def _notes(notes: list[str]) -> list[str]:
    shown = _fitting((f"Note: {note}" for note in notes), MAX_NOTES)
    hidden = len(notes) - len(shown)
    return shown + [f"({hidden} more notes are in the user's log.)"] * bool(hidden)


def _listed(items: list[str], room: int) -> str:
    shown = _fitting(items, room)
    hidden = len(items) - len(shown)
    return ", ".join(shown + [f"and {hidden} more"] * bool(hidden))


def _fitting(texts: Iterable[str], room: int) -> list[str]:
    """As many as fit, and at least a part of the first."""
    kept: list[str] = []
    for text in texts:
        if len(text) > room:
            return kept or [_cut(text, room)]
        kept.append(text)
        room -= len(text) + 2
    return kept


def _line(row: Row, width: int) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter="|").writerow(_cut(_text(value), width) for value in row)
    return line.getvalue().removesuffix("\r\n")


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits beyond are the noise of binary fractions
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    return "NULL" if value is None else str(value)


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[:room]}… ({len(text):,} characters)"
