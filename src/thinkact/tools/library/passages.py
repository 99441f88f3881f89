"""Cuts a document into passages, and numbers them for reading."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from thinkact.core.codec import well_formed

_PASSAGE_BYTES = 700
_READ_AT_ONCE = 4  # passages; together they fit what the smallest model is shown of a result
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ufeff]")
_BREAKS = [
    re.compile(f"(?s).*(?:{end})")
    for end in (r"\n(?=#+ )", r"\n\n", r"[.!?]\n", r"\D[.!?] |[。！？]", r"\n", r"[\s，、]")
]


class Passage(NamedTuple):
    page: int
    part: int
    text: str


def passages(pages: list[str], *, paginate: bool) -> Iterator[Passage]:
    """A long page has several parts. With `paginate`, each of them is a page instead."""
    for number, page in enumerate(pages, 1):
        for position, text in enumerate(_cut(_tidy(page))):
            part = position // _READ_AT_ONCE + 1
            yield Passage(part, 1, text) if paginate else Passage(number, part, text)


def _tidy(text: str) -> str:
    lines = (_CONTROL.sub("", line).rstrip() for line in well_formed(text).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _cut(text: str) -> Iterator[str]:
    """Pieces that add up to the text, at least one. Each ends at the strongest break in reach."""
    start = 0
    while True:
        ahead = text[start : start + _PASSAGE_BYTES]
        piece = ahead.encode()[:_PASSAGE_BYTES].decode(errors="ignore")
        if start + len(piece) == len(text):
            yield piece
            return
        breaks = (pattern.match(piece, len(piece) // 3) for pattern in _BREAKS)
        end = next((found.end() for found in breaks if found), len(piece))
        yield piece[:end]
        start += end
