"""Reads a file of JSON, JSON Lines or delimited text as records, each with its place."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from thinkact.core.codec import Json
from thinkact.core.errors import UsageError
from thinkact.tools.encoding import encoding_of
from thinkact.tools.tables.cells import delimited

Record = tuple[str, Json]
MAX_BYTES = 200_000_000
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a]*")


def records(file: Path, headings: Collection[str] = ()) -> list[Record]:
    """The keys are in snake case. A table starts at the first row with one of the `headings`."""
    try:
        if file.stat().st_size > MAX_BYTES:
            raise UsageError(f"{file} is over {MAX_BYTES // 10**6} MB. Split it.")
        data = file.read_bytes()
        if not (encoding := encoding_of(data)):
            raise UsageError(f"{file} is not text. Save it as CSV or JSON Lines.")
        text = re.sub(r"\r+\n?", "\n", data.decode(encoding))
        is_table = file.suffix.lower() in (".csv", ".tsv")
        if not is_table and ("json" in file.suffix.lower() or text.lstrip().startswith(("{", "["))):
            return list(_objects(file, text))
        first_line = 2 if text.lstrip('"')[:4].lower() == "sep=" else 1
        return list(_rows(file, first_line, headings))
    except UsageError:
        raise
    except (OSError, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", error)
        raise UsageError(f"{file} cannot be read: {reason}.") from None


def _key(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def _objects(file: Path, text: str) -> Iterator[Record]:
    values = list(_values(file, text))
    if len(values) == 1 and isinstance(whole := values[0][1], dict):
        lists = [each for each in whole.values() if each and isinstance(each, list)]
        if len(lists) == 1 and isinstance(lists[0][0], dict) and "question" not in map(_key, whole):
            values = [(f"{file}, item {n}", item) for n, item in enumerate(lists[0], 1)]
    for place, value in values:
        if not isinstance(value, dict):
            raise UsageError(f'{place}: expected an object, such as {{"question": ...}}.')
        yield place, {_key(name): each for name, each in value.items()}


def _values(file: Path, text: str) -> Iterator[tuple[str, Any]]:
    """One at a time, in an array or not, so that each has its line."""
    text = text.rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text[:-1].replace("[", " ", 1)
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise UsageError(f"{file}, line {line}: not JSON ({error.msg}: {where}).") from None
        yield f"{file}, line {line}", value


def _rows(file: Path, line: int, headings: Collection[str]) -> Iterator[Record]:
    header: list[str] = []
    for row in delimited(file)[1]:
        place, cells = f"{file}, line {line}", [cell.strip() for cell in row]
        line += 1 + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in row)
        keys = list(map(_key, cells))
        if not any(cells) or keys == header:
            continue
        if not header:
            header = keys if sum(map(bool, keys)) > 1 and set(keys) & set(headings) else []
            if twice := {key for key in header if key in headings and header.count(key) > 1}:
                raise UsageError(f"{place}: two columns are named {min(twice)!r}. Rename one.")
        elif any(cells[len(header) :]):
            raise UsageError(f"{place}: more cells than columns. Put quotes around the text.")
        else:
            yield place, dict(zip(header, cells, strict=False))
    if not header:
        raise UsageError(f"{file} has no header row. Name its columns question and expected.")
