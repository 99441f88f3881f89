"""Text that only grows, and is searched many times."""

from array import array
from collections import defaultdict

_GRAM = 4
_INDEXED_PER_SEARCH = 1000  # bytes: to index is far slower than to scan, so it is done by degrees


class Haystack:
    """It knows where each run of four bytes occurs, so a search need not read all of it."""

    def __init__(self) -> None:
        self._text = bytearray()
        self._places: dict[bytes, array[int]] = defaultdict(lambda: array("L"))
        self._indexed = 0

    def __len__(self) -> int:
        return len(self._text)

    def add(self, text: bytes) -> None:
        self._text += text

    def has(self, needle: bytes, end: int) -> bool:
        """Whether it occurs within the first `end` bytes."""
        if len(needle) < _GRAM:
            return self._text.find(needle, 0, end) >= 0
        self._index_more()
        if self._text.find(needle, max(self._indexed - len(needle), 0), end) >= 0:
            return True
        places = [self._places.get(gram, ()) for gram in _grams(needle)]
        rarest = min(range(len(places)), key=lambda offset: len(places[offset]))
        starts = (place - rarest for place in places[rarest] if place >= rarest)
        return any(self._text.startswith(needle, start, end) for start in starts)

    def _index_more(self) -> None:
        for gram in _grams(bytes(self._text[self._indexed : self._indexed + _INDEXED_PER_SEARCH])):
            self._places[gram].append(self._indexed)
            self._indexed += 1


def _grams(text: bytes) -> list[bytes]:
    return [text[start : start + _GRAM] for start in range(len(text) - _GRAM + 1)]
