"""Joins the deltas of a field whose meaning only the server knows."""

import itertools
from typing import Any

from thinkact.core.codec import Json

_GROWING = ("text", "summary", "thinking")


def merged(deltas: list[Any]) -> Any:
    """The whole of a field that we only hand back, such as `reasoning_details`."""
    if len(deltas) == 1:
        return deltas[0]
    if all(isinstance(delta, dict) for delta in deltas):
        return {key: merged(values) for key, values in _by_key(deltas).items()}
    if all(isinstance(delta, str) for delta in deltas):
        return "".join(deltas) if len(set(deltas)) > 1 else deltas[0]
    if not all(isinstance(delta, list) for delta in deltas):
        return deltas[-1]
    blocks: list[list[Any]] = []
    for piece in itertools.chain.from_iterable(deltas):
        if blocks and _continues(blocks[-1][-1], piece):
            blocks[-1].append(piece)
        else:
            blocks.append([piece])
    return [_block(pieces) if len(pieces) > 1 else pieces[0] for pieces in blocks]


def _block(pieces: list[Json]) -> Json:
    return {
        key: "".join(values) if key in _GROWING else values[-1]
        for key, values in _by_key(pieces).items()
    }


def _by_key(objects: list[Json]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for key, value in itertools.chain.from_iterable(map(dict.items, objects)):
        if value is not None:
            values.setdefault(key, []).append(value)
    return values


def _continues(last: Any, block: Any) -> bool:
    """Text arrives in pieces until it is signed. Encrypted blocks arrive whole."""
    if not (isinstance(last, dict) and isinstance(block, dict)):
        return False
    closed = last.get("signature") or last.get("data")
    return not closed and all(last.get(key) == block.get(key) for key in ("type", "index"))
