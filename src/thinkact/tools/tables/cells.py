"""Turns a delimited file or a workbook into rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from thinkact.core.extras import require
from thinkact.tools.encoding import encoding_of

_DELIMITERS = "\t;|,"  # a comma loses a tie, since it may be a decimal one
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*+\s*', re.IGNORECASE)


def delimited(file: Path) -> tuple[str, Iterable[list[str]]]:
    """The delimiter and the rows."""
    data = file.read_bytes()
    if not (encoding := encoding_of(data)):
        raise ValueError("it is not text")
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    head = list(islice(text, 100))
    text.seek(0)
    if head and (declared := _DECLARED.fullmatch(head[0])):
        delimiter = declared[1]
        text.readline()
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _regularity(head, each))
    return delimiter, _rows(text, delimiter)


def sheets(file: Path) -> dict[str, Iterable[list[str]]]:
    """The sheets that hold anything, by name."""
    merges = file.suffix.lower() != ".ods"
    with require("python_calamine", "sql").CalamineWorkbook.from_path(file) as book:
        found = {
            name: _values(book.get_sheet_by_name(name, load_merged_cells=merges))
            for name in book.sheet_names
        }
    return {
        name: ([_text(value) for value in row] for row in rows)
        for name, rows in found.items()
        if rows
    }


def _values(sheet: Any) -> list[list[object]]:
    """A label that is merged over several rows belongs to each of them."""
    rows: list[list[object]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row) and not isinstance(rows[top][left], int | float):
                row[left] = rows[top][left]
    return rows


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    # Strict, because a quote that is never closed would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise ValueError(f"check the quotes up to line {reader.line_num} ({error})") from error


def _regularity(lines: list[str], delimiter: str) -> int:
    """How many of the lines it splits into the same number of cells."""
    rows = [row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if delimiter == "," and rows and len(rows[0]) == 1:
        numbers = (re.fullmatch(r"\W*\d[\d.,\s]*+\W*", ",".join(row)) for row in rows[1:])
        if all(numbers):  # a single column, with commas in its numbers
            return 0
    regular = max(widths.values(), default=0)
    return regular if regular * 4 >= len(rows) else 0


def _text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = f"{value:.16g}"
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 is unambiguous
