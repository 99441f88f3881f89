"""JSON in and out, for text that is not always valid Unicode."""

import json
from typing import Any

import msgspec

Json = dict[str, Any]

_encode = msgspec.json.Encoder().encode


def dumps(value: object) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:  # lone surrogates: tools and models write them, servers refuse them
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=False).encode(errors="replace")


def to_text(value: object) -> str:
    return dumps(value).decode()


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else to_text(value)


def as_stored(value: object) -> Any:
    """The value as a resumed run would read it back, which is what a live run must get too."""
    return msgspec.json.decode(dumps(value))


def well_formed(text: str) -> str:
    """Joins surrogate pairs that arrived in halves, and replaces the halves that stay alone."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
