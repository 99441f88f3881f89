"""A tool's result in the form that a small model reads fastest and best."""

import contextlib
import re
from collections.abc import Iterable

import msgspec

from thinkact.core.codec import to_text

NO_RESULTS = "No results."
_LONG = 120  # characters; a shorter paragraph may well be a heading
_BARE = re.compile(r"(?![\d.]+$)[^\s,=\"]([^\n,=\"]*[^\s,=\"])?")


def parsed(text: str) -> object:
    """The JSON value that a result is, or else the text."""
    with contextlib.suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        return msgspec.json.decode(text)
    return text


def legible(text: str) -> str:
    """A record to a line. In one line of JSON, the model takes a field from the record beside."""
    match parsed(text):
        case []:
            return NO_RESULTS
        case dict(record) | [dict(record)] if record:
            return _line(record)
        case list(records) if all(record and isinstance(record, dict) for record in records):
            return "\n- ".join([f"{len(records)} results", *map(_line, records)])
    return text


def unseen(text: str, earlier: Iterable[str]) -> str:
    """A search's result without the paragraphs that earlier searches brought."""
    seen = {part for other in earlier for part in other.split("\n\n") if len(part) > _LONG}
    return "\n\n".join(part for part in text.split("\n\n") if part not in seen)


def _line(record: dict[str, object]) -> str:
    return ", ".join(f"{_spelt(key)}={_spelt(value)}" for key, value in record.items())


def _spelt(value: object) -> str:
    return value if isinstance(value, str) and _BARE.fullmatch(value) else to_text(value)
