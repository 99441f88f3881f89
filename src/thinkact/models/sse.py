"""Splits a stream of server-sent events, or of JSON lines, wherever its bytes happen to be cut."""

import codecs
from collections.abc import Iterator

Event = tuple[bytes, bytes]
"""A name, often empty, and the data."""


class EventSplitter:
    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._after_cr = False
        self._name = b""
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[Event]:
        """The events that `chunk` completes. An empty chunk ends the stream."""
        for line in self._lines(chunk or b"\n\n\n"):
            field, _, value = line.removeprefix(codecs.BOM_UTF8).partition(b":")
            if not line:
                data = b"\n".join(self._data).strip()
                if data and not data.startswith(b":"):  # a gateway's keep-alive, wrapped as data
                    yield self._name, data
                self._name, self._data = b"", []
            elif field == b"data":
                self._data.append(value)
            elif field == b"event":
                self._name = value.strip()
            elif field == b"error":  # llama.cpp
                yield field, value
            elif field.startswith(b"{"):
                yield b"", line

    def _lines(self, chunk: bytes) -> list[bytes]:
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        if not end:
            self._unfinished += chunk
            return []
        whole = b"".join((self._unfinished, chunk[:end]))
        self._unfinished = bytearray(chunk[end:])
        return whole.splitlines()
