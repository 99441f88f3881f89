"""Reads an HTTP response, streamed or not, into a reply."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from thinkact.core.codec import Json, well_formed
from thinkact.core.errors import ModelError
from thinkact.models.base import Listener, Reply
from thinkact.models.faults import Fault
from thinkact.models.sse import EventSplitter

if TYPE_CHECKING:
    from aiohttp import ClientResponse

MAX_REPLY_BYTES = 128 * 2**20  # a stream spends some 300 bytes on each token
_STREAM_TYPES = ("text/event-stream", "application/x-ndjson")
_LINGER_SECONDS = 0.25  # after the last event, for the end of the body: it frees the connection
_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

Kind = Literal["text", "thought"]
T = TypeVar("T")


class Garbled(Exception):
    """A successful response that does not hold a whole reply."""


class Reader(ABC):
    """Collects one reply in one wire format. A body of the wrong shape may simply raise."""

    def __init__(self) -> None:
        self.progress = 0
        """Grows with each piece of content. Keep-alives and empty deltas do not count."""
        self.complete = False
        """Whether the model has finished, though its usage may be still to come."""
        self.ended = False
        """Whether the stream's last event has come."""
        self.working_silently = False
        """Whether a long wait for the next piece is to be expected."""
        self._written: dict[Kind, list[str]] = {"text": [], "thought": []}
        self._unheard: list[tuple[Kind, str]] = []
        self._half_pair = ""

    @abstractmethod
    def read_event(self, event: Json) -> None: ...

    @abstractmethod
    def read_whole(self, body: Json) -> None: ...

    @abstractmethod
    def reply(self) -> Reply: ...

    def read_error(self, fault: Fault, event: Json) -> None:
        """An event that holds an error. Some servers report an ordinary ending in this way."""
        raise fault

    def write(self, kind: Kind, piece: str | None) -> None:
        if piece:
            self.progress += 1
            self._written[kind].append(piece)
            piece, self._half_pair = self._half_pair + piece, ""
            if "\ud800" <= piece[-1] <= "\udbff":  # its other half comes with the next piece
                piece, self._half_pair = piece[:-1], piece[-1]
            self._unheard.append((kind, well_formed(piece)))

    def written(self, kind: Kind) -> str:
        return well_formed("".join(self._written[kind]))

    def tell(self, listener: Listener | None) -> None:
        for kind, piece in self._unheard:
            if listener and piece:
                listener(kind, piece)
        self._unheard.clear()


async def read_response(
    response: "ClientResponse",
    reader: Reader,
    listener: Listener | None,
    deadline: asyncio.Timeout,
    stall_seconds: float,
    silent_seconds: float,
) -> None:
    """Feeds `reader`, and moves `deadline` on with each piece of content."""
    now = asyncio.get_running_loop().time
    if response.status < 300 and response.content_type in _STREAM_TYPES:
        splitter = EventSplitter()
        async for chunk in _chunks(response):
            if reader.ended:
                continue
            before = reader.progress
            for name, data in splitter.feed(chunk):
                _guarded(_read_event, reader, name, data)
                reader.tell(listener)
                if reader.ended:
                    deadline.reschedule(now() + _LINGER_SECONDS)
                    break
            if reader.progress > before and not reader.ended:
                patience = silent_seconds if reader.working_silently else stall_seconds
                deadline.reschedule(now() + patience)
        return
    body = bytearray()
    async for chunk in _chunks(response):
        body += chunk
        if chunk.strip() and not response.content.at_eof():  # blanks are keep-alives
            deadline.reschedule(now() + stall_seconds)
    text = body.decode("utf-8-sig", "replace")
    if response.status >= 300:
        raise Fault(_json_or_text(text) or response.reason, response.status, response.headers)
    _guarded(lambda: reader.read_whole(_checked(text)))
    reader.complete = True
    reader.tell(listener)


def finish(reader: Reader) -> Reply:
    if not reader.complete:
        raise Garbled("ended its reply early")
    return _guarded(reader.reply)


async def _chunks(response: "ClientResponse") -> AsyncIterator[bytes]:
    """The body, and then an empty chunk."""
    size = 0
    while chunk := await response.content.readany():
        if (size := size + len(chunk)) > MAX_REPLY_BYTES:
            raise ModelError(f"The reply passed {MAX_REPLY_BYTES >> 20} MB. Set max_tokens.")
        yield chunk
    yield b""


def _read_event(reader: Reader, name: bytes, data: bytes) -> None:
    text = data.decode(errors="replace")
    if name == b"error":
        raise Fault(_json_or_text(text))
    if text == "[DONE]":
        reader.complete = reader.ended = True
    elif name not in (b"ping", b"keepalive"):
        try:
            event = _checked(text)
        except Fault as fault:
            reader.read_error(fault, json.loads(text))
        else:
            reader.read_event(event)


def _checked(text: str) -> Any:
    value = _json_or_text(text)
    first = value[0] if isinstance(value, list) and value else value  # Gemini's errors
    if not isinstance(first, dict):
        raise Garbled(f"sent something other than a JSON object: {text}")
    if first.get("error") or first.get("object") == "error":
        raise Fault(first.get("error") or first)
    return value


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)  # msgspec would refuse half of a surrogate pair
    except (ValueError, RecursionError):
        return text.strip()


def _guarded(read: Callable[..., T], *arguments: object) -> T:
    try:
        return read(*arguments)
    except _WRONG_SHAPE as error:
        raise Garbled(f"sent a reply of an unknown shape ({error!r})") from error
