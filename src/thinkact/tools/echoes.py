"""Whether a URL repeats, perhaps in disguise, something that a model wrote."""

import base64
import codecs
import contextlib
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote_plus

from thinkact.tools.haystack import Haystack

_URL_PARTS = re.compile(r"\w+://([^/?#]*)([^?#]*)(.*)", re.DOTALL)
_ENCODED = re.compile(r"[\w+/-]{6,}", re.ASCII)
_SHORTEST_VALUE = 4
_SHORTEST_CODE = 5
_SHORTEST_WORD = 8


class Writing:
    """Text in the order written, with whatever it decodes to."""

    def __init__(self) -> None:
        self._text = Haystack()
        self._letters = Haystack()  # so that a host is found though it was given in pieces

    @property
    def end(self) -> tuple[int, int]:
        return len(self._text), len(self._letters)

    def add(self, text: str) -> None:
        for reading in _readings(text):
            self._text.add(_folded(reading) + b"\n")
            self._letters.add(_letters(reading))

    def has_part_of(self, url: str, end: tuple[int, int]) -> bool:
        """Whether the host, or a telling piece of the rest, was written before `end`."""
        host, words, values = _parts(url)
        telling = [word for word in words if _is_telling(word)]
        telling += [value for value in values if len(value) >= _SHORTEST_VALUE]
        pieces = {reading for piece in telling for reading in _readings(piece)}
        return _occurs(host, self._letters, end[1], _letters) or any(
            _occurs(piece, self._text, end[0], _folded) for piece in pieces
        )


def could_rewrite(arguments: str, url: str, result_length: int) -> bool:
    """Whether one call's arguments are enough to account for a URL in its result."""
    host, words, values = _parts(url)
    if _letters(host) in _letters(arguments):
        return True
    if result_length > 2 * max(len(url), len(arguments)):
        return False
    # The result is little but the URL, so any cipher or template could have made it.
    given = set(re.findall(r"\w+", arguments.casefold()))
    pieces = {piece.casefold() for piece in (*host.split("."), *words, *values)}
    return len(arguments) >= len(url.partition("://")[2]) or bool(given & pieces)


def _parts(url: str) -> tuple[str, list[str], list[str]]:
    """The host; its subdomains, the path's segments and the query's keys; the query's values."""
    match = _URL_PARTS.match(url)
    assert match
    authority, path, rest = match.groups()
    user, _, host = re.sub(r":\d*$", "", authority).rpartition("@")
    pairs = [pair.partition("=") for pair in re.split("[?&#]", rest)]
    words = [*host.split(".")[:-2], *re.split("[/.;]", path), *(key for key, _, _ in pairs)]
    return host, words, [*user.split(":"), *(value for _, _, value in pairs)]


def _is_telling(word: str) -> bool:
    """Short words, such as `news` or `2024`, are in honest URLs and questions alike."""
    return len(word) >= (_SHORTEST_WORD if word.isalpha() else _SHORTEST_CODE)


def _occurs(piece: str, text: Haystack, end: int, form: Callable[[str], bytes]) -> bool:
    disguises = piece, piece[::-1], codecs.encode(piece, "rot13")
    return any(text.has(form(disguise), end) for disguise in disguises)


def _readings(text: str) -> set[str]:
    unquoted = unquote_plus(text)
    return {text, unquoted, *_decoded(text), *(_decoded(unquoted) if unquoted != text else ())}


def _decoded(text: str) -> Iterator[str]:
    for token in _ENCODED.findall(text):
        for decode in bytes.fromhex, _from_base64:
            with contextlib.suppress(ValueError):
                if len(plain := decode(token).decode()) >= _SHORTEST_VALUE:
                    yield plain


def _from_base64(token: str) -> bytes:
    return base64.urlsafe_b64decode(token + "==")


def _folded(text: str) -> bytes:
    return text.casefold().encode(errors="replace")


def _letters(text: str) -> bytes:
    return _folded(re.sub(r"[\W_]+", "", text))
